"""What sizing an experiment's units by time gains for slow bots, and what it costs quick ones."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from referee.store.reader import open_results
from referee.util.errors import BadInput, HostError

THINKER = """
import time
from elevators import Bot, run


class Thinker(Bot):
    def play(self, view):
        end = time.process_time() + 0.048
        while time.process_time() < end:
            pass
        return view.rng.choice(view.legal_moves)


if __name__ == "__main__":
    run(Thinker)
"""
SIZED = "from referee.cli.app import main; main()"
UNCUT = "from referee.tournament.unit_sizer import UnitSizer; UnitSizer.games = lambda *_: 10**6; " + SIZED
QUICK = ("duel", "random", "random", "--games", "1200", "--seed", "1")
ROUNDS = 3


def _has_result(folder: Path) -> bool:
    with suppress(BadInput, HostError), open_results(folder) as store:
        return store.has_measurements()
    return False


def _wait_for_a_result(scratch: Path, players: int) -> str:
    folder, began = scratch / f"slow-{players}", time.monotonic()
    words = ("duel", "thinker.py", "thinker.py", "--players", str(players), "--out", str(folder))
    with subprocess.Popen([sys.executable, "-c", SIZED, *words], cwd=scratch, stderr=subprocess.DEVNULL) as duel:
        while not _has_result(folder):
            if duel.poll() is not None:
                raise RuntimeError(f"The duel ended with code {duel.returncode} before it had a result.")
            time.sleep(0.2)
        seconds = time.monotonic() - began
        cpu, command = 0.0, psutil.Process(duel.pid)
        for process in (command, *command.children(recursive=True)):
            with suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])
        duel.terminate()
    return f"{seconds:.1f} s, and {cpu:.1f} s of CPU time on all cores"


def _cpu_seconds(scratch: Path, program: str) -> float:
    before = psutil.Process().cpu_times()
    subprocess.run([sys.executable, "-c", program, *QUICK], cwd=scratch, capture_output=True, check=True)
    after = psutil.Process().cpu_times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def slow_and_quick_bots(scratch: Path) -> Iterator[str]:
    (scratch / "thinker.py").write_text(THINKER)
    for players in (2, 4):
        yield f"the whole clock at {players} seats: a first result after {_wait_for_a_result(scratch, players)}"
    ratios = [_cpu_seconds(scratch, SIZED) / _cpu_seconds(scratch, UNCUT) for _ in range(ROUNDS)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    yield f"a duel of quick bots: {median(ratios):.2f} times the CPU time of uncut blocks ({spread})"
