"""Runs in the peer's environment, and prints one peer's decisions a second, in its own process with no sandbox."""

import importlib
import random
import sys
import time
from collections.abc import Callable

SECONDS = 8


def open_spiel() -> Callable[[], int]:
    numpy, pyspiel = importlib.import_module("numpy"), importlib.import_module("pyspiel")
    evaluate = importlib.import_module("open_spiel.python.algorithms.evaluate_bots").evaluate_bots
    random_bot = importlib.import_module("open_spiel.python.bots.uniform_random").UniformRandomBot
    game, rng = pyspiel.load_game("hearts"), numpy.random.RandomState(0)
    bots = [random_bot(seat, rng) for seat in range(4)]

    def play() -> int:
        state = game.new_initial_state()
        evaluate(state, bots, rng)
        return sum(step.player >= 0 for step in state.full_history())  # dealing is no decision

    return play


def kaggle() -> Callable[[], int]:
    environment = importlib.import_module("kaggle_environments").make("connectx")
    return lambda: len(environment.run(["random", "random"])) - 1


def pettingzoo(module: str) -> Callable[[], int]:
    environment, rng = importlib.import_module(f"pettingzoo.classic.{module}").env(), random.Random(0)

    def play() -> int:
        environment.reset()
        decisions = 0
        for _ in environment.agent_iter():
            seen, _, has_ended, _, _ = environment.last()
            environment.step(None if has_ended else int(rng.choice(seen["action_mask"].nonzero()[0])))
            decisions += not has_ended
        return decisions

    return play


PEERS: dict[str, Callable[[], Callable[[], int]]] = {
    "open_spiel": open_spiel,
    "kaggle": kaggle,
    "connect_four": lambda: pettingzoo("connect_four_v3"),
    "texas_holdem": lambda: pettingzoo("texas_holdem_v4"),
}

if __name__ == "__main__":
    play = PEERS[sys.argv[1]]()
    play()
    started, decisions = time.monotonic(), 0
    while time.monotonic() - started < SECONDS:
        decisions += play()
    print(decisions / (time.monotonic() - started))
