"""A bot as the schedule names it, and as a sandbox starts it."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from referee.model.settings import SandboxKind


class BotVersion(NamedTuple):
    """A bot as the schedule knows it. Another name or other content is another bot."""

    name: str
    content_hash: str


def hash_with_options(content_hash: str, options: str) -> str:
    """The hash of a version, given its options as JSON."""
    return hashlib.sha256(f"{content_hash}\0{options}".encode()).hexdigest() if options else content_hash


class OwnPaths(NamedTuple):
    """What a bot's author calls its files, for tracebacks."""

    folder: str = ""  # with a closing slash
    entry: str = "bot.py"  # as it is started
    own_entry: str = "bot.py"


@dataclass(frozen=True)
class Program:
    """A bot ready to start: an image's id for Docker; for a process, a folder and a command or Python's arguments."""

    name: str
    content_hash: str  # of its version, so with its options
    image: str = ""
    folder: Path | None = None
    wheels: Path | None = None
    copy: int = 0  # programs that differ only here never share a process
    arguments: tuple[str, ...] = ("bot.py",)
    command: str = ""  # for the shell
    image_command: tuple[str, ...] = ()  # in place of the image's own
    speaks_lines: bool = False
    many_games: bool = True  # it may be given several games at once
    options: str = ""  # as JSON, if it has any
    own_paths: OwnPaths = field(default=OwnPaths(), compare=False)
    warnings: tuple[str, ...] = field(default=(), compare=False)  # about its requirements
    toolchain: str = field(default="", compare=False)  # that compiled its source, in words


@dataclass(frozen=True)
class SandboxSpec:
    kind: SandboxKind
    base_image: str = ""
    relay: bool = False  # the engine cannot mount this host's sockets
    can_pin: bool = True  # bots can be held to one of this host's cores
    core: int | None = None  # the one that they are held to
    memory_mb: int | None = None  # of the engine's machine, which may be a small virtual one
    runtime: str = ""  # the engine's name for a container runtime other than its default
    gvisor: bool = False
    podman: bool = False
    selinux: bool = False
    api_version: str = ""  # the engine's

    @property
    def is_plain_docker(self) -> bool:
        """Whether a container is just processes in a cgroup, which we may freeze and move without the engine.

        Other runtimes have their own ways, and Podman keeps its own record of a container's state.
        """
        return self.kind == "docker" and not (self.runtime or self.gvisor or self.podman)

    @property
    def can_hand_over(self) -> bool:
        """Whether a paused bot can pass from one worker to another."""
        return self.is_plain_docker and not self.relay
