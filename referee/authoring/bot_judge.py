"""Any bot as a review's judge. It chooses the better move, and then plays the seat on after each of the two.

docs/entrant/reference/methods.md has the method.
"""

import itertools
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from statistics import fmean

from elevators import IllegalMove, Move, View
from elevators.learning import Views, to_move
from elevators.ruleset import ROUNDS
from elevators.setups import turns_a_round
from referee.model.games import ScheduledGame
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import GameSettings, Limits
from referee.model.units import Unit
from referee.play.answers import read_move
from referee.play.bot_pool import BotPool
from referee.play.clock import Clock
from referee.play.failures import Failure, NeverStarts
from referee.play.game import Game
from referee.play.supervisor import Supervisor
from referee.play.track_record import Warmup
from referee.report.lead_net import Leads, net_leads
from referee.report.playouts import Effort, Question, play_out
from referee.standings.faults import describe
from referee.util.errors import BadInput
from referee.util.text import one_line

_LATER_TURNS = 3  # that the bot plays after the judged one; more add noise faster than they add truth
_LUCK_GUESSES = 8  # of the net's, at each move of a playout
_ARMS = 1.5  # playouts that a move needs for each one asked: none if the judge agrees with it, else two or three


class BotJudge:
    """Several threads may use it, and each call has one of the bot's processes to itself."""

    effort = Effort(skimming=2, screening=6, confirming=24, spare_suspects=0, turns_at_once=4)

    def __init__(self, askers: Sequence["_Asker"]) -> None:
        self._askers: SimpleQueue[_Asker] = SimpleQueue()
        for asker in askers:
            self._askers.put(asker)

    @classmethod
    def moves_needed(cls, players: int, moves: int, playouts: int, suspects: int) -> int:
        """Roughly how many moves the bot makes in a review."""
        later_turns = fmean(min(left, _LATER_TURNS) for left in range(turns_a_round(players) // players))
        return round(moves + later_turns * (moves * _ARMS * playouts + 2 * suspects * cls.effort.confirming))

    def choose(self, questions: Sequence[Question]) -> list[Move]:
        asker = self._askers.get()
        try:
            return asker.moves(questions)
        finally:
            self._askers.put(asker)

    def reconsider(self, questions: Sequence[Question]) -> list[Move]:
        return [question.moves[0] for question in questions]

    def leads(self, questions: Sequence[Question], playouts: int) -> list[Leads]:
        """A playout's result, less the luck of its guesses.

        Luck is how far the lead that the net expects at the seat's next turn is from its mean over other guesses. That
        is zero on average however wrong the net is, and taking it off at every turn leaves the sum that is made here.
        """
        first = play_out(questions, playouts * _LUCK_GUESSES, laps=1)
        leads = [each.reshape(playouts, _LUCK_GUESSES, -1).mean(axis=1) for each in first]
        going = {
            (at, playout, column): Question(view, f"{playout} {seed}", (move,))
            for at, (view, seed, moves) in enumerate(questions)
            for playout in range(playouts)
            for column, move in enumerate(moves)
        }
        for _ in range(_LATER_TURNS):
            if not (going := {key: each for key, each in going.items() if each.view.turns_left > each.view.players}):
                break
            turns = _next_turns(list(going.values()))
            turns = [turn._replace(moves=(move,)) for turn, move in zip(turns, self.choose(turns), strict=True)]
            expected = net_leads(Views(turn.view for turn in turns)).max(axis=1)
            reached = play_out(turns, _LUCK_GUESSES, laps=1)
            for (at, playout, column), before, after in zip(going, expected, reached, strict=True):
                leads[at][playout, column] += after.mean() - before
            going = dict(zip(going, turns, strict=True))
        return leads


def _next_turns(questions: Sequence[Question]) -> list[Question]:
    """Each seat's next turn after its move, on a new guess and with the net in the other seats."""
    states = [question.view.sample_state(question.rng("onward")) for question in questions]
    for state, question in zip(states, questions, strict=True):
        state.play(question.moves[0])
    for _ in range(states[0].players - 1):
        views = [state.view() for state in states]
        for state, view, action in zip(states, views, net_leads(Views(views)).argmax(axis=1), strict=True):
            state.play(to_move(view, action))
    return [Question(state.view(), f"next {each.seed}") for state, each in zip(states, questions, strict=True)]


class _Asker:
    """Puts positions to one process of the bot. Each is a game to it, which ends after that turn."""

    def __init__(self, program: Program, limits: Limits, bot_pool: BotPool) -> None:
        self._program, self._limits, self._bot_pool, self._handles = program, limits, bot_pool, itertools.count(1)
        self._settings: GameSettings | None = None
        self._at_once = 0

    def moves(self, questions: Sequence[Question]) -> list[Move]:
        settings = GameSettings(questions[0].view.players, questions[0].view.ruleset, self._limits)
        if settings != self._settings:
            unit = Unit(settings, (self._program,), (ScheduledGame("review", b"", ()),))
            self._bot_pool.prepare(unit.programs, unit)
            self._settings, self._bot = settings, Supervisor(self._program, unit, self._bot_pool)
            self._at_once = self._bot.track_record.games_at_once
        moves: list[Move] = []
        while batch := questions[len(moves) : len(moves) + self._at_once]:
            try:
                moves += self._ask(batch, settings)
            except NeverStarts as never:
                raise self._refusal("does not start", never.failure) from None
            except Failure as failure:  # as in play, only a failure in a process that met nothing else counts
                self._bot.stop()
                if self._bot.process.games_met == 1:
                    raise self._refusal(f"failed ({failure.reason})", failure, batch[0].view) from None
                self._at_once = max(1, len(batch) // 2)
        return moves

    def _ask(self, questions: Sequence[Question], settings: GameSettings) -> list[Move]:
        bot, games = self._bot, [self._game_at(question, settings) for question in questions]
        turns = len(games) * ROUNDS * turns_a_round(settings.players) // settings.players  # for a real game's share
        clock, warmup = Clock(self._limits, len(games), turns), Warmup(self._limits.warmup_ms / 1000)
        bot.has_one_game = len(games) == 1
        moves = list(map(read_move, bot.ask(games, clock, warmup).replies))
        try:
            for question, move in zip(questions, moves, strict=True):
                question.view.preview(move)
        except IllegalMove as error:
            raise Failure("illegal_move", str(error)) from None
        with suppress(Failure):  # it is started again when it is next needed
            bot.tell({game: game.state.seat for game in games}, clock, warmup)
        bot.track_record.turn_pace.grow(len(games))
        bot.track_record.game_over_pace.grow(len(games))
        return moves

    def _game_at(self, question: Question, settings: GameSettings) -> Game:
        rng = question.rng("asking")
        game = Game(ScheduledGame("review", rng.randbytes(32), (0,) * settings.players), settings)
        game.state, game.handle = question.view.sample_state(rng), next(self._handles)
        return game

    def _refusal(self, event: str, failure: Failure, view: View | None = None) -> BadInput:
        details = describe(failure.detail, failure.log, failure.causes, self._program.own_paths)
        position = f"\nThe position:\n{view}" if view else ""
        return BadInput(
            f"The judge, {one_line(self._program.name)}, {event}:\n{details}{position}\n"
            "A judge must be able to move in any position from its view alone. Mend it, or leave out --judge."
        )


@contextmanager
def bot_judge(
    sandbox: SandboxSpec, program: Program, limits: Limits, processes: int, is_cancelled: threading.Event
) -> Iterator[BotJudge]:
    def raise_if_cancelled() -> None:
        if is_cancelled.is_set():
            raise CancelledError

    with ExitStack() as stack:
        pools = [stack.enter_context(BotPool(sandbox, raise_if_cancelled=raise_if_cancelled)) for _ in range(processes)]
        yield BotJudge([_Asker(program, limits, pool) for pool in pools])
