"""How strong the samples are."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ELEVATORS, run


def search_against_greedy(_: Path) -> Iterator[str]:
    for players in ("2", "4"):
        command = [ELEVATORS, "duel", "search", "greedy", "--players", players, "--seed", "1", "--json"]
        duel = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        gain = f"{duel['elo']:+} Elo (95%: {duel['elo_low']} to {duel['elo_high']})"
        yield f"{players} seats: {duel['verdict']}, {gain} in {duel['games']} games; forfeits {duel['forfeits']}"


def samples_in_order(scratch: Path) -> Iterator[str]:
    bots = [{"name": name, "sample": name} for name in ("random", "collector", "selfish", "greedy")]
    for name, bot in run(scratch / "league", bots, players=2, games=96).bots().items():
        yield f"{name}: {bot['elo']:.0f} Elo (95%: {bot['elo_low']:.0f} to {bot['elo_high']:.0f})"
