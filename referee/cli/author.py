"""Commands for writing and improving a bot."""

import itertools
import os
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import BOT_HELP, GameId, SandboxOption, UnderTournament, game_settings_from
from referee.util.errors import BadInput, HostError


class Language(StrEnum):
    python = "python"
    rust = "rust"


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    lang: Annotated[Language, typer.Option(case_sensitive=False, help="The bot's language.")] = Language.python,
) -> None:
    """Write a working bot, with a test and a README.

    \b
    Examples:
      elevators new mybot
      elevators new fastbot --lang rust
    """
    from referee.authoring.new import write_bot

    print(f"Wrote {', '.join(write_bot(folder, lang))}.")
    where = shlex.quote(str(folder))
    print(f"Next: {f'make -C {where} && ' if lang is Language.rust else ''}elevators match {where} greedy")


def check(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=BOT_HELP)],
    tournament: UnderTournament = None,
    sandbox: Annotated[
        SandboxOption, typer.Option(case_sensitive=False, help="auto is a container if there is an engine.")
    ] = SandboxOption.auto,
) -> None:
    """Test whether a bot is fit for a tournament.

    It plays at 2, 3 and 4 seats, and exits with 1 if anything fails.

    \b
    Examples:
      elevators check mybot
      elevators check mybot --tournament league/tournament.yaml
    """
    from referee.authoring.find_bots import built_bots, find_bots
    from referee.cli.screen import print_checklist, say
    from referee.config.tournament_file import load_tournament
    from referee.model.settings import SandboxKind
    from referee.sandbox.engine import Engine
    from referee.submissions.check import run_checks, source_findings

    game_settings, pinned_bots = game_settings_from(tournament, 4), find_bots([bot])
    if sandbox is SandboxOption.auto and not pinned_bots[0].needs_docker:
        try:
            Engine().close()
        except HostError as error:
            say(f"{error} The bot is checked as a plain process, with no sandbox.")
            sandbox = SandboxOption.process
    kind: SandboxKind = "process" if sandbox is SandboxOption.process else "docker"
    wheels_mb = load_tournament(tournament).submissions.wheels_mb if tournament else None
    with built_bots(pinned_bots, kind, game_settings.limits, say, wheels_mb) as (spec, programs):
        print(
            f"Checking {programs[0].name} {'in a container' if spec.kind == 'docker' else 'as a process'}.", flush=True
        )
        findings = source_findings(pinned_bots[0].source, programs[0].warnings)
        passed = print_checklist(itertools.chain(findings, run_checks(spec, programs[0], game_settings)))
    print("\nAll checks passed." if passed else "\nThe check failed.")
    raise typer.Exit(0 if passed else 1)


def debug(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A results folder, or one that `status --fetch` filled.")
    ],
    game: GameId,
    bot: Annotated[str, typer.Option("--bot", metavar="BOT", help="A Python bot: a .py file, a folder or a sample.")],
    seat: Annotated[int | None, typer.Option(min=0, metavar="N", help="[default: the one that faulted]")] = None,
    turn: Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop here. [default: at the fault]")] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write that position as a pytest test instead.")
    ] = None,
) -> None:
    """Replay a seat's turns to a local bot, and stop in the debugger.

    It exits with 1 if the bot still fails.

    \b
    Examples:
      elevators debug results 3fa9c1d2e4b7-17 --bot mybot
      elevators debug results 3fa9-17 --bot mybot --turn 40 --test mybot/test_turn_40.py
    """
    if os.environ.get("PYTHONHASHSEED") != "0":  # as in play, where it fixes the order of sets
        os.execve(
            sys.executable,
            [sys.executable, "-P", "-m", "referee", *sys.argv[1:]],
            {**os.environ, "PYTHONHASHSEED": "0"},
        )
    from referee.authoring.debug import load_bot, replay_seat, stopping_turn, write_test
    from referee.authoring.find_bots import find_bots
    from referee.authoring.find_seat import load_seat

    (pinned,) = find_bots([bot])
    record = load_seat(folder, game, pinned.spec.name, seat, turn)
    stop = stopping_turn(record, turn)
    if test is None:
        raise typer.Exit(0 if replay_seat(record, load_bot(pinned), stop, chosen=turn is not None) else 1)
    if stop is None:
        raise BadInput(f"Seat {record.seat} has no fault in this game. Choose a position with --turn.")
    write_test(test.resolve(), record, stop, load_bot(pinned))
    print(f"Wrote the position at turn {stop.turn}. Run it with: python -m pytest {shlex.quote(str(test))}")


COMMANDS = (new, check, debug)
