"""What a played card does to a queue: it cuts in or drags, and then three of a kind leave."""

from elevators.cards import BYTE, LOST_CHILD, OF_PERSON, PERSON_OF


def join(queue: bytes, card: int, drag: int) -> bytes:
    person = PERSON_OF[card]
    if person == LOST_CHILD:
        return queue.replace(BYTE[drag], b"") + BYTE[card] + BYTE[drag] if drag else queue + BYTE[card]
    # People are numbered so that each cuts in before the next, and the grandpa before the girl.
    place = queue.translate(PERSON_OF).find(person % 6 + 1)
    return queue + BYTE[card] if place < 0 else queue[:place] + BYTE[card] + queue[place:]


def play_card(queue: bytes, card: int, drag: int) -> tuple[bytes, bytes]:
    """The queue after the card is played, and the set that left it, if any."""
    queue = join(queue, card, drag)
    rest = queue.translate(None, OF_PERSON[PERSON_OF[card]])
    if len(queue) - len(rest) < 3:
        return queue, b""
    return rest, queue.translate(None, rest)
