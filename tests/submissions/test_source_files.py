"""Which language a hand-in is in, and which of its files starts it."""

from dataclasses import replace

import pytest

from referee.classes.copies import _fingerprint
from referee.handin.archives import write_zip
from referee.handin.commands import to_send_as_source
from referee.handin.entry_point import AmbiguousEntry
from referee.handin.hand_in import open_files, open_source
from referee.handin.quick_check import refuse_at_once
from referee.handin.source import hash_files, read_source
from referee.model.languages import BUILT_IN, JAVASCRIPT
from referee.util import shipped
from referee.util.errors import BadInput
from tests import source_bots as bots
from tests.source_bots import write_files

PYTHON = "from elevators import *\nclass Mine(Bot):\n    def play(self, view): ...\nrun(Mine)\n"
STARTER = shipped.starter_files("python")["bot.py"]
TOOL = "int main() {}"


@pytest.mark.parametrize(
    ("files", "language", "entry"),
    [
        ({"Mine v2.CPP.txt": bots.CPP.encode("utf-16")}, "cpp", "bot.cpp"),
        ({"Player (1).java": bots.JAVA}, "java", "Player.java"),
        ({"bot_windows.go": bots.GO}, "go", "bot.go"),
        ({"hw/src/a.cpp": bots.CPP, "hw/src/b.cpp": "// main()", "hw/w.bin": "", "a.pdf": ""}, "cpp", "src/a.cpp"),
        ({"bot.cpp": bots.CPP, "test.cpp": TOOL, "plot.py": "print(1)"}, "cpp", "bot.cpp"),
        ({"bot.py": STARTER, "mine.rs": bots.RUST}, "rust", "bot.rs"),
        ({"bot.js": "require('./io')", "io.js": bots.JAVASCRIPT}, "javascript", "bot.js"),
        ({"bot.yaml": "language: Go", "bot.py": PYTHON, "a.go": bots.GO, "b.js": bots.JAVASCRIPT}, "go", "bot.go"),
        ({"a/bot.yaml": "many_games: true", "a/a.js": bots.JAVASCRIPT}, "javascript", "bot.js"),
    ],
)
def test_a_bot_is_the_same_as_found_sent_and_kept(tmp_path, files, language, entry):
    source = open_source(write_files(tmp_path / "in", files))
    write_zip(source, tmp_path / "sent.zip")
    source.copy_to(tmp_path / "kept")
    for each in (source, open_source(tmp_path / "sent.zip"), read_source(tmp_path / "kept")):
        assert (each.language, each.entry, each.settings.protocol) == (language, entry, "lines")
        assert each.content_hash == source.content_hash


@pytest.mark.parametrize(
    "files",
    [
        {"bot.cpp": bots.CPP, "bot.js": bots.JAVASCRIPT},
        {"a.cpp": bots.CPP, "b.cpp": TOOL},
        {"main.js": "require('./io.js')", "io.js": bots.JAVASCRIPT},
        {"a.cpp": TOOL, "b.py": "print(1)"},
    ],
)
def test_rivals_are_listed_and_each_can_be_chosen(tmp_path, files):
    with pytest.raises(AmbiguousEntry) as refusal:
        open_source(write_files(tmp_path, files))
    assert set(refusal.value.candidates) == set(files)
    assert all(open_source(tmp_path, entry=name).own_entry == name for name in files)


def test_another_versions_folder_is_left_out(tmp_path):
    write_files(tmp_path, {f"v{n}/{name}": text for n in (1, 2) for name, text in (("a.cpp", bots.CPP), ("b.cpp", ""))})
    assert open_source(tmp_path, entry="v2/a.cpp").files == {
        name: tmp_path / "v2" / name for name in ("a.cpp", "b.cpp")
    }


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": PYTHON, "bot.cpp": bots.CPP, "bot.js": bots.JAVASCRIPT},
        {"bot.py": STARTER, "bot.cpp": TOOL},
        {"bot.yaml": "command: ./run", "bot.cpp": bots.CPP},
        {"Dockerfile": "FROM scratch", "bot.cpp": bots.CPP},
    ],
)
def test_a_stray_source_file_changes_no_bot(tmp_path, files):
    source = open_source(write_files(tmp_path, files))
    assert (source.language, source.content_hash) == (None, hash_files({name: tmp_path / name for name in files}))


def test_a_sender_need_not_know_an_added_language(tmp_path):
    added = replace(JAVASCRIPT, name="script", extensions=(".script",))
    write_files(tmp_path / "in", {"bot.yaml": "language: script", "a.script": bots.JAVASCRIPT})
    write_zip(open_source(tmp_path / "in"), tmp_path / "sent.zip")
    source = open_source(tmp_path / "sent.zip", languages=[added])
    assert (source.language, source.entry) == ("script", "bot.script")


def test_a_copy_is_known_whatever_its_layout_and_comments(tmp_path):
    def fingerprint(name, text):
        open_source(write_files(tmp_path, {name: text}) / name).copy_to(tmp_path / f"kept {name}")
        return _fingerprint(tmp_path / f"kept {name}")

    copy = f"/* By Bob */\n{bots.JAVA}// My own work".replace("    ", "\t").replace("\n", "\r\n").encode("utf-16")
    other = bots.JAVA.replace("ready", "ready // now")
    assert fingerprint("a.java", bots.JAVA) == fingerprint("b.java", copy) != fingerprint("c.java", other)


CPP_STARTER = shipped.starter_files("cpp")


@pytest.mark.parametrize(
    ("files", "named", "header"),
    [
        ({"bot.cpp": CPP_STARTER["bot.cpp"]}, "", CPP_STARTER["elevators.hpp"]),
        ({"My bot.cpp.txt": CPP_STARTER["bot.cpp"].encode("utf-16")}, "My bot.cpp.txt", CPP_STARTER["elevators.hpp"]),
        ({"bot.cpp": bots.CPP, "a/b.h": " # include <elevators.hpp>"}, "", CPP_STARTER["elevators.hpp"]),
        ({"bot.cpp": CPP_STARTER["bot.cpp"], "elevators.hpp": "// mine"}, "", "// mine"),
        ({"bot.cpp": CPP_STARTER["bot.cpp"], "elevators.hpp": "// mine"}, "bot.cpp", "// mine"),
        ({"bot.cpp": CPP_STARTER["bot.cpp"], "include/elevators.hpp": "// mine"}, "", "// mine"),
        ({"bot.cpp": f'/*\n#include "elevators.hpp"\n*/{bots.CPP}'}, "", None),
    ],
    ids=["folder", "lone", "indirect", "own", "own, beside", "own, in include", "comment"],
)
def test_a_cpp_bot_keeps_its_own_header_or_else_ours(tmp_path, files, named, header):
    source = open_source(write_files(tmp_path / "in", files) / named)
    source.copy_to(tmp_path / "kept")
    write_zip(source, tmp_path / "sent.zip")
    assert [file.read_text() for file in (tmp_path / "kept").rglob("elevators.hpp")] == [header] * bool(header)
    assert source.content_hash == read_source(tmp_path / "kept").content_hash
    assert source.content_hash == open_source(tmp_path / "sent.zip").content_hash
    assert not source.notes


def test_an_old_starter_is_told_what_to_delete(tmp_path):
    old = {
        "Dockerfile": "FROM gcc",
        "bot.yaml": "protocol: lines\ncommand: build/bot\nbuild: make",
        "bot.cpp": bots.CPP,
    }
    advice = to_send_as_source(open_source(write_files(tmp_path, old)))
    assert "delete the Dockerfile, and the `command:` and `build:` lines of bot.yaml." in advice
    (tmp_path / "Dockerfile").unlink()
    with pytest.raises(BadInput, match="delete the `command:` and `build:` lines"):
        refuse_at_once(open_source(tmp_path), BUILT_IN)
    (tmp_path / "bot.yaml").write_text("protocol: lines")
    assert open_source(tmp_path).language == "cpp"


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("a.go", bots.GO, "Go is not offered here. The languages are Python, JavaScript"),
        ("a.js", "\n", "a.js is empty"),
        ("a.pdf", "%PDF", r"a.pdf is not a .py file.*\(\.js\)"),
        ("mine.py", PYTHON + "if x\n", "mine.py, line 5: SyntaxError"),
    ],
)
def test_what_is_refused_at_once(tmp_path, name, text, complaint):
    with pytest.raises(BadInput, match=complaint):
        offered = [JAVASCRIPT]
        refuse_at_once(open_files({name: write_files(tmp_path, {name: text}) / name}, languages=offered), offered)
