"""`elevators gauntlet`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from referee.authoring.find_bots import find_bots
from referee.authoring.gauntlet import Gauntlet
from referee.authoring.ladder import Ladder
from referee.authoring.snapshots import snapshots
from referee.cli.experiment import caption, elo_as_json, elo_in_words, interval, set_up, whole_deals
from referee.cli.ladder import show_ladder
from referee.cli.options import (
    BOT_HELP,
    AsJson,
    AuthorSandbox,
    Entries,
    MemoryBudget,
    MoveMs,
    Seed,
    UnderTournament,
    Workers,
    players_option,
)
from referee.cli.screen import live_line, print_table
from referee.cli.tournament_options import languages_from, settings_to_play
from referee.ratings.sequential import Samples
from referee.schedule.paired_deals import Series
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import printable
from referee.workers.start import Machines

_GAMES = 1200


def gauntlet(
    bot: Annotated[str | None, typer.Argument(metavar="[BOT]", help=BOT_HELP)] = None,
    opponents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OPPONENT]...", help="Any number. If they are too few, copies fill the seats."),
    ] = None,
    players: Annotated[int | None, players_option(4)] = None,
    move_ms: MoveMs = None,
    games: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"For BOT, or for each on the ladder. [default: {_GAMES}]")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the games here, and resume from them.")] = None,
    entries: Entries = None,
    seed: Seed = None,
    workers: Workers = None,
    memory_mb: MemoryBudget = None,
    sandbox: AuthorSandbox = None,
    tournament: UnderTournament = None,
    as_json: AsJson = False,
) -> None:
    """Rate one bot against a mixed field.

    It plays paired deals with balanced seats, and gives the bot's lead over the field and over each opponent. It exits
    with 1 if a bot is too broken to measure.

    With no opponents, it rates all your snapshots on one ladder, with BOT among them if you name one. Those games are
    kept beside the snapshots, so it plays only what is new.

    \b
    Examples:
      elevators gauntlet mybot greedy selfish collector
      elevators gauntlet mybot v1 v2 search --players 2 --games 3000 --out field
      elevators gauntlet mybot
      elevators gauntlet
    """
    if bot is None and not snapshots():
        raise BadInput(
            "There are no snapshots to rate in this folder or above it. Keep one with `elevators snapshot BOT NAME`, "
            "or name a bot and its opponents."
        )
    game_settings = settings_to_play(tournament, players, move_ms, default_players=4)
    players, machines, languages = game_settings.players, Machines(workers, memory_mb), languages_from(tournament)
    if bot is None or not opponents:
        named = find_bots([bot] if bot else [], entries=entries or (), languages=languages)
        ladder = Ladder(game_settings, languages, seed, games or _GAMES)
        ladder.gather(named[0] if named else None, sandbox.value if sandbox else None)
        show_ladder(ladder, out, machines, as_json)
        return
    bots, deals = [bot, *opponents], whole_deals(games or _GAMES, players, len(opponents), "--games" if games else "")
    with set_up("gauntlet", bots, game_settings, {}, entries, seed, out, machines, sandbox, languages) as setup:
        (ours, *theirs), run = setup.programs, setup.run
        contest = Gauntlet(Series(ours, tuple(theirs), game_settings, run.seed, deals))
        setup.so_far = lambda: _so_far(contest)
        contest.resume(run)
        if contest.games:
            say(f"{out} holds {contest.games:,} games already.")
        with live_line(deals * players) as show:
            contest.play(run, lambda in_hand: show(contest.games + in_hand, caption(_so_far(contest), in_hand)))
    (_print_json if as_json else _print_in_words)(contest, setup.forfeits)


def _so_far(contest: Gauntlet) -> str:
    total = contest.series.deals * contest.series.game_settings.players
    hardest = sorted(contest.by_opponent.items(), key=lambda pair: (pair[1].mean, pair[0]))[:4]
    scores = ", ".join(f"{each.mean:.0%} against {name}" for name, each in hardest)
    return f"{contest.games:,} of {total:,} games, {scores}" if contest.games else ""


def _print_in_words(contest: Gauntlet, forfeits: Counter[str]) -> None:
    series, players = contest.series, contest.series.game_settings.players
    print(f"{series.bot.name}: {elo_in_words(contest.overall.elo())} against the field.")
    print(
        f"It scored {contest.overall.mean:.1%} and won {contest.firsts / contest.games:.1%} of {contest.games:,} games "
        f"at {players} seats, where par is 50% and {1 / players:.0%}.\n"
    )
    rows = [
        (name, f"{each.samples * players:,}", f"{each.mean:.1%}", f"{each.elo().elo:+.0f}", interval(each.elo()))
        for name, each in sorted(contest.by_opponent.items(), key=lambda item: (item[1].mean, item[0]))
    ]
    print_table(("Against", "Games", "Score", "Elo", "95% interval"), rows, left=(0,))
    if forfeits:
        print(f"\nForfeits count as losses: {', '.join(f'{name} {n:,}' for name, n in sorted(forfeits.items()))}.")
    print(printable(f"\nSeed {series.seed}."))


def _print_json(contest: Gauntlet, forfeits: Counter[str]) -> None:
    series, players = contest.series, contest.series.game_settings.players

    def figures(name: str, samples: Samples) -> dict[str, object]:
        played = {"games": samples.samples * players, "score": round(samples.mean, 4), "forfeits": forfeits[name]}
        return {**elo_as_json(samples.elo()), **played}

    opponents = [{"name": each.name, **figures(each.name, contest.by_opponent[each.name])} for each in series.opponents]
    head = {"format": 1, "bot": series.bot.name, **figures(series.bot.name, contest.overall)}
    rest = {"win_rate": round(contest.firsts / contest.games, 4), "players": players, "seed": series.seed}
    print(json.dumps(head | rest | {"opponents": opponents}))
