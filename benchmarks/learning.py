"""The batched simulator against `State` and PettingZoo, and what a whole request at once gains a net."""

import random
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed import TRIALS, peer
from elevators import State
from elevators.learning import Games
from referee.util.shipped import sample_folder

_GAMES, _SECONDS = 4096, 4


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


def whole_requests(_: Path) -> Iterator[str]:
    sys.path.append(str(folder := sample_folder("learned")))
    bot, views = runpy.run_path(str(folder / "bot.py"))["Learned"](), [State(4, seed=n).view() for n in range(120)]

    def each_ms(ask: Callable[[], object]) -> float:
        started = time.perf_counter()
        for _ in range(20):
            ask()
        return 1000 * (time.perf_counter() - started) / 20 / len(views)

    trials = [(each_ms(lambda: bot.play_many(views)), each_ms(lambda: [*map(bot.play, views)])) for _ in range(TRIALS)]
    together, singly = map(statistics.median, zip(*trials, strict=True))
    ratio = statistics.median(alone / many for many, alone in trials)
    yield f"learned: {together:.2f} ms a move with {len(views)} views at once, {singly:.2f} ms singly; {ratio:.0f}x"
