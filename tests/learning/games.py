"""Rulesets, positions and bots to test on."""

import random
import runpy

import pytest

from elevators import ElevatorRules, Person, Ruleset, State


def odd_ruleset(seed):
    """Any that a ruleset file could hold."""
    rng = random.Random(seed)

    def rounds():
        top = rng.choice([1, 6, 1000])
        return tuple(tuple(rng.randint(0, top) for _ in range(rng.choice([1, 3, 4, 8, 14]))) for _ in range(3))

    def elevator():
        return ElevatorRules(tuple(rng.sample(list(Person)[:6], rng.randint(0, 6))), rounds(), rounds())

    return Ruleset(seed % 2 == 0, rng.randint(0, 9), rng.choice([0, 2, 1000]), (elevator(), elevator(), elevator()))


def positions(players, seed, ruleset=Ruleset()):  # noqa: B008 (frozen)
    """The state before each move of a random game."""
    state, rng, found = State(players, seed=seed, ruleset=ruleset), random.Random(seed), []
    while not state.is_over:
        found.append(state.copy())
        state.play(rng.choice(state.legal_moves))
    return found


def random_actions(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(axis=1)


def load(folder, name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return runpy.run_path(str(folder / "bot.py"))[name]
