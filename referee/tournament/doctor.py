"""`elevators doctor`: is there an engine, and do the sandbox's limits hold in it?"""

from collections.abc import Callable, Iterator
from contextlib import closing

from referee.bots.base_image import ensure_base_image
from referee.errors import HostError
from referee.sandbox.engine import Engine
from referee.sandbox.probe import Finding, Probe
from referee.sandbox.yard import Yard, sweep

_MEMORY_MB = 192


def examine(say: Callable[[str], None]) -> Iterator[Finding]:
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
            with closing(Yard()) as yard:
                probe = Probe(engine, yard, base.id, _MEMORY_MB)
                findings, relay = probe.look()
                yield Finding("route to bots", True, "through a relay container" if relay else "a mounted socket")
                yield from findings
                yield from probe.push()
        finally:
            sweep(engine)
