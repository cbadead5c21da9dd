"""Start the workers that the organiser asked for: local processes or a cluster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from referee.model.programs import Program, SandboxSpec
from referee.model.settings import GameSettings
from referee.util.text import count
from referee.workers.local import LocalWorkerPool, cores
from referee.workers.memory import fit_workers, pool_limits
from referee.workers.pool import WorkerPool


@dataclass(frozen=True)
class Machines:
    """Where the games are played. Nothing here changes them."""

    workers: int | None = None
    memory_mb: int | None = None
    cluster: str | None = None


def start_workers(
    sandbox: SandboxSpec,
    programs: Mapping[str, Program],
    game_settings: GameSettings,
    machines: Machines,
    say: Callable[[str], None],
) -> WorkerPool:
    if machines.cluster:
        from referee.workers.cluster import ClusterWorkerPool

        images = [sandbox.base_image, *(program.image for program in programs.values())]
        return ClusterWorkerPool(machines.cluster, images, game_settings, machines.memory_mb, say)
    wanted = machines.workers or cores()
    workers = fit_workers(wanted, game_settings, machines.memory_mb)
    if workers < wanted:
        say(f"Using {count(workers, 'worker')}, not {wanted}, to keep the bots' memory limits within --memory-mb.")
    return LocalWorkerPool(sandbox, workers, pool_limits(workers, machines.memory_mb))
