"""`elevators games`, against the export."""

import json
from types import SimpleNamespace

import pytest

from referee.standings import game_search
from referee.standings.game_search import GameFilter, first_games, matching_games
from referee.store.packing import SEAT
from referee.store.reader import open_results
from tests.helpers import elevators, play, samples
from tests.local_players import local_players

ODD = "[red]o'dd"


@pytest.fixture(scope="module")
def results(shared):
    def fill(root):
        with local_players():
            play(
                root,
                [*samples("random", "selfish", "collector"), {"name": ODD, "sample": "random"}],
                players=3,
                games=6,
            )

    return shared("listed", fill) / "results"


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(game_search, "_CHUNK", 5)


def listed(results, *options):
    return json.loads(elevators("games", results, "--json", *options).stdout)


def sides(results, bot):
    """The bot's games, from their whole records."""
    with open_results(results) as store:
        for game in store.games():
            if bot in game.seats:
                seat = game.seats.index(bot)
                margin = game.scores[seat] - max(game.scores[:seat] + game.scores[seat + 1 :])
                yield {
                    "game": game.id,
                    "bots": list(game.seats),
                    "scores": list(game.scores),
                    "ranks": list(game.ranks),
                    "seat": seat,
                    "result": "lost" if margin < 0 else "won",
                    "margin": margin,
                }


@pytest.mark.parametrize("limit", [2, 7, 100])
@pytest.mark.parametrize(
    ("order", "key"), [("worst", int), ("best", lambda m: -m), ("closest", abs), ("schedule", lambda _: 0)]
)
def test_each_order_agrees_with_the_records(results, order, key, limit):
    expected = sorted(sides(results, "selfish"), key=lambda game: key(game["margin"]))
    found = listed(results, "--bot", "Selfish", "--order", order, "--limit", limit)
    assert found == {"format": 1, "matching": 18, "games": expected[:limit]}


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--opponent", ODD], lambda game: ODD in game["bots"]),
        (["--result", "won"], lambda game: game["margin"] >= 0),
        (["--result", "lost", "--min-margin", 20], lambda game: game["margin"] <= -20),
        (["--max-margin", 12], lambda game: abs(game["margin"]) <= 12),
    ],
)
def test_filters(results, options, wanted):
    expected = {game["game"] for game in sides(results, "collector") if wanted(game)}
    assert 0 < len(expected) < 18
    assert {game["game"] for game in listed(results, "--bot", "collector", *options)["games"]} == expected


def test_without_a_bot_the_closest_wins_come_first_and_the_rest_are_counted(results):
    games = listed(results)["games"]
    assert {game["result"] for game in games} == {"won"}
    assert [game["margin"] for game in games] == sorted(game["margin"] for game in games)
    printed = elevators("games", results).stdout
    assert ODD in printed
    assert "20 of 24 games, the closest first. Raise --limit to see the other 4." in printed
    assert printed.endswith(f"review {results} {games[0]['game']} --seat {games[0]['seat']}\n")
    assert elevators("games", results, "--result", "forfeited").stdout == "No game matches, of 24 games played.\n"


def test_a_duels_games_are_found_by_the_bot_that_fills_several_seats(tmp_path):
    elevators("duel", "selfish", "random", "--players", 3, "--games", 3, "--workers", 1, "--out", tmp_path / "duel")
    games = listed(tmp_path / "duel", "--bot", "random", "--opponent", "selfish")["games"]
    assert [(game["bots"][game["seat"]], game["bots"].count("random")) for game in games] == [("random", 2)] * 3


def test_forfeits_and_a_bot_in_several_seats():
    games = {  # the last first, with each seat's bot, score, rank and fault
        "close": [(1, 30, 2, 0), (2, 31, 1, 0), (2, 5, 3, 0)],
        "forfeit": [(1, 40, 1, 0), (2, 20, 2, 0), (2, 40, 3, 1)],
        "rout": [(1, 10, 3, 0), (2, 60, 2, 0), (2, 70, 1, 0)],
    }
    store = SimpleNamespace(
        settings=SimpleNamespace(experiment=None),
        bots={1: SimpleNamespace(name="new"), 2: SimpleNamespace(name="old")},
        outcomes_with=lambda *_: ((name, b"".join(SEAT.pack(*s) for s in seats)) for name, seats in games.items()),
    )
    assert [(game.seat, game.result, game.margin) for game in matching_games(store, GameFilter(2))] == [
        (1, "won", 1),
        (2, "forfeited", 0),
        (2, "won", 60),
    ]
    for bot, order, expected in (
        (2, "worst", "forfeit close rout"),
        (2, "best", "rout close forfeit"),
        (1, "closest", "close rout forfeit"),
    ):
        assert [game.game for game in first_games(store, GameFilter(bot), order, 9)[0]] == expected.split()
    assert [game.game for game in matching_games(store, GameFilter(result="forfeited"))] == ["forfeit"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--bot selfsh", "Did you mean 'selfish'?"),
        ("--bot random --opponent \x1b[2J", r"There is no bot '\x1b[2J'"),
        ("--opponent random", "--opponent needs a bot"),
        ("--result lost", "--result lost needs a bot"),
        ("--order worst", "Add --bot NAME"),
        ("--bot random --opponent RANDOM", "the same bot"),
        ("--min-margin 5 --max-margin 2", "at least 5 and at most 2"),
    ],
)
def test_bad_input(results, options, message):
    assert message in elevators("games", results, *options.split(), expect=2).stderr
