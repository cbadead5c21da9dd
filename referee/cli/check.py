"""`elevators check`."""

import itertools
from typing import Annotated

import typer

from referee.authoring.find_bots import built_bots, find_bots
from referee.cli.options import BOT_HELP, AsJson, Entry, MoveMs, SandboxOption, UnderTournament, players_option
from referee.cli.screen import print_checklist
from referee.cli.tournament_options import limits_to_play, settings_to_play
from referee.config.tournament_file import load_tournament
from referee.model.languages import BUILT_IN
from referee.model.settings import GameSettings, SandboxKind
from referee.sandbox.engine import Engine
from referee.submissions.check import run_checks
from referee.submissions.uploads import how_it_was_opened
from referee.util.errors import HostError
from referee.util.news import say


def check(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=BOT_HELP)],
    entry: Entry = None,
    tournament: UnderTournament = None,
    players: Annotated[int | None, players_option("2, 3 and 4")] = None,
    move_ms: MoveMs = None,
    sandbox: Annotated[
        SandboxOption, typer.Option(case_sensitive=False, help="auto is a container if there is an engine.")
    ] = SandboxOption.auto,
    as_json: AsJson = False,
) -> None:
    """Test whether a bot is fit for a tournament.

    It plays at 2, 3 and 4 seats, or at the tournament's table size, and exits with 1 if anything fails.

    \b
    Examples:
      elevators check mybot
      elevators check mybot --tournament league/tournament.yaml
    """
    if tournament or players:
        game_settings = settings_to_play(tournament, players, move_ms, default_players=4)
        tables = [game_settings.players]
    else:
        game_settings, tables = GameSettings(limits=limits_to_play(None, move_ms)), [2, 3, 4]
    contest = load_tournament(tournament) if tournament else None
    languages = contest.languages if contest else BUILT_IN
    pinned_bots = find_bots([bot], entries=[entry] if entry else [], languages=languages)
    if sandbox is SandboxOption.auto and not (pinned_bots[0].needs_docker or pinned_bots[0].is_foreign):
        try:
            Engine().close()
        except HostError as error:
            say(f"{error} The bot is checked as a plain process, with no sandbox.")
            sandbox = SandboxOption.process
    kind: SandboxKind = "process" if sandbox is SandboxOption.process else "docker"
    wheels_mb = contest.submissions.wheels_mb if contest else None
    with built_bots(pinned_bots, kind, game_settings.limits, wheels_mb, languages) as (spec, programs):
        tell = say if as_json else print
        tell(f"Checking {programs[0].name} {'in a container' if spec.kind == 'docker' else 'as a process'}.")
        findings = how_it_was_opened(pinned_bots[0].source, programs[0].warnings)
        played = run_checks(spec, programs[0], game_settings, tables)
        passed = print_checklist(itertools.chain(findings, played), as_json)
    if not as_json:
        print("\nAll checks passed." if passed else "\nThe check failed.")
    raise typer.Exit(0 if passed else 1)
