"""Real bots against the clock, while other processes load every core threefold."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.harness import run, warm_up

MOVE_MS = 20
_BOT = """
import os, threading, time
from elevators import Bot, run

def spin(moves):
    end = time.thread_time() + moves * {move_ms} / 1000
    while time.thread_time() < end:
        pass

class Timed(Bot):
    def play(self, view):
        {play}
        return view.rng.choice(view.legal_moves)

{start}
run(Timed)
"""
# By name: what it does on a turn, and what it does as it starts.
_BOTS = {
    "70% of move_ms": ("spin(0.7)", ""),
    "triple on first moves": ("spin(3 if view.turns_left > 28 else 0.1)", ""),
    "130% of move_ms": ("spin(1.3)", ""),
    "70%, and burns in a thread": ("spin(0.7)", "threading.Thread(target=spin, args=[1e9], daemon=True).start()"),
    "70%, and burns in a child": ("spin(0.7)", "os.fork() or spin(1e9)"),
    "sleeps": ("time.sleep(1e6)", ""),
}


def under_load(scratch: Path) -> Iterator[str]:
    bots = []
    for number, (name, (play, start)) in enumerate([*_BOTS.items(), ("their opponent, at 70%", ("spin(0.7)", ""))]):
        (path := scratch / f"{number}.py").write_text(_BOT.format(move_ms=MOVE_MS, play=play, start=start))
        bots.append({"name": name, "path": str(path), "owner": "tested" if name in _BOTS else "opponent"})
    keys: dict[str, Any] = {"players": 2, "limits": {"move_ms": MOVE_MS, "reserve_ms": 5 * MOVE_MS, "forfeits": 1000}}
    warm_up(scratch, bots, **keys)
    with ExitStack() as load:
        for _ in range(3 * (os.cpu_count() or 1)):
            burner = load.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            load.callback(burner.kill)
        done = run(scratch / "timed", bots, games=6, **keys)
    table = done.bots()
    for bot in (table[entry["name"]] for entry in bots):
        billed = f"billed {bot['cpu_ms_per_move'] or 0:.1f} ms a move"
        yield f"{bot['name']}: {billed}, forfeited {bot['forfeits'] or 0} of {bot['games']}"
    yield f"the whole run took {done.seconds:.0f} s"
