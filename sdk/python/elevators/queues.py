"""What a played card does to a queue: it cuts in or drags, and then three of a kind leave."""

from elevators.cards import BYTE, OF_PERSON, PERSON_OF

# By person: each cuts in before the next, the grandpa before the girl, and a lost child before nobody.
_CUTS_BEFORE = (0, 2, 3, 4, 5, 6, 1, 0)


def join(queue: bytes, card: int, drag: int) -> bytes:
    if drag:
        return queue.replace(BYTE[drag], b"") + BYTE[card] + BYTE[drag]
    place = queue.translate(PERSON_OF).find(_CUTS_BEFORE[PERSON_OF[card]])
    return queue + BYTE[card] if place < 0 else queue[:place] + BYTE[card] + queue[place:]


def play_card(queue: bytes, card: int, drag: int) -> tuple[bytes, bytes]:
    """The queue after the card is played, and the set that left it, if any."""
    queue, person = join(queue, card, drag), PERSON_OF[card]
    if queue.translate(PERSON_OF).count(person) < 3:
        return queue, b""
    rest = queue.translate(None, OF_PERSON[person])
    return rest, queue.translate(None, rest)
