"""Whether `elevators review` means something, and how quick it and `elevators games` are."""

import json
import operator
import os
import random
import runpy
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.harness import ELEVATORS, run
from benchmarks.scale import million_games
from elevators import Bot, Move, Ruleset, State, View
from elevators.learning import Games, to_action
from elevators.learning.samples import BATCHED
from elevators.ruleset import ruleset_dict
from referee.authoring.new import copy_sample
from referee.report.lead_net import lead
from referee.report.review import Reviewer
from referee.store.seat_record import SeatRecord, SeatTurn
from referee.util.shipped import SAMPLES, sample_folder

Strategy = Callable[[View], Move]
BLUNDER_GAMES = range(1000, 1030)
JUDGE = "guesses=100,care=6"  # the C++ search example's options
# Far from what the judge's net learned: other capacities, most of the points in the last place, and dear sets.
HOUSE_RULES = Ruleset(False, 3, 7, tuple(replace(each, two_or_four=((1, 2, 9),) * 3) for each in Ruleset().elevators))


def _sample(name: str) -> Strategy:
    names = runpy.run_path(str(sample_folder(name) / "bot.py"))
    (bot,) = [each() for each in names.values() if isinstance(each, type) and Bot in each.__bases__]
    return lambda view: bot.play(view)


def _search_against_greedy(players: int, game: int) -> SeatRecord:
    state, seat, turns, turn = State(players, seed=game), game % players, [], 0
    search, greedy = _sample("search"), _sample("greedy")
    while not state.is_over:
        view = state.view(1000 * game + turn)
        move = search(view) if state.seat == seat else greedy(view)
        if state.seat == seat:
            turns.append(SeatTurn(turn, view, move))
        state.play(move)
        turn += 1
    return SeatRecord(str(game), "", seat, Ruleset(), tuple(turns), None)


def one_game(_: Path) -> Iterator[str]:
    for players in (4, 2):
        records = [_search_against_greedy(players, game) for game in range(4)]
        started = time.process_time()
        for record in records:
            Reviewer("0").review(record)
        yield f"{players} seats: {(time.process_time() - started) / len(records):.1f} s of CPU a review"


def _review(results: Path, bot: str, *options: str) -> dict[str, Any]:
    """The review of many games, with the CPU time that it took."""
    started, command = _cpu_of_commands(), [ELEVATORS, "review", str(results), "--bot", bot, "--json", *options]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {**found, "seconds": _cpu_of_commands() - started}


def _cost(found: dict[str, Any]) -> str:
    cost, games = found["game_cost"], found["games"]
    return (
        f"{cost:.1f} ± {found['game_cost_high'] - cost:.1f} points a game in {games}, {found['seconds']:.0f} s of CPU"
    )


def samples_in_order(scratch: Path) -> Iterator[str]:
    (house := scratch / "house.yaml").write_text(json.dumps(ruleset_dict(HOUSE_RULES)))
    bots = [{"name": name, "sample": name} for name in SAMPLES]
    tournaments: dict[str, dict[str, Any]] = {
        "4 seats": {"players": 4, "games": 4},
        "2 seats": {"players": 2, "games": 6},
        "4 seats, house rules": {"players": 4, "games": 4, "ruleset": str(house)},
    }
    for number, (title, keys) in enumerate(tournaments.items()):
        played = run(scratch / str(number), bots, sandbox="process", **keys)
        reviews = [_review(played.results, name, "--limit", "1") for name in SAMPLES]
        is_in_order = all(weaker["game_cost"] > stronger["game_cost"] for weaker, stronger in pairwise(reviews))
        yield f"{title}: {'in' if is_in_order else 'not in'} the samples' order under the default points"
        for found in reviews:
            yield f"  {found['bot']}, rated {played.bots()[found['bot']]['elo']:.0f}: {_cost(found)}"


def a_bot_as_judge(scratch: Path) -> Iterator[str]:
    """The C++ search example and `learned`, reviewed by the default judge and by that example."""
    if not shutil.which("g++"):
        yield "skipped: g++ is not installed"
        return
    copy_sample(folder := scratch / "deep", "search", "cpp")
    deep, results = f"{folder}:{JUDGE}", scratch / "results"
    duel = [ELEVATORS, "duel", deep, "learned", "--games", "60", "--seed", "judged", "--out", str(results)]
    yield from subprocess.run(duel, capture_output=True, text=True, check=False).stdout.splitlines()
    for judge, options in (("the default judge", ()), ("the example", ("--judge", deep, "--games", "24"))):
        for name, bot in (("the example", deep), ("learned", "learned")):
            yield f"{name} by {judge}: {_cost(_review(results, bot, '--limit', '1', *options))}"


def _lead_at_once(view: View, move: Move) -> float:
    return float(lead(np.array([view.preview(move).scores]), np.array([view.seat]))[0])


def _loss_at_the_end(view: View, better: Move, worse: Move, guesses: int, seed: int, sample: str = "greedy") -> float:
    """By the real scores at the round's end, with all seats playing as the sample does."""
    rng = random.Random(seed)
    start, leads = Games.from_states([view.sample_state(rng) for _ in range(guesses)], seed=0), []
    for move in (better, worse):
        games, dice = start.copy(), np.random.default_rng(seed)
        step = games.step(np.full(guesses, to_action(view, move)))
        for _ in range(view.turns_left - 1):
            step = games.step(BATCHED[sample](games, dice))
        leads.append(lead(step.scores, start.seats).mean())
    return float(leads[0] - leads[1])


def planted_blunders(_: Path) -> Iterator[str]:
    """In a game of search's, swap one move for the one that gives most away at once on its turn.

    The turn is the one where that loses most at once, or else the one where it has lost most by the round's end.
    """
    places: dict[str, list[int | None]] = {"at once": [], "by the round's end": []}
    losses, outdone = [], {way: list[tuple[bool, ...]]() for way in places}
    for game in BLUNDER_GAMES:
        record = _search_against_greedy(4, game)
        swaps = {
            turn: (view, move, min(view.legal_moves, key=partial(_lead_at_once, view)))
            for turn, view, move in record.turns
            if move
        }
        at_once = {turn: _lead_at_once(v, move) - _lead_at_once(v, worst) for turn, (v, move, worst) in swaps.items()}
        at_the_end = {turn: _loss_at_the_end(*swap, 100, 0) for turn, swap in swaps.items()}
        for way, loss in zip(places, (at_once, at_the_end), strict=True):
            _most, planted = max((points, turn) for turn, points in loss.items())
            turns = [turn._replace(move=swaps[planted][2]) if turn.turn == planted else turn for turn in record.turns]
            costly = Reviewer("0").review(replace(record, turns=tuple(turns))).costly
            ranked = [each.turn for each in costly]
            places[way].append(ranked.index(planted) + 1 if planted in ranked else None)
            real = _long_losses(*swaps[planted])
            if loss is at_once:
                losses.append((loss[planted], *real))
            if costly and (first := costly[0]).turn != planted:
                other = _long_losses(swaps[first.turn][0], first.better, first.played)
                outdone[way].append(tuple(map(operator.gt, other, real)))
    for way, found in places.items():
        listed = " ".join(str(place or "-") for place in found)
        yield f"the largest loss {way} comes first in {found.count(1)} of {len(found)} games: {listed}"
        with_greedy, with_learned = (sum(each[at] for each in outdone[way]) for at in range(2))
        yield (
            f"  of the {len(outdone[way])} moves that came first instead, {with_greedy} had lost more with greedy, "
            f"{with_learned} with learned, and {sum(map(any, outdone[way]))} with either"
        )
    at_first, *at_last = map(fmean, zip(*losses, strict=True))
    yield f"the largest loss at once is {at_first:.1f} points on average"
    yield f"  by the round's end it is {at_last[0]:.1f} with greedy, and {at_last[1]:.1f} with learned"


def _long_losses(view: View, better: Move, worse: Move) -> list[float]:
    return [_loss_at_the_end(view, better, worse, 600, 1, sample) for sample in ("greedy", "learned")]


def _cpu_of_commands() -> float:
    return os.times().children_user + os.times().children_system


def list_a_million(scratch: Path) -> Iterator[str]:
    yield from million_games(scratch)
    for options in ([], ["--bot", "bot 7"]):
        started = _cpu_of_commands()
        subprocess.run([ELEVATORS, "games", scratch, *options], stdout=subprocess.DEVNULL, check=True)
        yield f"`{' '.join(['elevators games', *options])}`: {_cpu_of_commands() - started:.1f} s of CPU"
