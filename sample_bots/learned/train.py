"""Train the weights by self-play: `python train.py`. It uses TD(λ), as in Tesauro's TD-Gammon (1995), and Adam."""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import yaml
from features import Array, features
from net import PLACE_WEIGHTS, POINTS, UNIT, Choice, Weights, choose, forward, lead, values

from elevators import Ruleset
from elevators.learning import ACTIONS, Games, split

SHARES = {3: 2, 2: 1, 4: 1}  # of the moves, by the number of seats: an edge is hardest to find at three
GAMES = 128  # at once
BATCH = 256
FIRST, SECOND = 64, 32  # hidden units
LAMBDA = 0.4
RATE = 2.5e-3
NOISE = 0.7  # in points: how far from the best a move may be, and yet be tried


def new_weights(rng: np.random.Generator) -> Weights:
    def normal(deviation: float, *shape: int) -> Array:
        return rng.normal(0, deviation, shape).astype(np.float32)

    inputs = features(Games(1).afterstates().observations)
    return {
        **{name: normal(0.08, each.shape[1], FIRST) for name, each in zip(PLACE_WEIGHTS, inputs.places, strict=True)},
        "context": normal(0.05, inputs.context.shape[1], FIRST),
        "elevator": normal(0.05, 3, FIRST),
        "second": normal(FIRST**-0.5, FIRST, SECOND),
        "bias": normal(0, SECOND),
        "outputs": normal(0.01, SECOND, 1 + inputs.stakes.shape[1] + 5),
    }


def play_a_round(weights: Weights, games: Games, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Play a round of each game. For each move, return the table after it, the back drawn, and the value to learn."""
    turns: list[Choice] = []
    seats, players = [], games.players
    while not turns or not split(turns[-1].observations)["turns_left"][0, 0]:  # all games keep in step
        seats.append(games.seats)
        turns.append(choose(weights, games, NOISE * rng.random((len(games), ACTIONS), np.float32)))
        games.step(turns[-1].actions)

    # From the round's end backwards, mix what a seat expected at its next turn with what came of that.
    returns = [lead(turns[-1].scores, seat) for seat in seats[-players:]]
    for later in reversed(turns[players:]):
        returns.insert(0, (1 - LAMBDA) * later.expected + LAMBDA * returns[players - 1])
    targets = [
        (value - lead(turn.scores, seat)) / POINTS for value, turn, seat in zip(returns, turns, seats, strict=True)
    ]
    return (
        np.concatenate([turn.observations for turn in turns[:-1]]),
        np.concatenate([turn.backs for turn in turns[:-1]]),
        np.concatenate(targets[:-1], dtype=np.float32),
    )


def gradients(weights: Weights, observations: Array, backs: Array, targets: Array) -> Weights:
    """Those of the mean squared error."""
    layers, rows = forward(weights, observations), len(targets)
    table, drawn = values(layers)
    errors = (table + (drawn * backs).sum(axis=1) - targets).repeat(3)[:, None] / rows
    outputs = errors * np.column_stack([np.ones_like(errors), layers.inputs.stakes, backs.repeat(3, axis=0)])
    second = (outputs @ weights["outputs"].T) * (layers.second > 0)
    first = (second @ weights["second"].T) * (layers.first > 0)
    return {
        **{name: each.T @ first for name, each in zip(PLACE_WEIGHTS, layers.inputs.places, strict=True)},
        "context": layers.inputs.context.T @ first.reshape(rows, 3, -1).sum(axis=1),
        "elevator": first.reshape(rows, 3, -1).sum(axis=0),
        "second": layers.first.T @ second,
        "bias": second.sum(axis=0),
        "outputs": layers.second.T @ outputs,
    }


def train(players: int, moves: int, seed: int, ruleset: Ruleset) -> Weights:
    rng, games = np.random.default_rng([seed, players]), Games(GAMES, players, seed=seed, ruleset=ruleset)
    weights = new_weights(rng)
    means, squares = ({name: np.zeros_like(each) for name, each in weights.items()} for _ in range(2))
    seen = steps = 0
    while seen < moves:
        # A whole game's rounds are learned together, or the net would swing to each round's points in turn.
        rounds = [play_a_round(weights, games, rng) for _ in range(3)]
        observations, backs, targets = map(np.concatenate, zip(*rounds, strict=True))
        for rows in np.array_split(rng.permutation(len(targets)), len(targets) // BATCH):
            steps += 1
            rate = RATE * (1 - seen / moves) * (1 - 0.999**steps) ** 0.5
            for name, gradient in gradients(weights, observations[rows], backs[rows], targets[rows]).items():
                means[name] += 0.1 * (gradient - means[name]) + 1e-20  # which keeps them out of slow subnormal numbers
                squares[name] += 0.001 * (gradient**2 - squares[name]) + 1e-20
                weights[name] -= rate * means[name] / (np.sqrt(squares[name]) + 1e-6)
        before, seen = seen, seen + len(targets)
        if 10 * seen // moves > 10 * before // moves:
            print(f"{players} seats: {min(seen, moves):,} of {moves:,} moves", flush=True)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--moves", type=int, default=6_000_000, help="to play at two seats; see SHARES")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("weights.npz"))
    parser.add_argument("--ruleset", type=Path, help="a file like ruleset.yaml")
    options = parser.parse_args()
    if options.seed < 0 or options.moves < 1 or not options.out.parent.is_dir():
        parser.error("--seed is 0 or more, --moves is 1 or more, and --out is a file in a folder that exists")
    try:
        ruleset = Ruleset.from_dict(yaml.safe_load(options.ruleset.read_bytes())) if options.ruleset else Ruleset()
    except (OSError, ValueError, yaml.YAMLError) as error:
        parser.error(f"{options.ruleset} is not a ruleset: {error}")
    os.environ |= dict.fromkeys(["OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1")  # a core for each net
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        nets = {
            players: pool.submit(train, players, share * options.moves, options.seed, ruleset)
            for players, share in SHARES.items()
        }
    saved = {
        f"{players}-{name}": np.round(each / UNIT).clip(-32767, 32767).astype(np.int16)
        for players, net in sorted(nets.items())
        for name, each in net.result().items()
    }
    with options.out.open("wb") as file:
        np.savez_compressed(file, **saved)
    print(f"Wrote {options.out}.")


if __name__ == "__main__":
    main()
