"""A bot in a container."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from docker.errors import APIError
from docker.types import Mount

from elevators.asked_options import OPTIONS_VARIABLE
from elevators.wire import ADDRESS_VARIABLE
from referee.model.programs import Program, SandboxSpec
from referee.sandbox.cgroups import membership_of, write_cores
from referee.sandbox.container import SOCKET_FOLDER, Container, start_container
from referee.sandbox.engine import Engine, engine_errors
from referee.sandbox.freezer import Freezer, cgroup_freezer
from referee.sandbox.interface import CannotStart, Exit, Meter, Route
from referee.sandbox.log import Log
from referee.sandbox.meters import CgroupMeter, container_meter
from referee.sandbox.relay import Relay
from referee.sandbox.run_directory import RunDirectory, claim_file
from referee.sandbox.stderr_pipe import NamedStderrPipe, has_shell, redirecting_command
from referee.util.errors import HostError

_KILLED = 137  # by any SIGKILL, or a plain exit(137)
_has_shell: dict[str, bool] = {}  # by image


class DockerSandbox:
    def __init__(
        self, run_dir: RunDirectory, sandbox: SandboxSpec, program: Program, route: Route, memory_mb: int
    ) -> None:
        self._paused = False
        self._frozen_by: Freezer | None = None
        assert not isinstance(route, dict), "a container has no network"
        self._spec, self._route, self._is_attached = sandbox, route, True
        self._claim: Path | None = None
        self._relay: Relay | None = None
        self._pipe: NamedStderrPipe | None = None
        environment, mounts = {OPTIONS_VARIABLE: program.options or "{}"}, list[Mount]()
        own = list(program.image_command)

        def creator(image: str) -> partial[Container]:
            return partial(
                Container,
                engine,
                run_dir,
                sandbox,
                image,
                memory_mb,
                mounts=mounts,
                environment=environment,
                stdin=not isinstance(route, Path),
                pair=self._relay.volume if self._relay else "",
            )

        def create_bot(init: bool) -> Container:
            """With its standard error in our pipe, if it has one and a shell to open it."""
            create, image = partial(creator(program.image), init=init), program.image
            if self._pipe and _has_shell.get(image, True) and (command := redirecting_command(engine, image, own)):
                with ExitStack() as unfit:
                    unfit.callback((container := create(entrypoint=command)).close)
                    _has_shell[image] = image in _has_shell or has_shell(engine, container.id)
                    if _has_shell[image]:
                        unfit.pop_all()
                        return container
            if self._pipe:
                mounts.remove(self._pipe.mount)
                self._pipe.close()
                self._pipe.remove()
                self._pipe = None
            return create(command=own or None)

        with ExitStack() as cleanup:
            # A connection of its own, so that containers can be removed side by side.
            engine = self._engine = cleanup.enter_context(Engine(api_version=sandbox.api_version))
            if isinstance(route, Path):
                environment[ADDRESS_VARIABLE] = f"unix:{SOCKET_FOLDER}/{route.name}"
                if sandbox.relay:
                    self._relay = Relay(engine, run_dir, sandbox, route)
                    cleanup.callback(self._relay.close)
                folder = Mount(SOCKET_FOLDER, str(route.parent), "bind", read_only=True)
                mounts.append(self._relay.mount if self._relay else folder)
            elif not (sandbox.relay or sandbox.runtime):  # a pipe does not reach into another kernel
                self._pipe = NamedStderrPipe(run_dir.path)
                cleanup.callback(self._pipe.remove)
                cleanup.callback(self._pipe.close)
                mounts.append(self._pipe.mount)
            try:
                self._container = start_container(create_bot)
            except HostError as error:
                if not isinstance(error.__cause__, APIError):
                    raise
                # The engine's wording does not say whose fault it is. If our own image starts, it is the bot's.
                start_container(partial(creator(sandbox.base_image), command=["python3", "-S", "-c", ""])).close()
                raise CannotStart(str(error)) from None
            cleanup.callback(self._container.close)
            if self._container.warnings:
                raise HostError(f"Docker dropped a limit: {' '.join(self._container.warnings)}")
            self.log = Log(self._log_output(), self._pipe)
            cleanup.callback(self.log.close_pipe)
            pid = self._container.state()["Pid"]
            init_pid = pid if self._container.has_init and not sandbox.gvisor else None  # else it is gVisor's kernel
            self._membership = membership_of(pid)
            self.meter: Meter = container_meter(engine, self._container.id, self._membership, init_pid)
            self._freezer = cgroup_freezer(self._membership, self._container.id) if sandbox.is_plain_docker else None
            self._memory_events = self.meter.memory_events if isinstance(self.meter, CgroupMeter) else None
            cleanup.pop_all()

    def _log_output(self) -> Iterator[bytes]:
        """The engine carries both streams together. What is no part of the log is passed on from here."""
        route = self._route
        try:
            for stream, data in self._container.streams.frames():
                if stream == 2 or isinstance(route, Path):
                    yield data
                elif data:
                    route(data)
        finally:
            if self._is_attached and not isinstance(route, Path):
                route(b"")

    def write(self, data: bytes) -> None:
        self._container.streams.socket.sendall(data)

    def has_exceeded_memory(self) -> bool:
        self._look_at_memory_events()
        return False  # the kernel kills it first

    def _look_at_memory_events(self) -> None:
        if self._memory_events:
            self._memory_events.look()

    def exit(self) -> Exit | None:
        state = self._container.state()
        if self._relay:
            self._relay.check()
        if state["Paused"] and not self._paused:
            raise HostError("Something other than the referee paused a bot's container.")
        memory_kill = self._memory_events.memory_kill() if self._memory_events else None
        if state["Running"] or state["Paused"]:
            return None
        was_killed = state["OOMKilled"] or state["ExitCode"] == _KILLED
        if was_killed and memory_kill == "host":
            raise HostError("The machine ran out of memory, and its kernel killed a bot. Lower --memory-mb.")
        if state["OOMKilled"]:
            return Exit(state["ExitCode"], out_of_memory=True)
        if state["ExitCode"] == _KILLED:
            time.sleep(0.3)  # word of an out-of-memory kill can arrive after the exit
        events = self._events(state)
        if "kill" in events:
            raise HostError("Something other than the referee stopped a bot's container.")
        return Exit(state["ExitCode"], out_of_memory="oom" in events or (was_killed and memory_kill is not None))

    def _events(self, state: dict[str, str]) -> set[str]:
        """What the engine remembers of the container's end. The times are the engine's, as its clock may differ."""
        finished = datetime.fromisoformat(state["FinishedAt"]).timestamp()
        with engine_errors():
            now = datetime.fromisoformat(self._engine.api.info()["SystemTime"]).timestamp()
            filters = {"container": self._container.id}
            events = self._engine.api.events(since=int(finished) - 60, until=f"{now:.6f}", filters=filters, decode=True)
            return {event["Action"] for event in events}

    def pause(self) -> None:
        if self._paused:
            return
        if self._freezer and self._freezer.freeze():
            self._frozen_by = self._freezer
        else:
            with engine_errors():
                self._engine.api.pause(self._container.id)
        self._paused = True

    def resume(self) -> None:
        if not self._paused:
            return
        self._look_at_memory_events()
        if self._frozen_by:
            self._frozen_by.thaw()
        else:
            with engine_errors():
                self._engine.api.unpause(self._container.id)
        self._paused, self._frozen_by = False, None

    @property
    def can_hand_over(self) -> bool:
        return self._spec.can_hand_over and self._container.streams.is_plain

    def detach(self, new_run_dir: Path) -> None:
        claim = claim_file(new_run_dir, self._container.id)
        if self._claim:
            self._claim.rename(claim)
        else:
            claim.touch()
        self._claim, self._is_attached = claim, False
        self._container.streams.stop_reading()
        self.log.detach()
        if self._pipe:
            self._pipe.move_to(new_run_dir)
        self._container.streams.detach()
        self._engine.close()

    def attach(self) -> None:
        self._is_attached = True
        self._container.streams.attach()
        if self._pipe:
            self._pipe.open()
        self.log.attach(self._log_output())

    def move_to_core(self, core: int | None) -> None:
        if core is None or core == self._spec.core:
            return
        if not write_cores(self._membership, self._container.id, str(core)):
            with engine_errors():
                self._engine.api.update_container(self._container.id, cpuset_cpus=str(core))
        self._spec = replace(self._spec, core=core)

    def close(self) -> None:
        if self._frozen_by:
            self._frozen_by.kill()
        self._container.close()
        self.log.close_pipe()
        if self._pipe:
            self._pipe.remove()
        if self._relay:
            self._relay.close()
        self._engine.close()
        if self._claim:
            with suppress(OSError):
                self._claim.unlink()
