"""Turns in protobuf's wire format. This is the only place where a game's cards become bytes for a bot.

It is written out by hand because filling the generated class was the referee's largest cost. A test parses these
bytes with that class and compares every field. A field starts with its number × 8 + its wire type: 0 for a varint,
1 for eight bytes, and 2 for a length and so many bytes.
"""

import struct
from collections.abc import Sequence
from functools import cache, lru_cache

from elevators._proto import arena_pb2 as pb
from elevators.sight import Sight
from elevators.state import sight_of
from referee.table.game import Game

_TURN = pb.Turn
_ID, _GAME, _SEED = (8 * n + 1 for n in (_TURN.ID_FIELD_NUMBER, _TURN.GAME_FIELD_NUMBER, _TURN.SEED_FIELD_NUMBER))
_HEAD = struct.Struct("<BQBQBQ")


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _key(number: int, wire_type: int = 2) -> bytes:
    return _varint(8 * number + wire_type)


_LENGTHS = [_varint(length) for length in range(1024)]  # a turn is under 700 bytes
_BODY = b"".join(
    (
        _key(_TURN.SEAT_FIELD_NUMBER, 0) + b"%c",
        _key(_TURN.ROUND_FIELD_NUMBER, 0) + b"%c",
        _key(_TURN.TURNS_LEFT_FIELD_NUMBER, 0) + b"%c",
        _key(_TURN.HAND_FIELD_NUMBER) + b"\2%b",
        (_key(_TURN.QUEUES_FIELD_NUMBER) + b"%c%b") * 3,
        _key(_TURN.PILE_SIZES_FIELD_NUMBER) + b"\3%b",
        _key(_TURN.PILE_BACKS_FIELD_NUMBER) + b"\3%b",
        _key(_TURN.SETS_FIELD_NUMBER) + b"%c%b",
        b"%b%b",  # the fields that seldom change, which the generated class encodes
        _key(_TURN.HISTORY_FIELD_NUMBER) + b"%b%b",
    )
)
_TURNS_KEY = _key(pb.Request.TURNS_FIELD_NUMBER)


@cache
def _hand_backs(backs: bytes) -> bytes:
    return pb.Turn(hand_backs=[backs]).SerializeToString()


@lru_cache(maxsize=4096)
def _finished_rounds(scores: Sequence[int], history: Sequence[bytes], kept: bytes) -> bytes:
    return pb.Turn(scores=scores, history=history, kept=kept).SerializeToString()


def _turn(turn_id: int, game: int, seed: int, sight: Sight) -> bytes:
    seat, round, turns_left, hand, (first, second, third), sizes, backs, hand_backs, sets, scores, history, kept = sight
    turn = _HEAD.pack(_ID, turn_id, _GAME, game, _SEED, seed) + _BODY % (
        seat, round, turns_left, hand,
        len(first), first, len(second), second, len(third), third,
        sizes, backs, len(sets), sets,
        b"".join(map(_hand_backs, hand_backs)), _finished_rounds(scores, history[:-1], kept),
        _LENGTHS[len(history[-1])], history[-1],
    )  # fmt: skip
    return _TURNS_KEY + _LENGTHS[len(turn)] + turn


def turn_request(games: Sequence[Game], ids: Sequence[int], allowed: float, share: float) -> bytes:
    """A RefereeMessage that asks for a move in each game."""
    request = pb.Request(allowed_ms=allowed * 1000, share_ms=share * 1000).SerializeToString()
    request += b"".join(
        [
            _turn(turn_id, game.handle, game.seeds[game.turn], sight_of(game.state))
            for turn_id, game in zip(ids, games, strict=True)
        ]
    )
    return _key(pb.RefereeMessage.REQUEST_FIELD_NUMBER) + _varint(len(request)) + request
