"""How much stronger the `search` sample is than `greedy`."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ELEVATORS


def search_against_greedy(_: Path) -> Iterator[str]:
    for players in ("2", "4"):
        command = [ELEVATORS, "duel", "search", "greedy", "--players", players, "--seed", "1", "--json"]
        duel = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        gain = f"{duel['elo']:+} Elo (95%: {duel['elo_low']} to {duel['elo_high']})"
        yield f"{players} seats: {duel['verdict']}, {gain} in {duel['games']} games; forfeits {duel['forfeits']}"
