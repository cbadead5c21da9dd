"""Review the moves of entrants' games, as `elevators review` does."""

import multiprocessing
import signal
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from elevators import Ruleset
from referee.model.games import GameRecord
from referee.model.reviews import Review
from referee.report.review import LISTED, SEED, Reviewer
from referee.server.admission import check_hourly
from referee.server.job_queue import JobQueue
from referee.server.refusals import Refusal
from referee.store.seat_record import seat_record
from referee.util.news import say
from referee.util.text import fold

PER_HOUR = 30
_KEPT = 2000
_MOST_SECONDS = 120
_LOOK_SECONDS = 0.2


@dataclass(eq=False)
class ReviewJob:
    entrant: str
    title: str
    game: GameRecord | None  # until it has ended
    seat: int
    ruleset: Ruleset
    on_end: Callable[[], None]
    state: Literal["queued", "reviewing", "done", "failed"] = "queued"
    review: Review | None = None

    def run(self, raise_if_abandoned: Callable[[], None]) -> None:
        """In a process of its own: the search holds Python's lock, and would stall every page."""
        self.state, until = "reviewing", time.monotonic() + _MOST_SECONDS
        try:
            with multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
                found = pool.apply_async(_review, (self.game, self.ruleset, self.seat))
                while not found.ready() and time.monotonic() < until:
                    raise_if_abandoned()
                    found.wait(_LOOK_SECONDS)
                self.review, self.state = found.get(0), "done"
        except Exception as error:  # or the queue would try it again, ahead of its entrant's uploads
            say(f"{self.title} failed: {error!r}")
            self.state = "failed"

    def clear_up(self) -> None:
        self.game = None
        self.on_end()


class Reviews:
    """An entrant waits for one review at a time, and only one of all is in the server's queue.

    So however many are asked for, they take one place from checks and practice. They are kept until the server stops.
    """

    def __init__(self, jobs: JobQueue, ruleset: Ruleset) -> None:
        self._jobs, self._ruleset, self._lock = jobs, ruleset, threading.Lock()
        self._kept: dict[object, ReviewJob] = {}
        self._waiting: deque[ReviewJob] = deque()
        self._asked: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=PER_HOUR))

    def of(self, game: GameRecord, seat: int) -> ReviewJob | None:
        return self._kept.get(_key(game, seat))

    def ask(self, entrant: str, game: GameRecord, seat: int) -> None:
        """The caller has seen that the seat is the entrant's. Asking again costs nothing."""
        if not has_moves(game, seat):
            raise Refusal("not_allowed_now", "Your bot forfeited before its first move, so there is nothing to review.")
        job = ReviewJob(entrant, f"The review of {game.id}", game, seat, self._ruleset, self._start_next)
        with self._lock:
            if (before := self.of(game, seat)) and before.state != "failed":
                return
            self._count(entrant)
            self._kept[_key(game, seat)] = job
            if len(self._kept) > _KEPT:
                del self._kept[next(iter(self._kept))]
            self._waiting.append(job)
            is_first = len(self._waiting) == 1
        if is_first:
            self._jobs.add(job)  # outside the lock, as the queue holds its own while it calls `_start_next`

    def _count(self, entrant: str) -> None:
        if any(fold(job.entrant) == fold(entrant) and job.state in ("queued", "reviewing") for job in self._waiting):
            raise Refusal("too_many", "Another game of yours is being reviewed. Ask again when that has ended.")
        asked, now = self._asked[fold(entrant)], time.monotonic()
        check_hourly(asked, now, PER_HOUR, "review")
        asked.append(now)

    def _start_next(self) -> None:
        with self._lock:
            self._waiting.popleft()
            following = self._waiting[0] if self._waiting else None
        if following:
            self._jobs.add(following)


def has_moves(game: GameRecord, seat: int) -> bool:
    """Whether the seat's bot made any move of its own."""
    first = game.movers().index(seat)
    return all(fault.turn is not None and fault.turn > first for fault in game.faults if fault.seat == seat)


def _key(game: GameRecord, seat: int) -> object:
    return game.seed, game.moves, seat  # not its id, which a game that is played again keeps


def _review(game: GameRecord, ruleset: Ruleset, seat: int) -> Review:
    found = Reviewer(SEED).review(seat_record(game, ruleset, seat))
    return found._replace(costly=found.costly[:LISTED])
