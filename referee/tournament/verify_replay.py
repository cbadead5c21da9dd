"""Replay stored games by the rules. It needs no store, so any process can take a share of them."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import sub
from typing import NamedTuple

from elevators import IllegalMove, Move, State
from elevators.ruleset import ROUNDS
from elevators.state import rank
from referee.model.deals import pack_deal
from referee.model.settings import GameSettings
from referee.play.game import Game
from referee.store.packing import DECODE_ERRORS, checksum, unpack_game
from referee.store.reader import StoredGame


class Replay(NamedTuple):
    """A game that is yet to be replayed, with the names of its table's bots."""

    id: str
    bots: Sequence[str]
    row: StoredGame


def replay_all(settings: GameSettings, names: Mapping[int, str], findings: Sequence[str | Replay]) -> list[str]:
    """The same lines in the same order, with each game's problem, if it has one, in its place."""
    lines = []
    for each in findings:
        if isinstance(each, str):
            lines.append(each)
        elif problem := _problem(settings, names, each.bots, each.row):
            lines.append(f"game {each.id}: {problem}")
    return lines


def _problem(settings: GameSettings, names: Mapping[int, str], bots: Sequence[str], row: StoredGame) -> str | None:
    scheduled = row.scheduled
    state = State(settings.players, seed=scheduled.seed, ruleset=settings.ruleset)
    try:
        stored = unpack_game(scheduled.id, scheduled.seed, row.outcome, row.record, row.times, names, row.faults)
        moves = stored.played()
        # A disqualified bot's seat may have been taken over at any turn, so only the others' stand-ins are checked.
        forfeited_at = {fault.seat: max(fault.turn, 0) for fault in stored.faults if fault.turn is not None}
        unaltered = checksum(scheduled.seed, row.outcome, row.record, row.times, row.faults) == row.checksum
    except DECODE_ERRORS:
        return "its record cannot be read"
    if not stored.deals.startswith(pack_deal(state)):
        return "its deal does not follow from the seed"
    if forfeited_at and (turn := _false_stand_in(Game(scheduled, settings), moves, forfeited_at)) is not None:
        return f"turn {turn} is not the seeded move for a forfeited seat"

    # A `Game` would also keep seeds, times and a record, which takes as long again as the moves.
    deals, round_scores, turns, play = b"", [], enumerate(moves), state.play
    for _ in range(ROUNDS):
        deals, before = deals + pack_deal(state), state.scores
        for turn, move in itertools.islice(turns, state.turns_left):
            try:
                play(move)
            except IllegalMove as error:
                return f"turn {turn} is illegal: {error}"
        round_scores.append(tuple(map(sub, state.scores, before)))
    replayed = {
        "seats": tuple([bots[index] for index in scheduled.seating]),
        "deals": deals,
        "round_scores": tuple(round_scores),
        "scores": state.scores,
        "ranks": rank(state.scores, [fault.seat for fault in stored.faults]),
    }
    for field, value in replayed.items():
        if getattr(stored, field) != value:
            return f"its {field.replace('_', ' ')} differ from the replay's"
    return None if unaltered else "its moves, notes, times or faults were altered"


def _false_stand_in(game: Game, moves: Sequence[Move], forfeited_at: Mapping[int, int]) -> int | None:
    """The first turn of a forfeited seat that has another move than the seeded one, unless an illegal move precedes."""
    with suppress(IllegalMove):
        for turn, move in enumerate(moves):
            if game.state.is_over:
                break
            if turn >= forfeited_at.get(game.state.seat, len(moves)) and move != game.stand_in_move():
                return turn
            game.play(move)
    return None
