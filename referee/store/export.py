"""A game as the JSON object that `elevators export` prints."""

import itertools
from typing import Any

from elevators.cards import CARDS
from elevators.ruleset import DEFAULT_RULESET
from elevators.setups import setup_for
from referee.store.packing import deal_bytes
from referee.table.records import GameRecord

_NAMES = {number: str(card) for number, card in CARDS.items()}


def game_json(game: GameRecord) -> dict[str, Any]:
    players = len(game.seats)
    setup, size = setup_for(players, DEFAULT_RULESET), deal_bytes(players)  # no ruleset changes the sizes
    moves = iter(game.played())
    rounds = []
    for round, scores in enumerate(game.round_scores):
        starter, *numbers = game.deals[round * size : (round + 1) * size]
        cards = (_NAMES[number] for number in numbers)
        rounds.append(
            {
                "starter": starter,
                "hands": [[next(cards), next(cards)] for _ in range(players)],
                "queues": [[next(cards)] for _ in range(3)],
                "piles": [list(itertools.islice(cards, size)) for size in setup.pile_sizes],
                "scores": list(scores),
                "moves": [
                    {
                        "seat": (starter + turn) % players,
                        "card": _NAMES[move.card.number],
                        "queue": move.queue,
                        "drag": move.drag and _NAMES[move.drag.number],
                        "pile": move.pile,
                        **({"note": move.note} if move.note else {}),
                    }
                    for turn, move in enumerate(itertools.islice(moves, setup.turns))
                ],
            }
        )
    return {
        "id": game.id,
        "seats": list(game.seats),
        "scores": list(game.scores),
        "ranks": list(game.ranks),
        "faults": [{"seat": f.seat, "reason": f.reason, "turn": f.turn, "detail": f.detail} for f in game.faults],
        "rounds": rounds,
    }
