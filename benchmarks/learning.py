"""The pace of the simulator and the environments, what a whole request gains a net, and a standard trainer's bot."""

import os
import random
import re
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import ELEVATORS
from benchmarks.speed import TRIALS, peer
from benchmarks.strength import _duel
from elevators import Bot, State
from elevators.learning import Games, env, vector_env
from elevators.learning.opponents import Opponents
from referee.util.shipped import ROOT, sample_folder

_GAMES, _SECONDS = 4096, 4
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _batched() -> float:
    """Moves a second through `observe` and `step`. Choosing the actions is the policy's work, and is not timed."""
    games, rng, spent, moves = Games(_GAMES, 4, seed=1), np.random.default_rng(1), 0.0, 0
    while spent < _SECONDS:
        for _ in range(84):  # whole games, with their deals
            started = time.perf_counter()
            _, masks = games.observe()
            spent += time.perf_counter() - started
            actions = (rng.integers(1, 256, masks.shape, np.uint8) * masks).argmax(axis=1)
            started = time.perf_counter()
            games.step(actions)
            spent, moves = spent + time.perf_counter() - started, moves + _GAMES
    return moves / spent


def _with_views() -> float:
    rng, moves, started = random.Random(0), 0, time.perf_counter()
    while time.perf_counter() - started < _SECONDS:
        state = State(4, seed=moves)
        while not state.is_over:
            legal = state.view().legal_moves
            state.play(legal[int(rng.random() * len(legal))])
            moves += 1
    return moves / (time.perf_counter() - started)


def simulator(_: Path) -> Iterator[str]:
    others: dict[str, Callable[[], float]] = {
        "State with views": _with_views,
        "PettingZoo's connect_four": lambda: peer("connect_four"),
        "PettingZoo's texas_holdem": lambda: peer("texas_holdem"),
    }
    trials = [(_batched(), {name: rate() for name, rate in others.items()}) for _ in range(TRIALS)]
    yield f"Games: {statistics.median(ours for ours, _ in trials):,.0f} moves/s with observations and masks"
    for name in others:
        ratios = sorted(ours / theirs[name] for ours, theirs in trials)
        rate, listed = statistics.median(theirs[name] for _, theirs in trials), ", ".join(f"{r:.1f}" for r in ratios)
        yield f"{statistics.median(ratios):.1f}x {name} ({rate:,.0f} moves/s); the trials gave {listed}"


def _learned() -> type[Bot]:
    sys.path.append(str(folder := sample_folder("learned")))
    found: type[Bot] = runpy.run_path(str(folder / "bot.py"))["Learned"]
    return found


def whole_requests(_: Path) -> Iterator[str]:
    bot, views = _learned()(), [State(4, seed=n).view() for n in range(120)]

    def each_ms(ask: Callable[[], object]) -> float:
        started = time.perf_counter()
        for _ in range(20):
            ask()
        return 1000 * (time.perf_counter() - started) / 20 / len(views)

    trials = [(each_ms(lambda: bot.play_many(views)), each_ms(lambda: [*map(bot.play, views)])) for _ in range(TRIALS)]
    together, singly = map(statistics.median, zip(*trials, strict=True))
    ratio = statistics.median(alone / many for many, alone in trials)
    yield f"learned: {together:.2f} ms a move with {len(views)} views at once, {singly:.2f} ms singly; {ratio:.0f}x"


def _steps_a_second(play_games: Callable[[], int]) -> float:
    steps, started = 0, time.process_time()
    while (spent := time.process_time() - started) < 1.5:
        steps += play_games()
    return steps / spent


def _through_env(opponent: type[Bot]) -> Callable[[], int]:
    game = env(4, opponents=dict.fromkeys((1, 2, 3), opponent))
    game.reset(seed=1)

    def play_game() -> int:
        game.reset()
        steps = 0
        for _ in game.agent_iter():
            seen, _, has_ended, _, _ = game.last()
            game.step(None if has_ended else seen["action_mask"].argmax())
            steps += not has_ended
        return steps

    return play_game


def _through_vector_env(count: int, opponents: Opponents) -> Callable[[], int]:
    envs = vector_env(count, 4, opponents=opponents)
    envs.reset(seed=1)

    def play_games() -> int:
        steps = 1
        while not envs.step(envs.action_masks().argmax(axis=1))[2].all():
            steps += 1
        envs.step(np.zeros(count, np.intp))  # it deals new games, and so takes time but is not counted
        return count * steps

    return play_games


def _print_paces() -> None:
    learned = _learned()
    ours, theirs = _through_vector_env(1024, "learned"), _through_env(learned)
    trials = [(_steps_a_second(ours), _steps_a_second(theirs)) for _ in range(5)]
    fast, slow = map(statistics.median, zip(*trials, strict=True))
    ratios = sorted(many / one for many, one in trials)
    print(f"against learned: vector_env(1024) {fast:,.0f} learner steps a CPU second, and env {slow:,.0f}")
    print(f"{statistics.median(ratios):.0f}x; the trials gave {', '.join(f'{ratio:.0f}' for ratio in ratios)}")
    others: dict[str, Opponents] = {"random": "random", "greedy": "greedy", "learned as a Bot class": learned}
    for name, opponents in others.items():
        print(f"vector_env(1024) against {name}: {_steps_a_second(_through_vector_env(1024, opponents)):,.0f}")


def environments(_: Path) -> Iterator[str]:
    """In a process of its own, as numpy fixes its number of threads when it is imported."""
    command = [sys.executable, "-m", "benchmarks.learning"]
    yield from subprocess.check_output(command, cwd=ROOT, env=os.environ | _ONE_THREAD, text=True).splitlines()


def maskable_ppo(scratch: Path) -> Iterator[str]:
    """Train and play with the manual's own two files."""
    (bot := scratch / "ppo").mkdir()
    (bot / "requirements.txt").write_text("numpy\n", "utf-8")
    manual = (ROOT / "docs/entrant/learning.md").read_text("utf-8")
    for name, code in re.findall(r'(?ms)^```python title="(\S+)"\n(.*?)^```', manual):
        (scratch / name).write_text(code, "utf-8")
    variables, before = os.environ | _ONE_THREAD | {"PYTHONPATH": str(ROOT / "sdk/python")}, os.times().children_user
    subprocess.run([ROOT / ".venv-heavy/bin/python", "train.py"], cwd=scratch, env=variables, check=True)
    yield f"trained in {os.times().children_user - before:.0f} s of CPU"
    yield f"against random, at {_duel(4, str(bot), 'random', '--games', '960')}"
    checked = subprocess.run([ELEVATORS, "check", bot], capture_output=True, text=True)
    yield from checked.stdout.splitlines()
    yield f"check {'failed' if checked.returncode else 'passed'}"


if __name__ == "__main__":
    _print_paces()
