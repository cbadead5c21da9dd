"""Print a review, of one game or of many."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from elevators import View
from referee.authoring.review_games import ChosenGames
from referee.cli.screen import print_table
from referee.model.reviews import CostlyMove, Review
from referee.report.cost_sums import CostSum, CostSums, Mean, weakest_spot
from referee.report.review import JudgedMove
from referee.store import database
from referee.store.reader import open_results
from referee.store.seat_record import SeatRecord
from referee.util import shell
from referee.util.shipped import SAMPLES
from referee.util.text import count, one_line

NO_PAGE = "A fetched game holds only your own seat's views, without the other hands or the result, so it has no page"
Worst = Sequence[tuple[JudgedMove, CostlyMove]]


def game_as_json(record: SeatRecord, found: Review, confirmed: int) -> dict[str, Any]:
    views = {turn.turn: turn.view for turn in record.turns}
    return {
        "format": 1,
        "game": record.game,
        "bot": record.bot,
        "seat": record.seat,
        "reviewed": found.moves,
        "mean_cost": round(found.mean_cost, 2),
        "confirmed": confirmed,
        "moves": [_move_as_json(move, views[move.turn]) for move in found.costly],
    }


def games_as_json(folder: Path, chosen: ChosenGames, sums: CostSums, worst: Worst) -> dict[str, Any]:
    command = _debug_command(folder, chosen.records[0].bot)
    return {
        "format": 1,
        "bot": chosen.records[0].bot,
        "games": len(chosen.records),
        "played": chosen.played,
        "forfeited": chosen.forfeited,
        **_sum_as_json(sums.whole),
        **{
            f"by_{group}": [{"name": name, **_sum_as_json(each)} for name, each in rows.items()]
            for group, rows in sums.groups.items()
        },
        "moves": [
            {"game": move.record.game, "seat": move.record.seat}
            | _move_as_json(costly, move.view)
            | {"command": command(move.record.game, move.turn)}
            for move, costly in worst
        ],
    }


def _move_as_json(move: CostlyMove, view: View) -> dict[str, Any]:
    cost = _mean_as_json("cost", Mean(move.cost, move.give_or_take))
    return {"turn": move.turn, "played": str(move.played), "better": str(move.better), **cost, "view": str(view)}


def _sum_as_json(each: CostSum) -> dict[str, Any]:
    return {"reviewed": each.moves} | _mean_as_json("mean_cost", each.a_move) | _mean_as_json("game_cost", each.a_game)


def _mean_as_json(name: str, mean: Mean) -> dict[str, float | None]:
    value, width = mean
    low, high = (None, None) if width is None else (round(value - width, 2), round(value + width, 2))
    return {name: round(value, 2), f"{name}_low": low, f"{name}_high": high}


def print_game(
    folder: Path, record: SeatRecord, found: Review, confirmed: int, judge: str | None, has_page: bool
) -> None:
    print(one_line(f"Game {record.game}, seat {record.seat} ({record.bot})"))
    print(f"{count(found.moves, 'move')}, at a mean cost of {found.mean_cost:z.1f} points of lead a move.")
    if record.fault:
        print(one_line(f"It forfeited at turn {record.fault.turn} ({record.fault.reason}), so the review ends there."))
    if not found.costly:
        print("No move was clearly worse than another that it could have made.")
        return
    print()
    print_table(("Turn", "Cost", "Played", "Better"), map(_move_row, found.costly), left=(2, 3))
    _print_meaning(judge)
    if left_out := confirmed - len(found.costly):
        print(f"Raise --limit to see the other {left_out} of {confirmed} costly moves.")
    if _is_fetched(folder):
        print(f"{NO_PAGE}. --json gives each position.")
    elif not has_page:
        print("To see them in the replay, add --html FILE.")
    print(one_line(f"Next: {_debug_command(folder, record.bot)(record.game, found.costly[0].turn)}"))


def print_games(folder: Path, chosen: ChosenGames, sums: CostSums, worst: Worst, judge: str | None) -> None:
    bot, games, whole = one_line(chosen.records[0].bot), len(chosen.records), sums.whole
    among = f", taken at random from {chosen.played:,}" * (games < chosen.played - chosen.forfeited)
    print(f"{bot} in {count(games, 'game')}{among}")
    if chosen.forfeited:
        print(
            f"It forfeited {chosen.forfeited:,} of {count(chosen.played, 'game')}, which are left out. "
            f"Mend that first: `elevators {'status' if _is_fetched(folder) else 'faults'}` says why."
        )
    print(f"Its moves cost {_figure(whole.a_game, 1)} points of lead a game, or {_figure(whole.a_move, 2)} a move.")
    if whole.a_game.give_or_take is None:
        print("One deal is too few for an interval, so these sums may be far off.")
    if spot := weakest_spot(sums):
        print(f"Its weak spot is '{spot[0]}', at {_figure(spot[1].a_move, 2)} a move.")
    rows = [
        (
            f"By {group}" * (not at),
            name,
            f"{each.moves / games:.1f}",
            _figure(each.a_move, 2),
            _figure(each.a_game, 1),
        )
        for group, named in sums.groups.items()
        for at, (name, each) in enumerate(named.items())
    ]
    print()
    print_table(("", "", "Moves a game", "Cost a move", "Cost a game"), rows, left=(0, 1))
    _print_meaning(judge)
    if not worst:
        print("No one move was clearly worse than another that it could have made.")
        return
    print("\nIts worst moves, each with the command that shows the position and what your bot does in it:")
    command = _debug_command(folder, chosen.records[0].bot)
    for move, costly in worst:
        _, cost, played, better = _move_row(costly)
        print(f"  {cost}: played {played}, where {better} was better")
        print(f"    {one_line(command(move.record.game, move.turn))}")


def _move_row(move: CostlyMove) -> tuple[str, str, str, str]:
    return str(move.turn), _figure(Mean(move.cost, move.give_or_take), 1), str(move.played), str(move.better)


def _figure(mean: Mean, digits: int) -> str:
    return f"{mean.value:z.{digits}f}" + ("" if mean.give_or_take is None else f" ± {mean.give_or_take:.{digits}f}")


def _print_meaning(judge: str | None) -> None:
    rival = "the judge" if judge is None else one_line(judge)
    print(f"\nA cost is how much more lead over the others' mean {rival}'s move would give by the round's end.")
    print("± is its 95% interval.")


def _is_fetched(folder: Path) -> bool:
    return not os.path.exists(folder / database.FILE_NAME)


def _debug_command(folder: Path, name: str) -> Callable[[str, int], str]:
    """What makes the command for a game and a turn."""
    # A tournament keeps a bot's name and not its place on the disk, but the two are often the same.
    bot = name if name in SAMPLES or os.path.exists(name) else "BOT"
    if not _is_fetched(folder):
        with open_results(folder) as store:
            bot = store.settings.experiment.typed.get(name, bot) if store.settings.experiment else bot
    return lambda game, turn: shell.join(["elevators", "debug", str(folder), game, "--bot", bot, "--turn", str(turn)])
