"""Keep a live league's games, standings and report up with its submissions."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NoReturn

from referee.bots.entrants import Entrant, Workshop, identify
from referee.config.terms import BotSpec, Tournament
from referee.errors import BadInput, HostError
from referee.sandbox.box import Program
from referee.schedule.tables import Version, teams
from referee.store.reader import Reader
from referee.store.sqlite import transaction
from referee.submissions.registry import with_submissions
from referee.text import count
from referee.tournament.missing import Work, play_work, table_work
from referee.tournament.plan import check_size, settle
from referee.tournament.publish import publish
from referee.tournament.run import Machines, hire_crew, identify_field

_LOOK_SECONDS = 0.5
_PUBLISH_SECONDS = 5
_RETRY_SECONDS = 15


def in_turn(store: Reader) -> Iterator[Work]:
    """The missing work, a unit for each entrant in turn, from each of that entrant's tables in turn."""
    bots, usage = store.current_bots(), store.usage()
    bots.sort(key=lambda bot: usage[bot.id].games if bot.id in usage else 0)
    team = teams({Version(bot.name, bot.content_hash): bot.owner for bot in bots})
    queues: dict[object, deque[Iterator[Work]]] = {each: deque() for each in team.values()}
    for table in sorted(
        store.tables("position IS NOT NULL AND played < ?", store.settings.games), key=lambda t: t.played
    ):
        units = table_work(store, table)  # shared by the table's entrants, so its units still come in order
        for bot in table.bots:
            queues[team[bot]].append(units)
    while any(queues.values()):
        for queue in queues.values():
            while queue:
                if work := next(queue[0], None):
                    queue.rotate(-1)
                    yield work
                    break
                queue.popleft()


class League:
    """The tournament file is read once. The submissions are watched."""

    def __init__(
        self, tournament: Tournament, out: Path, db: sqlite3.Connection, machines: Machines, say: Callable[[str], None]
    ) -> None:
        self._tournament, self._out, self._db, self._machines, self._say = tournament, out, db, machines, say
        self._listed = identify_field(tournament, out)
        self._latest: tuple[BotSpec, ...] = ()
        self._looked = self._publish_at = 0.0
        self._planned = self._plan(say)

    def keep_up(self) -> NoReturn:
        while True:
            try:
                self._play()
                done, total, _ = Reader(self._db).progress()  # a change that was undone at once leaves games to play
                while done == total and self._submitted() == self._planned:
                    time.sleep(_LOOK_SECONDS)
                self._planned = self._plan(lambda notice: None)
            except (HostError, BadInput, OSError, sqlite3.OperationalError) as error:
                self._say(f"Play has stopped, and will be tried again in {_RETRY_SECONDS} s: {error}")
                time.sleep(_RETRY_SECONDS)

    def _submitted(self) -> tuple[BotSpec, ...]:
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._latest = tuple(bot for bot in with_submissions(self._tournament).bots if bot.submitted)
            self._looked = time.monotonic()
        return self._latest

    def _plan(self, say: Callable[[str], None]) -> tuple[BotSpec, ...]:
        submitted = self._submitted()
        field = replace(self._tournament, bots=(*self._tournament.bots, *submitted))
        check_size(field)
        owners = {e.version: e.spec.owner for e in self._listed} | {_version(bot): bot.owner for bot in submitted}
        with transaction(self._db):
            settle(self._db, self._out, field, "docker", owners, say, stage="provisional")
        self._publish()
        return submitted

    def _play(self) -> None:
        """Until the games are played, or the entries change and the units in hand that still count are finished."""
        store, terms = Reader(self._db), self._tournament.terms
        done, total, _ = store.progress()
        if done == total or self._submitted() != self._planned:
            return
        self._say(f"{count(len(store.current_bots()), 'bot')}, {count(total - done, 'game')} to play.")
        with Workshop("docker", terms.limits, self._say) as workshop:
            programs, troubles = self._programs(workshop)

            def wanted(work: Work) -> bool:
                current = {*map(_version, self._submitted()), *(entrant.version for entrant in self._listed)}
                return current.issuperset(work.table.bots)

            unchanged = takewhile(lambda _: self._submitted() == self._planned, in_turn(store))
            with closing(hire_crew(workshop.sandbox, programs, terms, self._machines, self._say)) as crew:
                play_work(
                    store,
                    (work for work in unchanged if all(bot.name in programs for bot in work.table.bots)),
                    programs,
                    crew,
                    batch_size=self._tournament.batch_size,
                    out=self._out,
                    say=self._say,
                    progress=lambda _: self._publish() if time.monotonic() > self._publish_at else None,
                    wanted=wanted,
                )
        self._publish()
        if troubles:
            raise troubles[0]
        if store.progress()[0] == total:
            self._say("The standings are up to date.")

    def _programs(self, workshop: Workshop) -> tuple[dict[str, Program], list[BadInput]]:
        """A bot that no longer builds must not hold up the others' games."""
        programs, troubles = {}, []
        bots: list[Entrant | BotSpec] = [*self._listed, *self._planned]
        for bot in bots:
            try:
                entrant = bot if isinstance(bot, Entrant) else identify(bot)
                programs[entrant.spec.name] = workshop.program(entrant)
            except BadInput as error:
                troubles.append(error)
        return programs, troubles

    def _publish(self) -> None:
        started = time.monotonic()
        publish(Reader(self._db), self._out, self._say)
        self._publish_at = time.monotonic() + max(_PUBLISH_SECONDS, 10 * (time.monotonic() - started))


def _version(bot: BotSpec) -> Version:
    return Version(bot.name, bot.submitted)
