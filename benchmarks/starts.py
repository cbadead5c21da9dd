"""What it costs to start a Python bot in a container, beside the same container with nothing in it."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil

from referee.images.builder import BotBuilder
from referee.images.pinning import pin_bot
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import BotSpec, Limits
from referee.play.bot_pool import BotPool
from referee.sandbox.docker_sandbox import DockerSandbox
from referee.sandbox.interface import Sandbox
from referee.sandbox.run_directory import RunDirectory

_TRIALS, _STARTS = 5, 10
_SETTLING_SECONDS = 0.5  # the engine goes on clearing up after a removal


def _machine_cpu() -> float:
    """The engine's work is spread over many short processes, so all of the machine's counts. It must be quiet."""
    times = psutil.cpu_times()
    return sum(float(getattr(times, kind, 0)) for kind in ("user", "nice", "system", "irq", "softirq"))


def _cpu_of_each(start: Callable[[int, ExitStack], Sandbox]) -> tuple[float, float]:
    """The CPU seconds of one start: in all, and inside the container. Removals are not counted."""
    time.sleep(_SETTLING_SECONDS)
    with ExitStack() as removals:
        before = _machine_cpu()
        inside = [start(number, removals).meter.cpu_seconds() for number in range(_STARTS)]
        return (_machine_cpu() - before) / _STARTS, statistics.mean(inside)


def _ready_bot(bot_pool: BotPool, program: Program, number: int, removals: ExitStack) -> Sandbox:
    program = replace(program, name=str(number))
    bot_pool.track_record(program, Limits())
    bot = bot_pool.launch(program)
    removals.callback(bot_pool.discard, program)
    bot.wait_until_ready()
    return bot.sandbox


def _empty_container(
    run_dir: RunDirectory, spec: SandboxSpec, program: Program, _: int, removals: ExitStack
) -> Sandbox:
    """The bot's image, limits and mounts, with a shell that says one word and stops."""
    waiting = replace(program, image_command=("sh", "-c", "echo up; kill -STOP $$"))
    sandbox = DockerSandbox(run_dir, spec, waiting, run_dir.new_folder() / "unused", Limits.memory_mb)
    removals.callback(sandbox.close)
    while not sandbox.log.tail():
        time.sleep(0.005)
    return sandbox


def against_an_empty_container(scratch: Path) -> Iterator[str]:
    ratios = []
    with BotBuilder("docker", Limits()) as builder, closing(RunDirectory()) as run_dir:
        program, spec = builder.program(pin_bot(BotSpec("greedy", "sample", "greedy"))), builder.sandbox_spec
        with BotPool(spec) as bot_pool:
            for _ in range(_TRIALS):
                empty, in_empty = _cpu_of_each(partial(_empty_container, run_dir, spec, program))
                bot, in_bot = _cpu_of_each(partial(_ready_bot, bot_pool, program))
                ratios.append(bot / empty)
                yield (
                    f"CPU to start: {bot:.3f} s for a bot, {in_bot:.3f} s of it inside; "
                    f"{empty:.3f} s for an empty container, {in_empty:.3f} s of it inside"
                )
    yield f"median ratio: {statistics.median(ratios):.2f}x"
