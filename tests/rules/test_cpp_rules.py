"""The C++ header's rules and guesses are `State`'s. cpp_replay.cpp says what the header makes of each input."""

import json
import os
import random
import subprocess
from collections import Counter
from itertools import islice

import pytest

from elevators import Card, Ruleset, State
from scripts import playthroughs
from scripts.playthroughs import Game
from tests.helpers import ROOT
from tests.rules.test_rust_rules import random_ruleset
from tests.toolchains import output_of, require_toolchain

DRAWS = 1500
MOST_DEVIATIONS = 4.5  # between two counts of one event, of the few thousand events that these tests count
FLAGS = ("-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror")


@pytest.fixture(scope="module")
def header(shared):
    def build(folder):
        source = ROOT / "tests/rules/cpp_replay.cpp"
        output_of("g++", *FLAGS, f"-I{ROOT / 'starters/cpp'}", source, "-o", folder / "replay.exe")

    def run(lines, *words, fails=False, options=None):
        """What it printed, or else its complaint."""
        given, env = "".join(f"{json.dumps(line)}\n" for line in lines), {"ELEVATORS_OPTIONS": json.dumps(options)}
        command = [program, *map(str, words)]
        done = subprocess.run(command, input=given, env=os.environ | env, capture_output=True, encoding="utf-8")
        assert done.returncode == fails, done.stderr
        return done.stderr if fails else done.stdout

    require_toolchain("cpp")
    program = shared("cpp-replay", build) / "replay.exe"
    return run


def recorded(name):
    return list(map(json.loads, (playthroughs.FOLDER / f"{name}.jsonl").read_bytes().splitlines()))


def assert_replays(header, lines, mode="replay"):
    for line, said in zip(lines[1:], map(json.loads, header(lines, mode).splitlines()), strict=True):
        for past in line.get("history", ()):
            starter = past.pop("starter")
            past["seats"] = [(starter + turn) % lines[0]["players"] for turn in range(len(past["moves"]))]
        assert len(said) == (6 if line["type"] == "turn" else 1)
        for fields in said:
            assert fields == {name: line[name] for name in fields}


@pytest.mark.parametrize("name", sorted(path.stem for path in playthroughs.FOLDER.glob("*.jsonl")))
def test_every_line_of_a_playthrough(header, name):
    assert_replays(header, recorded(name))
    if playthroughs.GAMES[name].ruleset == Ruleset():
        assert_replays(header, recorded(name), "default")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_seeded_games_under_varied_rulesets(header, players):
    rng = random.Random(players)
    for seed in range(4):
        assert_replays(header, list(playthroughs.record(Game(players, random_ruleset(rng), seed))))


def test_a_move_that_is_not_legal_ends_the_program(header):
    lines, tried = recorded("2-seats-default"), set()
    for at, turn in enumerate(lines):
        legal = turn.get("legal_moves", [])
        for move in legal:
            card, _, queue, *_ = words = move.split()
            placed, draw = move.partition(" draw")[0], "".join(move.partition(" draw")[1:])
            wrong = {
                "card": f"{turn['unseen'][0]} to {queue}{draw}",
                "queue": f"{card} to 3{draw}",
                "no drag": f"{card} to {queue}{draw}",
                f"drags itself {'drag' in words}": f"{card} to {queue} drag {card}{draw}",
                f"drags a stranger {'drag' in words}": f"{card} to {queue} drag {turn['unseen'][0]}{draw}",
                "no draw": placed,
                f"empty pile {bool(draw)}": f"{placed} draw 0",
            }
            for kind, text in wrong.items():
                if text not in legal and kind not in tried:
                    tried.add(kind)
                    said = header([*lines[:at], turn | {"move": text}], "replay", fails=True)
                    assert f"not legal here: {text}" in said
    assert len(tried) == 10


def events(state):
    """Where the cards lie, and the move. A hand counts whole, as some pairs are never dealt."""
    yield from (("hand", seat, *hand) for seat, hand in enumerate(state["hands"]))
    yield from (("queue", at, *queue) for at, queue in enumerate(state["queues"]))
    for at, pile in enumerate(state["piles"]):
        yield from (("pile", at, depth, pile[depth]) for depth in (0, 1, -1) if len(pile) > abs(depth))
    yield from (("boxed", state["boxed"]), ("sizes", *map(len, state["piles"])), ("move", state["move"]))


def as_cpp_says(state, rng):
    rows = {"hands": state.hands, "queues": state.queues, "piles": state.piles}
    cards = {name: [list(map(str, row)) for row in each] for name, each in rows.items()}
    boxed = set(state.view().unseen).difference(*state.hands, *state.piles)
    return cards | {"boxed": str(*boxed) or None, "move": str(rng.choice(state.legal_moves))}


def assert_distributed_alike(said, pythons, rng):
    ours = Counter(event for line in said.splitlines() for event in events(json.loads(line)))
    theirs = Counter(event for state in pythons for event in events(as_cpp_says(state, rng)))
    for event in ours | theirs:
        assert abs(ours[event] - theirs[event]) <= MOST_DEVIATIONS * (ours[event] + theirs[event]) ** 0.5, event


@pytest.mark.parametrize("name", ["2-seats-default", "3-seats-odd-elevators", "4-seats-default"])
def test_deals_are_distributed_as_pythons(header, name):
    players, ruleset, _ = playthroughs.GAMES[name]
    pythons = (State(players, seed=seed, ruleset=ruleset) for seed in range(DRAWS))
    assert_distributed_alike(header(recorded(name)[:1], "deal", DRAWS), pythons, random.Random(1))


def views_of(name):
    """Each turn as a bot is told it, and as Python sees it."""
    players, ruleset, seed = playthroughs.GAMES[name]
    state = State(players, seed=seed, ruleset=ruleset)
    for turn in (line for line in recorded(name) if line["type"] == "turn"):
        yield turn, state.view()
        state.play(state.legal_moves[turn["legal_moves"].index(turn["move"])])


@pytest.mark.parametrize("name", ["2-seats-default", "3-seats-default", "4-seats-default"])
def test_python_allows_each_guess(header, name):
    turns, views = zip(*views_of(name), strict=True)
    guesses = header([recorded(name)[0], *turns], "sample", 3).splitlines()
    for view, guess in zip((view for view in views for _ in range(3)), map(json.loads, guesses), strict=True):
        hands, piles = ([list(map(Card, row)) for row in guess[place]] for place in ("hands", "piles"))
        pythons = as_cpp_says(view.sample_state(hands=hands, piles=piles), random.Random(1))
        assert pythons | {"move": guess["move"]} == guess
        assert guess["move"] in map(str, view.legal_moves)


@pytest.mark.parametrize(
    ("name", "turns"),
    [("2-seats-default", (0, 1, 26)), ("3-seats-default", (1, 22, 50)), ("4-seats-default", (9, 26))],
)
def test_guesses_are_distributed_as_pythons(header, name, turns):
    positions, rng = list(views_of(name)), random.Random(1)
    for turn, view in (positions[number] for number in turns):
        said = header([recorded(name)[0], turn], "sample", DRAWS)
        assert_distributed_alike(said, (view.sample_state(rng) for _ in range(DRAWS)), rng)


def test_a_rival_who_played_one_lost_child_was_not_dealt_the_other(header):
    def opening(seed):
        welcome, _, first, second = islice(playthroughs.record(Game(2, Ruleset(), seed)), 4)
        is_shown = first["move"].startswith("red-lost_child") and second["history"][0]["drew"] != ["blue"]
        return [welcome, second] if is_shown and "blue-lost_child" in second["unseen"] else None

    lines = next(filter(None, map(opening, range(200))))
    held = {card for guess in header(lines, "sample", 200).splitlines() for card in json.loads(guess)["hands"][0]}
    blue = {card for card in lines[1]["unseen"] if card.startswith("blue")}
    assert blue - held == {"blue-lost_child"}


def test_options(header):
    welcome = recorded("2-seats-default")[:1]
    assert header(welcome, "options", options={}) == "0.5 3 none"
    given = {"other": {"depth": [1, None, "]"]}, "share": -1e-3, "depth": True, "name": 'é€😀"\\\t'}
    assert header(welcome, "options", options=given) == f"-0.001 1 {given['name']}"
    for name, value, complaint in [("share", "x", "a number"), ("depth", 1.5, "a whole number"), ("name", 1, "text")]:
        assert f"must be {complaint}: {name}" in header(welcome, "options", options={name: value}, fails=True)
