"""The referee's messages as lines of JSON, and a bot's lines as answers.

docs/entrant/reference/protocol.md describes them.

A turn is put together from cached pieces of text: json.dumps of the same fields would take most of a quick bot's game.
"""

import codecs
import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache, lru_cache
from struct import Struct

from elevators import Move, wire
from elevators._proto import arena_pb2 as pb
from elevators.cards import BYTE, CARDS, FAMILIES
from elevators.history import MOVE_BYTES, OPENING_BYTES
from elevators.moves import CANNOT_DRAG, from_numbers, legal_moves
from elevators.packed_turn import read_numbers, unpack_view
from elevators.packed_view import unseen_cards
from elevators.ruleset import ROUNDS
from elevators.setups import Setup, setup_for

_SEED_MASK = 2**31 - 1  # so that it fits an int in any language
_LONGEST_MOVE = 100
_IS_OPEN = bytes([0] + [1] * 255)  # by a pile's size
_CARDS = {0: "null"} | {number: f'"{card}"' for number, card in CARDS.items()}
_FAMILIES = {0: "null"} | {number: f'"{family}"' for number, family in FAMILIES.items()}


class LineEncoder:
    """Writes the messages of one stream, the first of which is the welcome."""

    def encode(self, message: pb.RefereeMessage) -> bytes:
        if message.HasField("welcome"):
            return f"{self._welcome(message.welcome)}\n".encode()
        request = message.request
        budget_ms = str(round(request.share_ms * wire.BUDGET_SHARE, 1))
        turns = [self._turn(turn, budget_ms).encode() for turn in wire.packed_turns(request)]
        return b"\n".join([*turns, *(_game_over(ended).encode() for ended in request.ended), b""])

    def __getstate__(self) -> bytes:
        """Only the welcome, as a copy of the setup would miss every cache."""
        return self._welcome_bytes

    def __setstate__(self, welcome: bytes) -> None:
        self._welcome(pb.Welcome.FromString(welcome))

    def _welcome(self, welcome: pb.Welcome) -> str:
        self._welcome_bytes: bytes = welcome.SerializeToString()
        setup = self._setup = setup_for(welcome.players, wire.read_ruleset(welcome.ruleset))
        families = [[FAMILIES[family] for family in own] for own in setup.families]
        self._stage = [
            [f'"seat": {seat}, "families": {own}, "round": {round}, "turns_left": ' for round in range(ROUNDS)]
            for seat, own in enumerate(map(json.dumps, families))
        ]
        self._elevators = [
            json.dumps([{"points": each.points, "doubles": each.doubles} for each in setup.elevators[round]])
            for round in range(ROUNDS)
        ]
        limits = {field.name: getattr(welcome.limits, field.name) for field in pb.Limits.DESCRIPTOR.fields}
        head = {"type": "welcome", "protocol": welcome.protocol, "players": setup.players, "families": families}
        return json.dumps(head | {"ruleset": asdict(setup.ruleset), "limits": limits})

    def _turn(self, turn: bytes, budget_ms: str) -> str:
        (_, game, seed), view = read_numbers(turn), unpack_view(turn)
        seat, round, turns_left, hand, queues, pile_sizes, pile_backs, hand_backs, sets, scores, history, kept = view
        # A card's moves are looked up by the little that they depend on, so that they are nearly always known.
        table, open_piles = b"\0".join(queues), pile_sizes.translate(_IS_OPEN)
        legal = [_moves_of(card, table.translate(None, CANNOT_DRAG[card]), open_piles) for card in hand]
        rounds = [*map(_finished_round, history, kept), *map(_round, history[len(kept) :])]
        return (
            f'{{"type": "turn", "game": "{game:016x}", "legal_moves": [{", ".join(legal)}], {self._stage[seat][round]}'
            f'{turns_left}, "hand": {_cards(hand)}, "queues": [{", ".join(map(_cards, queues))}], '
            f'"elevators": {self._elevators[round]}, "piles": [{", ".join(map(_pile, pile_sizes, pile_backs))}], '
            f'"hand_backs": [{", ".join(map(_backs, hand_backs))}], "sets": {_sets(self._setup, sets)}, '
            f'"unseen": {_cards(unseen_cards(self._setup, view))}, "scores": {list(scores)}, '
            f'"seed": {seed & _SEED_MASK}, "budget_ms": {budget_ms}, "history": [{", ".join(filter(None, rounds))}]}}'
        )


def read_answer(line: bytes, answer: pb.Answer) -> bool:
    """Fill in the answer, and return whether the line names a move, legal or not."""
    text, _, note = line.removeprefix(codecs.BOM_UTF8).partition(b"#")  # as .NET may write
    if len(text := text.strip()) >= _LONGEST_MOVE or (move := _read_move(text)) is None:
        return False
    answer.MergeFromString(move)
    if note:
        answer.note = note.decode(errors="replace").strip()[: wire.MAX_NOTE]
    return True


@lru_cache(maxsize=4096)
def _read_move(text: bytes) -> bytes | None:
    """The bytes of an Answer with that move."""
    try:
        move = Move.from_text(text.decode())
    except ValueError:
        return None
    drag = move.drag.number if move.drag else 0
    return pb.Answer(card=move.card.number, queue=move.queue, drag=drag, pile=move.pile).SerializeToString()


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(texts)}]"


def _cards(cards: bytes) -> str:
    return f"[{', '.join([_CARDS[card] for card in cards])}]"


@cache
def _backs(families: bytes) -> str:
    return _list(map(_FAMILIES.__getitem__, families))


@lru_cache(maxsize=8192)
def _moves_of(card: int, queues: bytes, open_piles: bytes) -> str:
    return ", ".join(map(_move, legal_moves(BYTE[card], queues.split(b"\0"), open_piles)))


@cache
def _move(move: Move) -> str:
    return f'"{move}"'


@cache
def _past_move(numbers: bytes) -> str:
    return _move(from_numbers(*numbers))


@cache
def _pile(size: int, back: int) -> str:
    return f'{{"size": {size}, "back": {_FAMILIES[back]}}}'


@lru_cache(maxsize=4096)
def _sets(setup: Setup, sets: bytes) -> str:
    return _list(
        f'{{"seat": {sets[at]}, "cards": {_cards(sets[at + 1 : at + 4])}, "points": {setup.set_points(sets[at + 1])}}}'
        for at in range(0, len(sets), 4)
    )


@cache
def _moves_in_log(size: int) -> Struct:
    """Cuts out each move's numbers, without what it drew."""
    return Struct(f"{OPENING_BYTES}x" + f"{MOVE_BYTES - 1}sx" * ((size - OPENING_BYTES) // MOVE_BYTES))


def _round(log: bytes, kept: int = 0) -> str:
    """Nothing for a round of a position that was written without its history."""
    if not log:
        return ""
    moves = ", ".join(map(_past_move, _moves_in_log(len(log)).unpack(log)))
    drew = ", ".join([_FAMILIES[family] for family in log[OPENING_BYTES + MOVE_BYTES - 1 :: MOVE_BYTES]])
    return (
        f'{{"starter": {log[0]}, "openers": {_cards(log[1:OPENING_BYTES])}, "moves": [{moves}], '
        f'"drew": [{drew}], "kept": {_CARDS[kept]}}}'
    )


_finished_round = lru_cache(maxsize=4096)(_round)  # enough for each seat of the games in play


def _game_over(ended: pb.GameOver) -> str:
    head = {"type": "game_over", "game": f"{ended.game:016x}", "seat": ended.seat}
    return json.dumps(head | {"scores": ended.scores[:], "ranks": ended.ranks[:], "forfeit": ended.forfeit or None})
