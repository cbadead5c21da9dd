"""A bot's part in one unit: its clock, its restarts, and which of its games it forfeits. See docs/clock.md."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from elevators import IllegalMove, Move
from elevators._proto import arena_pb2 as pb
from elevators.cards import CARDS
from elevators.wire import MAX_ERROR, MAX_NOTE
from referee.model.faults import ABSENT, Incident, Reason
from referee.model.units import BotStats, Unit
from referee.play.bot_pool import BotPool
from referee.play.clock import Clock
from referee.play.game import Game
from referee.play.running_bot import Failure, RunningBot
from referee.sandbox.log import KEPT_BYTES
from referee.util.text import count, one_line, printable

STRIKES = 3  # failed requests with no guilty turn that go unpunished in a unit


class BotPlayer:
    def __init__(self, unit: Unit, index: int, games: Sequence[Game], bot_pool: BotPool) -> None:
        self._program, self._limits, self._bot_pool = unit.programs[index], unit.game_settings.limits, bot_pool
        self._seats = {game: game.scheduled.seating.index(index) for game in games}
        turns = sum((len(game.seeds) - game.turn) // unit.game_settings.players for game in games)
        self._clock = Clock(self._limits, len(games), turns)
        self._forfeit_limit = unit.forfeit_limits.get(self._program.name, len(games) + 1)
        self._forfeits: Counter[Reason] = Counter()
        self._strikes = 0
        self._out = False
        self.stats = BotStats()
        if reason := unit.absent.get(self._program.name):
            self._retire(reason, ABSENT, asked=False)

    def move(self, games: Sequence[Game]) -> None:
        """In each of these games, make the bot's move or forfeit its seat."""
        failure = self._try(games)
        if failure is None:
            return
        if len(games) == 1 or self._strikes == STRIKES:
            preface = "" if len(games) == 1 else f"after {STRIKES} failed requests with no guilty turn, "
            for game in games:
                self._forfeit(game, failure.reason, preface + failure.detail, failure.log)
            return
        self._note(failure, f"a request of {count(len(games), 'turn')} failed and was asked again singly")
        forfeits = self._forfeits.total()
        for game in games:
            self.move([game])
        self._strikes += self._forfeits.total() == forfeits

    def finish(self) -> None:
        """Tell the bot how its games ended, and collect its log."""
        bot = self._bot_pool.running(self._program)
        if bot is None:
            return
        ended = [
            pb.GameOver(
                game=game.handle,
                seat=seat,
                scores=game.state.scores,
                ranks=game.ranks,
                forfeit=game.faults[seat].reason if seat in game.faults else "",
            )
            for game, seat in self._seats.items()
        ]
        try:
            bot.tell(ended, self._clock.allowance(len(ended)))
        except Failure as failure:
            self._note(failure, "it failed on being told that its games had ended")
            self._drop()
        else:
            bot.sandbox.log.wait_for_quiet()
            self._collect(bot)

    def _try(self, games: Sequence[Game]) -> Failure | None:
        bot = None if self._out else self._bot_pool.running(self._program) or self._start()
        if bot is None:
            return None
        try:
            answers, usage = bot.ask(games, self._clock.allowance(len(games)), self._clock.share(len(games)))
        except Failure as failure:
            self._drop()
            return failure
        self._clock.charge(len(games), usage)
        self.stats.cpu_seconds += usage.cpu
        self.stats.turns += len(games)
        for game, answer in zip(games, answers, strict=True):
            if not self._out:
                self._apply(game, answer)
        return None

    def _apply(self, game: Game, answer: pb.Answer) -> None:
        if answer.error:
            self._forfeit(game, "error", printable(answer.error[-MAX_ERROR:]).strip())
            return
        note, pile = answer.note, answer.pile
        try:
            move = _read_move(answer.card, answer.queue, answer.drag, pile if pile or answer.HasField("pile") else None)
            if move is None:
                self._forfeit(game, "protocol", "its answer has neither a card nor an error")
            else:
                game.play(move, note and one_line(note[:MAX_NOTE])[:MAX_NOTE])
        except IllegalMove as error:
            self._forfeit(game, "illegal_move", str(error))

    def _start(self) -> RunningBot | None:
        for attempt in range(1, self._limits.failed_starts + 1):
            try:
                bot = self._bot_pool.launch(self._program)
                self.stats.startup_seconds = max(self.stats.startup_seconds, bot.wait_until_ready())
                return bot
            except Failure as failure:
                self._drop()
                if attempt < self._limits.failed_starts:
                    self._note(failure, "a start failed and was tried again")
                else:
                    self.stats.never_started = True
                    self._retire(
                        failure.reason, f"{count(attempt, 'failed start')} in a row: {failure.detail}", failure.log
                    )
        return None

    def _forfeit(self, game: Game, reason: Reason, detail: str, log: str = "") -> None:
        if self._out:
            return
        game.forfeit(self._seats[game], reason, detail, log)
        self._forfeits[reason] += 1
        if self._forfeits.total() >= self._forfeit_limit:
            self._drop()
            self._retire(self._forfeits.most_common(1)[0][0], ABSENT, asked=False)

    def _retire(self, reason: Reason, detail: str, log: str = "", asked: bool = True) -> None:
        """Give up every game that is still going."""
        self._out = True
        for game, seat in self._seats.items():
            if seat not in game.faults and not game.state.is_over:
                game.forfeit(seat, reason, detail, log, asked)

    def _note(self, failure: Failure, event: str) -> None:
        self.stats.incidents.append(
            Incident(self._program.name, failure.reason, f"{event}: {failure.detail}", failure.log)
        )

    def _drop(self) -> None:
        if bot := self._bot_pool.running(self._program):
            self._collect(bot)
            self._bot_pool.discard(self._program)

    def _collect(self, bot: RunningBot) -> None:
        self.stats.peak_memory = max(self.stats.peak_memory, bot.sandbox.meter.peak_memory() or 0)
        text = bot.sandbox.log.take()
        if len(self.stats.log) < 2 * KEPT_BYTES:
            self.stats.log += text


@lru_cache(maxsize=4096)
def _read_move(card: int, queue: int, drag: int, pile: int | None) -> Move | None:
    if not card:
        return None
    if card not in CARDS or (drag and drag not in CARDS):
        raise IllegalMove(f"there is no card {drag if card in CARDS else card}: cards run from 1 to 35")
    return Move(CARDS[card], queue, CARDS.get(drag), pile)
