"""`elevators debug`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from elevators.asked_options import OPTIONS_VARIABLE
from referee.authoring.debug import load_bot, stopping_turn, write_test
from referee.authoring.debug_options import choose_options
from referee.authoring.find_bots import built_bots, find_bots
from referee.authoring.find_seat import Wanted, load_seat, recorded_options
from referee.cli.debug_program import as_input, feed_program
from referee.cli.debug_python import print_record, replay_seat
from referee.cli.debug_wait import wait_for_bot
from referee.cli.options import BOT_HELP, AuthorSandbox, Entry, GameId, SandboxOption, UnderTournament
from referee.cli.tournament_options import languages_from
from referee.config.tournament_file import load_tournament
from referee.images.pinning import PinnedBot
from referee.model.settings import Limits
from referee.store.seat_record import SeatRecord, SeatTurn
from referee.util import shell
from referee.util.errors import BadInput
from referee.util.system import become
from referee.util.text import printable


def debug(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A results folder, or one that `status --fetch` filled.")
    ],
    game: GameId,
    bot: Annotated[str | None, typer.Option("--bot", metavar="BOT", help=BOT_HELP)] = None,
    entry: Entry = None,
    seat: Annotated[int | None, typer.Option(min=0, metavar="N", help="[default: the one that faulted]")] = None,
    turn: Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop here. [default: at the fault]")] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write that position as a pytest test instead.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write the turns instead, as input for a bot of lines."),
    ] = None,
    waits: Annotated[
        bool, typer.Option("--wait", help="Wait, with no clock, for a gRPC bot that you start in your own debugger.")
    ] = False,
    sandbox: AuthorSandbox = None,
    tournament: UnderTournament = None,
) -> None:
    """Replay a seat's turns to a local bot, and see where it fails.

    A bot on the Python SDK stops in the debugger. Any other, or any with --sandbox, is run as the referee runs it, and
    its moves and its log are shown turn by turn. An archive needs --sandbox process to stop in the debugger.
    It exits with 1 if the bot still fails.

    The bot gets the options that the game was played with, unless you type others. For gdb, lldb or an IDE, use --wait
    with a bot that speaks gRPC, as the Rust starter does, and --save with one that speaks lines.

    \b
    Examples:
      elevators debug results 3fa9c1d2e4b7-17 --bot mybot
      elevators debug results 3fa9-17 --bot mybot --turn 40 --test mybot/test_turn_40.py
      elevators debug results 3fa9-17 --bot myrustbot --turn 40 --wait
      elevators debug results 3fa9-17 --save turns.txt
    """
    if os.environ.get("PYTHONHASHSEED") != "0":  # as in play, where it fixes the order of sets
        become([sys.executable, "-P", "-m", "referee", *sys.argv[1:]], {**os.environ, "PYTHONHASHSEED": "0"})

    if not (bot or save or waits) or sum(map(bool, (test, save, waits))) > 1:
        raise BadInput("Give --bot BOT, with --test FILE or --wait if you like, or else --save FILE.")
    languages = languages_from(tournament)
    found = next(iter(find_bots([bot] if bot else [], entries=[entry] if entry else [], languages=languages)), None)
    may_load = sandbox is (SandboxOption.process if found and found.is_foreign else None)
    if found:
        _require_fit(found, bool(save), waits)
        if test and found.is_foreign and not may_load:
            raise BadInput(f"--test runs {bot} outside a container. If you trust its code, add --sandbox process.")
    seen = load_seat(folder, game, Wanted(seat, turn=turn, debugged_by=found.spec.name if found else ""))
    record, stop = seen.record, stopping_turn(seen.record, turn)
    limits = load_tournament(tournament).game_settings.limits if tournament else seen.limits
    options = choose_options(bot, found, record.bot, recorded_options(folder, record))
    if options.as_json:
        print(printable(f"Options: {options.in_words}."))
    if save:
        _save(save, record, limits, stop, options.as_json)
        return
    if waits:
        print_record(record)
        source = found.source if found else None
        raise typer.Exit(0 if wait_for_bot(record, limits, stop, source, options.as_json) else 1)
    assert found
    found = replace(found, spec=replace(found.spec, options=options.as_json))
    if test:
        if stop is None:
            raise BadInput(f"Seat {record.seat} has no fault in this game. Choose a position with --turn.")
        write_test(test.resolve(), record, stop, load_bot(found))
        print(f"Wrote the position at turn {stop.turn}. Run it with: python -m pytest {shell.quote(test)}")
        return
    if found.uses_the_python_sdk and may_load:
        has_passed = replay_seat(record, load_bot(found), stop, chosen=turn is not None)
    else:
        with built_bots([found], sandbox.value if sandbox else None, limits, None, languages) as (spec, (program,)):
            print_record(record)
            has_passed = feed_program(record, limits, stop, spec, program)
        if stop or not has_passed:
            print(
                f"\nTo feed it these turns under a debugger, add {'--save FILE' if program.speaks_lines else '--wait'}."
            )
    if has_passed and record.fault and not options.as_json:
        print("That game has no options on record. If it was played with some, give them, as in --bot mybot:depth=3.")
    raise typer.Exit(0 if has_passed else 1)


def _require_fit(bot: PinnedBot, saves: bool, waits: bool) -> None:
    """An image or a Dockerfile may have its protocol in a label, so its author is taken to know."""
    if (source := bot.source) is None:
        return
    if waits and source.settings.protocol == "lines":
        raise BadInput(f"{bot.spec.name} speaks lines, so it dials nobody. Use --save FILE, and pipe that in.")
    if saves and source.settings.protocol == "grpc" and not source.has_dockerfile:
        raise BadInput(
            f"{bot.spec.name} speaks gRPC, so it cannot read a file of turns. Use --wait in place of --save."
        )


def _save(file: Path, record: SeatRecord, limits: Limits, stop: SeatTurn | None, options: str) -> None:
    file.write_text(as_input(record, limits, stop), encoding="utf-8", newline="\n")
    steps = shell.with_variables({OPTIONS_VARIABLE: options} if options else {}, shell.piped(file, "COMMAND"))
    print(printable(f"Wrote seat {record.seat}'s turns, a line each. Pipe them in: {shell.in_turn(steps)}"))
    print("A bot that speaks gRPC, as the Rust starter does, cannot read them. For that, use --bot BOT --wait.")
