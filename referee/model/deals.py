"""A round's deal as a game's record holds it: the starter, the hands, the card that opens each queue, and the piles."""

import struct
from collections.abc import Iterator

from elevators import State
from elevators.deal import Deal
from elevators.ruleset import DEFAULT_RULESET
from elevators.setups import setup_for
from elevators.state import deal_of


def _part_sizes(players: int) -> list[int]:
    return [1, *[2] * players, 3, *setup_for(players, DEFAULT_RULESET).pile_sizes]  # no ruleset changes the piles


def deal_bytes(players: int) -> int:
    return sum(_part_sizes(players))


def pack_deal(state: State) -> bytes:
    """Pack the deal of a round that has just begun."""
    deal = deal_of(state)
    return b"".join((bytes([state.seat]), *deal.hands, deal.openers, *deal.piles))


def unpack_deals(packed: bytes, players: int) -> Iterator[tuple[int, Deal]]:
    """Each round's starter and deal."""
    for starter, *parts in struct.iter_unpack("".join(f"{size}s" for size in _part_sizes(players)), packed):
        yield starter[0], Deal(parts[:players], parts[players], parts[players + 1 :])
