"""Every route, as a stranger, another entrant, a former teammate and a revoked one."""

import base64
import inspect
import io
import re
import zipfile
from unittest import mock
from urllib.parse import urlencode

import pytest

from referee.config.tournament_file import load_tournament
from referee.model.seeds import seed_hash
from referee.server.web import wheel
from referee.server.web.app import build_app
from referee.store.reader import open_results
from referee.submissions.registry import open_registry
from referee.util.text import file_stem
from tests.helpers import elevators, export, wait_until
from tests.server.contest import ANN, PRIVATE, SOURCE

pytestmark = pytest.mark.docker

RESULTS = {
    "/",
    "/index.html",
    "/assets/{name}",
    "/bots/{page}",
    "/rules.html",
    "/games.html",
    "/games/{game_id}.html",
    "/check.html",
}
PUBLIC = {
    *RESULTS, "/final", *(f"/final{path}" for path in RESULTS),
    "/enter", "/starter.zip", "/starter-{name}.zip",
    "/projector", "/me", "/my-games", "/my-game", "/my-replay", "/organiser",
    "/api/standings", "/api/final", "/api/contest", "/openapi.json", "/league.html", "/healthz",
    "/join", "/team", "/editor", "/announcements", "/manual", "/manual/{page:path}", "/arena.proto",
    "/playthroughs.zip", f"/{wheel.NAME}",
}  # fmt: skip
BY_INVITATION = {"/api/join", "/api/invitation"}
# What an entrant hears from the routes that name nothing of ann's. All others must answer 403 or 404.
OWN = {
    **dict.fromkeys(
        [("GET", f"/api/me{path}") for path in ("", "/games", "/versions", "/team", "/team/invitation")], 200
    ),
    **dict.fromkeys([("GET", f"/panels/{name}") for name in ("me", "my-games", "editor", "team")], 200),
    ("GET", "/api/practice"): 200,
    ("POST", "/api/me/team/invite"): 200,
    ("POST", "/api/me/team/close-invitation"): 200,
    ("POST", "/api/me/team/leave"): 409,
    ("POST", "/api/submissions"): 400,
    ("POST", "/api/practice"): 400,
}


def every_route():
    """Read from the application itself, so that a new route is tested, and is private until it is listed above."""
    parts = {name: mock.MagicMock() for name in inspect.signature(build_app).parameters}
    parts["service"].tournament.about = None
    with mock.patch("fastapi.FastAPI.include_router") as include:
        build_app(**parts)
    found = {("GET", "/openapi.json")}
    for (router,), options in include.call_args_list:
        prefix = options.get("prefix", "")
        found |= {(method, prefix + route.path) for route in router.routes for method in route.methods - {"HEAD"}}
    return sorted(found)


def game_of(site, *names):
    return next(game["id"] for game in export(site.folder / "results") if set(game["seats"]) == set(names))


def address(site, path, practice=None):
    """The route as it leads to what is ann's."""
    game = game_of(site, ANN, "greedy")
    path = path.replace("submissions/{id}", f"submissions/{site.tokens['upload of ann']}")
    path = path.replace("starter-{name}", "starter-cpp").replace("{page:path}", "")
    if practice:
        path = path.replace("practice/{id}", f"practice/{practice['id']}").replace("{game}", practice["games"][0]["id"])
    queries = {
        "/panels/editor-verdict": {"id": site.tokens["upload of ann"]},
        "/api/me/source": {"bot": ANN, "version": 1},
    }
    query = urlencode(queries.get(path, {"id": game}))
    return path.format(id=game, game=game, game_id=game, name="live.js", page=f"{file_stem(ANN)}.html") + f"?{query}"


def practice_of_ann(site):
    form = {"opponents": (None, "greedy"), "games": (None, "1")}
    path = "/api/practice/" + site.request("POST", "/api/practice", site.tokens["ann"], files=form).json()["id"]
    return wait_until(lambda: (found := site.get(path, site.tokens["ann"]).json())["state"] == "done" and found, "it")


def former_teammate_of_ann(site):
    """Their token, and the invitation that they came by."""
    site.post("/api/me/team/invite", ann := site.tokens["ann"])
    code = site.get("/api/me/team", ann).json()["invitation"]["code"]
    token = site.post("/api/join", None, expect=201, invite=code, name="former")["token"]
    assert site.get("/api/me", token).json()["entrant"] == "ann"
    site.post("/api/me/team/remove", ann, name="former")
    return token, code


def secrets(site):
    with open_results(site.folder / "results") as store, open_registry(load_tournament(site.folder)) as registry:
        seeds = [store.game(game["id"]).seed for game in export(site.folder / "results")]
        found = [store.settings.secret, registry.final_seed.drawn(), SOURCE, str(site.folder)]
    with open_results(site.folder / "final") as store:
        seeds += [store.game(game["id"]).seed for game in export(site.folder / "final")]
    found += [text for seed in seeds for text in (seed.hex(), base64.b64encode(seed).decode())]
    return found + [token for token in site.tokens.values() if token.startswith("elv_")]


def leaks(text, hidden):
    return [secret for secret in hidden if secret in text]


def test_every_route_keeps_to_its_own(site):
    routes, hidden = every_route(), secrets(site)
    assert {path for _, path in routes} > PUBLIC
    practice, (former, old_code) = practice_of_ann(site), former_teammate_of_ann(site)
    site.post("/api/me/note", site.tokens["ann"], name=ANN, version=1, note="ann-note on a version")
    site.post("/api/me/team/invite", site.tokens["ann"])
    hidden.append(site.get("/api/me/team", site.tokens["ann"]).json()["invitation"]["code"])
    hidden.append(elevators("tokens", "invite", cwd=site.folder).stdout.strip())
    fields = {"name": ANN, "entrant": "ann", "reason": "x", "version": 1, "note": "x", "to": "x", "invite": old_code}
    before = site.get("/api/organiser", site.organiser).json()
    for method, path in routes:
        where, body = address(site, path, practice), {"json": fields}
        for who in (None, "wrong", "gone", former, "cyd", "bob"):
            token = site.tokens.get(who, who)
            response = site.request(method, where, token, **(body if method == "POST" else {}))
            if path in PUBLIC:
                allowed = {200}
            elif path in BY_INVITATION:
                allowed = {403}
            elif who in (None, "wrong", "gone", former):
                allowed = {401}
            else:
                allowed = {OWN[method, path]} if (method, path) in OWN else {403, 404}
            assert response.status_code in allowed, (method, path, who, response.text)
            others = ["ann-note", "ann-print"] + (list(PRIVATE["bob"]) if who != "bob" or path in PUBLIC else [])
            assert leaks(response.text, hidden + others) == [], (path, who)
            assert (
                "default-src 'none'; script-src 'self'; style-src 'self'" in response.headers["content-security-policy"]
            )
            assert "set-cookie" not in response.headers
            assert response.ok or response.json()["detail"].endswith(".")
    after = site.get("/api/organiser", site.organiser).json()
    assert after | {"disk_free_mb": 0} == before | {"disk_free_mb": 0}


def test_in_a_shared_game_each_entrant_sees_only_their_own(site):
    shared, hidden = game_of(site, ANN, "bob"), secrets(site)
    for me, other, game in (("ann", "bob", shared), ("bob", "ann", shared), ("bob", "ann", f"final-{shared}")):
        for path in (f"/panels/my-game?id={game}", f"/api/me/games/{game}", "/panels/me", "/api/me"):
            assert leaks(site.get(path, site.tokens[me]).text, [*hidden, f"{other}-note", f"{other}-print"]) == []
        panel = site.get(f"/panels/my-game?id={game}", site.tokens[me]).text
        assert leaks(panel, [f"{me}-note", f"{me}-print"]) == [f"{me}-note", f"{me}-print"]
    assert leaks(site.get(f"/games/{shared}.html").text, ["-note", "-print", *hidden]) == []
    assert "an entrant's" in site.get("/api/me", site.organiser, expect=403).json()["detail"]


def test_only_finished_games_and_known_files_are_served(site):
    table = game_of(site, ANN, "bob").partition("-")[0]
    for path in (f"/games/{table}-4.html", f"/games/{table}-{10**30}.html", "/games/x'--.html", "/bots/nobody.html"):
        site.get(path, expect=404)
    for path in ("/assets/..%2Fapp.py", "/tournament.sqlite", "/logs/", "/docs"):
        assert site.get(path, expect=404).json()["detail"]
    assert (
        "No such bot" in site.get("/bots/<b>", expect=404, headers={"accept": "text/html"}).text.partition("<main")[2]
    )
    site.get(f"/api/me/games/{table}-4", site.tokens["ann"], expect=403)


def test_another_sites_page_cannot_post(site):
    for headers in ({"origin": "https://elsewhere.example"}, {"origin": "null"}, {"sec-fetch-site": "cross-site"}):
        response = site.request("POST", "/api/organiser/withdraw", site.organiser, headers, json={"name": "bob"})
        assert (response.status_code, "Another site" in response.text) == (403, True)
    assert "access-control-allow-origin" not in site.request("OPTIONS", "/api/me", None, {"origin": "null"}).headers
    assert site.entries()["bob"] == 1


def test_the_standings_are_the_file_and_a_crowd_is_not_sent_them_twice(site):
    assert site.get("/api/standings").text == (site.folder / "results/standings.json").read_text()
    site.get("/", headers={"if-none-match": site.get("/").headers["etag"]}, expect=304)
    with open_registry(load_tournament(site.folder)) as registry:
        published = seed_hash(registry.final_seed.drawn())
    assert published == site.get("/api/contest").json()["final_seed_hash"]
    assert published == elevators("seed", cwd=site.folder).stdout.strip()
    assert [published in site.get(page).text for page in ("/check.html", "/final/check.html", "/")] == [
        True,
        True,
        False,
    ]
    assert all(re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d  ", line) for line in site.log.read_text().splitlines())


def test_games_are_filtered_and_any_can_be_debugged(site, tmp_path):
    token, games = site.tokens["bob"], [game for game in export(site.folder / "results") if "bob" in game["seats"]]

    def listed(**query):
        return {game["id"] for game in site.get("/api/me/games", token, params=query).json()["games"]}

    won = {game["id"] for game in games if game["ranks"][game["seats"].index("bob")] == 1}
    against_ann = {game["id"] for game in games if ANN in game["seats"]}
    assert (len(listed()), listed(result="won"), listed(result="forfeited")) == (12, won, set())
    assert listed(result="lost", opponent=ANN) == against_ann - won
    assert len(listed(offset=10)) == 2
    assert (listed(version=1), listed(version=2)) == (listed(), set())
    assert listed(version="final") == {f"final-{game}" for game in listed()}
    fetched = [site.get(f"/api/me/games/{prefix}{games[0]['id']}", token).json() for prefix in ("", "final-")]
    assert fetched[0]["turns"] != fetched[1]["turns"]
    assert "There is no bot 'x'" in site.get("/api/me/games?opponent=x", token, expect=404).text
    assert "result: " in site.get("/api/me/games?result=drawn", token, expect=400).text
    game = games[0]["id"]
    site.call(token, "status", "--fetch", tmp_path, "--game", game)
    assert (tmp_path / f"{game}.json").read_text() == site.get(f"/api/me/games/{game}", token).text
    assert "bob-print" in elevators("debug", tmp_path, game, "--bot", site.folder / "laptops/bob.py").stdout


def test_bad_forms_are_refused_with_the_cause(site):
    token = site.tokens["cyd"]
    assert "somebody else's" in site.upload(token, "BOB", "x", expect=403)
    assert "cannot be printed" in site.upload(token, "\x1b[2J", "x", expect=400)
    assert "The file is empty" in site.upload(token, "cyd", "", expect=400)
    for form in ({"files": {"name": (None, "cyd")}}, {"files": {"file": ("bot.py", "x")}}, {"data": {"name": "cyd"}}):
        assert "`name` and one `file`" in site.request("POST", "/api/submissions", token, **form).text
    multipart = {"content-type": "multipart/form-data; boundary=b"}
    half = b'--b\r\nContent-Disposition: form-data; name="file"; filename="bot.py"\r\n\r\nhalf'
    assert "broke off" in site.request("POST", "/api/submissions", token, multipart, data=half).text
    assert "cannot be read" in site.request("POST", "/api/submissions", token, multipart, data=b"--b!!").text
    assert "at most 8,192 bytes" in site.post("/api/me/revert", token, expect=413, name="x" * 9000)["detail"]
    assert "not Unicode" in site.post("/api/me/revert", token, expect=400, name="\ud800")["detail"]
    for typo in ({"date": "2030-01-01 12:00"}, {"deadline": "2030-01-01 12:00", "person": "ann"}):
        site.post("/api/organiser/deadline", site.organiser, expect=400, **typo)
    assert site.get("/api/me", token).json()["submissions"] == []
    assert list((site.folder / "tournament.submissions").rglob("*.part")) == []


def test_each_language_is_listed_with_its_version_and_its_starter(site):
    page = wait_until(lambda: "Being made ready" not in (text := site.get("/enter").text) and text, "the toolchains")
    assert re.search(r"Version:</b> Python 3\.\d+", page)
    assert re.search(r"(?s)C\+\+ <a href=.starter-cpp.zip.*?Version:</b> g\+\+ .*?-std=c\+\+20.*?CPU features", page)
    names = zipfile.ZipFile(io.BytesIO(site.get("/starter-cpp.zip").content)).namelist()
    assert {"starter/mybot/bot.cpp", "starter/mybot/elevators.hpp", "starter/tournament.yaml"} <= set(names)
    site.get("/starter-cobol.zip", expect=404)
