"""Why a move did what it did, in words for a newcomer. It uses only what every seat sees."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from elevators import Card, Family, Move, Person, View
from elevators.cards import FAMILIES, FAMILY_OF
from elevators.setups import Setup, setup_for
from elevators.view import Preview
from referee.report.narration import card_words, plural
from referee.report.point_sources import worth, worths
from referee.util.text import count

Rule = Literal["cut", "drag", "set", "place", "double", "struck"]  # the legend's entries

CUT_ORDER = tuple(person for person in Person if person != Person.LOST_CHILD)
CUTS_BEFORE = dict(zip(CUT_ORDER, (*CUT_ORDER[1:], CUT_ORDER[0]), strict=True))


class Change(NamedTuple):
    """What a step did to a seat's score, and how."""

    seat: int
    points: int
    cause: str


class Why(NamedTuple):
    rules: list[Rule]
    text: str
    changes: list[Change]


def nobodys_families(setup: Setup) -> list[Family]:
    """The families in the deck that score for no seat."""
    return [FAMILIES[family] for family in sorted({FAMILY_OF[card] for card in setup.deck} - setup.owners.keys())]


def explain_deal(setup: Setup, round: int, openers: Sequence[Card]) -> Why:
    changes = []
    for queue, card in enumerate(openers):
        seat, points = worth(setup, round, queue, 0, card.number)
        if seat is not None:
            changes.append(Change(seat, points, f"{card_words(card)} opens queue {queue}"))
    if round:
        return Why([], "The cards are shuffled afresh, and the last round's top scorer starts.", changes)
    nobodys = " and ".join(nobodys_families(setup)).capitalize()
    own = "two colours" if len(setup.families[0]) > 1 else "colour"
    text = f"Each seat wants its own {own} in the numbered places when the round ends. {nobodys} is nobody's family."
    return Why(["place"], text, changes)


def explain_boarding(earned: Sequence[int], from_sets: Sequence[int]) -> Why:
    changes = [
        Change(seat, points, f"this round, with {sets} from sets" if sets else "this round")
        for seat, (points, sets) in enumerate(zip(earned, from_sets, strict=True))
        if points
    ]
    text = "Those in the numbered places ride, and the rest are left behind. The totals counted these points already."
    return Why(["place"], text, changes)


def explain_move(view: View, move: Move, after: Preview) -> Why:
    """Explain a move of the view's seat. `after` is its preview."""
    setup = setup_for(view.players, view.ruleset)
    reasons = [_joining(view.queues[move.queue], move), _landing(setup, view, move, after)]
    causes = list(_causes(setup, view, move, after))
    changes = [
        Change(seat, sum(cause.points for cause in own), _listed(own))
        for seat in sorted({cause.seat for cause in causes})
        if (own := [cause for cause in causes if cause.seat == seat])
    ]
    return Why([rule for rule, _ in reasons if rule], " ".join(text for _, text in reasons), changes)


def _joining(waiting: Sequence[Card], move: Move) -> tuple[Rule | None, str]:
    person = move.card.person
    if move.drag:
        return "drag", "A lost child stays at the back and drags one of its family behind it."
    if person == Person.LOST_CHILD:
        return None, "A lost child stays at the back, and has no family here to drag."
    passed = CUTS_BEFORE[person]
    if not (found := sum(card.person == passed for card in waiting)):
        return None, f"A {person} cuts in only before a {passed}, and none is here."
    return "cut", f"A {person} cuts in before a {passed}{', the one nearer the door' if found > 1 else ''}."


def _landing(setup: Setup, view: View, move: Move, after: Preview) -> tuple[Rule | None, str]:
    card, places = move.card, view.elevators[move.queue].points
    if after.took:
        return "set", f"Three {plural(card.person)} in one queue leave as a set, for whoever played the third."
    if (place := after.queues[move.queue].index(card)) >= len(places):
        return None, f"Only the first {len(places)} ride, so it scores nothing yet."
    struck = f"so this place's {places[place]} is struck out."
    if card.person == Person.LOST_CHILD:
        return "struck", f"Lost children never score, {struck}"
    if (owner := view.owner(card.family)) is None:
        return "struck", f"{card.family.capitalize()} is nobody's family, {struck}"
    whose = "" if owner == view.seat else f" {card.family.capitalize()} scores for its owner, whoever plays it."
    if (points := worth(setup, view.round, move.queue, place, card.number)[1]) > places[place]:
        return "double", f"This elevator doubles {plural(card.person)}: {places[place]}×2 = {points}.{whose}"
    return "place", f"This place is worth {count(points, 'point')}.{whose}"


def _causes(setup: Setup, view: View, move: Move, after: Preview) -> Iterator[Change]:
    """A change for the set, and for each person whose points the move altered."""
    old, new = view.queues[move.queue], after.queues[move.queue]
    capacity = len(view.elevators[move.queue].points)

    if after.took:
        yield Change(view.seat, after.took.points, "the set")
    if old[:capacity] == new[:capacity]:
        return
    had, has = (dict(zip(queue, worths(setup, view.round, move.queue, queue), strict=False)) for queue in (old, new))
    for card in (move.card, *old):
        if not (gain := has.get(card, 0) - had.get(card, 0)) or (owner := view.owner(card.family)) is None:
            continue
        if card not in new:
            deed = "leaves in the set"
        elif card not in old[:capacity]:
            deed = "gets a place"
        elif card not in new[:capacity]:
            deed = "is dragged out" if card == move.drag else "is pushed out"
        else:  # in most rulesets the later places are worth more, which surprises people
            way = "up" if new.index(card) < old.index(card) else "back"
            deed = f"moves {way} to a {'richer' if gain > 0 else 'poorer'} place"
        yield Change(owner, gain, f"{card_words(card) if len(setup.families[owner]) > 1 else card.person} {deed}")


def _listed(causes: Sequence[Change]) -> str:
    if len(causes) == 1:
        return causes[0].cause
    return ", ".join(f"{cause} ({points:+})".replace("-", "−") for _, points, cause in causes)
