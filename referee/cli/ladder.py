"""`elevators gauntlet` with no opponents."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import typer

from referee.authoring.ladder import ANCHOR, Ladder, LadderResult, Rung
from referee.cli.screen import print_table, progress
from referee.standings.formats import cells
from referee.standings.table import Standing, Standings
from referee.store.reader import holds_games
from referee.store.writer import ResultsDeleted
from referee.util import shell
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import count, printable
from referee.workers.start import Machines


class _Row(NamedTuple):
    rung: Rung
    bot: Standing
    chance: float | None  # that it is stronger than the next


def show_ladder(ladder: Ladder, out: Path | None, machines: Machines, as_json: bool) -> None:
    folder = out or ladder.usual_folder
    if not holds_games(folder):
        say(f"No ladder has been played under these settings, so one begins in {folder}.")
    try:
        result = ladder.play(folder, machines, progress)
    except BaseException as error:
        if not isinstance(error, BadInput | ResultsDeleted) and holds_games(folder):
            error.add_note(f"Finished games are saved in {folder}. The same command carries on from there.")
        raise
    rows = list(_rows(ladder, result.standings))
    failed = next((row for row in rows if row.rung is ladder.own and row.bot.disqualified), None)
    if as_json:
        _print_json(ladder, result, rows, folder)
    elif failed:  # the others' games are unfinished
        print(printable(f"{failed.rung.names[-1]} cannot be rated, as it had {failed.bot.disqualified_for}."))
        print(f"To see why: elevators faults {shell.quote(folder)}")
    else:
        _print_in_words(ladder, result, rows, folder)
    if failed:
        raise typer.Exit(1)


def _rows(ladder: Ladder, standings: Standings) -> Iterator[_Row]:
    rungs = ladder.rungs
    for bot, below in zip(standings.bots, [*standings.bots[1:], None], strict=True):
        chance = standings.chance_better(bot, below) if below and None not in (bot.elo, below.elo) else None
        yield _Row(rungs[bot.name], bot, chance)


def _is_anchored(rows: list[_Row]) -> bool:
    return any(row.bot.name == ANCHOR.bot and row.bot.elo is not None for row in rows)


def _print_in_words(ladder: Ladder, result: LadderResult, rows: list[_Row], folder: Path) -> None:
    standings, table = result.standings, []
    for rung, bot, chance in rows:
        rank, _, elo, interval, games, _, _, cpu, forfeits = cells(standings, bot)
        ahead = "–" if chance is None else ">99%" if chance > 0.99 else f"{chance:.0%}"
        table.append((rank, " = ".join(rung.names), elo, interval, ahead, games, cpu, forfeits))
    headings = ("Rank", "Bot", "Elo", "95% interval", "Beats next", "Games", "CPU ms", "Forfeits")
    print_table(headings, table, left=(1, 7))
    notes = [f"\n{count(standings.games, 'game')} at {standings.players} seats, of which {result.played:,} are new."]
    if _is_anchored(rows):
        notes.append(f"The sample {ANCHOR.bot} is always at {ANCHOR.elo:g}, and each interval is of the gap to it.")
    else:
        notes.append(f"{ANCHOR.bot} has no rating, so these cannot be compared with another day's.")
    notes.append('"Beats next" is the chance that a bot is truly stronger than the one below it.')
    notes += [
        f"{name} is disqualified: {bot.disqualified_for}. To try it again, name it as BOT."
        for rung, bot, _ in rows
        if bot.disqualified
        for name in rung.names
    ]
    if ladder.left_out:
        notes.append(f"Left out, as the warnings say: {', '.join(ladder.left_out)}.")
    if any(row.bot.forfeits for row in rows):
        notes.append(f"Forfeits count as losses. To see them: elevators faults {shell.quote(folder)}")
    notes.append(f"To list the games: elevators games {shell.quote(folder)}")
    print(printable("\n".join(notes)))


def _print_json(ladder: Ladder, result: LadderResult, rows: list[_Row], folder: Path) -> None:
    bots = [
        {
            "name": name,
            "same_as": [other for other in rung.names if other != name],
            "options": json.loads(rung.bot.spec.options or "{}"),
            **{key: getattr(bot, key) for key in ("rank", "elo", "elo_low", "elo_high", "games", "disqualified_for")},
            "beats_next": None if chance is None else round(chance, 4),
            "forfeits": sum(bot.forfeits.values()),
        }
        for rung, bot, chance in rows
        for name in rung.names
    ]
    head = {"format": 1, "players": result.standings.players, "games": result.standings.games, "played": result.played}
    rest = {"seed": result.seed, "folder": str(folder), "anchor": ANCHOR.bot if _is_anchored(rows) else None}
    print(json.dumps(head | rest | {"left_out": ladder.left_out, "bots": bots}))
