"""`elevators snapshot`."""

import os
import re
import shutil
from pathlib import Path

import pytest

from referee.authoring.find_bots import find_bots
from referee.authoring.find_snapshot import find_snapshot, open_to_submit
from referee.config.tournament_file import load_tournament
from referee.handin.hand_in import open_source
from referee.handin.snapshot_file import refuse_kept_options
from referee.images.pinning import pin_bot
from referee.submissions.packing import pack
from referee.util.errors import BadInput
from tests.authoring.experiments import measure
from tests.helpers import elevators, export, samples, write_bot, write_tournament
from tests.lines_bots import write_lines_bot
from tests.released.test_format3 import sample

BUILT = """protocol: lines
command: sh target/bot.sh
build: mkdir -p target && touch target/CACHEDIR.TAG && cp ../source.sh target/bot.sh
"""


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path / "mine", "bot", "return view.legal_moves[PICK]", "PICK = options().get('pick', 0)")


def test_a_snapshot_plays_as_the_bot_did_with_its_options():
    def moves_of(bot):
        out = f"games of {bot}".replace(":", " ")
        measure("duel", bot, "random", "--games", 2, "--seed", 1, "--out", out)
        return [game["rounds"] for game in export(out)]

    before = moves_of("mine:pick=-1")
    assert before != moves_of("mine")
    elevators("snapshot", "mine:pick=-1", "v1")
    shutil.rmtree("mine")
    assert moves_of("v1") == before
    assert re.search(r"v1 .* mine:pick=-1 +pick=-1 .*\.elevators-snapshots[/\\]v1", elevators("snapshot").stdout)


def test_options_are_kept_by_path_too_and_can_be_overridden():
    elevators("snapshot", "mine:pick=1,depth=2", "v1")
    bots = [
        {"name": "old", "path": ".elevators-snapshots/v1", "options": {"depth": 3}},
        {"name": "r", "sample": "random"},
    ]
    listed = pin_bot(load_tournament(write_tournament(Path(), bots)).bots[0])
    assert listed.spec.options == find_bots(["v1:depth=3"])[0].spec.options == '{"depth":3,"pick":1}'


def test_snapshots_are_no_part_of_the_bot_and_are_found_from_below(monkeypatch):
    monkeypatch.chdir("mine")
    (before,) = find_bots(["."])
    elevators("snapshot", ".", "v1")
    assert Path(".elevators-snapshots/v1/bot.py").exists()
    assert find_bots(["."])[0].version == before.version
    os.mkdir("below")
    monkeypatch.chdir("below")
    assert find_bots(["v1"])[0].source.files["bot.py"].read_text() == Path("../bot.py").read_text()


def test_only_replace_overwrites():
    elevators("snapshot", "mine", "v1")
    kept, first = Path(".elevators-snapshots/v1/bot.py"), Path("mine/bot.py").read_text()
    write_bot(Path("mine"), "bot")
    assert "--replace" in elevators("snapshot", "mine", "v1", expect=2).stderr
    assert kept.read_text() == first
    elevators("snapshot", "mine", "v1", "--replace")
    assert (kept.read_text(), os.listdir(".elevators-snapshots")) == (Path("mine/bot.py").read_text(), ["v1"])


def test_it_has_its_own_copy_of_installed_packages():
    write_lines_bot(Path(), "packaged", bot_file="command: python3 main.py")
    Path("packaged/node_modules").mkdir()
    Path("packaged/node_modules/package.js").write_text("installed")
    elevators("snapshot", "packaged", "v1")
    Path("packaged/node_modules/package.js").write_text("upgraded")
    assert Path(".elevators-snapshots/v1/node_modules/package.js").read_text() == "installed"


@pytest.mark.posix  # its bot is a shell script
def test_it_holds_what_the_present_source_builds_to_and_is_never_built_again():
    Path("built/node_modules").mkdir(parents=True)
    Path("built/node_modules/package.js").write_text("installed")
    Path("built/bot.yaml").write_text(BUILT)
    for name in ("v1", "v2"):
        Path("source.sh").write_text(f"echo {name} speaks >&2; exit 1")
        elevators("snapshot", "built", name)
    os.remove("source.sh")
    assert "exited with code" in elevators("snapshot", "built", "v2", "--replace", expect=2).stderr
    shutil.rmtree("built")
    shown = elevators("match", "v1", "v2").stdout
    assert "v1 speaks" in shown and "v2 speaks" in shown
    assert Path(".elevators-snapshots/v1/node_modules/package.js").read_text() == "installed"
    shutil.copytree(".elevators-snapshots/v1", "back")
    Path("source.sh").write_text("echo an edit speaks >&2; exit 1")
    assert "an edit speaks" in elevators("match", "back", "v2").stdout


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["mine"], "elevators snapshot mine v1"),
        (["mine", "../v1"], "will not do"),
        (["mine", "v1.py"], "will not do"),
        (["mine", "Greedy"], "a sample"),
        (["random", "mine"], "a file or a folder"),
    ],
)
def test_a_bad_name_keeps_nothing(words, complaint):
    assert complaint in elevators("snapshot", *words, expect=2).stderr
    assert os.listdir() == ["mine"]


def test_a_name_that_is_unknown_ambiguous_or_damaged_is_refused():
    elevators("snapshot", "mine", "monday")
    assert "Did you mean 'monday'" in elevators("match", "mondy", "random", expect=2).stderr
    shutil.copytree("mine", "monday")
    assert "names two bots" in elevators("match", "monday", "random", expect=2).stderr
    shutil.rmtree("monday")
    Path(".elevators-snapshots/monday/.elevators-snapshot.json").write_text("{")
    assert "is damaged" in elevators("match", "monday", "random", expect=2).stderr
    assert "is damaged" in elevators("snapshot").stderr


@pytest.mark.docker
def test_submit_enters_the_version_that_the_snapshot_was_taken_of():
    write_tournament(Path(), samples("random", "greedy"), players=2)
    elevators("snapshot", "mine", "v1")
    shutil.copytree("mine", "then")
    write_bot(Path("mine"), "bot", "assert False")
    assert "in play as version 1" in elevators("submit", "v1", "--name", "ann").stdout
    assert "identical to version 1" in elevators("submit", "then", "--name", "ann").stdout


@pytest.mark.posix  # its build is a shell's
def test_a_compiled_snapshot_is_sent_as_its_source_alone(tmp_path):
    Path("built").mkdir()
    Path("built/main.cpp").write_text("int main() {}")
    build = "mkdir -p target/release && touch target/CACHEDIR.TAG target/release/bot"
    Path("built/bot.yaml").write_text(f"language: cpp\ncommand: target/release/bot\nbuild: {build}\n")
    elevators("snapshot", "built", "v1")
    assert Path(".elevators-snapshots/v1/target/release/bot").exists()
    arrived = open_source(pack(open_to_submit(find_snapshot("v1"), is_sent=True), "ann", "", tmp_path))
    assert (sorted(arrived.files), arrived.entry, arrived.language) == (["bot.yaml", "main.cpp"], "main.cpp", "cpp")


def test_options_are_never_dropped_from_a_submission():
    write_tournament(Path(), samples("random", "greedy"), players=2)
    elevators("snapshot", "mine:pick=1", "v1")
    shutil.make_archive("v1-zipped", "zip", ".elevators-snapshots", "v1")
    for source in ("v1", ".elevators-snapshots/v1", "v1-zipped.zip", "mine:pick=1"):
        assert "Write those values into the bot" in elevators("submit", source, "--name", "ann", expect=2).stderr
    assert "leave out --entry" in elevators("submit", "v1", "--name", "ann", "--entry", "bot.py", expect=2).stderr
    write_bot(shutil.copytree(Path(".elevators-snapshots/v1"), Path("copy")), "bot", "return view.legal_moves[1]")
    refuse_kept_options(open_source(Path("copy")))  # the way out that the refusal gives


def test_a_released_snapshot_is_submitted_as_what_it_was_or_refused(tmp_path):
    (own_yaml,) = (sample(tmp_path, "own_yaml") / ".elevators-snapshots").iterdir()
    assert open_to_submit(own_yaml, is_sent=False).settings.command is None
    with pytest.raises(BadInput, match=r"holds bot\.yaml as the bot's own data"):
        open_to_submit(own_yaml, is_sent=True)
    with pytest.raises(BadInput, match='"loyalty":1'):
        open_to_submit(sample(tmp_path, "experiments") / ".elevators-snapshots/v1", is_sent=False)
