"""`elevators review`."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from referee.authoring.bot_judge import BotJudge
from referee.authoring.find_bots import built_bots, find_bots
from referee.authoring.find_seat import Wanted, load_seat
from referee.authoring.review_games import bot_reviewer, choose_games, net_reviewer
from referee.cli.options import AsJson, AuthorSandbox, Entry, SandboxOption
from referee.cli.review_output import NO_PAGE, game_as_json, games_as_json, print_game, print_games
from referee.cli.screen import live_line
from referee.cli.tournament_options import limits_to_play
from referee.model.settings import Limits
from referee.report.cost_sums import sum_costs
from referee.report.replay_page import write_replay_page
from referee.report.review import LISTED, SEED, Reviewer
from referee.store.seat_record import SeatRecord
from referee.tournament.unread_options import warn_of_unmentioned
from referee.util.cores import cores
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.system import MOST_WORKERS
from referee.util.text import count, duration, fold, one_line

_GAMES, _LISTED_OF_MANY = 100, 5
_GAMES_A_WORKER = 8  # at the least, or starting it takes longer than its work


class _Judging(NamedTuple):
    seed: str
    bot: str | None
    entry: str | None
    sandbox: SandboxOption | None
    move_ms: float | None
    workers: int


def review(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A results folder, or one that `status --fetch` filled.")
    ],
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help="A game's id, as `games` shows it. [default: many games]")
    ] = None,
    bot: Annotated[str | None, typer.Option(metavar="NAME", help="Review this bot's seat.")] = None,
    seat: Annotated[int | None, typer.Option(min=0, metavar="N", help="Review this seat. Seats count from 0.")] = None,
    games: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Without GAME, review so many. [default: {_GAMES}]")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the replay with the moves marked.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"List at most so many moves. [default: {LISTED}, or {_LISTED_OF_MANY} without GAME]",
        ),
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="BOT", help="Compare with this bot's play, which is slower. Any bot will do.")
    ] = None,
    entry: Entry = None,
    move_ms: Annotated[
        float | None, typer.Option(metavar="MS", help="CPU time that each move earns the judge. [default: as recorded]")
    ] = None,
    sandbox: AuthorSandbox = None,
    workers: Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="[default: one a core]")] = None,
    seed: Annotated[str, typer.Option(metavar="TEXT", help="Another seed guesses other deals.")] = SEED,
    as_json: AsJson = False,
) -> None:
    """Find where a bot loses points, in one game or many.

    A judge weighs each move from what the seat knew, and lists it only if a better one holds up on fresh guesses at
    the hidden cards. Without GAME, it also sums the costs by round, phase and kind of move.

    \b
    Examples:
      elevators review results --bot mybot
      elevators review results 3fa9c2d41b07-12 --bot mybot
      elevators review results 3fa9-12 --seat 1 --html review.html
      elevators review results --bot mybot --judge mybot:depth=6 --move-ms 200 --games 20
    """
    for option, value in (("--entry", entry), ("--move-ms", move_ms), ("--sandbox", sandbox)):
        if value is not None and judge is None:
            raise BadInput(f"{option} is for a bot that judges. Add --judge BOT, or leave it out.")
    judging = _Judging(seed, judge, entry, sandbox, move_ms, min(workers or cores(), MOST_WORKERS))
    if game is not None:
        if games is not None:
            raise BadInput("--games is for a review of many games. Leave out either it or GAME.")
        _review_game(folder, game, Wanted(seat, bot), html, limit or LISTED, judging, as_json)
    elif seat is not None or html:
        raise BadInput(
            f"{'--html' if html else '--seat'} is for one game. Name a GAME, as `elevators games` lists them."
        )
    else:
        _review_games(folder, bot, games or _GAMES, limit or _LISTED_OF_MANY, judging, as_json)


def _review_game(
    folder: Path, game: str, wanted: Wanted, html: Path | None, limit: int, judging: _Judging, as_json: bool
) -> None:
    seat = load_seat(folder, game, wanted)
    record, whole_game = seat.record, seat.whole_game
    if record.fault and (record.fault.turn is None or not any(turn.move for turn in record.turns)):
        raise BadInput(
            f"{record.bot} forfeited game {record.game} before its first move, so there is nothing to review. "
            "`elevators faults` or `elevators status` says why."
        )
    if html and whole_game is None:
        raise BadInput(f"{NO_PAGE}. Leave out --html.")
    with _reviewer(
        judging, [record], seat.limits if whole_game else None, BotJudge.effort.screening, limit
    ) as reviewer:
        found = reviewer.review(record, limit)
    listed = found._replace(costly=found.costly[:limit])
    if as_json:
        print(json.dumps(game_as_json(record, listed, len(found.costly)) | _method(judging)))
    else:
        print_game(folder, record, listed, len(found.costly), judging.bot, has_page=bool(html))
    if html and whole_game:
        write_replay_page(html, whole_game, record.ruleset, listed)
        say(f"Wrote {html}")


def _review_games(folder: Path, bot: str | None, most: int, limit: int, judging: _Judging, as_json: bool) -> None:
    chosen = choose_games(folder, bot, most, judging.seed)
    with _reviewer(judging, chosen.records, chosen.limits, BotJudge.effort.skimming, limit) as reviewer:
        moves = reviewer.screen(chosen.records, reviewer.judge.effort.skimming)
        worst = reviewer.confirm(moves, limit)[:limit]
    sums = sum_costs(moves, chosen.deals)
    if as_json:
        print(json.dumps(games_as_json(folder, chosen, sums, worst) | _method(judging)))
    else:
        print_games(folder, chosen, sums, worst, judging.bot)


def _method(judging: _Judging) -> dict[str, Any]:
    return {"seed": judging.seed, "judge": judging.bot}


@contextmanager
def _reviewer(
    judging: _Judging, records: Sequence[SeatRecord], recorded: Limits | None, playouts: int, suspects: int
) -> Iterator[Reviewer]:
    """A reviewer that shows its progress. `playouts` and `suspects` are for telling how long a bot will take."""
    seed, workers = judging.seed, judging.workers
    with ExitStack() as stack:
        if judging.bot is None:
            reviewer = stack.enter_context(net_reviewer(seed, max(1, min(workers, len(records) // _GAMES_A_WORKER))))
        else:
            bots = find_bots([judging.bot], entries=[judging.entry] if judging.entry else [])
            warn_of_unmentioned(*bots)
            limits = limits_to_play(None, judging.move_ms, recorded)
            building = built_bots(bots, judging.sandbox.value if judging.sandbox else None, limits)
            sandbox, (program,) = stack.enter_context(building)
            moves = sum(len(record.turns) for record in records)
            needed = BotJudge.moves_needed(records[0].turns[0].view.players, moves, playouts, suspects)
            say(
                f"{one_line(program.name)} will make about {round(needed, -2):,} moves, each from its view alone. "
                f"If it uses all its time, that takes {duration(needed * limits.move_ms / 1000 / workers)} "
                f"on {count(workers, 'core')}."
            )
            if fold(program.name) == fold(records[0].bot):
                say("A bot agrees with itself, so this finds little unless the judge is newer or has more time.")
            reviewer = stack.enter_context(bot_reviewer(seed, workers, sandbox, program, limits))
        show, started = stack.enter_context(live_line(1)), 0.0

        def on_progress(step: str, done: int, moves: int) -> None:
            nonlocal started
            if not done:
                started = time.monotonic()
                return
            left = duration((time.monotonic() - started) / done * (moves - done))
            show(done / moves, f"{step}: {done:,} of {count(moves, 'move')}, about {left} left")

        yield replace(reviewer, on_progress=on_progress)
