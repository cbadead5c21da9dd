"""Keep a live league's games, standings and report up with its submissions."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from itertools import takewhile
from typing import NoReturn

from referee.model.settings import Tournament
from referee.store.writer import WRITE_ERRORS, ResultsDeleted, Writer
from referee.submissions.registry import with_submissions
from referee.tournament.field import Field, pin_bots
from referee.tournament.plan import check_size
from referee.tournament.run import TournamentRun
from referee.tournament.work_order import fair_order
from referee.util.errors import BadInput, HostError
from referee.workers.start import Machines

_LOOK_SECONDS = 0.5
_PUBLISH_SECONDS = 5
_RETRY_SECONDS = 15


class League:
    """Runs the tournament again whenever its submissions change. The tournament file is read only once."""

    def __init__(self, tournament: Tournament, results: Writer, machines: Machines, say: Callable[[str], None]) -> None:
        self._tournament, self._results, self._machines, self._say = tournament, results, machines, say
        self._listed = pin_bots(tournament, results.folder)
        self._looked = self._publish_at = 0.0
        self._latest = self._planned = self._read_field()
        self._run = self._plan(quietly=False)

    def keep_up(self) -> NoReturn:
        while True:
            try:
                self._play()
                # A change that was undone at once leaves games to play.
                while self._run.is_complete() and self._is_unchanged():
                    self._results.raise_if_deleted()
                    time.sleep(_LOOK_SECONDS)
                self._run = self._plan(quietly=True)
            except ResultsDeleted:
                raise
            except (HostError, BadInput, OSError, *WRITE_ERRORS) as error:
                self._say(f"Play has stopped, and will be tried again in {_RETRY_SECONDS} s: {error}")
                time.sleep(_RETRY_SECONDS)

    def _read_field(self) -> Field:
        return Field(with_submissions(self._tournament), self._listed, "provisional")

    def _field(self) -> Field:
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._latest, self._looked = self._read_field(), time.monotonic()
        return self._latest

    def _is_unchanged(self) -> bool:
        return self._field().tournament == self._planned.tournament

    def _plan(self, quietly: bool) -> TournamentRun:
        field = self._field()
        check_size(field.tournament)
        run = TournamentRun(field, "docker", self._results, self._machines, self._say)
        with self._results.transaction():
            run.plan(quietly)
        self._publish(run)
        self._planned = field
        return run

    def _play(self) -> None:
        """Play until no game is missing, or the entries change and the units in hand that still count are finished."""
        if self._run.is_complete() or not self._is_unchanged():
            return
        troubles: list[BadInput] = []
        with self._run as run:
            run.build(on_failure=troubles.append)
            run.play(
                lambda store: takewhile(lambda _: self._is_unchanged(), fair_order(store)),
                lambda done, total: nullcontext(self._publish_if_due),
                wanted=lambda work: self._field().owners.keys() >= set(work.table.bots),
            )
        self._publish(run)
        if troubles:
            raise troubles[0]
        if run.is_complete():
            self._say("The standings are up to date.")

    def _publish_if_due(self, _: float) -> None:
        if time.monotonic() > self._publish_at:
            self._publish(self._run)

    def _publish(self, run: TournamentRun) -> None:
        started = time.monotonic()
        run.publish()
        self._publish_at = time.monotonic() + max(_PUBLISH_SECONDS, 10 * (time.monotonic() - started))
