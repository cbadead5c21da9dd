"""Share out a machine's memory among its workers."""

import resource
from contextlib import suppress

import psutil

from referee.model.settings import GameSettings
from referee.play.bot_pool import PoolLimits

_BOTS_A_MACHINE = 1000
_FILES_A_BOT = 20  # a live container keeps about 13 of its worker's files open
_WANTED_FILES = 10_240  # the most that macOS grants


def default_budget_mb() -> int:
    return psutil.virtual_memory().total * 3 // 4 >> 20


def fit_workers(workers: int, game_settings: GameSettings, budget_mb: int | None) -> int:
    """As many of these workers as can each run a table of bots at their memory limit, and at least one."""
    a_table = game_settings.players * game_settings.limits.memory_mb
    return max(1, min(workers, (budget_mb or default_budget_mb()) // a_table))


def pool_limits(workers: int, budget_mb: int | None) -> PoolLimits:
    """Each worker's share of the machine."""
    return PoolLimits((budget_mb or default_budget_mb()) / workers, max(PoolLimits().bots, _BOTS_A_MACHINE // workers))


def fit_open_files(limits: PoolLimits) -> PoolLimits:
    """Raise this process's limit on open files, which is often 1,024, and hold a pool to what it then allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_FILES if hard == resource.RLIM_INFINITY else min(hard, _WANTED_FILES)
    if soft == resource.RLIM_INFINITY:
        return limits
    if soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    return limits._replace(bots=min(limits.bots, max(PoolLimits().bots, soft // _FILES_A_BOT)))
