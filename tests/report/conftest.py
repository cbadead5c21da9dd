import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import play, samples, write_bot
from tests.local_players import local_players
from tests.report.fields import NOTE, ODD_NAMES, SECRET_DETAIL, TITLE


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run, since Playwright occupies the thread's event loop while it lasts."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail("CI must run the browser tests. Install chromium.")
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails on any console error, dialog, or request from outside `within`."""
    pages, problems = [], []

    def open_page(path, fragment="", *, within=None, width=1280, **options):
        address = path if isinstance(path, str) else path.as_uri()
        allowed = within or address.split("/report/")[0]
        page = browser.new_page(viewport={"width": width, "height": 800}, **{"reduced_motion": "reduce", **options})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
        page.goto(address + fragment)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture(scope="session")
def leagues(shared):
    """Results folders by player count. The two-player field has odd names, notes, faults and a disqualification."""
    root = shared("leagues", play_leagues)
    return {players: root / str(players) / "results" for players in (2, 3, 4)}


def play_leagues(root):
    noting = f"return view.rng.choice(view.legal_moves).with_note({NOTE!r})"
    fail = f"raise ValueError({SECRET_DETAIL!r})"
    odd = [{"name": name, "sample": "greedy"} for name in ODD_NAMES]
    odd += [
        write_bot(root, "talker", noting, top=f"print({SECRET_DETAIL!r})"),
        write_bot(root, "broken", f"if view.round == 1: {fail}"),
    ]
    play(root / "2", odd, players=2, games=4, name=TITLE)
    play(root / "4", samples("random", "collector", "selfish", "greedy"), players=4, games=24)
    with local_players(report=True):
        play(root / "3", [*samples("greedy", "selfish"), odd[-2]], players=3, games=1)


@pytest.fixture
def league(leagues, tmp_path):
    """A copy of the four-player results, to change."""
    return shutil.copytree(leagues[4], tmp_path / "results")
