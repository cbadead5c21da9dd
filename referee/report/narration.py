"""A move told in a sentence, for the terminal and the replay viewer alike."""

from elevators import Card, Move, Person, Preview, State, View
from elevators.cards import unpack
from elevators.queues import join
from referee.util.text import count


def plural(person: Person) -> str:
    return "lost children" if person == Person.LOST_CHILD else f"{person}s"


def card_words(card: Card) -> str:
    return f"{card.family} {card.person.replace('_', ' ')}"


def advise_move(before: State, move: Move) -> str:
    """Tell a move that was not made, as advice."""
    advice = f"play the {card_words(move.card)} to queue {move.queue}"
    if move.drag:
        advice += f", dragging the {card_words(move.drag)}"
    if move.pile is not None:
        advice += f", and draw the {before.piles[move.pile][0].family} card from pile {move.pile}"
    return advice


def tell_move(name: str, before: State, move: Move) -> str:
    """Tell a move in a sentence. It gives away nothing that the other seats do not see."""
    view = before.view()
    return tell_seen_move(name, view, move, view.preview(move))


def tell_seen_move(name: str, view: View, move: Move, after: Preview) -> str:
    """The same, for a caller that has the mover's view and its preview of the move."""
    queue = bytes([card.number for card in view.queues[move.queue]])
    joined = unpack(join(queue, move.card.number, move.drag.number if move.drag else 0))
    sentence = f"{name} plays the {card_words(move.card)} to queue {move.queue}"
    if move.drag:
        sentence += f", dragging the {card_words(move.drag)} to the back"
    elif joined[-1] != move.card:
        sentence += f", cutting in before the {card_words(joined[joined.index(move.card) + 1])}"
    deeds = []
    if took := after.took:
        deeds.append(f"takes three {plural(move.card.person)} for {count(took.points, 'point')}")
    if move.pile is not None:
        deeds.append(f"draws a {view.piles[move.pile].back} card from pile {move.pile}")
    return (
        sentence + "".join(f", {deed}" for deed in deeds[:-1]) + "".join(f", and {deed}" for deed in deeds[-1:]) + "."
    )
