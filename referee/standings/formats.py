"""The standings as JSON, CSV and Markdown."""

import csv
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from referee.standings.compute import Published, Standing
from referee.util.files import write_atomically
from referee.util.text import count, for_markdown, for_spreadsheet

FORMAT = 1
HEADINGS = ("Rank", "Bot", "Elo", "95% interval", "Games", "Win share", "Mean score", "CPU ms a move", "Forfeits")


# The keys of standings.json and the columns of standings.csv are released, so none is derived from a field's name.
_BOT_KEYS: dict[str, Callable[[Standing], Any]] = {
    "name": lambda bot: bot.name,
    "rank": lambda bot: bot.rank,
    "elo": lambda bot: bot.elo,
    "elo_low": lambda bot: bot.elo_low,
    "elo_high": lambda bot: bot.elo_high,
    "games": lambda bot: bot.games,
    "win_share": lambda bot: bot.win_share,
    "mean_score": lambda bot: bot.mean_score,
    "cpu_ms_per_move": lambda bot: bot.cpu_ms_per_move,
    "forfeits": lambda bot: bot.forfeits,
    "disqualified": lambda bot: bot.disqualified,
    "disqualified_for": lambda bot: bot.disqualified_for,
    "owner": lambda bot: bot.owner,
    "content_hash": lambda bot: bot.content_hash,
}


def _bot_json(bot: Standing) -> dict[str, Any]:
    return {key: value_of(bot) for key, value_of in _BOT_KEYS.items()}


def as_json(standings: Published) -> str:
    document = {
        "format": FORMAT,
        "name": standings.name,
        "sandbox": standings.sandbox,
        "players": standings.players,
        "games": standings.games,
        "scheduled_games": standings.scheduled_games,
        "provisional": standings.provisional,
        "seed_hash": standings.seed_hash,
        "bots": [_bot_json(bot) for bot in standings.bots],
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def from_json(text: str) -> Published:
    """Read standings.json, passing over fields that a later release has added."""
    document = json.loads(text)
    return Published(
        name=document["name"],
        sandbox=document["sandbox"],
        players=document["players"],
        games=document["games"],
        scheduled_games=document["scheduled_games"],
        provisional=document["provisional"],
        seed_hash=document["seed_hash"],
        bots=[Standing(*(bot[key] for key in _BOT_KEYS)) for bot in document["bots"]],
    )


def as_csv(standings: Published) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, list(_BOT_KEYS), lineterminator="\n")
    writer.writeheader()
    for bot in standings.bots:
        row = _bot_json(bot) | {"forfeits": sum(bot.forfeits.values()), "disqualified": str(bot.disqualified).lower()}
        writer.writerow(
            {key: for_spreadsheet(value) if isinstance(value, str) else value for key, value in row.items()}
        )
    return output.getvalue()


def as_markdown(standings: Published) -> str:
    rows: list[tuple[str, ...]] = [HEADINGS, ("--:", ":--", "--:", ":-:", "--:", "--:", "--:", "--:", ":--")]
    rows += [tuple(map(for_markdown, cells(bot))) for bot in standings.bots]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    notes = "".join(f"{for_markdown(note)}\n\n" for note in footnotes(standings))
    return (
        f"# {for_markdown(standings.name)}\n\n{summary(standings)}\n\n{table}\n\n"
        f"{notes}SHA-256 of the seed: `{standings.seed_hash}`\n"
    )


FORMATS = {"json": as_json, "csv": as_csv, "md": as_markdown}


def summary(standings: Published) -> str:
    games = count(standings.scheduled_games, "game")
    if standings.games < standings.scheduled_games:
        games = f"{standings.games:,} of {games}"
    where = "in Docker containers" if standings.sandbox == "docker" else "as processes, with no sandbox"
    return f"{'Provisional: ' if standings.provisional else ''}{games} at {standings.players} seats, played {where}."


def cells(bot: Standing) -> tuple[str, ...]:
    def shown(value: float | None, form: str, missing: str = "–") -> str:
        return missing if value is None else format(value, form)

    interval = f"{shown(bot.elo_low, '.0f', '−∞')} to {shown(bot.elo_high, '.0f', '∞')}"
    return (
        str(bot.rank),
        bot.name,
        shown(bot.elo, ".0f"),
        "disqualified" if bot.disqualified else "–" if bot.elo is None else interval,
        f"{bot.games:,}",
        shown(bot.win_share, ".1%"),
        shown(bot.mean_score, ".1f"),
        shown(bot.cpu_ms_per_move, ".2f"),
        ", ".join(f"{times:,} {reason}" for reason, times in bot.forfeits.items()) or "0",
    )


def footnotes(standings: Published) -> list[str]:
    notes = [
        f"The bot {bot.name} is disqualified: {bot.disqualified_for}." for bot in standings.bots if bot.disqualified
    ]
    if any(bot.elo is not None and None in (bot.elo_low, bot.elo_high) for bot in standings.bots):
        notes.append("An interval is open on the side where a bot or its group never lost, or never won.")
    return notes


def write_standings(standings: Published, folder: Path) -> None:
    for extension, render in FORMATS.items():
        write_atomically(folder / f"standings.{extension}", render(standings))
