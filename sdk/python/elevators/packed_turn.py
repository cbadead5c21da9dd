"""A Turn as one string of bytes, which Python writes and reads several times faster than a message.

proto/arena.proto gives the layout. It is made from a PackedView alone, so it has no room for a hidden card either.
"""

from struct import Struct

from elevators.moves import Move, legal_moves
from elevators.packed_view import PackedView

_HEADS = [Struct(f"<3Q4B{players}I{4 * (4 - players)}x") for players in range(5)]
_HEAD = _HEADS[4]
_HEAD_BYTES, _GAP = _HEAD.size, b"\xff"

read_numbers = Struct("<3Q").unpack_from
"""A packed turn's id, game and seed."""


def pack_turn(turn_id: int, game: int, view: PackedView, seed: int) -> bytes:
    seat, round, turns_left, hand, queues, pile_sizes, pile_backs, hand_backs, sets, scores, history, kept = view
    players = len(scores)
    head = _HEADS[players].pack(turn_id, game, seed, seat, round, turns_left, players, *scores)
    return _GAP.join([head + hand, *queues, pile_sizes, pile_backs, sets, kept, *hand_backs, *history])


def unpack_view(turn: bytes) -> PackedView:
    head, lists = _HEAD.unpack_from(turn), tuple(turn[_HEAD_BYTES:].split(_GAP))
    seat, round, turns_left, players = head[3:7]
    hand, queues, (pile_sizes, pile_backs, sets, kept) = lists[0], lists[1:4], lists[4:8]
    hand_backs, history, scores = lists[8 : 8 + players], lists[8 + players :], head[7 : 7 + players]
    return PackedView(
        seat, round, turns_left, hand, queues, pile_sizes, pile_backs, hand_backs, sets, scores, history, kept
    )


def legal_moves_of(turn: bytes) -> list[Move]:
    """Unpacks no more than it needs."""
    hand, first, second, third, pile_sizes, _ = turn[_HEAD_BYTES:].split(_GAP, 5)
    return legal_moves(hand, (first, second, third), pile_sizes)
