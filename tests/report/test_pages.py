"""The standings page and the bots' pages, in Chromium, against what the other commands say."""

import functools
import http.server
import json
import threading
from collections import Counter
from statistics import mean

import pytest

from referee.util.text import file_stem
from tests.helpers import elevators, export, standings
from tests.report.fields import ODD_NAMES, TITLE, random_league, replayed


def rows(page, table):
    return page.eval_on_selector_all(
        f"{table} tbody tr", "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText.trim()))"
    )


def bot_page(results, name):
    return results / "report" / "bots" / f"{file_stem(name)}.html"


def meetings(games, one, other):
    """Ahead, level and behind."""
    ranks = [dict(zip(game["seats"], game["ranks"], strict=True)) for game in games]
    signs = Counter((r[one] > r[other]) - (r[one] < r[other]) for r in ranks if one in r and other in r)
    return signs[-1], signs[0], signs[1]


def test_standings_and_heat_map(leagues, visit):
    page, table, games = visit(leagues[4] / "report" / "index.html"), standings(leagues[4]), export(leagues[4])
    for row, bot in zip(rows(page, "#standings"), table.values(), strict=True):
        rank, name, elo, _, _, share, played, forfeits = row
        assert (int(rank), name, share) == (bot["rank"], bot["name"], f"{bot['win_share']:.1%}")
        assert elo.split() == [f"{bot['elo']:.0f}", f"{bot['elo_low']:.0f}", "to", f"{bot['elo_high']:.0f}"]
        assert (played, forfeits) == ("24", "0")
    for (_, *cells), one in zip(rows(page, "#heat"), table, strict=True):
        counts = [meetings(games, one, other) for other in table]
        expected = [f"{(ahead + level / 2) / 24:.0%}" for ahead, level, _ in counts]
        assert cells == ["" if other == one else share for other, share in zip(table, expected, strict=True)]


def test_the_plot_is_to_scale(leagues, visit):
    page = visit(leagues[4] / "report" / "index.html")
    ticks = [(int(tick.inner_text()), tick.bounding_box()) for tick in page.locator("th.plot span").all()]
    (first, left), *_, (last, right) = [(elo, box["x"] + box["width"] / 2) for elo, box in ticks]
    for bar, bot in zip(page.locator(".range").all(), standings(leagues[4]).values(), strict=True):
        box = bar.bounding_box()
        ends = [first + (x - left) * (last - first) / (right - left) for x in (box["x"], box["x"] + box["width"])]
        assert ends == pytest.approx([bot["elo_low"], bot["elo_high"]], abs=2)


def test_twins_are_too_close_to_call_and_odd_results_are_marked(leagues, visit):
    page = visit(leagues[2] / "report" / "index.html")
    shown = rows(page, "#standings")
    assert "Too close to call" in page.inner_text(".verdict")
    assert "too close to call" in shown[0][4]
    assert "games" in shown[0][4]
    assert page.locator(".open-low").count() == 1
    assert shown[-1][1:4] == ["broken", "–", "disqualified"]


def test_a_bots_page(leagues, visit):
    page, games = visit(bot_page(leagues[4], "greedy")), export(leagues[4])
    for _, name, *counts, _, _ in rows(page, "#opponents"):
        assert tuple(map(int, counts)) == meetings(games, "greedy", name)
    for seat, (_, played, share, rank, score) in enumerate(rows(page, "#seats")):
        own = [game for game in games if game["seats"][seat] == "greedy"]
        assert int(played) == len(own) == 6
        assert share == f"{mean((game['ranks'][seat] == 1) / game['ranks'].count(1) for game in own):.1%}"
        assert rank == f"{mean(game['ranks'][seat] for game in own):.2f}"
        assert score == f"{mean(game['scores'][seat] for game in own):.1f}"
    bot = standings(leagues[4])["greedy"]
    assert float(page.inner_text("#sources tfoot b")) == pytest.approx(bot["mean_score"], abs=0.06)
    assert f"{bot['cpu_ms_per_move']:.2f}" in page.inner_text(".figures")

    margins = {}
    for game in games:
        scores = dict(zip(game["seats"], game["scores"], strict=True))
        margins[f"../games/{game['id']}.html"] = scores.pop("greedy") - max(scores.values())
    for kind, sign in (("best", -1), ("worst", 1)):
        links = [link.get_attribute("href") for link in page.locator(f"#{kind} a").all()]
        assert links == sorted(margins, key=lambda link: sign * margins[link])[:3]


def test_a_forfeit_links_to_its_turn(leagues, visit):
    page = visit(bot_page(leagues[2], "broken"))
    assert "Disqualified" in page.inner_text(".notice")
    assert f"{standings(leagues[2])['broken']['forfeits']['error']} error" in page.inner_text("#faults")
    page.click("#forfeited a")
    assert "forfeits here (error)" in page.inner_text("#note")
    assert page.inner_text(".seat.moving .name") == "broken"


def test_names_stay_text_on_a_static_host(leagues, visit):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=leagues[2])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            site = f"http://127.0.0.1:{server.server_port}/report/"
            page = visit(site, within=site)
            assert (page.inner_text("h1"), page.title()) == (TITLE, f"{TITLE} · standings")
            for name in ODD_NAMES:
                page.locator("#standings").get_by_role("link", name=name, exact=True).click()
                assert page.inner_text("h1") == name
                assert page.locator("img, script, [onclick]").count() == 0
                page.click("#best a")
                page.wait_for_selector(".name")
                assert name in page.locator(".name").all_text_contents()
                page.click(".masthead a")
                page.wait_for_url(f"{site}index.html")  # and for its files, before the server goes
        finally:
            server.shutdown()


def test_pages_fit_a_phone_and_follow_the_colour_scheme(leagues, visit):
    wide = ODD_NAMES[-1]
    game = replayed(leagues[2], lambda game: wide in game.seats)[1]
    for path in (leagues[2] / "report" / "index.html", bot_page(leagues[2], wide), game):
        page = visit(path, "#turn=28", width=340)
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        red = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
        assert page.evaluate(red) > 200
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(red) < 50


def test_a_large_field_has_a_picture_to_point_at(visit, tmp_path):
    elevators("report", random_league(tmp_path, bots=40, games=3))
    page = visit(tmp_path / "report" / "index.html")
    table = [bot["name"] for bot in json.loads(elevators("standings", tmp_path, "--format", "json").stdout)["bots"]]
    assert [row[1] for row in rows(page, "#standings")] == table
    row, column = table.index("bot-000"), table.index("bot-001")
    square = page.locator("#heat").bounding_box()["width"] / 40
    page.hover("#heat", position={"x": (column + 0.5) * square, "y": (row + 0.5) * square})
    counts = meetings(export(tmp_path), "bot-000", "bot-001")
    assert page.inner_text("#readout").endswith("({} ahead, {} level, {} behind)".format(*counts))
    painted = "heat.getContext('2d').getImageData(0, 0, 40, 40).data.filter((value, at) => at % 4 == 3 && value).length"
    assert page.evaluate(painted) == 2 * 40


@pytest.mark.parametrize("played", [0, 1])
def test_an_unfinished_provisional_run_says_so(visit, tmp_path, played):
    elevators("report", random_league(tmp_path, bots=2, games=5, played=played, provisional=True))
    for path in (tmp_path / "report" / "index.html", bot_page(tmp_path, "bot-000")):
        text = visit(path).inner_text("main")
        assert "Provisional." in text
        assert f"Unfinished. {played} of 5 games" in text
        assert not {"wins", "nan", "None", "inf"} & set(text.split())
