"""An entrant's own versions: their ratings, their source, and the name that they go under."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from referee.handin.cpp_header import is_our_header
from referee.handin.source import ENTRY_FILE
from referee.server import admission
from referee.server.live_results import LiveResults
from referee.server.records import moment
from referee.server.refusals import Refusal
from referee.server.service import Caller, SubmissionService
from referee.standings.table import Standing, Standings
from referee.store.reader import Reader, open_results
from referee.submissions.registry import open_registry
from referee.tournament.rename import rename_bot
from referee.util.news import say
from referee.util.text import file_stem, fold

_CHUNK = 1 << 18


@dataclass(frozen=True)
class Rating:
    """An Elo with its 95% interval, of which an open end is null.

    `as_of` is null for the version in play. An older one was rated then, against the bots of that time.
    """

    elo: float
    low: float | None
    high: float | None
    games: int
    as_of: datetime | None


@dataclass(frozen=True)
class OwnVersion:
    """An image has no source."""

    bot: str
    number: int
    submitted: datetime
    note: str
    in_play: bool
    has_source: bool
    rating: Rating | None


class Download(NamedTuple):
    name: str
    content: Iterator[bytes]


class OwnVersions:
    def __init__(self, service: SubmissionService, league: LiveResults) -> None:
        self._service, self._tournament, self._league = service, service.tournament, league

    def list(self, caller: Caller) -> list[OwnVersion]:
        """Every version of each of the entrant's bots, oldest first."""
        assert self._league.latest is not None
        table, found = self._league.latest.standings, []
        with open_registry(self._tournament) as registry, open_results(self._service.out) as store:
            ids = {(bot.name, bot.content_hash): bot.id for bot in store.bots.values()}
            for entry in (entry for entry in registry.entries() if entry.belongs_to(caller.entrant)):
                for version in registry.versions(entry.name).values():
                    in_play, rating = version.number == entry.version, None
                    if (bot_id := ids.get((entry.name, version.content_hash))) is None:
                        pass  # the league has not taken it up yet
                    elif in_play:
                        now = standing_of(store, table, entry.name, version.content_hash)
                        if now and now.elo is not None:
                            rating = Rating(now.elo, now.elo_low, now.elo_high, now.games, None)
                    elif history := store.rating_history(bot_id):
                        last = history[-1]
                        rating = Rating(last.elo, last.low, last.high, last.games, moment(last.time))
                    about = (registry.names.now(entry.name), version.number, moment(version.submitted), version.note)
                    found.append(OwnVersion(*about, in_play, version.kind == "source", rating))
        return found

    def source(self, caller: Caller, bot: str, number: int) -> Download:
        """A version as it is kept: its one file, or else a zip that can be submitted again."""
        with open_registry(self._tournament) as registry:
            entry = admission.own_entry(registry, caller.entrant, bot)
            if not (version := registry.versions(entry.name).get(number)):
                raise Refusal("not_found", f"{bot} has no version {number}.")
            if version.kind != "source":
                raise Refusal("not_found", f"Version {number} was handed in as an image, so it has no source here.")
            folder, name = registry.content_path(version.content_hash), registry.names.now(entry.name)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        if not (own := [path for path in files if path != folder / ENTRY_FILE]):
            raise Refusal("unavailable", f"The server has lost the files of version {number}. Tell the organiser.")
        written = [path for path in own if not (path.parent == folder and is_our_header(path))]
        if len(written) == 1 and written[0].parent == folder:
            return Download(written[0].name, _chunks(written[0]))
        return Download(f"{file_stem(name)}-v{number}.zip", _zipped(folder, files))

    def rename(self, caller: Caller, bot: str, to: str) -> str:
        """It counts as a submission, as each name that a bot has had stays reserved."""
        to = admission.valid_name(to)
        with open_registry(self._tournament) as registry, registry.transaction():
            entry = admission.own_entry(registry, caller.entrant, bot)
            if entry.version is None or fold(entry.name) in registry.bans():
                raise Refusal("not_allowed_now", "Only the organiser can rename a bot that they have taken out.")
            admission.check_deadline(registry, caller.entrant)
            if self._service.final.has_begun:  # which need not have set a deadline
                raise Refusal("not_allowed_now", "Only the organiser can rename a bot once the final has begun.")
            admission.check_rate(self._tournament, registry, caller.entrant)
            done = rename_bot(self._tournament, registry, entry, to)
            registry.count_attempt(caller.entrant)
        say(f"By {caller.member}: {done}")
        return done


def standing_of(store: Reader, table: Standings, name: str, content_hash: str) -> Standing | None:
    """A version's row in the published table, where an anonymous contest disguises its hash as well as its name."""
    shown = store.public().bots
    ids = (bot.id for bot in store.bots.values() if (bot.name, bot.content_hash) == (name, content_hash))
    wanted = {(shown[id].name, shown[id].content_hash) for id in ids}
    return next((row for row in table.bots if (row.name, row.content_hash) in wanted), None)


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _CHUNK), b"")


class _Unsent(io.BytesIO):
    """What zipfile has written since it was last taken. As it cannot tell its place, zipfile never seeks back in it."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        written = self.getvalue()
        self.truncate(self.seek(0))
        return written


def _zipped(folder: Path, files: list[Path]) -> Iterator[bytes]:
    """A zip that is made as it is sent, so that slow downloads of a large bot fill neither memory nor disk."""
    with zipfile.ZipFile(unsent := _Unsent(), "w") as archive:
        for path in files:
            member = zipfile.ZipInfo.from_file(path, path.relative_to(folder), strict_timestamps=False)
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as target:
                for chunk in _chunks(path):
                    target.write(chunk)
                    yield unsent.take()
    yield unsent.take()
