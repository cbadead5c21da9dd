"""The least that a command's job takes. Run as a script in the command's folder, so each imports only what it needs."""

import sys

import typer


def start() -> None:
    """Starting Python with the library that reads the command line, as every other floor does too."""
    typer.Typer()


def _read(file: str, query: str) -> None:
    import sqlite3

    for _ in sqlite3.connect(file).execute(query):
        pass


def registry() -> None:
    for table in ("entrants", "versions", "hand_ins"):
        _read("tournament.submissions/submissions.sqlite", f"SELECT * FROM {table}")


def faults() -> None:
    _read("results/tournament.sqlite", "SELECT * FROM faults")


def outcomes() -> None:
    import numpy  # noqa: F401

    _read("results/tournament.sqlite", "SELECT outcome FROM games")


def records() -> None:
    import numpy  # noqa: F401

    _read("results/tournament.sqlite", "SELECT * FROM games LEFT JOIN move_times USING (table_id, number)")


def replay() -> None:
    """Deal each stored game, and make its moves."""
    from pathlib import Path

    from elevators import State
    from referee.store.reader import open_results

    with open_results(Path("results")) as store:
        for game in store.games():
            state = State(len(game.seats), seed=game.seed)
            for move in game.played():
                state.play(move)


def play(games: str) -> None:
    """The author's bot in all four seats, in this process."""
    import runpy

    from elevators import play_game

    bot = runpy.run_path("plain.py")["Mine"]
    for seed in range(int(games)):
        play_game([bot] * 4, seed=seed)


def copy(folder: str) -> None:
    import shutil

    shutil.copytree(folder, "copy")


def archive() -> None:
    import shutil

    for folder in ("results", "tournament.submissions"):
        shutil.make_archive(folder, "zip", folder)


def containers(count: str) -> None:
    """Containers in which Python does nothing, one after another."""
    import subprocess

    for _ in range(int(count)):
        subprocess.run(["docker", "run", "--rm", "--network=none", "elevators-base", "python", "-c", ""], check=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
