"""Bring a store's settings and schedule into line with the tournament file, keeping every game that still counts."""

import secrets
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from referee.config.terms import SandboxKind, Tournament
from referee.errors import BadInput
from referee.schedule.sparse import top_up
from referee.schedule.tables import MAX_TABLES, Owners, Table, Version, count_tables, every_table, teams
from referee.store import writer
from referee.store.reader import Reader, Settings
from referee.text import count

MAX_TOTAL_GAMES = 100_000_000
_SAFE_SEED_LENGTH = 20
Stage = Literal["plain", "provisional", "final"]


def check_field(tournament: Tournament) -> None:
    """Refuse a field with no table, or with more than can be played."""
    players, bots = tournament.terms.players, tournament.bots
    owners = {Version(bot.name, ""): bot.owner for bot in bots}
    where = f"{tournament.file}, line {tournament.bots_line}"
    if len(bots) < players:
        raise BadInput(
            f"{where}: too few bots: a table seats {players}, and there are {len(bots)}. Add bots or lower `players`."
        )
    if not count_tables(owners, players):
        raise BadInput(
            f"{where}: too few owners: a table seats {players} bots of different owners, and there are "
            f"{len(set(teams(owners).values()))}. Add bots or lower `players`."
        )
    check_size(tournament)


def check_size(tournament: Tournament) -> None:
    players, bots = tournament.terms.players, tournament.bots
    tables = count_tables({Version(bot.name, ""): bot.owner for bot in bots}, players)
    where = f"{tournament.file}, line {tournament.bots_line}"
    if tournament.tables_per_bot:
        tables = min(tables, -(-len(bots) * tournament.tables_per_bot // players))
    if tables > MAX_TABLES:
        raise BadInput(f"{where}: {tables:,} tables are over the limit of {MAX_TABLES:,}. Set `tables_per_bot`.")
    if tables * tournament.games > MAX_TOTAL_GAMES:
        raise BadInput(
            f"{where}: {count(tables, 'table')} of {tournament.games:,} games are over the limit of "
            f"{MAX_TOTAL_GAMES:,} games. Lower `games`, or set `tables_per_bot`."
        )


def settle(
    db: sqlite3.Connection,
    out: Path,
    tournament: Tournament,
    sandbox: SandboxKind,
    owners: Owners,
    say: Callable[[str], None],
    stage: Stage = "plain",
) -> Reader:
    """Call it inside a transaction."""
    before = Reader(db) if db.execute("SELECT 1 FROM settings").fetchone() else None
    if before and before.settings.final != (stage == "final"):
        advice = (
            "holds a final. Add --final to carry on with it"
            if before.settings.final
            else "holds no final, and one needs a folder of its own"
        )
        raise BadInput(f"{out} {advice}. Name another folder with --out.")
    if before and db.execute("SELECT 1 FROM tables WHERE played").fetchone():
        _refuse_changes(before.settings, tournament, sandbox, out)
    if tournament.seed is not None and len(tournament.seed) < _SAFE_SEED_LENGTH:
        say("Warning: a short seed can be guessed, and with it every deal. For a contest, leave `seed` out.")
    secret = tournament.seed or (before.settings.secret if before else secrets.token_hex(16))
    settings = Settings(
        tournament.name,
        secret,
        tournament.terms,
        sandbox,
        tournament.games,
        tournament.tables_per_bot,
        stage == "provisional",
        stage == "final",
    )
    tables = _schedule(tournament, owners, before)
    writer.save_settings(db, settings)
    writer.save_schedule(db, tables, writer.enrol(db, owners))
    store = Reader(db)
    if superseded := store.progress()[2]:
        say(f"{count(superseded, 'stored game')} left the schedule: kept for `elevators export --all`, not counted.")
    return store


def _schedule(tournament: Tournament, owners: Owners, before: Reader | None) -> Iterable[Table]:
    players, share = tournament.terms.players, tournament.tables_per_bot
    if share is None or share * len(owners) >= count_tables(owners, players) * players:
        return every_table(owners, players)
    standing: list[Table] = []
    if before and before.settings.terms.players == players:
        team = teams(owners)
        kept = "played OR position IS NOT NULL" if before.settings.tables_per_bot == share else "played"
        standing = [t.bots for t in before.tables(kept) if len({team[bot] for bot in t.bots if bot in team}) == players]
    return standing + top_up(owners, players, share, standing)


def _refuse_changes(stored: Settings, tournament: Tournament, sandbox: SandboxKind, out: Path) -> None:
    old, new = stored.terms, tournament.terms
    values = [("players", old.players, new.players), ("sandbox", stored.sandbox, sandbox)]
    values += [(f"limits.{key}", was, getattr(new.limits, key)) for key, was in asdict(old.limits).items()]
    changes = [f"{key} was {_plain(was)} and is now {_plain(now)}" for key, was, now in values if was != now]
    if old.ruleset != new.ruleset:
        changes.append("the ruleset differs")
    if tournament.seed not in (None, stored.secret):
        changes.append("the seed differs")
    if changes:
        raise BadInput(
            f"The games in {out} were played under other terms: {'; '.join(changes)}. They are left as they are. "
            "Change that back to carry on, or start afresh in a new folder with --out."
        )


def _plain(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
