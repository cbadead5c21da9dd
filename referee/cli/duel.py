"""`elevators duel`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from referee.authoring.duel import Duel
from referee.authoring.field_duel import FieldDuel
from referee.authoring.same_moves import same_moves_in_words
from referee.authoring.snapshot_games import own_snapshot, usual_seed
from referee.cli.experiment import caption, elo_as_json, elo_in_words, set_up, whole_deals
from referee.cli.options import (
    BOT_HELP,
    AsJson,
    AuthorSandbox,
    Entries,
    MemoryBudget,
    MoveMs,
    UnderTournament,
    Workers,
    players_option,
)
from referee.cli.screen import live_line
from referee.cli.tournament_options import languages_from, settings_to_play
from referee.ratings.sequential import BOUND, MIN_SAMPLES, PairedTest, SequentialTest
from referee.store.reader import stored_settings
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import printable
from referee.workers.start import Machines

_MAX_GAMES = 20_000
_LOPSIDED = 0.9  # a score beyond which a gain in Elo takes about three times the games to show
_SEED_HELP = "Repeat the same deals. [default: a new one, or with --against a snapshot's own]"


def duel(
    new: Annotated[str, typer.Argument(metavar="NEW", help=BOT_HELP)],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to compare it with.")],
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT", help="An opponent for both; repeat it for a field. [default: NEW meets OLD]"),
    ] = None,
    players: Annotated[int | None, players_option(2)] = None,
    move_ms: MoveMs = None,
    elo0: Annotated[float, typer.Option(min=-1000, max=1000, metavar="ELO", help="A gain that is not better.")] = 0,
    elo1: Annotated[float, typer.Option(min=-1000, max=1000, metavar="ELO", help="A gain that is better.")] = 20,
    max_games: Annotated[
        int | None, typer.Option(min=4, metavar="N", help=f"Give up as inconclusive here. [default: {_MAX_GAMES}]")
    ] = None,
    games: Annotated[int | None, typer.Option(min=1, metavar="N", help="Play so many, with no early stop.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the games here, and resume from them.")] = None,
    entries: Entries = None,
    seed: Annotated[str | None, typer.Option(metavar="TEXT", help=_SEED_HELP)] = None,
    workers: Workers = None,
    memory_mb: MemoryBudget = None,
    sandbox: AuthorSandbox = None,
    tournament: UnderTournament = None,
    as_json: AsJson = False,
) -> None:
    """Find out whether NEW is better than OLD.

    It plays paired deals until a sequential test can say better, not_better or worse. NEW meets copies of OLD, or with
    --against both meet that field, and if OLD is a snapshot its games are kept for the next duel. It exits with 0
    whatever the verdict, and with 1 if a bot is too broken to measure.

    \b
    Examples:
      elevators duel mybot greedy
      elevators duel mybot:depth=3 mybot --players 4 --json
      elevators duel mybot v1 --games 2000 --out against-v1
      elevators duel mybot v1 --against learned --against greedy --players 4
    """
    if not elo0 < elo1:
        raise BadInput(f"--elo1 ({elo1:g}) must be above --elo0 ({elo0:g}).")
    if games and max_games:
        raise BadInput("--games plays a fixed number, and --max-games caps a test that stops early. Give one of them.")
    game_settings = settings_to_play(tournament, players, move_ms, default_players=2)
    seats, bots = game_settings.players, [new, old, *(against or ())]
    most = seats * whole_deals(games, seats, len(against or [old]), "--games") if games else max_games or _MAX_GAMES
    snapshot = own_snapshot(old) if against else None
    if snapshot and not seed and not (out and stored_settings(out)):
        seed = usual_seed(snapshot)
    terms = {"--elo0": f"{elo0:g}", "--elo1": f"{elo1:g}"}
    machines = Machines(workers, memory_mb)
    languages = languages_from(tournament)
    with set_up("duel", bots, game_settings, terms, entries, seed, out, machines, sandbox, languages) as setup:
        (ours, theirs, *field), run = setup.programs, setup.run
        sides = ours, theirs, game_settings, run.seed
        contest = (
            FieldDuel(*sides, most, not games, test=PairedTest(elo0, elo1), field=tuple(field), snapshot=snapshot)
            if field
            else Duel(*sides, most, not games, test=SequentialTest(elo0, elo1))
        )
        setup.so_far = lambda: _so_far(contest)
        contest.resume(run)
        if contest.games:
            say(f"{out} holds {contest.games:,} games already{' for each side' * bool(field)}.")
        with live_line(1) as show:

            def progress(in_hand: float) -> None:
                done = (contest.games + in_hand) / most if games else abs(contest.test.llr) / BOUND
                show(min(done, 0.99), caption(_so_far(contest), in_hand))

            contest.play(run, progress)
    if as_json and contest.has_same_moves:
        say(same_moves_in_words(contest.new, contest.old))
    print(_json(contest, setup.forfeits) if as_json else "\n".join(map(printable, _in_words(contest, setup.forfeits))))


def _so_far(contest: Duel) -> str:
    test, games = contest.test, f"{contest.games:,} games{' each' * isinstance(contest, FieldDuel)}"
    figures = f"{games}, {elo_in_words(contest.elo())}, LLR {test.llr:+z.2f}" if contest.games else ""
    return f"{figures}, but the field is too {flaw}" if (flaw := _lopsided(test)) else figures


def _lopsided(test: SequentialTest) -> str:
    """What is wrong with a field that both sides nearly always beat, or lose to."""
    if not isinstance(test, PairedTest) or test.samples < MIN_SAMPLES:
        return ""
    return "weak" if min(test.scores) > _LOPSIDED else "strong" if max(test.scores) < 1 - _LOPSIDED else ""


def _in_words(contest: Duel, forfeits: Counter[str]) -> Iterator[str]:
    test, elo, seats = contest.test, elo_in_words(contest.elo()), f"at {contest.game_settings.players} seats"
    yield _verdict(contest)
    if isinstance(contest, FieldDuel):
        ours, theirs = contest.test.scores
        yield f"{elo}, scoring {ours:.1%} to {theirs:.1%} over {contest.games:,} games each {seats}."
    else:
        yield f"{elo}, scoring {test.mean:.1%} over {contest.games:,} games {seats}."
    yield f"Tested {test.elo0:g} against {test.elo1:g} Elo: LLR {test.llr:+z.2f}, seed {contest.seed}."
    if isinstance(contest, FieldDuel):
        yield from _on_the_field(contest, forfeits)


def _verdict(contest: Duel) -> str:
    test, new, old = contest.test, contest.new.name, contest.old.name
    field = f" against {', '.join(_field(contest))}" if isinstance(contest, FieldDuel) else ""
    if contest.has_same_moves:
        return f"same moves: {same_moves_in_words(contest.new, contest.old)}"
    if contest.is_worse:
        return f"worse: {new} is worse than {old}{field}."
    limit = "--max-games" if contest.stops_early else "--games"
    passed = "is better than" if test.elo0 >= 0 else f"does not lose {-test.elo0:g} Elo to"
    meaning = {
        "better": f"{new} {passed} {old}{field}.",
        "not_better": f"{new} does not gain {test.elo1:g} Elo on {old}{field}.",
        "inconclusive": f"the games ran out before the test could tell. Raise {limit}.",
    }
    return f"{test.decision}: {meaning[test.decision]}"


def _field(contest: FieldDuel) -> list[str]:
    return sorted(bot.name for bot in contest.field)


def _on_the_field(contest: FieldDuel, forfeits: Counter[str]) -> Iterator[str]:
    old = contest.old.name
    if contest.reused:
        yield f"Reused {contest.reused:,} stored games of {old}."
        if contest.test.decision == "better":
            yield "Every patch on this seed shares their luck, so confirm one that matters with a new --seed."
    if contest.snapshot and forfeits[old]:
        yield f"{old} forfeited {forfeits[old]:,} of its games, which stay stored as losses. A new --seed plays afresh."
    if not contest.snapshot:
        yield f"If {old} were a snapshot, the next duel could reuse its games. See `elevators snapshot`."
    if flaw := _lopsided(contest.test):
        yield f"The field is too {flaw} to tell them apart quickly. Choose opponents nearer to them in strength."


def _json(contest: Duel, forfeits: Counter[str]) -> str:
    test = contest.test
    names = {"new": contest.new.name, "old": contest.old.name}
    result = (
        {"format": 1, "verdict": test.decision, **elo_as_json(contest.elo()), **names}
        | {"worse": contest.is_worse, "same_moves": contest.has_same_moves}
        | {"players": contest.game_settings.players, "games": contest.games, "score": round(test.mean, 4)}
        | {"llr": round(test.llr, 2), "elo0": test.elo0, "elo1": test.elo1, "seed": contest.seed}
        | {"forfeits": {role: forfeits[name] for role, name in names.items()}}
    )
    if isinstance(contest, FieldDuel):
        ours, theirs = (round(score, 4) for score in contest.test.scores)
        result |= {"score": ours, "old_score": theirs, "against": _field(contest), "reused_games": contest.reused}
    return json.dumps(result)
