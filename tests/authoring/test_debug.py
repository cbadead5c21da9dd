"""`elevators debug`: a game's recorded options, and a gRPC bot that its author starts."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from referee.authoring.debugger_steps import Stop, debugger_steps
from referee.authoring.find_bots import find_bots
from referee.authoring.find_seat import Wanted, load_seat, recorded_options
from referee.store.reader import open_results
from referee.util import shell
from tests.authoring.experiments import measure
from tests.helpers import elevators, export, samples, write_bot, write_tournament

SECRET = "a-private-style"
ON_A_PORT = "from referee.play import listeners; listeners.HAS_UNIX_SOCKETS = False"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    top = "PICK, STYLE = options().get('pick', 0), options().get('style')"
    write_bot(tmp_path / "mine", "bot", "assert STYLE != 'rash'; return view.legal_moves[PICK]", top)


@pytest.fixture
def game():
    """The id of a game in `results`, in which `mine` moves first."""
    bots = [{"name": "mine", "path": "mine", "options": {"pick": -1, "style": SECRET}}, *samples("random")]
    measure("run", write_tournament(Path(), bots, players=2, games=2), "--sandbox", "process")
    return next(each["id"] for each in export("results") if each["seats"][0] == "mine")


def test_a_tournaments_options_are_used_unless_others_are_typed(game):
    said = elevators("debug", "results", game, "--bot", "mine").stdout
    assert f"Options: pick=-1,style={SECRET} (as in that game)." in said
    assert "where the record has" not in said
    said = elevators("debug", "results", game, "--bot", "mine:pick=0").stdout
    assert f"Options: pick=0 (as typed); style={SECRET} (as in that game)." in said
    assert "where the record has" in said


def test_a_snapshot_keeps_its_own_options_in_the_seat_of_another_bot():
    elevators("snapshot", "mine:pick=1", "v1")
    measure("duel", "v1:pick=-1", "mine:pick=0", "--games", 2, "--out", "duel")
    game = export("duel")[0]
    for seated, expected in (
        ("v1:pick=-1", "pick=-1 (as in that game)"),
        ("mine:pick=0", "pick=1 (from the snapshot)"),
    ):
        said = elevators("debug", "duel", game["id"], "--bot", "v1", "--seat", game["seats"].index(seated)).stdout
        assert f"Options: {expected}." in said


def test_options_are_in_no_file_but_the_private_one(game):
    elevators("publish", "results", "public")
    files = [file for folder in ("results", "public") for file in Path(folder).rglob("*") if file.is_file()]
    assert Path("public/tournament.sqlite") in files
    assert [file for file in files if SECRET.encode() in file.read_bytes()] == [Path("results/output.sqlite")]


def test_each_seat_of_a_duel_and_each_trial_of_a_tuning_has_its_own():
    def recorded(folder):
        seats = [(each["id"], seat) for each in export(folder) for seat in range(2)]
        records = [load_seat(Path(folder), game, Wanted(seat)).record for game, seat in seats]
        return {record.bot: recorded_options(Path(folder), record) for record in records}

    elevators("snapshot", "mine:pick=1", "v1")
    measure("duel", "mine:pick=-1", "v1", "--games", 2, "--out", "duel")
    assert recorded("duel") == {"mine:pick=-1": {"pick": -1}, "v1": {"pick": 1}}
    assert load_seat(Path("duel"), export("duel")[0]["id"], Wanted(debugged_by="mine")).record.bot == "mine:pick=-1"
    sizes = ("--trials", 2, "--games", 2, "--confirm", 2, "--players", 2, "--seed", 1)
    measure("tune", "mine:style=calm", "pick=-1..1", *sizes, "--out", "tune")
    with open_results(Path("tune")) as store:
        trials = {name: {"style": "calm", **trial.options} for name, trial in store.trials().items() if trial.scores}
    assert len(trials) > 2
    assert recorded("tune") == trials | {"mine:style=calm": {"style": "calm"}}


@pytest.mark.parametrize(("setting", "bot", "code"), [("pass", "mine", 0), (ON_A_PORT, "mine:style=rash", 1)])
def test_it_waits_for_a_bot_that_is_started_with_the_variables_that_it_prints(game, setting, bot, code):
    def variables_when_waiting(known):
        for line in debug.stdout:
            known |= dict(re.findall(r"^  (ELEVATORS_\w+)=(\S+)$", line))
            if line.startswith("Waiting"):
                return known
        raise AssertionError("it did not wait")

    Path("quitter.py").write_text("import os, elevators\nelevators.run(lambda: os._exit(0))\n")
    main = f"{setting}; from referee.cli.app import main; main()"
    command = [sys.executable, "-c", main, "debug", "results", game, "--bot", bot, "--turn", "4", "--wait"]
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as debug:
        try:
            variables = {}
            for script in ("quitter.py", "mine/bot.py"):  # the first ends as a debugger's restart would end it
                subprocess.run([sys.executable, script], env=os.environ | variables_when_waiting(variables), timeout=60)
            said = debug.stdout.read()
            assert debug.wait(60) == code
        finally:
            debug.kill()
    assert ("It fails here too, at turn 0: error" if code else "played all 3 turns legally") in said
    assert "where the record has" not in said


def test_a_grpc_bot_is_not_told_to_read_a_file(game):
    assert "--wait" in elevators("debug", "results", game, "--bot", "mine", "--save", "turns.txt", expect=2).stderr
    assert not Path("turns.txt").exists()


@pytest.mark.posix  # it reads the commands as a shell does
def test_the_steps_for_the_rust_starter_lead_to_its_play_and_leave_a_snapshot_alone(game, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name == "gdb")
    monkeypatch.setattr("sys.platform", "linux")
    elevators("new", "crab's", "--lang", "rust")
    stop = Stop(load_seat(Path("results"), game, Wanted(0)).record.turns[2].view, 2)
    change, build, start = map(shlex.split, debugger_steps(find_bots(["crab's"])[0].source, {"A": '{"b":1}'}, stop))
    assert (change, build) == (["cd", "crab's"], ["cargo", "build", "--target-dir", "target"])
    assert (start[:2], start[-1]) == (['A={"b":1}', "gdb"], "target/debug/bot")
    file, line, left = re.fullmatch(
        r"break (.+):(\d+) if view.round == 0 && view.turns_left == (\d+)", start[4]
    ).groups()
    assert "fn play(" in Path("crab's", file).read_text().splitlines()[int(line) - 1]
    assert int(left) == stop.view.turns_left
    Path("crab's/bot.yaml").write_text("language: rust\n")
    elevators("snapshot", "crab's", "v1")
    assert "cargo build --target-dir ../.target" in debugger_steps(find_bots(["v1"])[0].source, {}, None)


def test_variables_are_spelled_for_powershell(monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", True)
    assert shell.with_variables({"A": '{"b":"it\'s $5"}'}, "go") == ["""$env:A = '{"b":"it''s $5"}'""", "go"]
