"""Bring a store's settings and schedule into line with the tournament file, keeping every game that still counts."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from referee.model.programs import BotVersion
from referee.model.settings import SandboxKind, Tournament
from referee.schedule.sparse import tables_to_add
from referee.schedule.tables import MAX_TABLES, Owners, Table, count_tables, every_table, teams
from referee.store.reader import Reader
from referee.store.stored_json import StoredSettings, limits_to_json
from referee.store.writer import Writer
from referee.util.errors import BadInput
from referee.util.text import count

MAX_TOTAL_GAMES = 100_000_000
_SAFE_SEED_LENGTH = 20
Stage = Literal["plain", "provisional", "final"]


def check_field(tournament: Tournament) -> None:
    """Refuse a field with no table, or with more than can be played."""
    players, bots = tournament.game_settings.players, tournament.bots
    owners = {BotVersion(bot.name, ""): bot.owner for bot in bots}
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
    players, bots = tournament.game_settings.players, tournament.bots
    tables = count_tables({BotVersion(bot.name, ""): bot.owner for bot in bots}, players)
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


def sync_schedule(
    results: Writer,
    tournament: Tournament,
    sandbox: SandboxKind,
    owners: Owners,
    say: Callable[[str], None],
    stage: Stage = "plain",
) -> Reader:
    """Save the tournament's settings, bots and tables. The caller holds a transaction."""
    before, out = None if results.is_empty() else results.read(), results.folder
    if before and before.settings.final != (stage == "final"):
        advice = (
            "holds a final. Add --final to carry on with it"
            if before.settings.final
            else "holds no final, and one needs a folder of its own"
        )
        raise BadInput(f"{out} {advice}. Name another folder with --out.")
    if before and any(before.played_tables()):
        _refuse_changes(before.settings, tournament, sandbox, out)
    if tournament.seed is not None and len(tournament.seed) < _SAFE_SEED_LENGTH:
        say("Warning: a short seed can be guessed, and with it every deal. For a contest, leave `seed` out.")
    secret = tournament.seed or (before.settings.secret if before else secrets.token_hex(16))
    settings = StoredSettings(
        tournament.name,
        secret,
        tournament.game_settings,
        sandbox,
        tournament.games,
        tournament.tables_per_bot,
        stage == "provisional",
        stage == "final",
    )
    tables = _schedule(tournament, owners, before)
    results.save_settings(settings)
    results.save_schedule(tables, results.save_bots(owners))
    store = results.read()
    if superseded := store.progress()[2]:
        say(f"{count(superseded, 'stored game')} left the schedule: kept for `elevators export --all`, not counted.")
    return store


def _schedule(tournament: Tournament, owners: Owners, before: Reader | None) -> Iterable[Table]:
    players, share = tournament.game_settings.players, tournament.tables_per_bot
    if share is None or share * len(owners) >= count_tables(owners, players) * players:
        return every_table(owners, players)
    standing: list[Table] = []
    if before and before.settings.game_settings.players == players:
        team = teams(owners)
        kept = before.all_tables() if before.settings.tables_per_bot == share else before.played_tables()
        standing = [t.bots for t in kept if len({team[bot] for bot in t.bots if bot in team}) == players]
    return standing + tables_to_add(owners, players, share, standing)


def _refuse_changes(stored: StoredSettings, tournament: Tournament, sandbox: SandboxKind, out: Path) -> None:
    old, new = stored.game_settings, tournament.game_settings
    if not stored.has_warmup:
        old = replace(old, limits=replace(old.limits, warmup_ms=new.limits.warmup_ms))
    values: list[tuple[str, object, object]] = [
        ("players", old.players, new.players),
        ("sandbox", stored.sandbox, sandbox),
    ]
    values += [
        (f"limits.{key}", was, limits_to_json(new.limits)[key]) for key, was in limits_to_json(old.limits).items()
    ]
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
