"""Time a call of the SDK on positions that it has not seen, from all stages of three-seat games."""

import gc
import random
import time
import tracemalloc
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import elevators
from benchmarks.harness import Cost
from elevators import Bot, Move, State, View, learning
from referee.store.export import game_json
from referee.store.reader import open_results

_TRIALS, _PLAYED_GAMES = 3, 30
_RNG = random.Random(0)


class Dice(Bot):
    def play(self, view: View) -> Move:
        return view.rng.choice(view.legal_moves)


def play_randomly(games: int) -> None:
    for seed in range(games):
        state = State(3, seed=seed)
        while not state.is_over:
            state.play(_RNG.choice(state.legal_moves))


def play_aec(environment: Any, games: int) -> None:
    for seed in range(games):
        environment.reset(seed=seed)
        for _ in environment.agent_iter():
            seen, _, has_ended, _, _ = environment.last()
            environment.step(None if has_ended else seen["action_mask"].argmax())


def play_gym(environment: Any, games: int) -> None:
    for seed in range(games):
        environment.reset(seed=seed)
        while not environment.step(environment.action_masks().argmax())[2]:
            pass


def play_vector(environment: Any) -> None:
    environment.reset(seed=0)
    while not environment.step(environment.action_masks().argmax(axis=1))[2].any():
        pass


@cache
def _positions(results: Path) -> tuple[list[dict[str, Any]], list[tuple[State, Move, int]]]:
    with open_results(results) as store:
        games, ruleset = list(islice(store.games(), _PLAYED_GAMES)), store.settings.game_settings.ruleset
    turns = [turn for game in games for turn in game.replay(ruleset)]
    _RNG.shuffle(turns)
    actions = [(state, move, learning.to_action(state.view(), move)) for state, move in turns]
    return [game_json(game, ruleset) for game in games], actions


def _names(used: set[str], count: int, results: Path) -> dict[str, Any]:
    """What a row's code may name. It is all new, as views keep what they have worked out."""
    exported, turns = (list(islice(cycle(each), count)) for each in _positions(results))
    names = {**vars(elevators), **vars(learning), **globals(), "count": count, "exported": exported, "rng": _RNG}
    states, moves, actions = zip(*turns, strict=True)
    names |= {"moves": moves, "actions": np.array(actions), "deck": list(range(35))}
    if used & {"state", "states"}:
        names["states"] = [state.copy() for state in states]
    if used & {"view", "views", "seen"}:
        names["views"] = [state.view() for state in states]
    if used & {"games", "observations"}:
        names["games"] = _games(results, count).copy()
        names["observations"] = names["games"].copy().observe()[0] if "observations" in used else None
    if "seen" in used:
        names["seen"] = learning.Views(names["views"])
    return names


@cache
def _games(results: Path, count: int) -> learning.Games:
    return learning.Games.from_states([turn[0] for turn in islice(cycle(_positions(results)[1]), count)])


def measure(code: str, each: str, count: int, results: Path) -> Cost:
    """The least CPU time of a few trials, and the most memory that a further one held."""
    if each:
        code = f"for {each}, move, action in zip({each}s, moves, actions.tolist()): {code}"
    compiled, seconds = compile(code, "row", "exec"), []
    for trial in range(_TRIALS + 1):
        names = _names(set(compiled.co_names), count, results)
        gc.freeze()  # so that the call pays for collecting its own objects alone
        if trial == _TRIALS:
            tracemalloc.start()
        started = time.process_time()
        exec(compiled, names)
        seconds.append(time.process_time() - started)
        gc.unfreeze()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(min(seconds), min(seconds), peak)
