"""A stranger with only a browser: from the invitation to a rated bot, and practice in the editor."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from referee.model.languages import BUILT_IN, Language
from referee.server.web.editor_page import starter_in
from tests.helpers import elevators, samples
from tests.server.serving import serving, write_contest
from tests.toolchains import require_toolchain

expect.set_options(timeout=120_000)  # only so that a broken test ends
LAPTOP = {"width": 1366, "height": 625}  # what a browser leaves of a 1366×768 screen
MOST_CLICKS = 5
ODD = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    require_toolchain("cpp")
    folder = tmp_path_factory.mktemp("editor")
    write_contest(folder, samples("greedy"), sandbox="auto", games=2, languages=["cpp"])
    with serving(folder) as server:
        yield server


@pytest.fixture
def page(browser, contest):
    """A broken policy, a script's error or a request to another site fails the test."""
    context, problems = browser.new_context(viewport=LAPTOP, reduced_motion="reduce"), []
    context.on("console", lambda said: re.search("status of 40[01]", said.text) or problems.append(said.text))
    context.on("weberror", lambda raised: problems.append(raised.error))
    context.on("dialog", lambda asked: (asked.type == "confirm" or problems.append(asked.message), asked.accept()))
    context.on("request", lambda sent: sent.url.startswith((contest.url, "file:")) or problems.append(sent.url))
    yield context.new_page()
    context.close()
    assert problems == []


def sign_in(page, token):
    page.fill("#token", token)
    page.check("#remember")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#opponents option").first).to_be_attached()


def open_editor(page, server, entrant):
    page.goto(server.url + "editor")
    sign_in(page, token := server.token(entrant))
    return token


def edit(page, old, new):
    """Returns the number of the line where `new` ends."""
    before, found, after = page.input_value("#code").partition(old)
    assert found
    page.fill("#code", before + new + after)
    return str((before + new).count("\n") + 1)


def assert_replay_is_ready(page, replay):
    for part in ("#floors", "#play", "#scrub", "#watch"):
        expect(replay.locator(part)).to_be_in_viewport(ratio=0.99)
    step = int(replay.locator("#scrub").input_value())
    page.keyboard.press("ArrowRight")
    expect(replay.locator("#scrub")).to_have_value(str(step + 1))


@pytest.mark.docker
@pytest.mark.parametrize(("language", "name"), [("Python", "Zoë"), ("C++", "Bjarne")])
def test_from_the_invitation_to_a_rated_bot(contest, page, language, name):
    invitation = elevators("tokens", "invite", cwd=contest.folder).stdout.strip()
    clicks, started = [], time.monotonic()
    page.expose_function("countClick", lambda: clicks.append(1))
    page.add_init_script("addEventListener('pointerdown', () => countClick(), true)")

    page.goto(f"{contest.url}join#{invitation}")
    expect(page.locator("input:focus")).to_be_visible()
    page.keyboard.type(name)
    page.get_by_role("button", name="Join").click()
    expect(page.locator("#code")).to_have_value(starter_in(None).text)
    if language != "Python":
        page.select_option("#language", label=language)
        clicks += [1, 1]  # to open the list and to choose, for which Playwright uses no pointer
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#moves li").last).to_contain_text(" ms")
    assert_replay_is_ready(page, page.frame_locator("#game"))
    assert page.evaluate("document.documentElement.scrollHeight") == LAPTOP["height"]
    assert name not in contest.entries()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#verdict")).to_contain_text("accepted as version 1")
    expect(page.locator("#rating")).to_contain_text(re.compile(rf"{name}, version 1: place \d of \d, with \S+ Elo"))

    print(f"{language}: {len(clicks)} clicks, {time.monotonic() - started:.0f} s")
    assert len(clicks) == (3 if language == "Python" else MOST_CLICKS)
    assert contest.entries()[name] == 1

    starter = page.input_value("#code")  # a version opens as it was written, without any header that it was given
    page.fill("#code", "")
    page.evaluate("() => { window.confirm = () => true; }")
    page.select_option("#plays", f"{name}@1")
    page.click("#edit")
    expect(page.locator("#code")).to_have_value(starter)
    page.reload()

    (other_tab := page.context.new_page()).goto(contest.url + "team")
    other_tab.click("#show-token")
    with page.expect_event("dialog", lambda asked: "need your token" in asked.message):
        page.click("#sign-out")
    for tab in (page, other_tab):
        expect(tab.locator("#sign-in")).to_be_visible()
        assert "elv_" not in tab.content().replace("elv_…", "")


@pytest.mark.docker
def test_every_replay_has_its_controls_in_view_and_takes_keys_on_arrival(contest, page):
    token = open_editor(page, contest, "watcher")
    contest.verdict(token, contest.upload(token, "watcher", starter_in(None).text + "# its own"))
    contest.settled()
    page.goto(contest.url + "my-games")
    page.locator("#games a").first.click()
    assert_replay_is_ready(page, page.frame_locator("#replay"))
    reviewed = json.loads(page.text_content("#own-replay")) | {"review": {"seat": 0, "summary": "", "costly": []}}
    page.locator("#own-replay").evaluate("(node, text) => { node.textContent = text; }", json.dumps(reviewed))
    with (frame := page.frame("replay")).expect_navigation():
        frame.evaluate("location.reload()")
    expect(frame.locator("#review")).to_be_visible()
    assert_replay_is_ready(page, frame)
    page.get_by_role("link", name="The public replay").click()
    page.wait_for_url("**/games/*")
    assert_replay_is_ready(page, page)

    elevators("report", "results", cwd=contest.folder)
    page.goto(next((contest.folder / "results/report/games").iterdir()).as_uri())
    assert_replay_is_ready(page, page)


@pytest.mark.docker
def test_an_error_points_at_its_line_and_output_goes_with_its_move(contest, page):
    open_editor(page, contest, "erring")
    marked, problem = page.locator(".marked"), page.locator("#problem")
    line = edit(page, "moves = view.legal_moves", "moves = = view.legal_moves")
    page.keyboard.press("Control+Enter")
    expect(marked).to_have_attribute("data-line", line)
    expect(marked).to_be_in_viewport()

    late = f"print({ODD!r}, view.turns_left)\n        assert view.round == 0, 'too late'"
    line = edit(page, "moves = = view.legal_moves", f"moves = view.legal_moves\n        {late}")
    expect(marked).to_be_hidden()
    page.keyboard.press("Control+Enter")
    expect(problem).to_contain_text(re.compile("forfeited.*too late", re.S))
    expect(marked).to_have_attribute("data-line", line)
    expect(page.frame_locator("#game").locator("#note")).to_contain_text("It forfeits here")
    expect(page.locator("#code")).to_be_focused()
    (move := page.locator("#moves li", has_text=ODD).nth(2)).get_by_role("button").click()
    expect(move).to_have_attribute("aria-current", "true")
    turn = move.locator("b").inner_text().lower()
    expect(page.frame_locator("#game").locator("#where")).to_have_text(f"Round 1 · {turn}")
    assert page.locator("img").count() == 0
    problem.get_by_role("button", name=f"Go to line {line}").click()
    page.keyboard.type("# ")
    assert "        # assert view.round" in page.input_value("#code")

    page.select_option("#language", "cpp")
    line = edit(page, "double most = 0;", "double most = nothing;")
    page.click("#run")
    expect(marked).to_have_attribute("data-line", line)
    expect(marked).to_be_in_viewport()
    line = edit(page, "double most = nothing;", "\ndouble most = nothing;")
    page.click("#submit")
    expect(page.locator("#verdict .checks")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text(re.compile("not entered.*nothing", re.S))
    expect(marked).to_have_attribute("data-line", line)
    expect(marked).to_be_visible()


@pytest.mark.docker
def test_practice_with_a_file_and_a_version_against_chosen_opponents(contest, page, tmp_path):
    token = contest.token("chooser")
    code = starter_in(None).text.replace("        moves = view", "        print('SAYS')\n        moves = view")
    contest.verdict(token, contest.upload(token, "chooser", code.replace("SAYS", "from the version")))
    page.goto(contest.url + "me")
    page.fill("#token", token)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Practise").click()
    expect(page.locator("#edit")).to_be_visible()
    expect(page.locator("#submit")).to_be_disabled()
    page.get_by_label("Opponent 1").select_option(label="random")
    page.select_option("#count", "2")
    page.click("#run")
    page.locator("#played button").nth(1).click()
    expect(page.frame_locator("#game").locator(".seat").first).to_contain_text("random")
    expect(page.locator("#moves")).to_contain_text("from the version")

    (file := tmp_path / "My Bot (1).py").write_text(code.replace("SAYS", "from the file"))
    page.select_option("#plays", label="a file")
    page.click("#run")
    expect(page.locator("#message")).to_contain_text("Choose the file")
    page.set_input_files("#file", file)
    page.get_by_label("Opponent 1").select_option(label="chooser, version 1")
    page.select_option("#count", "1")
    page.click("#run")
    expect(page.locator("#moves")).to_contain_text("from the file")
    page.reload()
    expect(page.locator("#moves")).to_contain_text("from the file")
    page.select_option("#recent", index=1)
    expect(page.locator("#played button")).to_have_count(2)
    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    page.fill("#code", "# a draft")
    page.click("#edit")
    expect(page.locator("#code")).to_have_value(code.replace("SAYS", "from the version"))
    expect(page.locator("#submit")).to_be_enabled()
    assert asked == ["Replace your Python draft with version 1?"]
    page.fill("#code", starter_in(None).text)
    page.evaluate("() => { window.confirm = (question) => { window.question = question; }; }")  # and cancel
    page.click("#submit")
    assert "This is the starter" in page.evaluate("question")
    assert len(contest.get("/api/me", token).json()["submissions"]) == contest.entries()["chooser"] == 1
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    upload = contest.get("/api/me", token).json()["submissions"][0]["id"]
    contest.get(f"/panels/editor-verdict?id={upload}", contest.token("nosy"), expect=404)


@pytest.mark.docker
def test_a_draft_is_kept_for_its_language_and_its_author_alone(contest, page):
    token, code = open_editor(page, contest, "first"), page.locator("#code")
    page.fill("#code", python := "\n# é </textarea>\n")
    page.select_option("#language", "cpp")
    page.fill("#code", "")
    page.reload()
    expect(page.locator("#language")).to_have_value("cpp")
    expect(code).to_have_value("")
    page.select_option("#language", "python")
    expect(code).to_have_value(python)
    (other_tab := page.context.new_page()).goto(page.url)
    other_tab.fill("#code", python := "# from the other tab")
    expect(code).to_have_value(python)

    page.click("#sign-out")
    expect(other_tab.locator("#code")).to_have_count(0)
    sign_in(page, contest.token("second"))
    for tab in (page, other_tab):
        expect(tab.locator("#code")).to_have_value(starter_in(None).text)
    page.click("#sign-out")
    sign_in(page, token)
    expect(code).to_have_value(python)
    page.click("#reset")
    expect(code).to_have_value(starter_in(None).text)
    page.keyboard.press("Control+z")
    expect(code).to_have_value(python)

    elevators("tokens", "revoke", "first", cwd=contest.folder)
    page.click("#run")
    expect(page.locator("#message")).to_contain_text("revoked")
    expect(code).to_have_count(0)


@pytest.mark.docker
def test_the_keys_indent_and_let_the_focus_go(contest, page):
    open_editor(page, contest, "typist")
    code = page.locator("#code")
    page.fill("#code", "")
    page.keyboard.type("def f():  # why\nif a == '#':\nb()\n")
    page.keyboard.press("Backspace")
    page.keyboard.type("c()")
    typed = "def f():  # why\n    if a == '#':\n        b()\n    c()"
    assert code.input_value() == page.text_content(".colours") == typed
    assert page.text_content(".numbers").split() == ["1", "2", "3", "4"]
    page.keyboard.press("Control+a")
    for there, back, each in (("Tab", "Shift+Tab", r"    \g<0>"), ("Control+/", "Control+/", r"\1# \2")):
        page.keyboard.press(there)
        assert code.input_value() == re.sub(r"( *)(.+)", each, typed)
        page.keyboard.press(back)
        assert code.input_value() == typed
    for key in ("Tab", "Shift+Tab"):
        code.press("Escape")
        page.keyboard.press(key)
        expect(code).not_to_be_focused()
    assert code.input_value() == typed


def test_each_language_opens_on_one_file(tmp_path):
    for language in BUILT_IN:
        starter = starter_in(language)
        assert starter.file.endswith(language.extensions) and re.search(language.main, starter.text)
    (tmp_path / "main.rb").write_text("puts 'ready'")
    (tmp_path / "README.md").write_text("Read me.")
    for path, opened in ((tmp_path, ("main.rb", "puts 'ready'")), ("", ("bot.rb", ""))):
        assert starter_in(Language("ruby", "Ruby", (".rb",), "ruby", starter=str(path)))[2:] == opened
