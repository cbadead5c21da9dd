"""Start the workers that the organiser asked for: local processes or a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass

from referee.model.programs import Program, SandboxSpec
from referee.model.settings import GameSettings
from referee.play.trial import prove_sandbox
from referee.util.cores import cores
from referee.util.news import say
from referee.util.system import MOST_WORKERS
from referee.util.text import count
from referee.workers.local import LocalWorkerPool
from referee.workers.memory import fit_workers, keeps_few_warm, memory_budget, pool_limits
from referee.workers.pool import WorkerPool


@dataclass(frozen=True)
class Machines:
    """Where the games are played. Nothing here changes them."""

    workers: int | None = None
    memory_mb: int | None = None
    cluster: str | None = None
    pace_ms: float | None = None  # what a cluster's workers are held to, in place of this machine's


def start_workers(
    sandbox: SandboxSpec,
    programs: Mapping[str, Program],
    game_settings: GameSettings,
    machines: Machines,
    expects_newcomers: bool = False,
) -> WorkerPool:
    if machines.cluster:
        from referee.workers.cluster import ClusterWorkerPool

        images = [sandbox.base_image, *(program.image for program in programs.values())]
        settings = sandbox.runtime, game_settings, machines.memory_mb, machines.pace_ms
        return ClusterWorkerPool(machines.cluster, images, *settings)
    proof = prove_sandbox(sandbox, None if expects_newcomers else programs.values())
    proof.warn_of_a_slow_start(game_settings.limits)
    return local_workers(proof.sandbox, len(programs), game_settings, machines)


def local_workers(sandbox: SandboxSpec, bots: int, game_settings: GameSettings, machines: Machines) -> LocalWorkerPool:
    """As many workers as were asked for and fit in memory, for a sandbox that has been proved."""
    wanted, budget_mb = min(machines.workers or cores(), MOST_WORKERS), memory_budget(machines.memory_mb, sandbox)
    workers = fit_workers(wanted, game_settings, budget_mb)
    if workers < wanted:
        say(f"Using {count(workers, 'worker')}, not {wanted}, to keep the bots' memory limits within --memory-mb.")
    limits, sharers = pool_limits(workers, budget_mb), workers if sandbox.can_hand_over else 1
    if keeps_few_warm(limits, game_settings, bots, sharers):
        say(
            "There is memory to keep only a few bots warm, so most tables will start theirs afresh. "
            f"If the bots are quick, {'fewer --workers or ' if workers > 1 else ''}a higher --memory-mb may be faster."
        )
    return LocalWorkerPool(sandbox, workers, limits)
