"""Hand-ins in which the wrong file could be entered, and layouts whose identity is released."""

import os
import subprocess
import sys

import pytest

from elevators.launch import SDK_MODULES
from referee.handin import archives
from referee.handin.hand_in import open_source
from referee.handin.source import read_source
from referee.images.builder import _arguments
from referee.util.errors import BadInput
from tests.helpers import ROOT, elevators
from tests.submissions.hand_ins import bot, notebook, write_files, zipped

CLASS_ONLY = bot(1, end="")
GREEDY = (ROOT / "sample_bots/greedy/bot.py").read_text("utf-8")
STARTER = (ROOT / "referee/authoring/templates/bot.py.txt").read_text("utf-8")
WRITES = "%%writefile bot.py\n"


def open_zip(tmp_path, files):
    return open_source(write_files(tmp_path, {"in.zip": zipped(files)}) / "in.zip")


@pytest.mark.parametrize("untouched", [GREEDY, STARTER.replace("\n", "\r\n")], ids=["sample", "starter"])
@pytest.mark.parametrize(
    ("files", "own"),
    [
        ({"my_bot.py": bot(1)}, "my_bot.py"),
        ({"mybot/bot.py": bot(1)}, "mybot/bot.py"),
        ({"bot.ipynb": notebook(bot(1))}, "bot.ipynb"),
        ({"a.ipynb": notebook(WRITES + bot(1))}, "a.ipynb/bot.py"),
    ],
)
def test_an_untouched_bot_py_is_no_rival_and_plays_only_if_it_is_chosen(tmp_path, untouched, files, own):
    folder = write_files(tmp_path / "folder", files := {"bot.py": untouched, **files})
    for found in (open_zip(tmp_path, files), open_source(folder)):
        assert (found.own_entry, "bot.py. To use another" in found.notes[0]) == (own, True)
    source = open_source(folder, entry="bot.py")
    assert source.content_hash == read_source(folder).content_hash
    archives.write_zip(source, tmp_path / "sent.zip")
    assert open_source(tmp_path / "sent.zip").content_hash == source.content_hash


@pytest.mark.parametrize(
    "files",
    [
        {"agent.py": CLASS_ONLY, "greedy.py": bot()},
        {"agent.py": CLASS_ONLY, "sparring.py": bot(top="import agent")},
        {"agent.py": "import elevators\nclass A(elevators.Bot): ...", "sparring.py": bot()},
        {"bot.py": "", "sparring.py": bot()},
        {"a.py": STARTER, "b.py": GREEDY},
        {"greedy.py": bot(), "hw.ipynb": notebook(bot(1))},
        {"a.ipynb": notebook(WRITES + bot()), "b.ipynb": notebook(WRITES + bot(1))},
        {"agent.py": bot(), "code.zip": zipped({"bot.py": bot(1)})},
    ],
    ids=" ".join,
)
def test_unclear_evidence_is_a_tie(tmp_path, files):
    with pytest.raises(BadInput, match="could be the bot:\n  {}.*\n  {}".format(*files)):
        open_zip(tmp_path, files)


def test_what_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"mine\.7z: a 7-Zip"):
        open_zip(tmp_path, {"sparring.py": bot(), "mine.7z": b"7z\xbc\xaf"})
    assert "in b.ipynb: the notebook" in open_zip(tmp_path, {"bot.py": bot(), "b.ipynb": "{"}).notes[0]
    many = {f"{n:03}.ipynb": notebook("1") for n in range(100)}
    with pytest.raises(BadInput, match=r"mine\.ipynb: only 100 notebooks are opened"):
        open_zip(tmp_path, {"a.py": bot(), **many, "mine.ipynb": notebook(bot(1))})


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": "import runpy\nrunpy.run_path('a.py')", "a.py": bot(), "b.py": bot(top="import elevators.bot")},
        {"bot.py": "from lib import start\nN = 2\nstart()", "lib.py": "", "weak.py": bot(top="from bot import N")},
        {"bot.py": bot(), "statistics.py": "", "code.py": "", "profile.py": "", "random/bot.py": bot()},
        {
            "bot.py": bot(top="import numpy"),
            "numpy.ipynb": notebook("1"),
            "a.py.txt": "",
            "b.zip": zipped({"b.py": ""}),
        },
        {
            "bot.py": bot(top="try:\n    from . import a\nexcept ImportError:\n    import a"),
            "a.py": "",
            "__init__.py": "",
        },
    ],
    ids=" ".join,
)
def test_a_bot_that_is_laid_out_plainly_keeps_its_hash_and_its_start(tmp_path, files):
    folder = write_files(tmp_path / "hw", files)
    wrapped = {"notes.txt": "", "requirements.md": "", **{f"hw/{name}": content for name, content in files.items()}}
    for source in (open_source(folder), open_zip(tmp_path, files), open_zip(tmp_path, wrapped)):
        assert (source.content_hash, _arguments(source)) == (read_source(folder).content_hash, ("bot.py",))


def test_the_list_of_what_the_sdk_loads_is_complete():
    code = """import os, sys
before = set(sys.modules)
import elevators.stream, elevators._proto.arena_pb2_grpc, traceback
try: [][0]
except IndexError: traceback.format_exc()
print(*(name for name in sys.modules.keys() - before if getattr(sys.modules[name], "__file__", None)))"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], env=environment, text=True).split()
    # Python has its encodings package before it looks beside bot.py.
    assert {name.partition(".")[0] for name in loaded if not name.startswith(("_", "encodings."))} <= SDK_MODULES


@pytest.mark.parametrize(
    ("cells", "played", "notes"),
    [
        (["class A(Bot): n = 1\nrun(A)", "class B(Bot): n = 2\nif True:\n    run(\nB)"], [2], 1),
        (["class A(Bot): n = 1\nrun(A)", "class A(Bot): n = 2"], [2], 0),
        (["out = !ls\npip install six\ncd data", "class A(Bot): n = 1\nrun(A)"], [1], 0),
    ],
)
def test_a_notebook_runs_its_last_bot_alone(tmp_path, monkeypatch, cells, played, notes):
    source = open_zip(tmp_path, {"a.ipynb": notebook("from elevators import Bot, run", *cells)})
    seen = []
    monkeypatch.setattr("elevators.run", lambda made: seen.append(made.n))
    exec(source.files[source.entry].read_text("utf-8"), {})
    assert (seen, len(source.notes)) == (played, notes)


@pytest.mark.slow
def test_a_wrapping_folder_stays_if_the_code_needs_it(tmp_path):
    package = {"mybot/__init__.py": "N = 1", "mybot/helper.py": CLASS_ONLY}
    main = "from elevators import run\nfrom mybot.helper import Mine\nrun(Mine)"
    zips = {
        "relative.zip": zipped({**package, "mybot/bot.py": bot(top="from . import helper, N")}),
        "main.zip": zipped({**package, "mybot/__main__.py": main}),
        "data.zip": zipped({"proj/bot.py": bot(top="open('proj/w.json')"), "proj/w.json": ""}),
    }
    write_files(tmp_path, {**zips, **package, "mybot/bot.py": bot(top="from mybot import helper")})
    assert "forfeit" not in elevators("match", *zips, "mybot", "--sandbox", "process", cwd=tmp_path).stdout


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-32"])
def test_a_bots_own_yaml_is_data_in_any_encoding(tmp_path, encoding):
    source = open_source(write_files(tmp_path, {"bot.py": bot(), "own.yaml": "robots: é".encode(encoding)}))
    assert (sorted(source.files), source.settings.command) == (["bot.py", "own.yaml"], None)


def test_the_folder_of_submissions_is_foreign_too(tmp_path):
    assert open_source(write_files(tmp_path, {"submissions.sqlite": "", "files/abc/bot.py": bot()})).is_foreign


def test_a_notebooks_own_bot_is_not_dropped_without_a_word(tmp_path):
    (note,) = open_zip(tmp_path, {"bot.ipynb": notebook(WRITES + bot(), bot(1))}).notes
    assert "writes bot.py, which is taken in place of the bot in its other cells" in note
