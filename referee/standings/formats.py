"""The standings as JSON, CSV and Markdown."""

import csv
import io
import json
import os
from dataclasses import asdict, fields
from pathlib import Path

from referee.standings.compute import Published, Standing
from referee.text import count, for_markdown, for_spreadsheet

FORMAT = 1
HEADINGS = ("Rank", "Bot", "Elo", "95% interval", "Games", "Win share", "Mean score", "CPU ms a move", "Forfeits")


def as_json(standings: Published) -> str:
    document = {"format": FORMAT} | {field.name: getattr(standings, field.name) for field in fields(Published)}
    return json.dumps(document | {"bots": [asdict(bot) for bot in standings.bots]}, indent=2, allow_nan=False) + "\n"


def from_json(text: str) -> Published:
    """Fields that a later release has added are passed over."""
    document = json.loads(text)
    document["bots"] = [Standing(*(bot[field.name] for field in fields(Standing))) for bot in document["bots"]]
    return Published(*(document[field.name] for field in fields(Published)))


def as_csv(standings: Published) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, [field.name for field in fields(Standing)], lineterminator="\n")
    writer.writeheader()
    for bot in standings.bots:
        row = asdict(bot) | {"forfeits": sum(bot.forfeits.values()), "disqualified": str(bot.disqualified).lower()}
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


def write_atomically(path: Path, text: str) -> None:
    """A reader, a crash or a full disk sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_text(text, encoding="utf-8")
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_standings(standings: Published, folder: Path) -> None:
    for extension, render in FORMATS.items():
        write_atomically(folder / f"standings.{extension}", render(standings))
