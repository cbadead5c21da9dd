"""`elevators tune`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from referee.authoring.idle_options import idle_in_words
from referee.authoring.option_ranges import describe_ranges, read_ranges
from referee.authoring.option_search import require_optuna
from referee.authoring.tune import Tuning, best_options, score
from referee.cli.experiment import caption, elo_as_json, elo_in_words, set_up, whole_deals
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
from referee.cli.screen import live_line
from referee.cli.tournament_options import languages_from, settings_to_play
from referee.config.bot_options import join_options, split_options
from referee.store.stored_json import Trial
from referee.util import shell
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import count, printable
from referee.workers.start import Machines

_RANGE_HELP = "Whole as depth=1..5, real as weight=0.0..2.0, log as rate=0.001..1.0:log, or choices as style=bold,calm."


def tune(
    bot: Annotated[str, typer.Argument(metavar="BOT", help=BOT_HELP)],
    ranges: Annotated[list[str], typer.Argument(metavar="RANGE...", help=_RANGE_HELP)],
    against: Annotated[
        list[str] | None, typer.Option(metavar="BOT", help="An opponent; repeat it for a field. [default: BOT itself]")
    ] = None,
    players: Annotated[int | None, players_option(2)] = None,
    move_ms: MoveMs = None,
    trials: Annotated[int, typer.Option(min=1, metavar="N", help="Sets of options to try.")] = 40,
    games: Annotated[int, typer.Option(min=1, metavar="N", help="For each trial.")] = 240,
    confirm: Annotated[int, typer.Option(min=1, metavar="N", help="Fresh games to test the winner on.")] = 2400,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the trials here, and resume from them.")] = None,
    entries: Entries = None,
    seed: Seed = None,
    workers: Workers = None,
    memory_mb: MemoryBudget = None,
    sandbox: AuthorSandbox = None,
    tournament: UnderTournament = None,
    as_json: AsJson = False,
) -> None:
    """Search ranges of a bot's options for its best settings.

    It claims a gain only if the winner then shows one on fresh deals. It exits with 0 whatever it finds, and with 1 if
    a bot is too broken to measure. It needs the extra `tune`, which installs Optuna.

    \b
    Examples:
      elevators tune mybot weight=0.0..2.0 depth=1..4 --out tuning
      elevators tune mybot:depth=2 style=bold,calm --against greedy --against v1 --players 4
    """
    require_optuna()
    space, bots = read_ranges(ranges), [bot, *(against or ())]
    game_settings = settings_to_play(tournament, players, move_ms, default_players=2)
    players, field = game_settings.players, len(against or [bot])
    trial_deals, confirming_deals = whole_deals(games, players, field), whole_deals(confirm, players, field)
    terms = {
        "the search": f"({describe_ranges(space)})",
        "--games": str(trial_deals * players),
        "--confirm": str(confirming_deals * players),
    }
    machines = Machines(workers, memory_mb)
    languages = languages_from(tournament)
    with set_up("tune", bots, game_settings, terms, entries, seed, out, machines, sandbox, languages, space) as setup:
        (ours, *theirs), known, as_typed = setup.programs, setup.run.results.read().trials(), setup.as_typed
        if held := sum(name.startswith("trial ") for name in known):
            if held > trials:
                raise BadInput(
                    f"{out} holds {held} trials. Give --trials {held} or more, or another folder with --out."
                )
            say(f"{out} holds {held} trials already.")
        tuning = Tuning(
            ours, tuple(theirs), game_settings, space, setup.run, known, trials, trial_deals, confirming_deals
        )
        tuning.on_finished = lambda trial: say(_trial_in_words(trial, tuning, bot))
        setup.so_far = lambda: _so_far(tuning, bot)
        setup.as_typed = lambda name: _with_options(bot, known[name].options) if name in known else as_typed(name)
        say(f"Searching {describe_ranges(space)}. That takes up to {tuning.most_games:,} games.")
        with live_line(tuning.most_games) as show:
            tuning.play(lambda in_hand: show(tuning.games + in_hand, caption(_so_far(tuning, bot), in_hand)))
    if as_json:
        _print_json(tuning, bot, setup.forfeits.total())
    else:
        _print_in_words(tuning, bot, setup.entries[ours.name])


def _with_options(bot: str, options: Mapping[str, object]) -> str:
    """The bot as it was typed, with these options over its own."""
    where, own = (bot, {}) if os.path.exists(os.path.expanduser(bot)) else split_options(bot)
    return join_options(where, {**own, **options})


def _trial_in_words(trial: Trial, tuning: Tuning, bot: str) -> str:
    what = f"{trial.name} of {tuning.trial_count}" if tuning.stage == "search" else "play-off"
    games = len(trial.scores) * tuning.game_settings.players
    outcome = "broke the bot" if trial.is_broken else f"scored {score(trial):.1%} in {games:,} games"
    return f"{what}: {_with_options(bot, trial.options)} {outcome}"


def _so_far(tuning: Tuning, bot: str) -> str:
    finished = tuning.finished_trials
    stage = f"{len(finished)} of {tuning.trial_count} trials" if tuning.stage == "search" else tuning.stage
    best = [tuning.winner] if tuning.winner else best_options(finished)
    leader = f", best {_with_options(bot, best[0])} (unconfirmed)" if best else ""
    return f"{stage}, {tuning.games:,} games{leader}" if tuning.games else ""


def _print_in_words(tuning: Tuning, bot: str, entry: str | None) -> None:
    winner, players = _with_options(bot, tuning.winner), tuning.game_settings.players
    field = f" against {', '.join(each.name for each in tuning.opponents)}" if tuning.opponents else ""
    outcome = "is worse than" if tuning.gain.high is not None and tuning.gain.high < 0 else "showed no gain on"
    lines = [
        f"better: {winner} is better than {bot}{field}."
        if tuning.is_confirmed
        else f"unconfirmed: {winner} won the search, but {outcome} {bot}{field}.",
        f"{elo_in_words(tuning.gain)} over {tuning.confirming_deals * players:,} fresh games at {players} seats.",
        f"Tried {count(len(tuning.trials), 'set')} of options, in {tuning.games:,} games, seed {tuning.run.seed}.",
    ]
    if broken := sum(trial.is_broken for trial in tuning.trials):
        lines.append(f"{broken} of them broke the bot, and scored 0.")
    if not tuning.winner:
        lines[:2] = [f"unconfirmed: no option changed a move of {bot}, so there is nothing to recommend."]
    if tuning.idle:
        lines.append(idle_in_words(tuning.idle))
    if tuning.is_confirmed:
        words = [winner, "NAME", *(["--entry", entry] if entry else [])]
        lines.append(f"To keep it: elevators snapshot {shell.join(words)}")
        lines.append("To submit it, write those values into the bot, as a submission takes no options.")
    print(printable("\n".join(lines)))


def _print_json(tuning: Tuning, bot: str, forfeits: int) -> None:
    players = tuning.game_settings.players
    trials = [{"options": t.options, "score": round(score(t), 4), "broken": t.is_broken} for t in tuning.trials]
    print(
        json.dumps(
            {"format": 1, "verdict": "better" if tuning.is_confirmed else "unconfirmed", **elo_as_json(tuning.gain)}
            | {"bot": tuning.bot.name, "winner": _with_options(bot, tuning.winner), "options": tuning.winner}
            | {"opponents": [each.name for each in tuning.opponents], "players": players, "games": tuning.games}
            | {"confirming_games": tuning.confirming_deals * players, "forfeits": forfeits}
            | {"seed": tuning.run.seed, "idle_options": tuning.idle, "trials": trials}
        )
    )
