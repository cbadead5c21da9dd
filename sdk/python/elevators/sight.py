"""What one seat knows, packed. The fields are those of a Turn in proto/arena.proto, which explains them."""

from collections.abc import Sequence
from typing import NamedTuple


class Sight(NamedTuple):
    """It has no room for a hidden card. Views and the referee's messages are both made from this alone."""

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
