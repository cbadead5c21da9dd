"""A person's seat at the table, in a browser. The game's thread waits here for the move that the web server brings."""

import threading
from collections.abc import Sequence
from typing import Any

from elevators import Move, Ruleset, View
from referee.authoring.match import Quit
from referee.model.faults import Fault
from referee.model.games import GameRecord
from referee.play.game import Game
from referee.play.player import Player
from referee.report.explanation import explain_move
from referee.report.replay_data import game_so_far, replay_data


class NotNow(Exception):
    """A move for a turn that is not the one being waited for."""


class WebPlayer(Player):
    def __init__(self, names: Sequence[str], seat: int, seed: bytes, ruleset: Ruleset) -> None:
        super().__init__()
        self.names, self.ruleset, self._seat, self._seed = names, ruleset, seat, seed
        self.record: GameRecord | None = None  # once the game is over
        self._changed = threading.Condition()
        self._moves: list[Move] = []
        self._faults: list[Fault] = []
        self._view: View | None = None  # while the person is to move
        self._has_left = False

    def move(self, games: Sequence[Game]) -> None:
        (game,) = games
        with self._changed:
            self._view = view = game.state.view()
            self._moves = [played.move for round in view.history for played in round.moves]
            self._faults = list(game.faults.values())
            self._changed.wait_for(lambda: self._view is None or self._has_left)
            if self._has_left:
                raise Quit
            game.play(self._moves[-1])

    def choose(self, turn: int, move: Move) -> None:
        """Make the person's move. Raises NotNow or IllegalMove, with nothing changed."""
        with self._changed:
            if self.record:
                raise NotNow("the game is over")
            if turn < len(self._moves):
                raise NotNow("that turn has been played already, perhaps in another tab")
            if self._view is None or turn > len(self._moves):
                raise NotNow("that turn has not come yet")
            self._view.preview(move)
            self._moves.append(move)
            self._view = None
            self._changed.notify_all()

    def show_result(self, record: GameRecord) -> None:
        with self._changed:
            self.record = record

    def leave(self) -> None:
        with self._changed:
            self._has_left = True
            self._changed.notify_all()

    def wait_until_left(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._has_left)

    def page_data(self) -> dict[str, Any]:
        """The game as this seat knows it, with its legal moves if it is to move."""
        with self._changed:
            record, moves, faults, view = self.record, list(self._moves), self._faults, self._view
        if record:
            data = replay_data(record, self.ruleset, seen_by=self._seat)
        else:
            data = game_so_far(self.names, self._seed, self.ruleset, moves, faults, seen_by=self._seat)
        return data | {"you": self._seat, "legal": [_option(view, move) for move in view.legal_moves] if view else []}


def _option(view: View, move: Move) -> dict[str, Any]:
    return {
        "text": str(move),
        "card": move.card.number,
        "queue": move.queue,
        "drag": move.drag.number if move.drag else None,
        "pile": move.pile,
        "why": explain_move(view, move, view.preview(move)),
    }
