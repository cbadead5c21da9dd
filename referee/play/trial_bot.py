"""The bot of our own that tries a sandbox out. It runs in the base image, and plays its first legal move."""

import json
import sys


def speak_grpc() -> None:
    from elevators import Bot, Move, View, run

    class First(Bot):
        def play(self, view: View) -> Move:
            return view.legal_moves[0]

    run(First)


def speak_lines() -> None:
    for message in map(json.loads, sys.stdin):
        if message["type"] != "game_over":
            print(message["legal_moves"][0] if message["type"] == "turn" else "ready")


if __name__ == "__main__":
    speak_lines() if sys.argv[1] == "lines" else speak_grpc()
