"""What helps a newcomer to follow a game, in Chromium: the reasons, the rules, the ending and the projector's mode."""

import re
from dataclasses import replace

import pytest

from elevators import Ruleset
from referee.report.replay_data import replay_data
from referee.report.replay_page import write_replay_page
from referee.store.reader import open_results
from tests.helpers import elevators
from tests.report.fields import random_league, replayed

EVERY_CAPTION = """() => Array.from({ length: Number(scrub.max) + 1 }, (_, step) => {
  if (step) document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
  return {
    why: why.lastChild.textContent,
    rules: [...document.querySelectorAll(".entry.lit")].map((entry) => entry.dataset.rule),
    causes: [...changes.children].map((line) => line.lastChild.textContent),
    result: result.textContent,
  };
})"""
CUT_OFF = """async () => {
  for (let step = 0; step < 10; step++) {
    scrub.value = step;
    scrub.dispatchEvent(new Event("input"));
    await null;
    if (caption.scrollHeight > caption.clientHeight) return caption.innerText;
  }
}"""
STRAY_SCRIPT = """() => {
  document.body.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
  return "ran" in window;
}"""
SIZE = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"


def test_every_step_has_its_reason_and_only_the_last_a_winner(leagues, visit):
    game, path = replayed(leagues[4], lambda game: game.ranks.count(1) == 1)
    page, rounds = visit(path), replay_data(game, Ruleset())["rounds"]
    reasons = [why for each in rounds for why in (each["why"], *(t.why for t in each["turns"]), each["boarding"])]
    shown = page.evaluate(EVERY_CAPTION)
    for step, why in zip(shown, reasons, strict=True):
        assert (step["why"], set(step["rules"])) == (why.text, set(why.rules))
        assert step["causes"] == [change.cause for change in why.changes]
    assert not any(step["result"] for step in shown[:-1])
    best, second, *_ = sorted(game.scores, reverse=True)
    assert page.inner_text("#result h2") == f"{game.seats[game.ranks.index(1)]} wins"
    assert page.inner_text("#result p").startswith(f"by {best - second} point")
    assert page.locator("#result tbody td:last-child").all_inner_texts()[:2] == [str(best), str(second)]


def test_the_start_gives_nothing_away(leagues, visit, tmp_path):
    with open_results(leagues[2]) as store:
        games = [game for game in store.games() if game.faults]
    for game in (min(games, key=lambda game: game.faults[0].turn is None), games[-1]):
        write_replay_page(path := tmp_path / "game.html", game, Ruleset())
        page = visit(path)
        assert not re.search(r"\bwins?\b|1st|forfeit|disqualified", page.title() + page.inner_html(".viewer"))
        assert "win" not in page.text_content("noscript")
        page.keyboard.press("ArrowRight")
        assert {len(line.get_attribute("points").split()) for line in page.locator("#chart polyline").all()} == {2}
        page.keyboard.press("End")
        assert page.inner_text("#result p") == "by forfeit"
        assert page.locator("#changes li >> nth=0 >> .emblem").count() == 2  # a seat's points come from both families


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_table_fills_the_window(leagues, visit, players):
    page = visit(replayed(leagues[players])[1], "#turn=19")
    for width, height in ((1280, 720), (1920, 1080)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(SIZE) == [width, height]
        box = page.locator(".viewer").bounding_box()
        assert (box["width"], box["y"] + box["height"]) == pytest.approx((width, height), abs=1)


def test_long_names_cut_off_neither_a_reason_nor_the_winner(leagues, visit, tmp_path):
    game, _ = replayed(leagues[4], lambda game: game.ranks.count(1) == 1)
    names = tuple(f"The Extraordinarily Long-Named Elevator Operator of Team {seat}" for seat in range(4))
    write_replay_page(path := tmp_path / "game.html", replace(game, seats=names), Ruleset())
    page = visit(path)
    assert page.evaluate(CUT_OFF) is None
    page.evaluate("document.documentElement.classList.add('show')")
    assert page.evaluate(CUT_OFF) is None
    page.goto(f"{path.as_uri()}#boarding=3")
    page.wait_for_selector("#result h2")
    assert page.evaluate(
        "[result, ...result.querySelectorAll('h2, h2 *')].every((it) => it.scrollWidth <= it.clientWidth)"
    )
    assert page.evaluate("result.scrollHeight - result.clientHeight") == 0


def test_a_page_on_the_disk_runs_no_script_but_its_own(leagues, browser, tmp_path):
    game, path = replayed(leagues[4])
    write_replay_page(alone := tmp_path / "game.html", game, Ruleset())
    with browser.new_page() as page:  # not `visit`, which fails on the refusal in the console
        for each in (leagues[4] / "report" / "index.html", path, alone):
            page.goto(each.as_uri())
            assert not page.evaluate(STRAY_SCRIPT)


def test_the_projector_plays_a_round_in_45_seconds(leagues, visit):
    page = visit(replayed(leagues[4])[1])
    page.clock.install()
    page.evaluate("location.hash = '#deal=3&show'")
    page.wait_for_selector("html.show")
    assert not page.is_visible(".masthead")
    assert not page.is_visible("#play")
    assert page.evaluate(SIZE) == [1280, 800]
    page.clock.run_for(35_000)
    assert page.get_attribute("body", "data-finished") is None
    page.clock.run_for(10_000)
    assert page.get_attribute("body", "data-finished") == "true"
    assert page.is_visible("#result")


def test_the_rules_are_linked_and_need_no_script(leagues, visit):
    page = visit(replayed(leagues[2])[1])
    page.click("#legend a")
    page.wait_for_url("**/report/rules.html")
    page = visit(leagues[2] / "report" / "index.html", width=340, java_script_enabled=False)
    page.click("nav >> text=Rules")
    after = page.locator("#cutting figure").last.locator("svg")
    people = [card.get_attribute("aria-label") for card in after.all()]
    assert people == ["blue father", "yellow girl", "red boy", "blue boy"]
    assert "red, blue" in page.inner_text("#families")
    assert page.evaluate(SIZE)[0] == 340
    mark, title = (page.locator(f".masthead > {part}").bounding_box() for part in (".mark", "a"))
    assert title["x"] > mark["x"] + mark["width"]


def test_a_sites_pages_hold_nothing_that_a_strict_policy_forbids(leagues):
    for path in (leagues[4] / "report").rglob("*.html"):
        assert not re.search(r'<style|<script(?![^>]*(src=|type="application/json"))| on\w+="', path.read_text("utf-8"))
    assert not re.search(r"\bstyle=", (leagues[4] / "report/assets/viewer.js").read_text("utf-8"))


def test_the_heat_picture_is_redrawn_when_the_page_is_updated(leagues, visit, tmp_path):
    elevators("report", random_league(tmp_path, bots=17, games=1))
    page = visit(leagues[4] / "report" / "index.html")
    update = """(html) => {
      const fresh = new DOMParser().parseFromString(html, "text/html");
      document.querySelector("main").replaceWith(fresh.querySelector("main"));
      document.dispatchEvent(new Event("pageupdated"));
    }"""
    page.evaluate(update, (tmp_path / "report" / "index.html").read_text("utf-8"))
    assert page.get_attribute("#heat", "width") == "17"
    page.evaluate(update, "<main></main>")
