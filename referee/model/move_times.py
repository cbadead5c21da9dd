"""The CPU time of a game's moves, as the bots report it: seconds as half floats, seat after seat, NaN if unknown."""

import itertools
import math
import struct
from collections.abc import Sequence

NUMPY_TYPE = "<f2"


def pack_move_times(by_seat: Sequence[Sequence[float]]) -> bytes:
    """Two bytes a move, good to three figures, or nothing if no time is known."""
    seconds = list(itertools.chain(*by_seat))
    if all(map(math.isnan, seconds)):
        return b""
    return struct.pack(f"<{len(seconds)}e", *seconds)


def only_seat(packed: bytes, seat: int, players: int) -> bytes:
    """The same times with every other seat's unknown."""
    each = len(packed) // players
    unknown = struct.pack("<e", math.nan) * (each // 2)
    return unknown * seat + packed[seat * each : (seat + 1) * each] + unknown * (players - seat - 1)


def unpack_move_times(packed: bytes, movers: Sequence[int]) -> list[float | None]:
    """Milliseconds by turn, given the seat that moves on each."""
    if not packed:
        return [None] * len(movers)
    seconds, each = struct.unpack(f"<{len(movers)}e", packed), movers.count(0)
    by_seat = [iter(seconds[start : start + each]) for start in range(0, len(seconds), each)]
    by_turn = (next(by_seat[seat]) for seat in movers)
    return [float(f"{1000 * time:.3g}") if math.isfinite(time) else None for time in by_turn]
