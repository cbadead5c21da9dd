"""A bot as a plain child process, for code that its runner trusts. Only the clock and the memory limit hold."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import IO

import psutil

from elevators.asked_options import OPTIONS_VARIABLE
from elevators.wire import ADDRESS_VARIABLE
from referee.model.programs import Program
from referee.sandbox.interface import ENVIRONMENT, CannotStart, Exit, Route
from referee.sandbox.log import Log
from referee.sandbox.run_directory import FOLDER_VARIABLE
from referee.util.command_lines import command_line
from referee.util.errors import BadInput

if sys.platform == "win32":
    from referee.sandbox.windows_pipe import WindowsStderrPipe as StderrPipe
    from referee.sandbox.windows_process_tree import ProcessTree
else:
    from referee.sandbox.process_tree import ProcessTree
    from referee.sandbox.stderr_pipe import StderrPipe

_RESCAN_SECONDS = 0.25


class TreeMeter:
    slow = False

    def __init__(self, tree: ProcessTree) -> None:
        self._tree, self.tick = tree, tree.tick
        self._members: dict[int, psutil.Process] = {}
        self._scanned = float("-inf")
        self._seconds, self._peak = 0.0, 0

    def members(self, fresh: bool = False) -> list[psutil.Process]:
        if fresh or time.monotonic() - self._scanned > _RESCAN_SECONDS:
            self._scanned = time.monotonic()
            members = {}
            for pid in self._tree.pids():
                with suppress(OSError, psutil.Error):
                    members[pid] = self._members.get(pid) or psutil.Process(pid)
            self._members = members
        return list(self._members.values())

    def cpu_seconds(self) -> float:
        self._seconds = max(self._seconds, self._tree.cpu_seconds(self.members()))
        return self._seconds

    def find_new_processes(self) -> None:
        self._tree.catch_strays()
        self.members(fresh=True)

    def threads(self) -> list[int] | None:
        if sys.platform != "linux":
            return None
        threads: list[int] = []
        for process in self.members(fresh=True):  # or a bot that waits for its new child would seem to be asleep
            with suppress(OSError):
                threads += map(int, os.listdir(f"/proc/{process.pid}/task"))
        return threads

    def memory(self) -> int:
        held = 0
        for process in self.members():
            with suppress(OSError, psutil.Error):
                held += process.memory_info().rss
        self._peak = max(self._peak, held)
        return held

    def paused_memory(self) -> int | None:
        return self.memory() or None

    def peak_memory(self) -> int:
        return self._peak


class ProcessSandbox:
    def __init__(self, program: Program, route: Route, memory_mb: int) -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ELEVATORS_")}
        environment |= {**ENVIRONMENT, OPTIONS_VARIABLE: program.options or "{}", FOLDER_VARIABLE: str(program.folder)}
        if dials := not callable(route):
            environment |= route if isinstance(route, dict) else {ADDRESS_VARIABLE: f"unix:{route}"}
        if program.wheels:
            paths = (str(program.wheels), environment.get("PYTHONPATH"))
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        arguments: list[str] | str = [sys.executable, *program.arguments]
        if program.command:
            assert program.folder
            try:
                arguments, environment = command_line(program.command, program.folder, environment)
            except BadInput as error:
                raise CannotStart(str(error)) from None
        with ExitStack() as cleanup:
            pipe = None if dials else cleanup.enter_context(closing(StderrPipe()))
            self._tree = ProcessTree(
                arguments,
                cwd=program.folder,
                env=environment,
                stdin=subprocess.DEVNULL if dials else subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=pipe.writer if pipe else subprocess.STDOUT,
                bufsize=0,
            )
            cleanup.pop_all()
        self._process = self._tree.root
        self.log = Log(_chunks(self._process.stdout) if dials else (), pipe)
        if callable(route):
            threading.Thread(target=_pass_on, args=(_chunks(self._process.stdout), route), daemon=True).start()
        self.meter = TreeMeter(self._tree)
        self._memory = memory_mb << 20
        self._paused: list[psutil.Process] = []

    def processes(self) -> list[psutil.Process]:
        self._tree.catch_strays()
        return self.meter.members(fresh=True)

    def has_exceeded_memory(self) -> bool:
        self.meter.memory()
        return self.meter.peak_memory() > self._memory

    def exit(self) -> Exit | None:
        if self.has_exceeded_memory():
            _tell(self.processes(), psutil.Process.kill)
            return Exit(-9, out_of_memory=True)
        code = self._process.poll()
        return None if code is None else Exit(code)

    def write(self, data: bytes) -> None:
        assert self._process.stdin is not None
        rest = memoryview(data)
        while rest:
            rest = rest[self._process.stdin.write(rest) :]

    def pause(self) -> None:
        """Windows counts each suspension, so a process gets just one, and only those that did are resumed."""
        if not self._paused:
            self._paused = self.processes()
            _tell(self._paused, psutil.Process.suspend)

    def resume(self) -> None:
        _tell(self._paused, psutil.Process.resume)
        self._paused = []

    def close(self) -> None:
        _tell(self.processes(), psutil.Process.kill)
        self._tree.close()
        self.log.close_pipe()


def _tell(processes: list[psutil.Process], order: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with suppress(OSError, psutil.Error):  # it has gone
            order(process)


def _chunks(pipe: IO[bytes] | None) -> Iterator[bytes]:
    assert pipe is not None
    with pipe:
        yield from iter(lambda: pipe.read(1 << 16), b"")


def _pass_on(chunks: Iterator[bytes], hear: Callable[[bytes], None]) -> None:
    for chunk in chunks:
        hear(chunk)
    hear(b"")
