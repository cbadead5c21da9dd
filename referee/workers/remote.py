"""What runs on a Dask worker. It keeps bots between tasks, and lets them go if the organiser falls silent."""

import hashlib
import socket
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO

import elevators
import referee
from referee.config.terms import Terms
from referee.errors import HostError
from referee.sandbox.box import SandboxSpec
from referee.sandbox.engine import Engine
from referee.sandbox.probe import vet_engine
from referee.sandbox.yard import Yard, sweep
from referee.table.records import Unit, UnitResult
from referee.table.stable import Stable
from referee.workers.worker import Cancelled, Throttle, attempt

SILENCE_SECONDS = 60


def fingerprint() -> str:
    """The release, the code itself and the Python: machines that differ here could play different games."""
    digest = hashlib.sha256()
    for package in (elevators, referee):
        root = Path(str(package.__file__)).parent
        for file in sorted(root.rglob("*.py")):
            if "_shipped" not in file.relative_to(root).parts:
                digest.update(file.read_bytes())
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"elevators-arena {elevators.__version__} (code {digest.hexdigest()[:8]}) on Python {python}"


class _Outpost:
    """One run's presence on this worker."""

    def __init__(self) -> None:
        self.busy = threading.Lock()
        self.archive: IO[bytes] | None = None
        self.stable: Stable | None = None
        self.played: dict[int, float] = {}
        self.cancelled: set[int] = set()
        self.heard = time.monotonic()
        self.dismissed = False

    def check_in(self) -> None:
        if self.dismissed or self.cancelled & self.played.keys():
            raise Cancelled


_outposts: dict[str, _Outpost] = {}


def _outpost(run: str) -> _Outpost:
    if run not in _outposts:
        raise HostError("The worker heard nothing from this run for too long, and left it.")
    _outposts[run].heard = time.monotonic()
    return _outposts[run]


def arrive(run: str, images: list[str]) -> list[str]:
    """Join the run, and say which of its images this worker's engine lacks."""
    dismiss(run)
    with Engine() as engine:
        sweep(engine)
        lacking = [image for image in images if engine.image_id(image) is None]
    outpost = _outposts[run] = _Outpost()
    threading.Thread(target=_watch, args=(run, outpost), daemon=True).start()
    return lacking


def _watch(run: str, outpost: _Outpost) -> None:
    while not outpost.dismissed:
        time.sleep(0.5)
        if time.monotonic() - outpost.heard > SILENCE_SECONDS and _outposts.get(run) is outpost:
            dismiss(run)
        elif outpost.stable and outpost.busy.acquire(blocking=False):
            try:
                outpost.stable.rest()
            finally:
                outpost.busy.release()


def receive(run: str, offset: int, chunk: bytes) -> None:
    """A piece of a `docker save` archive. The offset makes it harmless for Dask to run this twice."""
    outpost = _outpost(run)
    outpost.archive = outpost.archive or tempfile.TemporaryFile()  # noqa: SIM115 (closed in `set_up`)
    outpost.archive.seek(offset)
    outpost.archive.write(chunk)


def set_up(run: str, images: list[str], terms: Terms, stalls: int) -> None:
    """Load what was received, and vet the engine. The first image is the base image."""
    outpost = _outpost(run)
    with Engine(timeout=600) as engine:
        if outpost.archive:
            with outpost.archive as archive:
                archive.seek(0)
                engine.load_images(archive)
            outpost.archive = None
        for image in images:
            engine.require_image(image)
        yard = Yard()
        try:
            sandbox: SandboxSpec = vet_engine(engine, yard, images[0], terms.limits)
        finally:
            yard.close()
    outpost.stable = outpost.stable or Stable(sandbox, stalls, outpost.check_in)


def play(run: str, ticket: int, unit: Unit, name: str) -> UnitResult | HostError:
    outpost = _outpost(run)
    with outpost.busy:
        assert outpost.stable is not None
        outpost.played = {ticket: 0.0}
        report = Throttle(lambda games: outpost.played.update({ticket: games}))
        return attempt(unit, outpost.stable, f"{socket.gethostname()}/{name}", report)


def call_in(run: str, cancelled: list[int]) -> dict[int, float]:
    """The organiser's heartbeat. Returns the progress of the unit in hand."""
    outpost = _outpost(run)
    outpost.cancelled = set(cancelled)
    return outpost.played


def dismiss(run: str) -> None:
    if outpost := _outposts.pop(run, None):
        outpost.dismissed = True
        with outpost.busy:
            stable, outpost.stable = outpost.stable, None
            if stable:
                stable.close()
