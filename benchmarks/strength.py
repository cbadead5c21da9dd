"""How strong the samples are."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ELEVATORS, run

_GAMES = {2: 720, 3: 1440, 4: 720}  # by seats; the edge is closest to its target at three


def _duel(players: int, *arguments: str) -> str:
    command = [ELEVATORS, "duel", *arguments, "--players", str(players), "--seed", "1", "--json"]
    duel = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    gain = f"{duel['elo']:+} Elo (95%: {duel['elo_low']} to {duel['elo_high']})"
    return f"{players} seats: {duel['verdict']}, {gain} in {duel['games']} games; forfeits {duel['forfeits']}"


def search_against_greedy(_: Path) -> Iterator[str]:
    return (_duel(players, "search", "greedy") for players in (2, 4))


def learned_against_search(scratch: Path) -> Iterator[str]:
    yield from (_duel(players, "learned", "search", "--games", str(games)) for players, games in _GAMES.items())
    bots = [{"name": name, "sample": name} for name in ("learned", "random")]
    for batch_size in (480, 1):
        bot = run(scratch / str(batch_size), bots, players=2, games=96, batch_size=batch_size).bots()["learned"]
        yield f"in a container, with batch_size {batch_size}: {bot['cpu_ms_per_move']} ms a move"


def samples_in_order(scratch: Path) -> Iterator[str]:
    bots = [{"name": name, "sample": name} for name in ("random", "collector", "selfish", "greedy")]
    for name, bot in run(scratch / "league", bots, players=2, games=96).bots().items():
        yield f"{name}: {bot['elo']:.0f} Elo (95%: {bot['elo_low']:.0f} to {bot['elo_high']:.0f})"
