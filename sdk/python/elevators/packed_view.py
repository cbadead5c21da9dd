"""What one seat knows, packed. The fields are those of a Turn in proto/arena.proto, which explains them."""

from collections.abc import Sequence
from typing import NamedTuple

from elevators.cards import without
from elevators.setups import Setup


class PackedView(NamedTuple):
    """A seat's knowledge, with no room for a hidden card. Views and the referee's messages are made from this alone."""

    seat: int
    round: int
    turns_left: int
    hand: bytes
    queues: Sequence[bytes]
    pile_sizes: bytes
    pile_backs: bytes
    hand_backs: Sequence[bytes]
    sets: bytes
    scores: Sequence[int]
    history: Sequence[bytes]
    kept: bytes


def unseen_cards(setup: Setup, packed: PackedView) -> bytes:
    in_sets = packed.sets[1::4] + packed.sets[2::4] + packed.sets[3::4]
    return without(setup.deck, b"".join(packed.queues) + packed.hand + in_sets)
