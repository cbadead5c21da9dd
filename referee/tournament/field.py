"""Gather a run's bots: the file's own with the submitted ones, or those that a final froze."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from referee.images.pinning import PinnedBot, after_builds, pin_bot
from referee.images.rebuilt_images import as_stored
from referee.model.programs import BotVersion
from referee.model.settings import SandboxKind, Tournament
from referee.store.reader import StoredBot, open_results, stored_settings
from referee.submissions.registry import Registry, open_registry, with_submissions
from referee.submissions.registry_contest import has_passed
from referee.tournament.plan import Stage, require_tournament
from referee.tournament.size import check_field
from referee.util import shell
from referee.util.errors import BadInput
from referee.util.text import count, fold, nearest


@dataclass(frozen=True)
class Field:
    """A tournament with all of its bots. A submitted one need not be in `pinned`, as its hash is known."""

    tournament: Tournament
    pinned: Mapping[str, PinnedBot]  # by its name in the store; messages about its files use its own name
    stage: Stage
    is_a_rehearsal: bool = False  # a final that begins while entries are open

    @cached_property
    def owners(self) -> dict[BotVersion, str | None]:
        bots = self.tournament.bots
        return {
            BotVersion(bot.name, bot.submitted or self.pinned[bot.name].version.content_hash): bot.owner for bot in bots
        }


def gather_field(tournament: Tournament, out: Path, final: bool) -> Field:
    """The file's bots with the submitted ones, or those that a final froze."""
    if settings := stored_settings(out):
        require_tournament(settings, out)
    frozen = finalists(out) if final else []
    tournament = _frozen_field(tournament, frozen, out) if frozen else with_submissions(tournament)
    if final and not frozen:
        _refuse_unchecked_uploads(tournament)
    check_field(tournament)
    if problem := missing_anchor(tournament):
        raise BadInput(problem)
    pinned = pin_bots(tournament, out)
    for bot in frozen:
        if bot.content_hash != pinned[bot.name].version.content_hash:
            raise _changed_since(bot.name, out)
    if final:
        with open_registry(tournament) as registry:
            is_a_rehearsal = not frozen and bool(entries_open_until(registry))
            seed = None if frozen or is_a_rehearsal else registry.final_seed.drawn()
            return Field(replace(tournament, seed=seed), pinned, "final", is_a_rehearsal)
    return Field(tournament, pinned, "provisional" if any(bot.submitted for bot in tournament.bots) else "plain")


def _refuse_unchecked_uploads(tournament: Tournament) -> None:
    with open_registry(tournament) as registry:
        if (waiting := registry.uploads.waiting()) and not entries_open_until(registry):
            raise BadInput(
                f"The final would leave out {count(len(waiting), 'upload')} that came in time, such as "
                f"{waiting[0].entrant}'s. Let `elevators serve` finish its checks first."
            )


def entries_open_until(registry: Registry) -> datetime | None:
    """The end of the last extension, if there is a deadline and that is still to come."""
    return None if has_passed(last := registry.deadlines.last()) else last


def final_warnings(tournament: Tournament, out: Path) -> Iterator[str]:
    """What an organiser should know before a final is begun or goes on."""
    settings = stored_settings(out)
    with open_registry(tournament) as registry:
        deadline, drawn = entries_open_until(registry), registry.final_seed.drawn()
        is_a_rehearsal = registry.final_seed.is_a_rehearsal(settings.secret) if settings else deadline
    if deadline:
        yield f"Warning: entries are open until {deadline.isoformat(' ')}, and later ones will not be in this final."
    if drawn and is_a_rehearsal:
        yield (
            "Warning: this is a rehearsal. It does not use the seed whose hash was published, and the site does not "
            "show it. Once entries have closed, move it out of the way and run the final."
        )
    yield from withdrawn_finalists(tournament, out)


def withdrawn_finalists(tournament: Tournament, out: Path) -> Iterator[str]:
    """A warning for each withdrawn bot that a final still ranks."""
    with open_registry(tournament) as registry:
        withdrawn = {fold(entry.name) for entry in registry.entries() if entry.version is None} - registry.bans().keys()
    for bot in finalists(out):
        if fold(bot.name) in withdrawn:
            yield (
                f"Warning: {bot.name} is withdrawn, but the final in {out} froze it and still ranks it. To strike it "
                f"out, run: elevators bots disqualify {shell.quote(bot.name)} --reason TEXT"
            )


def missing_anchor(tournament: Tournament) -> str | None:
    """A complaint if the anchor is none of the tournament's bots."""
    anchor, names = tournament.anchor, [bot.name for bot in tournament.bots]
    if anchor is None or fold(anchor.bot) in map(fold, names):
        return None
    return (
        f"{tournament.file}, line {tournament.anchor_line}: the anchor {anchor.bot!r} is not in the field. "
        f"Name one of the bots, or take `anchor` out. {nearest(anchor.bot, names) if names else ''}"
    ).strip()


def pin_bots(tournament: Tournament, out: Path) -> dict[str, PinnedBot]:
    """Pin each bot by its content, leaving out the files that hold the seed."""
    if any(bot.kind == "path" and Path(bot.where) == out.resolve() for bot in tournament.bots):
        raise BadInput(f"{out} is a bot's own folder. Choose another for the results with --out.")
    private = frozenset({tournament.file.resolve(), out.resolve()})
    bots = as_stored([pin_bot(bot, private, languages=tournament.languages) for bot in tournament.bots], out)
    return {bot.spec.name: bot for bot in (after_builds(bots, private) if tournament.sandbox == "process" else bots)}


def finalists(out: Path) -> list[StoredBot]:
    """The bots that a final in this folder froze, if there is one."""
    with suppress(BadInput), open_results(out) as store:  # a store that is unfit is refused when it is opened to write
        return store.current_bots() if store.settings.final else []
    return []


def stored_sandbox(out: Path) -> SandboxKind | None:
    settings = stored_settings(out)
    return settings.sandbox if settings else None


def _frozen_field(tournament: Tournament, frozen: list[StoredBot], out: Path) -> Tournament:
    """The tournament with the versions that its final froze, whatever has been submitted since.

    `tournament` has only the file's own bots. Whether their content is unchanged is checked once it is hashed.
    """
    listed, bots = {bot.name: bot for bot in tournament.bots}, []
    with open_registry(tournament) as registry:
        for bot in frozen:
            entry = registry.entry(bot.name)
            versions = [v for v in registry.versions(bot.name).values() if v.content_hash == bot.content_hash]
            spec = registry.spec(entry, versions[0]) if entry and versions else listed.get(bot.name)
            if spec is None:
                raise _changed_since(bot.name, out)
            bots.append(replace(spec, owner=bot.owner))
        return replace(tournament, bots=tuple(bots), bans=registry.bans(), renamed=registry.names.renamed())


def _changed_since(name: str, out: Path) -> BadInput:
    return BadInput(
        f"The bot {name!r} has changed or gone since the final in {out} froze it. "
        "Put it back, or begin another final with --out."
    )
