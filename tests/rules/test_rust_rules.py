"""The Rust SDK's rules are `State`'s. rust_replay/ is given each game's ruleset, deals and moves, and says the rest."""

import json
import random
import subprocess

import pytest

from elevators import Card, ElevatorRules, Move, Person, Ruleset, State
from elevators.cards import PERSON_NUMBERS
from elevators.moves import NO_PILE
from elevators.state import deal_of, pack_view
from scripts import playthroughs, rust_messages
from tests.rust import build_replay, require_cargo

END_OF_FIELD, END_OF_TURN, END_OF_GAME = b"\xff", b"\xfe", b"\xfd"
RULESETS, GAMES_A_RULESET = 35, 20  # at each of three table sizes, so 2,100 games


@pytest.fixture(scope="module")
def replay(shared):
    require_cargo()
    program = shared("rust-replay", build_replay) / "replay"

    def run(form, games):
        done = subprocess.run([program, form], input="\n".join(games).encode(), capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    return run


def move_numbers(move):
    pile = NO_PILE if move.pile is None else move.pile
    return bytes([move.card.number, move.queue, move.drag.number if move.drag else 0, pile])


def game_text(players, ruleset, deals, moves):
    """Rows of numbers. A deal is its hands, openers and piles. The default ruleset is left to Rust's own."""
    rows = [[players], []]
    if ruleset != Ruleset():
        rows[1] = [int(ruleset.lost_child_may_start_queue), ruleset.family_set_points, ruleset.lost_child_set_points]
        for elevator in ruleset.elevators:
            rows += [[PERSON_NUMBERS[person] for person in elevator.doubles], *elevator.two_or_four, *elevator.three]
    rows += [*(row for deal in deals for row in deal), b"".join(map(move_numbers, moves))]
    return ",".join(" ".join(map(str, row)) for row in rows)


@pytest.mark.parametrize("name", playthroughs.GAMES)
def test_every_line_of_a_playthrough(replay, name):
    lines = list(map(json.loads, (playthroughs.FOLDER / f"{name}.jsonl").read_bytes().splitlines()))
    deals = [
        [
            [Card(card).number for card in row]
            for row in (*line["hands"], [q for (q,) in line["queues"]], *line["piles"])
        ]
        for line in lines
        if line["type"] == "deal"
    ]
    moves = [Move.from_text(line["move"]) for line in lines if line["type"] == "turn"]
    players, ruleset, _ = playthroughs.GAMES[name]

    said = replay("playthrough", [game_text(players, ruleset, deals, moves)]).splitlines()

    for number, (ours, line) in enumerate(zip(said, lines, strict=True), start=1):
        assert json.loads(ours) == line, f"line {number}"


def random_ruleset(rng):
    most = rng.choice([0, 1, 9, 1000])  # with few points, seats tie

    def table():
        return tuple(tuple(rng.randint(0, most) for _ in range(rng.randint(1, 14))) for _ in range(3))

    people = [person for person in Person if person is not Person.LOST_CHILD]
    elevators = [ElevatorRules(tuple(rng.sample(people, rng.randint(0, 6))), table(), table()) for _ in range(3)]
    return Ruleset(rng.random() < 0.5, rng.randint(0, most + 1), rng.randint(0, most + 2), tuple(elevators))


class PackedMoves(dict):
    """By identity, as hashing every legal move would take most of the test. An entry keeps its moves alive."""

    def of(self, moves):
        if (key := tuple(map(id, moves))) not in self:
            self[key] = b"".join(map(move_numbers, moves)), moves
        return self[key][0]


def packed_turn(state, legal_moves):
    view = pack_view(state)
    fields = [
        bytes([view.seat, view.round, view.turns_left]),
        view.hand,
        *view.queues,
        view.pile_sizes,
        view.pile_backs,
    ]
    fields += [*view.hand_backs, view.sets, *view.history, view.kept, legal_moves]
    return END_OF_FIELD.join([*fields, f"{list(view.scores)} {list(state.projected_scores)}".encode()])


def random_game(players, ruleset, rng, packed_moves):
    """The game as Rust reads it, and each turn and the outcome as Rust should write them."""
    state, deals, moves, turns = State(players, seed=rng.getrandbits(64), ruleset=ruleset), [], [], []
    while not state.is_over:
        deal = deal_of(state)
        deals.append([*deal.hands, deal.openers, *deal.piles])
        for _ in range(state.turns_left):
            legal_moves = state.legal_moves
            turns.append(packed_turn(state, packed_moves.of(legal_moves)))
            moves.append(rng.choice(legal_moves))
            state.play(moves[-1])
    turns.append(f"{list(state.outcome.scores)} {list(state.outcome.ranks)}".encode())
    return game_text(players, ruleset, deals, moves), turns


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_view_legal_move_and_score_of_seeded_games(replay, players):
    rng, packed_moves = random.Random(players), PackedMoves()
    for ruleset in [Ruleset(), *(random_ruleset(rng) for _ in range(RULESETS - 1))]:
        games = [random_game(players, ruleset, rng, packed_moves) for _ in range(GAMES_A_RULESET)]

        said = replay("packed", [text for text, _ in games]).removesuffix(END_OF_GAME).split(END_OF_GAME)

        for ours, (text, turns) in zip(said, games, strict=True):
            assert ours.split(END_OF_TURN) == turns, text


def test_the_rust_messages_are_those_of_the_protocol():
    assert rust_messages.TARGET.read_text("utf-8") == rust_messages.generate(), "Run `python scripts/rust_messages.py`."
