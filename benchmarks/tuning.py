"""Whether `elevators tune` recovers a weight that was set wrong, and claims nothing for one that does not matter."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import ELEVATORS

# With `rivals` at 1 this is the sample greedy. `salt` only changes how ties fall.
WEIGHTED = """
from elevators import Bot, options, run

RIVALS, SALT = options().get("rivals", 1), options().get("salt", 0)


class Weighted(Bot):
    def play(self, view):
        def worth(move):
            scores = view.preview(move).scores
            mine = scores[view.seat]
            return mine - RIVALS * (sum(scores) - mine) / (view.players - 1)

        moves = view.legal_moves
        view.rng.seed(view.rng.getrandbits(64) + SALT)
        view.rng.shuffle(moves)
        return max(moves, key=worth)


if __name__ == "__main__":
    run(Weighted)
"""
SIZE = ("--trials", "20", "--games", "96", "--confirm", "960")


def _ask(folder: Path, *words: str) -> Any:
    command = [ELEVATORS, *words, "--seed", "1", "--json"]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)


def _gain(result: Any) -> str:
    return f"{result['elo']:+} Elo (95%: {result['elo_low']} to {result['elo_high']})"


def mis_set_weight(scratch: Path) -> Iterator[str]:
    (scratch / "weighted.py").write_text(WEIGHTED)
    tuned = _ask(scratch, "tune", "weighted.py:rivals=-0.5", "rivals=-2.0..4.0", *SIZE)
    yield f"from rivals=-0.5: {tuned['verdict']}, {tuned['winner']}, {_gain(tuned)}; {tuned['games']:,} games in all"
    for bot in ("weighted.py:rivals=-0.5", tuned["winner"]):
        yield f"{bot} against greedy: {_gain(_ask(scratch, 'duel', bot, 'greedy', '--games', '960'))}"
    idle = _ask(scratch, "tune", "weighted.py", "salt=1..1000000", *SIZE)
    best = max(trial["score"] for trial in idle["trials"])
    yield f"an option that does not matter: {idle['verdict']}, {_gain(idle)}, though its best trial scored {best:.1%}"
