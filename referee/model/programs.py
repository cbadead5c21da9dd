"""A bot as the schedule names it, and as a sandbox starts it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from referee.model.settings import SandboxKind


class BotVersion(NamedTuple):
    """A bot as the schedule knows it. Another name or other content is another bot."""

    name: str
    content_hash: str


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
class SandboxSpec:
    kind: SandboxKind
    base_image: str = ""
    relay: bool = False  # the engine cannot mount this host's sockets
    can_pin: bool = True  # bots can be held to one of this host's cores
    core: int | None = None  # the one that they are held to
    memory_mb: int | None = None  # of the engine's machine, which may be a small virtual one
