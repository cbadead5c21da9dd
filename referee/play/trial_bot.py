"""The bot of our own that tries a sandbox out. It runs in the base image, and its argument says how it behaves."""

import json
import sys
import time


def speak_grpc() -> None:
    from elevators import Bot, Move, View, run

    class First(Bot):
        def play(self, view: View) -> Move:
            return view.legal_moves[0]

    run(First)


def speak_lines(manner: str) -> None:
    for message in map(json.loads, sys.stdin):
        if message["type"] == "welcome":
            print("ready")
        elif message["type"] == "turn":
            while manner != "lines":
                time.sleep(1) if manner == "sleeps" else sum(range(10_000))
            print(message["legal_moves"][0])


if __name__ == "__main__":
    speak_grpc() if sys.argv[1] == "grpc" else speak_lines(sys.argv[1])
