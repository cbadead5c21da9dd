"""A game as two blobs: a fixed-width outcome that numpy reads a million at a time, and the rest."""

import hmac
import json
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from elevators.ruleset import ROUNDS
from elevators.setups import turns_a_round
from referee.model.deals import deal_bytes
from referee.model.faults import ABSENT, REASONS, Cause, Fault, known_causes
from referee.model.games import GameRecord

SEAT = struct.Struct("<IIBB")  # the bot's id, its score, its rank, and 0 or 1 + the index of its fault's reason
SEAT_FIELDS = [("bot", "<u4"), ("score", "<u4"), ("rank", "u1"), ("fault", "u1")]


class GameWords(NamedTuple):
    """What bots said in a game, which only the private database holds."""

    notes: bytes  # the end of its record
    accounts: dict[int, tuple[str, str]]  # each fault's detail and log, by seat
    seal: bytes  # turns the checksum of the game without its words into that of the whole, by exclusive or

    def added_to(self, fault: Fault) -> Fault:
        detail, log = self.accounts.get(fault.seat, (fault.detail, fault.log))
        return fault._replace(detail=detail, log=log)


def _layout(players: int) -> struct.Struct:
    return struct.Struct(f"<{ROUNDS * deal_bytes(players)}s{2 * ROUNDS * turns_a_round(players)}s{ROUNDS * players}H")


def record_size(players: int) -> int:
    """The bytes of a record that come before its notes."""
    return _layout(players).size


def pack_outcome(game: GameRecord, bot_ids: Mapping[str, int]) -> bytes:
    faults = {fault.seat: 1 + REASONS.index(fault.reason) for fault in game.faults}
    return b"".join(
        SEAT.pack(bot_ids[name], game.scores[seat], game.ranks[seat], faults.get(seat, 0))
        for seat, name in enumerate(game.seats)
    )


def pack_record(game: GameRecord) -> bytes:
    """The deals, the moves, each round's scores, and the notes as compressed JSON."""
    scores = struct.pack(f"<{ROUNDS * len(game.seats)}H", *(score for row in game.round_scores for score in row))
    notes = zlib.compress(json.dumps(game.notes, ensure_ascii=False).encode()) if game.notes else b""
    return game.deals + game.moves + scores + notes


def unpack_game(
    game_id: str,
    seed: bytes,
    outcome: bytes,
    record: bytes,
    times: bytes,
    names: Mapping[int, str],
    faults: Sequence[Fault],
) -> GameRecord:
    """Rebuild a game's record from its row.

    `faults` are those with a row of their own. Any other forfeited seat was a disqualified bot's.
    """
    bots, scores, ranks, codes = zip(*SEAT.iter_unpack(outcome), strict=True)
    players = len(bots)
    layout = _layout(players)
    deals, moves, *by_round = layout.unpack_from(record)
    notes = json.loads(zlib.decompress(record[layout.size :])) if len(record) > layout.size else {}
    known = {fault.seat: fault for fault in faults}
    if not all(isinstance(fault.turn, int | None) for fault in faults):  # SQLite lets any column hold text
        raise TypeError("a fault's turn is not a number")
    return GameRecord(
        id=game_id,
        seats=tuple(names[bot] for bot in bots),
        seed=seed,
        deals=deals,
        moves=moves,
        notes={int(turn): note for turn, note in notes.items()},
        round_scores=tuple(tuple(by_round[start : start + players]) for start in range(0, len(by_round), players)),
        scores=scores,
        ranks=ranks,
        move_times=times,
        faults=tuple(
            known.get(seat, Fault(seat, REASONS[code - 1], None, ABSENT)) for seat, code in enumerate(codes) if code
        ),
    )


def pack_causes(causes: Iterable[Cause]) -> str:
    return " ".join(sorted(causes))


def unpack_causes(packed: str) -> frozenset[Cause]:
    return known_causes(packed.split())


def checksum(seed: bytes, outcome: bytes, record: bytes, times: bytes, faults: Sequence[Fault]) -> bytes:
    """A keyed checksum. It shows up changes that a replay would accept, such as an edited note.

    It leaves out faults' causes, which games from before format 4 were sealed without.
    """
    asked = [(f.seat, f.reason, f.turn, f.detail, f.log) for f in faults if f.turn is not None]
    return hmac.digest(seed, outcome + record + times + (json.dumps(asked).encode() if asked else b""), "sha256")[:8]


def xor(one: bytes, other: bytes) -> bytes:
    return (int.from_bytes(one) ^ int.from_bytes(other)).to_bytes(max(len(one), len(other)))


def without_words(faults: Iterable[Fault]) -> list[Fault]:
    return [fault._replace(detail="", log="") for fault in faults]


def split_game(
    seed: bytes, outcome: bytes, record: bytes, times: bytes, faults: Sequence[Fault], seal: bytes, size: int
) -> tuple[bytes, GameWords | None]:
    """A game's seal without its words, and those words. `size` is the `record_size`.

    The new seal is wrong by as much as the old one was, so a game that was altered stays so.
    """
    accounts = {f.seat: (f.detail, f.log) for f in faults if f.turn is not None and (f.detail or f.log)}
    if not accounts and len(record) <= size:
        return seal, None
    whole = checksum(seed, outcome, record, times, faults)
    change = xor(whole, checksum(seed, outcome, record[:size], times, without_words(faults)))
    return xor(seal, change), GameWords(record[size:], accounts, change)


# What unpacking a row raises when someone has tampered with it.
DECODE_ERRORS = (struct.error, zlib.error, ValueError, LookupError, TypeError, AttributeError, OverflowError)
