"""A process's private folder, and sweeping up after processes that were killed.

Everything a process starts names its yard, and the process holds a lock on the folder. The kernel frees
that lock however the process dies, so a free lock marks what may be swept and a held one spares a live run.
"""

import fcntl
import itertools
import os
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from elevators.wire import ADDRESS_VARIABLE
from referee.errors import HostError
from referee.sandbox.engine import Engine, engine_errors

YARD_LABEL = "elevators.yard"
HOST_LABEL = "elevators.host"
_NAME = re.compile(r"elevators-yard-(\d+)-\w+")


def _parent() -> Path:
    """Short and plain, as a socket's whole path must fit in 103 bytes and be read as a URI."""
    folder = tempfile.gettempdir()
    return Path(folder if re.fullmatch(r"[\w./-]{1,55}", folder, re.ASCII) else "/tmp")


class Yard:
    def __init__(self) -> None:
        # Locked before it has a name that a sweep would look at.
        draft = Path(tempfile.mkdtemp(prefix=f"draft-{os.getpid()}-", dir=_parent()))
        self._lock = os.open(draft, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.path = draft.rename(draft.with_name(draft.name.replace("draft", "elevators-yard", 1)))
        self.labels = {YARD_LABEL: str(self.path), HOST_LABEL: socket.gethostname()}
        self._numbers = itertools.count()

    def new_folder(self) -> Path:
        folder = self.path / str(next(self._numbers))
        folder.mkdir()
        folder.chmod(0o755)  # for the container's user; the yard itself keeps the host's other users out
        return folder

    def close(self) -> None:
        """Unlock it but leave it for `sweep`, which removes it with anything that still names it."""
        os.close(self._lock)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that is swept up even after SIGKILL."""
    yard = Yard()
    try:
        yield yard.path
    finally:
        shutil.rmtree(yard.path, ignore_errors=True)
        yard.close()


def is_abandoned(yard: Path) -> bool:
    if not (name := _NAME.fullmatch(yard.name)):
        return False
    try:
        lock = os.open(yard, os.O_RDONLY | os.O_NOFOLLOW | os.O_DIRECTORY)
    except FileNotFoundError:  # swept already, or in a /tmp that is not ours
        return int(name[1]) == os.getpid() or not _is_running(int(name[1]))
    except OSError:
        return False
    try:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    finally:
        os.close(lock)
    return True


def _is_running(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def sweep(engine: Engine | None) -> None:
    """Remove the containers, volumes, processes and folders of abandoned yards. What resists waits for the next."""
    if engine:
        with suppress(HostError):
            _sweep_engine(engine)
    yards = [yard for yard in _parent().glob("elevators-yard-*") if is_abandoned(yard)]
    if prefixes := tuple(f"unix:{yard}/" for yard in yards):
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(ADDRESS_VARIABLE, "").startswith(prefixes):
                    process.kill()
    for yard in yards:
        shutil.rmtree(yard, ignore_errors=True)


def _sweep_engine(engine: Engine) -> None:
    ours = {"label": f"{HOST_LABEL}={socket.gethostname()}"}
    with engine_errors():
        for container in engine.api.containers(all=True, filters=ours):
            if is_abandoned(Path(container["Labels"].get(YARD_LABEL, ""))):
                with suppress(HostError), engine_errors():
                    engine.api.remove_container(container["Id"], force=True, v=True)
        for volume in engine.api.volumes(filters=ours)["Volumes"] or ():
            if is_abandoned(Path(volume["Labels"].get(YARD_LABEL, ""))):
                with suppress(HostError), engine_errors():
                    engine.api.remove_volume(volume["Name"])
