"""The published playthroughs are what `State` plays today, and show every kind of event."""

import json
from itertools import pairwise

from elevators import Card, Move, Person
from scripts.playthroughs import FOLDER, files


def published():
    return [list(map(json.loads, path.read_bytes().splitlines())) for path in sorted(FOLDER.glob("*.jsonl"))]


def events_of_a_turn(turn, after):
    move = Move.from_text(turn["move"])
    if move.pile is None:
        yield "no draw"
    elif any(pile["size"] == 0 for pile in turn["piles"]):
        yield "empty pile"
    alike = [other for other in map(Move.from_text, turn["legal_moves"]) if other.card == move.card]
    if len({other.drag for other in alike if other.queue == move.queue}) > 1:
        yield "drag with a choice"
    if after["type"] != "turn":
        return
    if len(after["sets"]) > len(turn["sets"]):
        is_lost = Card(after["sets"][-1]["cards"][0]).person is Person.LOST_CHILD
        yield "lost-child set" if is_lost else "family set"
        if move.drag:
            yield "drag and set"
    elif not move.drag and after["queues"][move.queue][-1] != str(move.card):
        yield "cut-in"


def events(game):
    for line, after in pairwise(game):
        if line["type"] == "turn":
            yield from events_of_a_turn(line, after)
        elif line["type"] == "deal" and any(card.endswith("lost_child") for (card,) in line["queues"]):
            yield "lost child opens"
        elif after["type"] == "deal" and line["type"] == "round_over":
            leaders = [seat for seat, score in enumerate(line["scores"]) if score == max(line["scores"])]
            if len(leaders) > 1:
                yield "tied leaders, lowest seat starts" if after["starter"] == leaders[0] else "tied leaders, another"
    if len(set(game[-1]["ranks"])) < len(game[-1]["ranks"]):
        yield "shared rank"


def test_the_playthroughs_are_not_stale():
    stored, fresh = {path.name: path.read_bytes() for path in FOLDER.glob("*.jsonl")}, files()
    stale = [name for name in sorted(stored | fresh) if stored.get(name) != fresh.get(name)]
    assert stale == [], "Run `python scripts/playthroughs.py`, if the change is meant."


def test_every_kind_of_event_occurs():
    assert {event for game in published() for event in events(game)} == {
        *("cut-in", "drag with a choice", "family set", "lost-child set", "drag and set", "lost child opens"),
        *("empty pile", "no draw", "tied leaders, lowest seat starts", "tied leaders, another", "shared rank"),
    }


def test_the_tables_and_the_rulesets_vary():
    welcomes = [game[0] for game in published()]
    elevators = [each for game in published() for line in game for each in line.get("elevators", ())]
    assert {welcome["players"] for welcome in welcomes} == {2, 3, 4}
    assert {welcome["ruleset"]["lost_child_may_start_queue"] for welcome in welcomes} == {True, False}
    assert {len(each["points"]) for each in elevators} >= {1, 3, 4, 14}
    assert {len(each["doubles"]) for each in elevators} >= {0, 2, 6}
    assert any(0 in each["points"] for each in elevators)
