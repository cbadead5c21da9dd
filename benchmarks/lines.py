"""What the lines protocol costs: a random bot in C++ that speaks it, against the Python sample that speaks gRPC."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import copies, run, warm_up

GAMES = 5_000
TRIALS = 5
_BOT = r"""
#include <iostream>
#include <string>
#include <vector>

int main() {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) {
        if (line.find("\"welcome\"") < 20) std::cout << "ready" << std::endl;
        if (line.find("\"turn\"") > 20) continue;
        std::vector<std::string> moves;
        size_t at = line.find('[', line.find("\"legal_moves\"")), end = line.find(']', at);
        for (; (at = line.find('"', at)) < end; at += moves.back().size() + 2)
            moves.push_back(line.substr(at + 1, line.find('"', at + 1) - at - 1));
        std::cout << moves[std::stoul(line.substr(line.find("\"seed\":") + 7, 12)) % moves.size()] << std::endl;
    }
}
"""


def _write_bot(folder: Path) -> None:
    """Compiled on this machine, so that no base image is needed."""
    folder.mkdir()
    subprocess.run(["g++", "-O2", "-static", "-xc++", "-", "-o", folder / "bot"], input=_BOT, text=True, check=True)
    (folder / "bot.yaml").write_text("protocol: lines\nmany_games: true\n")
    (folder / "Dockerfile").write_text('FROM scratch\nCOPY bot /bot\nENTRYPOINT ["/bot"]\n')


def against_the_python_sample(scratch: Path) -> Iterator[str]:
    _write_bot(scratch / "bot")
    fields = {
        "lines": [{"name": f"lines {number}", "path": str(scratch / "bot")} for number in range(4)],
        "sample": copies("random", 4),
    }
    for name, bots in fields.items():
        warm_up(scratch / name, bots)

    def games_a_second(name: str, trial: int) -> float:
        done = run(scratch / name / str(trial), fields[name], games=GAMES)
        assert not any(bot["forfeits"] for bot in done.bots().values()), "a bot that forfeits is no longer asked"
        return GAMES / done.seconds

    # Shared cores change pace from one minute to the next, so the sides take turns.
    trials = [(games_a_second("lines", trial), games_a_second("sample", trial)) for trial in range(TRIALS)]
    lines, sample = map(median, zip(*trials, strict=True))
    yield f"{GAMES:,} games in containers: {lines:,.0f} games/s in C++ over lines, {sample:,.0f} in Python over gRPC"
    ratios = [ours / theirs for ours, theirs in trials]
    yield f"{median(ratios):.2f}x; by trial, {', '.join(f'{ratio:.2f}' for ratio in ratios)}"
