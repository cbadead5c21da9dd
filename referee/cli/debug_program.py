"""Feed a recorded seat's turns to a bot in any language, as the referee does, or save them as its input."""

import textwrap
from dataclasses import dataclass

from elevators import IllegalMove, Move, View
from elevators.packed_view import PackedView
from referee.model.games import ScheduledGame
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import GameSettings, Limits
from referee.model.units import Unit
from referee.play.answers import read_move
from referee.play.bot_pool import BotPool
from referee.play.clock import Clock
from referee.play.failures import Failure, NeverStarts
from referee.play.lines_codec import LineEncoder
from referee.play.messages import turn_request, welcome
from referee.play.supervisor import Supervisor
from referee.standings.faults import describe
from referee.store.seat_record import SeatRecord, SeatTurn
from referee.util.text import count, milliseconds, one_line, printable


@dataclass(frozen=True)
class RecordedTurn:
    view: View
    handle: int = 1

    def view_and_seed(self) -> tuple[PackedView, int]:
        return self.view._packed, self.view._seed


def turns_until(record: SeatRecord, stop: SeatTurn | None) -> list[SeatTurn]:
    return [entry for entry in record.turns if stop is None or entry.turn <= stop.turn]


def as_input(record: SeatRecord, limits: Limits, stop: SeatTurn | None) -> str:
    """What a bot that speaks lines reads in this game, up to and including `stop`."""
    turns = [RecordedTurn(entry.view) for entry in turns_until(record, stop)]
    request = turn_request(turns, range(len(turns)), 0, limits.move_ms / 1000)
    return b"".join(map(LineEncoder().encode, (welcome(settings_of(record, limits)), request))).decode()


def feed_program(
    record: SeatRecord, limits: Limits, stop: SeatTurn | None, sandbox: SandboxSpec, program: Program
) -> bool:
    """Ask for each turn on one game's clock, print the answers and the log, and return whether it came through."""
    turns = turns_until(record, stop)
    unit = Unit(settings_of(record, limits), (program,), (ScheduledGame(record.game, b"", ()),))
    with BotPool(sandbox) as bot_pool:
        bot_pool.prepare(unit.programs, unit)
        bot, clock = Supervisor(program, unit, bot_pool), Clock(limits, 1, len(record.turns))
        for entry in turns:
            if failure := _ask(bot, clock, entry, is_first=entry is turns[0]):
                print(f"\nIt fails here too, at turn {entry.turn}: {failure.reason}")
                print(describe(failure.detail, failure.log, failure.causes, program.own_paths))
                print(f"\nThe position:\n{entry.view}")
                return False
    if stop:
        print(f"\nThe position at turn {stop.turn}:\n{stop.view}\n")
    print(f"The bot played all {count(len(turns), 'turn')} legally.")
    return True


def _ask(bot: Supervisor, clock: Clock, entry: SeatTurn, is_first: bool) -> Failure | None:
    try:
        if is_first:
            bot.start()
            _print_log(bot, "As it started:\n")
        (answer,), used, _ = bot.ask([RecordedTurn(entry.view)], clock, bot.track_record.warmup)
        entry.view.preview(move := read_move(answer))
    except Failure as failure:
        return failure
    except NeverStarts as error:
        return error.failure
    except IllegalMove as error:
        return Failure("illegal_move", str(error))
    print(move_in_words(entry, move, answer.note, f" ({milliseconds(used.cpu * 1000)})"), flush=True)
    _print_log(bot)
    return None


def move_in_words(entry: SeatTurn, move: Move, note: str, took: str = "") -> str:
    differs = f", where the record has {entry.move}" if entry.move not in (None, move) else ""
    return f"Turn {entry.turn}: {move}{note and f' # {one_line(note)}'}{took}{differs}"


def _print_log(bot: Supervisor, heading: str = "") -> None:
    bot.finish()
    if log := printable(bot.stats.log).rstrip():
        print(heading + textwrap.indent(log, "    "))
    bot.stats.log = ""


def settings_of(record: SeatRecord, limits: Limits) -> GameSettings:
    return GameSettings(record.turns[0].view.players, record.ruleset, limits)
