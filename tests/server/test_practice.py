"""Practice games on a real server: what they show, to whom, and their limits."""

import io
import json
import zipfile
from types import SimpleNamespace

import pytest

from referee.handin.hand_in import open_files
from referee.images import passing_images
from referee.images.builder import BotBuilder
from referee.images.pinning import PinnedBot
from referee.model.code_errors import Place
from referee.model.languages import BUILT_IN
from referee.model.people import Person
from referee.model.settings import BotSpec, GameSettings, Limits, Tournament
from referee.sandbox.engine import Engine
from referee.server.practice import KEPT_AN_ENTRANT, MAX_UNFINISHED
from referee.server.practice_bots import Choices
from referee.server.practice_faults import places_in
from referee.submissions.registry import open_registry
from referee.util.errors import BadInput
from referee.util.shipped import one_file_starter
from tests.helpers import samples, wait_until, write_bot
from tests.server.contest import ANN, PRIVATE
from tests.server.serving import serving, write_contest

pytestmark = pytest.mark.docker
PLAY = "from elevators import *\nclass Mine(Bot):\n    def play(self, view):\n        {}\nrun(Mine)\n"
SLEEPER = PLAY.format("__import__('time').sleep(0.2); return view.legal_moves[0]")  # within its clock


def ask(site, token, code=None, file="bot.py", expect=202, **form):
    response = site.request("POST", "/api/practice", token, data=form, files=code and {"file": (file, code)})
    assert response.status_code == expect, response.text
    return response.json()["id" if expect == 202 else "detail"]


def ended(site, token, id):
    def look():
        found = site.get(f"/api/practice/{id}?wait=10", token).json()
        return found["state"] in ("done", "failed") and found

    return wait_until(look, "the practice")


def practise(site, token, *code, **form):
    found = ended(site, token, ask(site, token, *code, **form))
    return found, [site.get(f"/api/practice/{found['id']}/games/{game['id']}", token).json() for game in found["games"]]


def test_a_challenge_shows_all_of_ones_own_bot_and_only_the_rivals_moves(site):
    ann, before = site.tokens["ann"], site.settled()
    found, games = practise(site, ann, opponents=["BOB"], games=2)
    assert found["state"] == "done"
    assert [game["seats"] for game in found["games"]] == [[f"{ANN}, version 1", "bob"], ["bob", f"{ANN}, version 1"]]
    assert games[0]["replay"]["rounds"][0]["hands"] != games[1]["replay"]["rounds"][0]["hands"]
    for game in games:
        assert len(game["moves"]) == 45
        assert {(move["note"], move["printed"].strip()) for move in game["moves"]} == {PRIVATE["ann"]}
        timed = [turn for turn, time in enumerate(game["replay"]["cpu"]) if time]
        assert timed == [move["turn"] for move in game["moves"] if move["cpu_ms"]] and len(timed) == 45
    assert not any(word in json.dumps([found, games]) for word in PRIVATE["bob"])
    assert site.settled() == before

    path = f"/api/practice/{found['id']}"
    for token, status in ((None, 401), (site.tokens["gone"], 401), (site.organiser, 403), (site.tokens["bob"], 404)):
        site.get(path, token, expect=status)
        site.get(f"{path}/games/1", token, expect=status)
        site.post(f"{path}/cancel", token, expect=status)
    assert found["id"] not in site.get("/api/practice", site.tokens["bob"]).text
    assert "no opponent" in ask(site, site.tokens["bob"], opponents=f"{ANN}@1", expect=400)
    assert "no version" in ask(site, site.tokens["bob"], version=f"{ANN}@1", expect=400)


def test_an_error_in_python_points_at_its_line(site):
    cyd = site.tokens["cyd"]
    found = site.get("/api/practice/" + ask(site, cyd, "x = 1\ndef f(:", "my bot.py"), cyd).json()
    assert found["state"] == "failed" and found["problem"]["places"] == [{"file": "my bot.py", "line": 2}]

    found, games = practise(site, cyd, "\nimport nothing_of_the_kind\n" + PLAY.format("pass"))
    assert (found["state"], games, found["problem"]["places"]) == ("failed", [], [{"file": "bot.py", "line": 2}])
    assert "requirements.txt" in found["problem"]["text"]

    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mine/main.py", PLAY.format("import aid; print('before'); aid.fail()"))
        archive.writestr("mine/aid.py", "def fail():\n    1 / 0\n")
    found, (game,) = practise(site, cyd, data.getvalue(), "mine.zip", games=3)
    assert found["state"] == "done" and found["games"][0]["ranks"] == [2, 1]
    assert game["fault"]["places"] == [{"file": "mine/aid.py", "line": 2}, {"file": "mine/main.py", "line": 4}]
    assert [(move["move"], move["printed"]) for move in game["moves"]] == [("forfeit", "before\n")]


def test_a_compiled_bot_has_its_output_by_move_and_its_errors_by_line(site):
    cyd, (name, starter) = site.tokens["cyd"], one_file_starter("cpp")
    found, _ = practise(site, cyd, "int main() {\n  nothing();\n}\n", name)
    assert found["problem"]["places"][0] == {"file": name, "line": 2}

    opening = "Move play(const View& view) {"
    talking = starter.replace(opening, opening + 'static int n; std::fprintf(stderr, "move %d\\n", ++n);')
    found, games = practise(site, cyd, talking, name, games=2)
    moves = [move for game in games for move in game["moves"]]
    assert [move["printed"] for move in moves] == [f"move {number}\n" for number in range(1, 91)]
    assert all(move["note"].startswith("gain") and move["cpu_ms"] for move in moves)
    assert "2 players" in games[0]["log"]


@pytest.mark.parametrize(
    ("name", "said", "line"),
    [
        ("bot.js", "/bot/bot.js:7\n  x.y\nTypeError\n    at play (/bot/bot.js:7:3)\n    at node:events:5:1", 7),
        ("Bot.java", "\tat java.base/java.util.List.get(List.java:4)\n\tat Bot.play(Bot.java:12)", 12),
        ("bot.go", "main.play()\n\t/usr/lib/go/src/runtime/panic.go:3 +0x1\n\t/bot/bot.go:21 +0x1d", 21),
        ("bot.rs", "thread 'main' panicked at bot.rs:9:5:\nboom", 9),
        ("bot.cpp", "bot: bot.cpp:4: int main(): Assertion `false' failed.", 4),
    ],
)
def test_a_crash_names_its_line(tmp_path, name, said, line):
    (tmp_path / name).write_text("public class Bot { public static void main(String[] a) {} }")
    source = open_files({name: tmp_path / name}, languages=BUILT_IN)
    assert places_in(said, source) == [Place(name, line)]


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ({}, "no bot in play"),
        ({"code": "x", "games": "0"}, "from 1 to 6"),
        ({"code": "x", "games": "1.5"}, "from 1 to 6"),
        ({"code": "x", "opponent": "bob"}, "opponents"),
        ({"code": "x", "opponents": "gredy"}, "greedy"),
        ({"code": "x", "opponents": ["bob", "greedy"]}, "you and 1 more"),
        ({"code": "x", "version": "bob@1"}, "not both"),
        ({"entry": "bot.py"}, "Send that too"),
    ],
)
def test_a_slip_in_the_form_is_refused_and_costs_nothing(site, form, said):
    cyd = site.tokens["cyd"]
    before = site.get("/api/practice", cyd).json()["left_this_hour"]
    assert said in ask(site, cyd, expect=400, **form)
    assert site.get("/api/practice", cyd).json()["left_this_hour"] == before


def test_the_files_that_practice_asks_for_are_those_that_it_takes(site):
    found, _ = practise(site, site.tokens["cyd"], "x", "bot.docx")
    assert found["problem"]["text"].endswith("a notebook, a zip or a tar.")


def test_json_is_not_taken_for_an_empty_form(site):
    assert "multipart" in site.post("/api/practice", site.tokens["ann"], expect=400, opponents=["bob"])["detail"]


def test_a_flood_keeps_nobody_out_and_little_is_kept(site):
    bob, ann = site.tokens["bob"], site.tokens["ann"]
    flood = [ask(site, bob, SLEEPER, games=6) for _ in range(MAX_UNFINISHED)]
    assert "under way" in ask(site, bob, SLEEPER, expect=429)
    assert practise(site, ann)[0]["state"] == "done"
    last = site.get(f"/api/practice/{flood[-1]}", bob).json()
    assert (last["state"], last["place"]) == ("queued", MAX_UNFINISHED - 1) and last["seconds_left"]
    for id in reversed(flood):
        site.post(f"/api/practice/{id}/cancel", bob)
        assert "cancelled" in ended(site, bob, id)["problem"]["text"]
    later = [ask(site, bob, "(") for _ in range(KEPT_AN_ENTRANT)]
    assert [each["id"] for each in site.get("/api/practice", bob).json()["recent"]] == later[::-1]
    site.get(f"/api/practice/{flood[0]}", bob, expect=404)
    assert not list((site.folder / "tournament.submissions/queue").iterdir())


def test_a_rivals_fault_is_hidden_the_rate_holds_and_a_final_pauses_practice(tmp_path):
    frail = write_bot(tmp_path / "bots", "frail", "if view.round == 1: raise KeyError('its secret')")
    bots, limits = [frail, *samples("random")], {"forfeits": 10**9}
    write_contest(tmp_path, bots, sandbox="auto", games=1000, limits=limits, submissions={"practice_per_hour": 1})
    with serving(tmp_path) as site:
        ann, bob, cyd = map(site.token, ("ann", "bob", "cyd"))
        found, games = practise(site, ann, PLAY.format("return view.legal_moves[0]"), opponents="frail")
        (game,) = found["games"]
        assert game["ranks"] == [1 + (max(game["scores"]) > score) for score in game["scores"]]
        assert not any(word in json.dumps([found, games]) for word in ("its secret", "forfeit", "error"))
        assert "1 practice an hour" in ask(site, ann, "x", expect=429)

        playing = ask(site, bob, SLEEPER, games=6)
        with open_registry(Tournament(tmp_path / "tournament.yaml", "", GameSettings(), ())) as registry:
            organiser = registry.issue_organiser_token()
        site.post("/api/organiser/final/start", organiser)
        assert "final" in ended(site, bob, playing)["problem"]["text"]
        assert "final" in ask(site, cyd, "x", expect=409)
        assert "final" in site.get("/api/practice", cyd).json()["paused"]
    with Engine() as engine:
        images = passing_images.PassingImages(tmp_path / "tournament.submissions/queue")
        assert not engine.api.images(name=images.repository)


@pytest.mark.parametrize(("anonymous", "is_a_class"), [(None, False), (True, False), (None, True), (False, True)])
def test_rivals_are_off_in_a_class_and_in_an_anonymous_contest(tmp_path, anonymous, is_a_class):
    tournament = Tournament(tmp_path / "tournament.yaml", "", GameSettings(), (), anonymous=anonymous)
    with open_registry(tournament, create=True) as registry:
        for name, owner in (("greedy", "bob"), ("banned", "cyd"), ("mine", "ann")):
            registry.enter(name, owner, "source", name, name)
        registry.ban("banned", "cheating")
        registry.names.give("mine", "renamed")
        if is_a_class:
            registry.save_roster([Person("Ann", "", (), "ann", "mine", ())], listed=True)
        listed = {"house": SimpleNamespace(spec=BotSpec("house", "image", "house:1"))}
        choices = Choices(registry, listed, "Ann")
    others = [choice.shown.id for choice in choices.all if choice.shown.kind != "sample"]
    if anonymous or is_a_class:
        assert others == ["renamed@1"]
        with pytest.raises(BadInput, match="only samples and your own"):
            choices.opponents(["house"], 3)
    else:
        assert others == ["renamed@1", "greedy (rival)", "house"]


def test_only_the_latest_images_are_kept_and_none_goes_while_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(passing_images, "KEPT_IMAGES", 1)
    images = passing_images.PassingImages(tmp_path)

    def program(name):
        source = open_files({"bot.py": write_file(name)})
        return images.program(builder, PinnedBot(BotSpec(name, "path", name), source.content_hash, source))

    def write_file(name):
        (path := tmp_path / name).write_text(PLAY.format(f"{str(path)!r}"))
        return path

    with BotBuilder("docker", Limits()) as builder, Engine() as engine:
        with program("held") as held:
            with program("old") as old:
                pass
            with program("new") as new:
                pass
            assert [bool(engine.image_id(each.image)) for each in (held, old, new)] == [True, False, True]
        passing_images.PassingImages(tmp_path).clear()  # as the next server does
        assert not engine.image_id(new.image)


def test_files_and_new_packages_have_limits(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    write_contest(tmp_path, [], sandbox="auto", submissions={"upload_mb": 1, "per_hour": 1})
    with serving(tmp_path) as site:
        bob = site.token("bob")
        assert "limit of 1 MiB" in ask(site, bob, b"#" * ((1 << 20) + 1), expect=413)
        for package in ("numpy==0.0.0.1", "numpy==0.0.0.2"):
            with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
                archive.writestr("bot.py", PLAY.format("return view.legal_moves[0]"))
                archive.writestr("requirements.txt", package)
            found, _ = practise(site, bob, data.getvalue(), "bot.zip")
        assert "1 new list of packages" in found["problem"]["text"]
