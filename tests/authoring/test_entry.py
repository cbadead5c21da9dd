"""Choosing a bot's file, hearing what was left out, and keeping others' code off the host."""

import shutil

import pytest

from referee.authoring.find_bots import find_bots
from referee.handin.hand_in import open_source
from referee.handin.source import read_source
from referee.submissions.uploads import how_it_was_opened
from referee.util.errors import BadInput
from tests.helpers import elevators, export, play, samples, write_tournament
from tests.submissions.hand_ins import bot, write_files, zipped

TWO = {
    "a.py": bot(1, "print('I am a')"),
    "b.py": bot(2, "print('I am b'); import elevators; elevators.options().get('n')"),
}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path / "work", TWO)
    return write_files(tmp_path, {"x=y.zip": zipped({f"repo/{name}": text for name, text in TWO.items()})})


@pytest.mark.parametrize(
    ("bots", "entries", "chosen"),
    [
        (["work", "random"], ["b.py"], ["b.py", "bot.py"]),
        (["work"], ["work/b.py"], ["b.py"]),
        (["x=y.zip"], [".\\repo\\b.py"], ["b.py"]),
        (["work:depth=2", "work"], ["a.py"], ["a.py", "a.py"]),
        (["work", "x=y.zip"], ["x=y.zip=a.py", "./work/=b.py"], ["b.py", "a.py"]),
        (["work", "work"], ["b.py", "a.py"], ["b.py", "a.py"]),
    ],
)
def test_each_entry_goes_to_its_bot(here, bots, entries, chosen):
    assert [each.source.entry for each in find_bots(bots, entries=entries)] == chosen


@pytest.mark.parametrize(
    ("bots", "entries", "complaint"),
    [
        (["work", "random"], [], "a.py\n  b.py\nChoose one with --entry FILE"),
        (["work", "x=y.zip"], [], "Choose one with --entry work=FILE"),
        (["work", "x=y.zip"], ["a.py"], "write --entry BOT=FILE"),
        (["work"], ["a.py", "b.py"], "Give --entry once for work"),
        (["random"], ["a.py"], "no bot here is one"),
        (["work"], ["../work/a.py"], "Choose from: a.py, b.py"),
    ],
)
def test_an_unclear_entry_is_explained(here, bots, entries, complaint):
    with pytest.raises(BadInput, match=complaint):
        find_bots(bots, entries=entries)


def test_an_entry_cannot_overrule_a_dockerfile_or_name_a_sample(here):
    with pytest.raises(BadInput, match="Dockerfile says how it starts"):
        open_source(write_files(here / "work", {"Dockerfile": ""}), entry="a.py")
    write_tournament(here, [{"name": "r", "sample": "random", "entry": "a.py"}])
    assert "`entry` names a file within a `path`" in elevators("run", here, expect=2).stderr


@pytest.mark.slow
def test_the_commands_take_an_entry(here):
    def run(*words, **how):
        said = elevators(*words, "--entry", "b.py", cwd=here, **how)
        return said.stdout + said.stderr

    assert "I am b" in run("match", "work", "random")
    assert "work/b.py" in run("check", "work", "--sandbox", "process")
    assert "work/b.py" in run("play", "work", input="quit\n")
    assert "duel work v1 --entry b.py" in run("snapshot", "work", "v1")
    assert "work/b.py" in run("duel", "work", "v1", "--games", 2, "--workers", 1)
    assert "work/b.py" in run("gauntlet", "work", "random", "--games", 4, "--workers", 1)
    assert "work/b.py" in run("tune", "work", "n=1..2", "--trials", 1, "--games", 2, "--confirm", 2, "--workers", 1)
    results = play(here, [{"name": "work", "path": "work", "entry": "b.py"}, *samples("random")])
    assert "I am b" in run("debug", results, export(results)[0]["id"], "--bot", "work")


def test_a_snapshot_keeps_the_entry_that_evidence_would_not_choose(here):
    write_files(here / "work", {"bot.py": ""})
    elevators("snapshot", "work", "v1", "--entry", "bot.py", cwd=here)
    assert find_bots(["v1"])[0].source.entry == "bot.py"


@pytest.mark.parametrize("name", ["in.zip", "in"])
def test_the_check_names_all_that_is_left_out(tmp_path, name):
    dropped = ["report.pdf", "hw/config.yaml", "hw/env", "hw/node_modules", "hw/old", "hw/a.pyc"]
    files = {"hw/bot.py": bot(top="open('config.yaml')"), "report.pdf": "", "hw/config.yaml": "bots: 3", "hw/a.pyc": ""}
    files |= {"hw/env/pyvenv.cfg": "", "hw/node_modules/a.js": "", "hw/old/tournament.sqlite": "", "hw/.DS_Store": ""}
    write_files(tmp_path, {"in.zip": zipped(files), **{f"in/{each}": text for each, text in files.items()}})
    source = open_source(tmp_path / name)
    warning, rest = how_it_was_opened(source)
    assert (list(source.files), sorted(source.left_out)) == (["bot.py"], sorted(dropped))
    assert (warning.warning, "Left out hw/config.yaml: YAML with a top-level `bots` key" in warning.seen) == (
        True,
        True,
    )
    assert [each for each in dropped if each not in warning.seen + rest.seen] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_a_seed_stays_out_in_any_encoding(tmp_path, encoding, line_end):
    text = f"seed: é{line_end}bots: []"
    write_files(tmp_path, {"bot.py": bot(), "cup.yaml~": text.encode(encoding), "own.yaml": "a: é".encode("cp1252")})
    assert list(open_source(tmp_path).files) == ["bot.py", "own.yaml"]


def test_a_kept_copy_opens_whole(tmp_path):
    write_files(tmp_path, {"bot.py": bot(), "own.yaml": "robots: é".encode("cp1252")})
    assert list(read_source(tmp_path).files) == ["bot.py", "own.yaml"]


@pytest.fixture
def theirs(tmp_path):
    """Somebody's bot, as it can reach an author. Its code and its build leave marks if they run on the host."""
    code = bot(top=f"import os\nif os.path.isdir({str(tmp_path)!r}):\n    open({str(tmp_path / 'ran')!r}, 'w')")
    files = {"bot.py": code, "bot.yaml": f"protocol: grpc\nbuild: touch {tmp_path}/built"}
    write_files(tmp_path / "cup.submissions/files/abc", files)
    write_files(tmp_path, {"theirs.zip": zipped(files), "cup.submissions/submissions.sqlite": ""})
    shutil.copy(tmp_path / "theirs.zip", write_files(tmp_path / "download", {"notes.txt": ""}))
    return tmp_path


def without_an_engine(folder, *words, **how):
    return elevators(*words, cwd=folder, env={"DOCKER_HOST": f"unix://{folder}/no.sock"}, **how)


@pytest.mark.slow
def test_others_code_stays_off_the_host_unless_asked(theirs):
    results = play(theirs / "cup", samples("random", "greedy"))
    game = (results, export(results)[0]["id"], "--seat", 0, "--bot", "theirs.zip")
    elevators("snapshot", "theirs.zip", "v1", cwd=theirs)
    bots = ("theirs.zip", "download", "cup.submissions/files/abc", "cup.submissions/files/abc/bot.py", "v1")
    others = [("check", "theirs.zip"), ("duel", "random", "theirs.zip"), ("play", "theirs.zip"), ("debug", *game)]
    for words in [*(("match", each, "random") for each in bots), *others]:
        assert "--sandbox process" in without_an_engine(theirs, *words, expect=3).stderr, words
    assert "--sandbox process" in without_an_engine(theirs, "debug", *game, "--test", "t.py", expect=2).stderr
    assert ((theirs / "ran").exists(), (theirs / "built").exists()) == (False, False)
    without_an_engine(theirs, "match", "theirs.zip", "random", "--sandbox", "process")
    assert ((theirs / "ran").exists(), (theirs / "built").exists()) == (True, True)


@pytest.mark.docker
def test_an_archive_plays_in_a_container(theirs):
    said = elevators("match", "theirs.zip", "random", cwd=theirs)
    assert "theirs is from an archive or a submission, so all bots play in containers." in said.stderr
    assert ("forfeit" in said.stdout, (theirs / "ran").exists(), (theirs / "built").exists()) == (False, False, False)
