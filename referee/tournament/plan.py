"""Bring a store's settings and schedule into line with the tournament file, keeping every game that still counts."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from referee.model.settings import SandboxKind, Tournament
from referee.schedule.sparse import tables_to_add
from referee.schedule.tables import Owners, Table, count_tables, every_table, teams
from referee.store.reader import Reader, StoredTable
from referee.store.stored_json import StoredSettings
from referee.store.writer import Writer
from referee.submissions.registry import is_anonymous
from referee.tournament.changed_settings import apply_changes
from referee.tournament.size import TABLES_PER_BOT, must_go_sparse
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.system import WINDOWS
from referee.util.text import count

if TYPE_CHECKING:  # it brings Docker, which `report` has no use for
    from referee.images.pinning import PinnedBot

_SAFE_SEED_LENGTH = 20
Stage = Literal["plain", "provisional", "live", "final"]  # a live league is provisional too


def public_names(tournament: Tournament, house: Sequence[str]) -> tuple[str, ...] | None:
    """If the tournament is anonymous, the only bots that are published by name."""
    named = tuple(bot.name for bot in tournament.bots if bot.kind == "sample" or bot.name in house)
    return named if is_anonymous(tournament) else None


def require_tournament(settings: StoredSettings, out: Path) -> None:
    settings.require_kind(None, f"Leave {out} as it is, and name another folder with --out.")


def sync_schedule(
    results: Writer, tournament: Tournament, sandbox: SandboxKind, owners: Owners, stage: Stage = "plain"
) -> Reader:
    """Save the tournament's settings, bots and tables. The caller holds a transaction."""
    before, out = None if results.is_empty() else results.read(), results.folder
    if before:
        require_tournament(before.settings, out)
    if before and before.settings.final != (stage == "final"):
        advice = (
            "holds a final. Add --final to carry on with it"
            if before.settings.final
            else "holds no final, and one needs a folder of its own"
        )
        raise BadInput(f"{out} {advice}. Name another folder with --out.")
    if before and any(before.played_tables()):
        apply_changes(results, tournament, sandbox)
    if tournament.seed is not None and len(tournament.seed) < _SAFE_SEED_LENGTH:
        say("Warning: a short seed can be guessed, and with it every deal. For a contest, leave `seed` out.")
    secret = tournament.seed or (before.settings.secret if before else secrets.token_hex(16))
    # `run` on the folder of a league that went sparse must not bring every table back.
    went_sparse = must_go_sparse(tournament, stage == "live" or bool(before and before.settings.went_sparse))
    # An upgrade alone must not change who won.
    is_old = before and before.settings.standings_version == 1 and all(bot.house is None for bot in tournament.bots)
    house = () if is_old else tournament.house_bots
    settings = StoredSettings(
        tournament.name,
        secret,
        tournament.game_settings,
        sandbox,
        tournament.games,
        TABLES_PER_BOT if went_sparse else tournament.tables_per_bot,
        provisional=stage in ("provisional", "live"),
        final=stage == "final",
        went_sparse=went_sparse,
        settle=tournament.settle,
        anchor=tournament.anchor,
        bans=tournament.bans,
        renamed=tournament.renamed,
        public_names=public_names(tournament, house),
        house=house,
        standings_version=1 if is_old else StoredSettings.standings_version,
    )
    was_anonymous = before and before.settings.public_names is not None
    if tournament.anonymous is None and settings.public_names is not None and not was_anonymous:
        say("This is a class, so the standings use aliases. To publish names and addresses, set `anonymous: false`.")
    tables = _schedule(settings, owners, before, hurry=stage == "live")
    results.save_settings(settings)
    results.save_schedule(tables, results.save_bots(owners))
    store = results.read()
    _keep_settling_tables(results, store, owners)
    if superseded := store.progress()[2]:
        say(f"{count(superseded, 'stored game')} left the schedule: kept for `elevators export --all`, not counted.")
    return store


def replay_after_chmod(results: Writer, pinned: Mapping[str, "PinnedBot"]) -> None:
    """Reopen the forfeits of a bot that has other files marked as programs now, as it is still the same version."""
    if WINDOWS:  # which has no such marks, so those that were noted elsewhere stand
        return
    store = results.read()
    for bot in store.current_bots():
        if bot.name in pinned and (source := pinned[bot.name].source):  # noqa: SIM102
            if results.save_executables(bot.id, source.executables) and (games := store.games_with_faults_of(bot.id)):
                say(
                    f"Other files of {bot.name} are marked as programs now, so the games it forfeited are played again."
                )
                results.forget_checkpoints()
                results.reopen(games)


def _schedule(settings: StoredSettings, owners: Owners, before: Reader | None, hurry: bool) -> Iterable[Table]:
    players, share = settings.game_settings.players, settings.tables_per_bot
    if share is None or share * len(owners) >= count_tables(owners, players) * players:
        return every_table(owners, players)
    standing: list[Table] = []
    if before:
        kept = before.all_tables() if before.settings.tables_per_bot == share else before.played_tables()
        standing = [table.bots for table in _still_possible(kept, owners, players) if table.is_ordinary]
    return standing + tables_to_add(owners, players, share, standing, hurry)


def _keep_settling_tables(results: Writer, store: Reader, owners: Owners) -> None:
    """Put the tables that `settle` chose back in the schedule, after the ordinary ones."""
    if (checkpoints := store.checkpoints()) and checkpoints[-1].schedule_digest != store.schedule_digest():
        results.forget_checkpoints()
    if store.settings.settle:
        tables = _still_possible(store.settling_tables(), owners, store.settings.game_settings.players)
        results.append_to_schedule(table.id for table in tables if table.games)


def _still_possible(tables: Iterable[StoredTable], owners: Owners, players: int) -> list[StoredTable]:
    """The tables whose bots are all in the field, and of different owners."""
    team = teams(owners)
    return [t for t in tables if len({team[bot] for bot in t.bots if bot in team}) == len(t.bots) == players]
