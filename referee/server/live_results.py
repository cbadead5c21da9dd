"""The latest standings of the league and of its final, kept in memory for the site."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from referee.model.settings import GameSettings, Tournament
from referee.report.analysis import Analysis, analyse
from referee.server.records import moment
from referee.server.timer import Timer
from referee.standings.compute import Standings, compute_standings
from referee.standings.formats import as_json
from referee.store.database import FILE_NAME
from referee.store.reader import Reader, open_results
from referee.submissions.registry import open_registry
from referee.tournament.field import entries_open_until
from referee.tournament.settle import stopped_early
from referee.util.errors import BadInput, HostError

_LOOK_SECONDS = 2


@dataclass(frozen=True, eq=False)
class Snapshot:
    standings: Standings
    json: str
    updated: datetime  # when the standings last changed
    analysis: Analysis | None  # which may be older
    game_settings: GameSettings
    is_finished: bool = False  # of a final


class LiveResults:
    """One thread publishes, and any may read `latest`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.latest: Snapshot | None = None

    def publish(
        self, store: Reader, standings: Standings, analysis: Analysis | None, is_finished: bool = False
    ) -> None:
        text, before = as_json(standings), self.latest
        updated = before.updated if before and before.json == text else moment(time.time())
        analysis = analysis or (before.analysis if before else None)
        self.latest = Snapshot(standings, text, updated, analysis, store.settings.game_settings, is_finished)


@contextmanager
def following_the_final(tournament: Tournament, say: Callable[[str], None]) -> Iterator[LiveResults]:
    """The folder `final`, which another process writes, whenever it holds the final of the entries as they are."""
    final, stopping = LiveResults(tournament.file.with_name("final")), threading.Event()

    def follow() -> None:
        seen: object = None
        said, analysis_timer, standings_timer = "", Timer(5), Timer(0)
        while True:
            try:
                if not (final.folder / FILE_NAME).exists():
                    final.latest = None
                elif standings_timer.is_due():
                    with open_results(final.folder) as store:
                        state = (store.settings, store.progress(), store.bots)
                        if not _is_the_final(tournament, store):
                            final.latest = None
                        elif state != seen or final.latest is None:
                            _publish_final(final, store, standings_timer, analysis_timer)
                        seen = state
            except (BadInput, HostError, OSError) as error:
                if said != (said := str(error)) and "holds no games yet" not in said:
                    say(f"The site cannot show the final: {said}")
            if stopping.wait(_LOOK_SECONDS):
                return

    threading.Thread(target=follow, daemon=True).start()
    try:
        yield final
    finally:
        stopping.set()


def _is_the_final(tournament: Tournament, store: Reader) -> bool:
    """A rehearsal is not shown: one while entries are open, or that lacks a version that is in play now."""
    frozen = {bot.content_hash for bot in store.current_bots()}
    with open_registry(tournament) as registry:
        is_whole = all(bot.submitted in frozen for bot in registry.in_play())
        has_the_seed = registry.final_seed.drawn() == store.settings.secret
        return store.settings.final and (has_the_seed or (is_whole and not entries_open_until(registry)))


def _publish_final(final: LiveResults, store: Reader, standings_timer: Timer, analysis_timer: Timer) -> None:
    with standings_timer.timing():
        standings = compute_standings(store)
        is_finished = standings.games == standings.scheduled_games and not stopped_early(store)
    final.publish(store, standings, None, is_finished)
    if is_finished or analysis_timer.is_due():
        with analysis_timer.timing():
            final.publish(store, standings, analyse(store, standings), is_finished)
