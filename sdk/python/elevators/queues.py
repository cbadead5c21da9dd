"""What a played card does to a queue: it cuts in or drags, and then three of a kind leave."""

from elevators.cards import BYTE, OF_PERSON, PERSON_OF

# By person: each cuts in before the next, the grandpa before the girl, and a lost child before nobody.
CUTS_BEFORE = (0, 2, 3, 4, 5, 6, 1, 0)


def play_card(queue: bytes, card: int, drag: int, take_set: bool = True) -> tuple[bytes, bytes]:
    """The queue after the card is played, and the set that left it."""
    person, people = PERSON_OF[card], queue.translate(PERSON_OF)
    if drag:
        queue = queue.replace(BYTE[drag], b"") + BYTE[card] + BYTE[drag]
    elif CUTS_BEFORE[person] in people:
        passed = BYTE[queue[people.index(CUTS_BEFORE[person])]]
        queue = queue.replace(passed, BYTE[card] + passed)
    else:
        queue += BYTE[card]
    if person not in people or people.count(person) < 2 or not take_set:
        return queue, b""
    rest = queue.translate(None, OF_PERSON[person])
    return rest, queue.translate(None, rest)


def join(queue: bytes, card: int, drag: int) -> bytes:
    """The queue with the card in its place, before any set leaves."""
    return play_card(queue, card, drag, take_set=False)[0]
