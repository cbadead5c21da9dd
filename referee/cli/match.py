"""`elevators match`."""

import os
import textwrap
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import typer

from elevators import Ruleset
from referee.authoring.find_bots import built_bots, find_bots
from referee.authoring.match import play_match
from referee.cli.board import print_game
from referee.cli.options import BOT_HELP, AsJson, AuthorSandbox, Entries, MoveMs, Seed, UnderTournament, players_option
from referee.cli.screen import print_json
from referee.cli.tournament_options import languages_from, settings_to_play
from referee.model.units import UnitResult
from referee.report.replay_page import write_replay_page
from referee.store.export import game_json
from referee.tournament.unread_options import warn_of_unread
from referee.util import shell
from referee.util.errors import BadInput
from referee.util.text import milliseconds, printable

Html = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also save the replay as a web page.")]


def match(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help=f"Two to four, by seat. {BOT_HELP}")],
    players: Annotated[int | None, players_option("one for each bot")] = None,
    move_ms: MoveMs = None,
    entries: Entries = None,
    seed: Seed = None,
    sandbox: AuthorSandbox = None,
    tournament: UnderTournament = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Play one game between bots, and show it move by move.

    Copies of the bots after the first fill any seats that are left.

    \b
    Examples:
      elevators match mybot greedy
      elevators match mybot.py search greedy random --seed 7 --html game.html
    """
    if not 2 <= len(bots) <= 4:
        raise BadInput(
            f"A game seats 2, 3 or 4 bots, not {len(bots)}. For example: elevators match {shell.quote(bots[0])} greedy"
        )
    check_folder(html)
    game_settings = settings_to_play(tournament, players, move_ms, default_players=2, named=len(bots))
    bots, seed = [bots[0], *repeated(bots[1:], game_settings.players - 1)], seed or os.urandom(4).hex()
    languages = languages_from(tournament)
    pinned = find_bots(bots, entries=entries or (), languages=languages)
    with built_bots(pinned, sandbox.value if sandbox else None, game_settings.limits, None, languages) as (
        spec,
        programs,
    ):
        result = play_match(spec, programs, game_settings, seed)
    if as_json:
        print_json([game_json(result.games[0], game_settings.ruleset, times=True) | {"seed": seed}])
        if html:
            write_replay_page(html, result.games[0], game_settings.ruleset)
    else:
        print_game(result.games[0], game_settings.ruleset)
        print_afterword(result, game_settings.ruleset, seed, html, is_shown=True)
    warn_of_unread(pinned, result)


def repeated(opponents: list[str], seats: int) -> list[str]:
    return list(islice(cycle(opponents), seats))


def check_folder(html: Path | None) -> None:
    if html and not html.parent.is_dir():
        raise BadInput(f"There is no folder {html.parent} for the replay. Make it first.")


def print_afterword(result: UnitResult, ruleset: Ruleset, seed: str, html: Path | None, is_shown: bool) -> None:
    """Print the bots' output, less what `is_shown` beside its move already, and the seed; and save the replay."""
    (game,) = result.games
    for name, stats in zip(game.seats, result.stats, strict=True):
        shown = "".join(printed.text for printed in game.output if is_shown and game.seats[printed.seat] == name)
        unshown = Counter(stats.log.splitlines()) - Counter(printable(shown).splitlines())
        rest = "\n".join(line for line in stats.log.splitlines() if line in unshown) if shown else stats.log
        if rest.strip() and not any(game.seats[fault.seat] == name for fault in game.faults):
            print(printable(f"\n{name} {'also ' if shown else ''}printed:\n{textwrap.indent(rest.rstrip(), '  | ')}"))
    for name, stats in zip(game.seats, result.stats, strict=True):
        if drawn := stats.warmup_seconds:
            print(printable(f"\n{name} needed {milliseconds(1000 * drawn)} of its warm-up."))
            print("A process gets that once, not for each game: a cost that every game has must fit in reserve_ms.")
    print(printable(f"\nFor the same deals again, add --seed {shell.quote(seed)}"))
    if html:
        write_replay_page(html, game, ruleset)
        print(printable(f"Saved the replay as {html}."))
