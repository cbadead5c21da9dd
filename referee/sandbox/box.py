"""What the table needs from a running bot, whichever sandbox holds it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from referee.config.terms import SandboxKind
from referee.sandbox.log import Log

# Set for every bot, so that it behaves alike in both sandboxes and its libraries expect one core.
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUTF8": "1",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GRPC_ENABLE_FORK_SUPPORT": "0",
    "GRPC_VERBOSITY": "ERROR",
}


@dataclass(frozen=True)
class SandboxSpec:
    kind: SandboxKind
    base_image: str = ""
    relay: bool = False  # the engine cannot mount this host's sockets
    can_pin: bool = True  # bots can be held to one of this host's cores
    core: int | None = None  # the one that they are held to


@dataclass(frozen=True)
class Program:
    """A bot ready to start: an image's id for Docker, a folder with bot.py for a process."""

    name: str
    content_hash: str
    image: str = ""
    folder: Path | None = None
    wheels: Path | None = None
    copy: int = 0  # programs that differ only here never share a process


@dataclass(frozen=True)
class Exit:
    code: int  # negative for a signal
    out_of_memory: bool = False


class CannotStart(Exception):
    """The sandbox is sound, but this program does not start in it."""


class Meter(Protocol):
    slow: bool  # whether a reading can take far longer than a request

    def cpu_seconds(self) -> float:
        """Used so far by all of the bot's threads and children. It never falls, even after the bot's death."""

    def threads(self) -> list[int] | None:
        """The host's ids of the bot's threads, or None where they cannot be seen."""

    def peak_memory(self) -> int | None:
        """In bytes."""


class Box(Protocol):
    """Its methods raise HostError if the sandbox itself fails."""

    log: Log

    @property
    def meter(self) -> Meter: ...

    def exit(self) -> Exit | None:
        """How the bot ended, or None while it runs."""

    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def close(self) -> None:
        """Kill the bot and remove all that it had. Never raises."""
