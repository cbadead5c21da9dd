"""Record the games in playthroughs/ from `State`. playthroughs/README.md describes the format."""

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from operator import sub
from pathlib import Path
from typing import Any, NamedTuple

from elevators import ElevatorRules, Person, Ruleset, State, wire
from elevators._proto import arena_pb2 as pb
from elevators.state import pack_view
from referee.play.lines_codec import LineEncoder

FOLDER = Path(__file__).resolve().parent.parent / "playthroughs"
FORMAT = 1
Line = dict[str, Any]

_ALL_SIX = tuple(person for person in Person if person is not Person.LOST_CHILD)
_FOURTEEN = tuple(range(1, 15))
ODD_ELEVATORS = Ruleset(
    lost_child_may_start_queue=False,
    family_set_points=7,
    lost_child_set_points=0,
    elevators=(
        ElevatorRules((), ((5,), (0, 9), _FOURTEEN), (_FOURTEEN, (8,), (1, 0, 0, 0, 6))),
        ElevatorRules(_ALL_SIX, (_FOURTEEN[::-1], (1000,), (3, 0, 3)), ((4,), (0, 2), _FOURTEEN[::-1])),
        ElevatorRules((Person.GRANDPA,), ((0, 0), (2,) * 7, (1,) * 10), ((1,) * 6, (2,) * 9, (0,))),
    ),
)
SETS_ONLY = Ruleset(
    family_set_points=1, lost_child_set_points=3, elevators=(ElevatorRules((), ((0,),) * 3, ((0,),) * 3),) * 3
)


class Game(NamedTuple):
    players: int
    ruleset: Ruleset
    seed: int  # chosen so that, between them, the games show every kind of event


GAMES = {
    "2-seats-default": Game(2, Ruleset(), 0),
    "3-seats-default": Game(3, Ruleset(), 0),
    "4-seats-default": Game(4, Ruleset(), 0),
    "2-seats-odd-elevators": Game(2, ODD_ELEVATORS, 1),
    "3-seats-odd-elevators": Game(3, replace(ODD_ELEVATORS, family_set_points=0, lost_child_set_points=11), 1),
    "4-seats-sets-only": Game(4, SETS_ONLY, 24),
}


def record(game: Game) -> Iterator[Line]:
    """A game of random moves."""
    state, rng = State(game.players, seed=game.seed, ruleset=game.ruleset), random.Random(game.seed)
    encoder = LineEncoder()
    welcome = pb.Welcome(protocol=wire.PROTOCOL, players=game.players, ruleset=wire.ruleset_message(game.ruleset))
    told = _as_told(encoder, pb.RefereeMessage(welcome=welcome), without=("protocol", "limits"))
    yield {"type": "welcome", "format": FORMAT} | told
    while not (outcome := state.outcome):
        yield _deal(state)
        before = state.scores
        for _ in range(state.turns_left):
            moves = state.legal_moves
            move = moves[int(rng.random() * len(moves))]  # only random() is the same in every Python
            yield _turn(encoder, state) | {"move": str(move)}
            state.play(move)
        yield {"type": "round_over", "scores": list(map(sub, state.scores, before))}
    yield {"type": "game_over", "scores": list(outcome.scores), "ranks": list(outcome.ranks)}


def _deal(state: State) -> Line:
    places = {"hands": state.hands, "queues": state.queues, "piles": state.piles}
    cards = {name: [list(map(str, row)) for row in rows] for name, rows in places.items()}
    return {"type": "deal", "starter": state.seat, **cards}


def _turn(encoder: LineEncoder, state: State) -> Line:
    message, view = pb.RefereeMessage(), state.view()
    wire.write_view(pack_view(state), message.request.turns.add())
    scores_after = [list(view.preview(move).scores) for move in view.legal_moves]
    return _as_told(encoder, message, without=("game", "seed", "budget_ms")) | {"scores_after": scores_after}


def _as_told(encoder: LineEncoder, message: pb.RefereeMessage, without: tuple[str, ...]) -> Line:
    """The line that a bot would read."""
    return {key: value for key, value in json.loads(encoder.encode(message)).items() if key not in without}


def files() -> dict[str, bytes]:
    return {
        f"{name}.jsonl": "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in record(game)).encode()
        for name, game in GAMES.items()
    }


if __name__ == "__main__":
    for file_name, content in files().items():
        (FOLDER / file_name).write_bytes(content)
