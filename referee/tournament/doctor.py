"""`elevators doctor`: is there an engine, and do the sandbox's limits hold in it?"""

from collections.abc import Callable, Iterator
from contextlib import closing

from referee.bots.base_image import ensure_base_image
from referee.model.findings import Finding
from referee.sandbox.engine import Engine
from referee.sandbox.orphans import remove_orphans
from referee.sandbox.probe import Probe
from referee.sandbox.run_directory import RunDirectory
from referee.util.errors import HostError

_MEMORY_MB = 192


def run_doctor(say: Callable[[str], None]) -> Iterator[Finding]:
    try:
        engine = Engine()
    except HostError as error:
        yield Finding("engine", False, f"{error} Start Docker, or set DOCKER_HOST.")
        return
    with engine:
        about = engine.about
        yield Finding(
            "engine",
            True,
            f"Docker {about['Version']}, {engine.architecture}, cgroup v{about.get('CgroupVersion', '?')}",
        )
        base = ensure_base_image(engine, say)
        try:
            with closing(RunDirectory()) as run_dir:
                probe = Probe(engine, run_dir, base.id, _MEMORY_MB)
                findings, relay = probe.read_limits()
                yield Finding("route to bots", True, "through a relay container" if relay else "a mounted socket")
                yield from findings
                yield from probe.exceed_limits()
        finally:
            remove_orphans(engine)
