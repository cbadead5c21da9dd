"""`elevators duel`."""

import math
import os
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import BOT_HELP, AsJson, AuthorSandbox, Seed, UnderTournament, Workers, game_settings_from
from referee.util.errors import BadInput

if TYPE_CHECKING:
    from referee.authoring.duel import Duel


def duel(
    new: Annotated[str, typer.Argument(metavar="NEW", help=BOT_HELP)],
    old: Annotated[str, typer.Argument(metavar="OLD", help="Copies of it fill the other seats.")],
    players: Annotated[int, typer.Option(min=2, max=4, metavar="N", help="Seats at the table.")] = 2,
    elo0: Annotated[float, typer.Option(min=-1000, max=1000, metavar="ELO", help="A gain that is not better.")] = 0,
    elo1: Annotated[float, typer.Option(min=-1000, max=1000, metavar="ELO", help="A gain that is better.")] = 20,
    max_games: Annotated[int, typer.Option(min=4, metavar="N", help="Give up as inconclusive here.")] = 20_000,
    seed: Seed = None,
    workers: Workers = None,
    sandbox: AuthorSandbox = None,
    tournament: UnderTournament = None,
    as_json: AsJson = False,
) -> None:
    """Find out whether NEW is better than OLD.

    It plays paired deals until a sequential test can say better or not_better. It exits with 0 whatever the verdict,
    and with 1 if a bot is too broken to measure.

    \b
    Examples:
      elevators duel mybot greedy
      elevators duel mybot old-copy --players 4 --json
    """
    from contextlib import closing

    from referee.authoring.duel import Duel, TooManyFaults
    from referee.authoring.find_bots import built_bots, find_bots
    from referee.cli.screen import live_line, say
    from referee.ratings.sequential import BOUND, SequentialTest
    from referee.standings.faults import describe
    from referee.workers.local import LocalWorkerPool, cores
    from referee.workers.memory import fit_workers, memory_budget, pool_limits

    if not elo0 < elo1:
        raise BadInput(f"--elo1 ({elo1:g}) must be above --elo0 ({elo0:g}).")
    game_settings, test = game_settings_from(tournament, players), SequentialTest(elo0, elo1)
    with built_bots(find_bots([new, old]), sandbox.value if sandbox else None, game_settings.limits, say) as (
        spec,
        (ours, theirs),
    ):
        contest = Duel(ours, theirs, game_settings, seed or os.urandom(4).hex(), test, max_games)
        own_paths = {program.name: program.own_paths for program in (ours, theirs)}
        budget_mb = memory_budget(None, spec)
        workers = fit_workers(workers or cores(), game_settings, budget_mb)
        worker_pool = LocalWorkerPool(spec, workers, pool_limits(workers, budget_mb))
        try:
            with closing(worker_pool), live_line(BOUND) as show:
                contest.play(worker_pool, lambda: show(min(abs(test.llr), BOUND * 0.99), _caption(contest)))
        except TooManyFaults as broken:
            say(f"{broken.name} faults too much to be measured. Its first fault: {broken.fault.reason}")
            say(describe(broken.fault.detail, broken.fault.log, own_paths[broken.name]))
            raise typer.Exit(1) from None
    for name, forfeits in contest.forfeits.items():
        fault = contest.first_faults[name]
        say(f"{name} forfeited {forfeits} of its games. The first time: {fault.reason}")
        say(describe(fault.detail, fault.log, own_paths[name]))
    print(_json(contest) if as_json else _in_words(contest))


def _gain(contest: "Duel") -> str:
    elo, low, high = contest.test.elo()
    bounds = f"{-math.inf if low is None else low:+.0f} to {math.inf if high is None else high:+.0f}"
    return f"{elo:+.0f} Elo (95%: {bounds})"


def _caption(contest: "Duel") -> str:
    return f"{contest.games:,} games, {_gain(contest)}, LLR {contest.test.llr:+.2f}" if contest.games else "starting"


def _in_words(contest: "Duel") -> str:
    test, new, old = contest.test, contest.new.name, contest.old.name
    meaning = {
        "better": f"{new} is better than {old}.",
        "not_better": f"{new} does not gain {test.elo1:g} Elo on {old}.",
        "inconclusive": "the games ran out before the test could tell. Raise --max-games.",
    }
    return (
        f"{test.decision}: {meaning[test.decision]}\n"
        f"{_gain(contest)}, scoring {test.mean:.1%} over {contest.games:,} games "
        f"at {contest.game_settings.players} seats.\n"
        f"Tested {test.elo0:g} against {test.elo1:g} Elo: LLR {test.llr:+.2f}, seed {contest.seed}."
    )


def _json(contest: "Duel") -> str:
    import json

    test = contest.test
    elo, low, high = (None if value is None else round(value, 1) for value in test.elo())
    names = {"new": contest.new.name, "old": contest.old.name}
    return json.dumps(
        {"format": 1, "verdict": test.decision, "elo": elo, "elo_low": low, "elo_high": high, **names}
        | {"players": contest.game_settings.players, "games": contest.games, "score": round(test.mean, 4)}
        | {"llr": round(test.llr, 2), "elo0": test.elo0, "elo1": test.elo1, "seed": contest.seed}
        | {"forfeits": {role: contest.forfeits[name] for role, name in names.items()}}
    )


COMMANDS = (duel,)
