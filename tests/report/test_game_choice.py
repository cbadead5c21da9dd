"""Which games the pages link to, and what the front page says."""

from dataclasses import replace

import numpy as np

from elevators import Ruleset
from referee.model.settings import GameSettings, Settle
from referee.report.analysis import analyse
from referee.report.pages import Pages
from referee.report.rendering import render
from referee.report.rules_page import rules_values
from referee.report.site import write_report
from referee.report.tally import Tally
from referee.standings.compute import compute_standings
from referee.store.packing import SEAT_FIELDS
from referee.store.reader import open_results
from tests.report.fields import random_league, site_files


def tally_of(*games):
    """From (bot, its score, other bot, its score), among three bots that are 300 Elo apart."""
    rows, seats = np.array(games), np.zeros((len(games), 2), SEAT_FIELDS)
    seats["score"] = rows[:, 1::2]
    tally = Tally(np.array([0, 300, 600]), 2, listed=4, sampled=1)
    tally.add(np.arange(len(games))[:, None], rows[:, ::2], seats, np.zeros(seats.shape, bool))
    return tally


def test_the_best_games_are_wins_over_the_strongest():
    tally = tally_of((0, 90, 2, 10), (0, 40, 1, 50), (0, 51, 1, 50), (1, 40, 0, 50))
    assert [key.number for key in tally.best.of(0)] == [3, 2, 0, 1]


def test_close_games_between_strong_bots_cost_least():
    tally = tally_of((0, 90, 1, 10), (1, 51, 2, 50), (0, 51, 1, 50), (0, 50, 1, 50))
    assert [key.number for key, _, _ in sorted(tally.close.entries(), key=lambda entry: entry[1])] == [2, 3, 1, 0]


def test_featured_games_are_close_varied_and_have_pages(tmp_path):
    with open_results(random_league(tmp_path, bots=8, games=20)) as store:
        standings = compute_standings(store)
        featured = analyse(store, standings).featured
        write_report(store, standings, tmp_path)
        margins = sorted(abs(game.scores[0] - game.scores[1]) for game in store.games())
    assert len(featured) == 6
    assert max(abs(game.scores[0] - game.scores[1]) for game in featured) < margins[len(margins) // 2]
    assert len({frozenset(game.seats) for game in featured}) >= 5
    files = site_files(tmp_path)
    assert all(f"games/{game.id}.html" in files and game.id in files["index.html"] for game in featured)


def test_a_disqualified_bots_games_are_featured_last(tmp_path):
    with open_results(random_league(tmp_path, bots=5, games=8)) as store:
        standings = compute_standings(store)
        out = analyse(store, standings).featured[0].seats[0]
        bots = [replace(bot, disqualified=bot.name == out) for bot in standings.bots]
        featured = analyse(store, replace(standings, bots=bots)).featured
    assert [out in game.seats for game in featured] == [False] * 6


def test_no_featured_game_has_a_forfeit_or_shows_its_result(leagues):
    with open_results(leagues[2]) as store:
        standings = compute_standings(store)
        analysis = analyse(store, standings)
    assert analysis.featured
    assert not any(game.faults for game in analysis.featured)
    reversed_results = [game._replace(scores=game.scores[::-1], ranks=game.ranks[::-1]) for game in analysis.featured]
    one, other = (
        render("index.html", **Pages(standings, each, GameSettings(2)).front())
        for each in (analysis, replace(analysis, featured=reversed_results))
    )
    assert one == other


def test_a_final_says_so_and_gives_the_organiser_no_advice(league):
    with open_results(league) as store:
        standings = compute_standings(store)
        assert "final" not in site_files(league)["index.html"].lower()
        bots = [replace(bot, place="open") for bot in standings.bots]
        write_report(store, replace(standings, final=True, bots=bots, settle=Settle(), settled=False), league)
    pages = {name: text for name, text in site_files(league).items() if name.endswith(".html")}
    assert all(">Final<" in text for text in pages.values())
    assert "This is the final." in pages["index.html"]
    assert "not settled.</p>" in pages["index.html"]
    assert not any("max_games" in text for text in pages.values())


def test_pages_render_with_no_bots_and_no_analysis(leagues):
    with open_results(leagues[4]) as store:
        empty = replace(compute_standings(store), bots=[], games=0, scheduled_games=0)
    assert "No games have been played" in render("index.html", **Pages(empty, None, GameSettings()).front())
    assert "Cutting in" in render("rules.html", standings=empty, **rules_values(GameSettings()))


def test_the_rules_are_the_tournaments_own():
    first, *others = Ruleset().elevators
    elevators = (replace(first, doubles=(), three=((9, 8, 7, 6, 5, 4),) * 3), *others)
    ruleset = Ruleset(False, family_set_points=7, elevators=elevators)
    page = " ".join(render("rules.html", standings=None, **rules_values(GameSettings(3, ruleset))).split())
    for words in ("3 seats", "Green is nobody's", "9 8 7 6 5 4", "7 points", "never a lost child", "red girl scores 9"):
        assert words in page
    assert "of tied seats, the one that moved first" in page
    assert "brown" not in page.split("<h1>")[1]
