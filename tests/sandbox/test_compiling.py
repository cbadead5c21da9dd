"""A stranger's source is compiled in the sandbox, and keeps to the toolchain that first built it."""

import json
import re
import time
import zipfile
from dataclasses import replace

import pytest

from referee.images import compiling
from referee.images.builder import BotBuilder
from referee.images.compile_errors import CompileError
from referee.images.pinning import pin_bot
from referee.model.code_errors import Place
from referee.model.languages import JAVASCRIPT
from referee.model.settings import BotSpec, Limits
from referee.sandbox.compiler import CompileLimits, Deadline
from referee.util.command_lines import run_command
from referee.util.errors import BadInput
from tests import source_bots as bots
from tests.helpers import elevators, export, samples, standings, write_tournament
from tests.source_bots import write_files
from tests.toolchains import output_of, require_toolchain

docker = pytest.mark.docker
SMALL = CompileLimits(memory_mb=128, scratch_mb=8, program_mb=4, messages_kb=64)
# Each of these rows stands for a compiler that its input has led astray.
ASTRAY = {
    "endless": ("while :; do sleep 1; done", "was stopped after 1 s"),
    "spinning": ("while :; do :; done", "was stopped after 1 s"),
    "memory": ("node -e 'for (a = [];;) a.push(Buffer.alloc(1e7, 1))'", "limit of 128 MiB of memory"),
    "scratch": ("cat /dev/zero > $TMPDIR/a", "ran out of disk space"),
    "program": ("cat /dev/zero > $OUT/a", "ran out of disk space"),
    "messages": ("while :; do echo error error error error; done", "after printing 64 KiB"),
    "sparse": ("""node -e 'fs.writeFileSync(a = "/out/a", ""); fs.truncateSync(a, 1e9)'""", "limit of 4 MiB"),
    "link": ("""node -e 'fs.symlinkSync("/etc/hosts", "/out/a")'""", "is a link or a device"),
}


@pytest.fixture(scope="module")
def compile_with(tmp_path_factory):
    require_toolchain("javascript")
    row = replace(JAVASCRIPT, compile=". ./steps")
    with BotBuilder("docker", Limits(), languages=[row]) as builder:

        def build(script, **more):
            files = {"bot.js": bots.JAVASCRIPT, "steps": script, **more}
            return builder.program(pin_bot(BotSpec("a", "path", str(write_files(tmp_path_factory.mktemp("a"), files)))))

        yield build


@docker
@pytest.mark.parametrize("case", ASTRAY)
def test_a_compile_is_stopped_at_each_limit(compile_with, monkeypatch, case):
    monkeypatch.setattr(compiling, "LIMITS", SMALL._replace(seconds=1) if "1 s" in ASTRAY[case][1] else SMALL)
    with pytest.raises(BadInput, match=ASTRAY[case][1]) as refusal:
        compile_with(ASTRAY[case][0])
    assert len(str(refusal.value)) < 4000


@pytest.mark.parametrize(("share", "seconds"), [(1, 90), (0.25, 360), (0.05, 450), (0, 90)])
def test_a_compiler_is_not_charged_for_a_busy_machine(share, seconds):
    now = began = time.monotonic()
    deadline = Deadline(90, lambda: share * (now - began))
    while not deadline.has_passed(now):
        now += 0.1
    assert 0.98 * seconds < now - began < 1.2 * seconds


@docker
def test_a_compiler_sees_only_its_own_bot(compile_with, tmp_path):
    (tmp_path / "host.secret").touch()
    compile_with("touch /tmp/rival.secret $OUT/rival.secret", **{"rival.secret": ""})
    with pytest.raises(BadInput) as refusal:
        search = r"find / \( -path /proc -o -path /sys \) -prune -o -name '*.secret' -print; exit 1"
        compile_with(search, **{"own.secret": ""})
    assert [word for word in str(refusal.value).split() if word.endswith(".secret")] == ["own.secret"]


@docker
def test_a_bots_image_shares_its_toolchains_layers(compile_with, engine):
    first, second = (engine.image(compile_with(f"echo {n} > $OUT/a").image)["RootFS"]["Layers"] for n in (1, 2))
    assert len(first) > 1 and first[:-1] == second[:-1] and first != second


def test_an_error_has_the_authors_own_name_and_line(tmp_path, sandbox, builder):
    require_toolchain("javascript")
    write_files(tmp_path, {"my bot.js.txt": "// é\r\n\r\nlet = = 1".encode("utf-16")})
    with pytest.raises(BadInput) as refusal:
        builder(sandbox).program(pin_bot(BotSpec("a", "path", str(file := tmp_path / "my bot.js.txt"))))
    assert f"{file}:3\n" in str(refusal.value)
    assert isinstance(error := refusal.value.__context__, CompileError) and error.places == (Place(str(file), 3),)


def test_a_crash_has_the_authors_own_name_and_line(tmp_path):
    require_toolchain("javascript")
    write_files(tmp_path, {"mine.js": "\nthrow new Error('early')"})
    assert "(mine.js:2:7)" in elevators("check", "mine.js", "--sandbox", "process", cwd=tmp_path, expect=1).stdout


def test_an_author_compiles_each_version_once(tmp_path):
    for language in ("cpp", "java", "go"):
        require_toolchain(language)
    files = {"a.cpp.txt": bots.CPP.encode("utf-16"), "Bot (1).java": f"\ufeff{bots.JAVA}", "a_arm.go": bots.GO}
    write_files(tmp_path, files)
    options = {"cwd": tmp_path, "env": {"XDG_CACHE_HOME": str(tmp_path / "cache"), "GOCACHE": str(tmp_path / "go")}}
    first = elevators("match", *files, **options)
    assert first.stderr.count("Compiling") == 3 and "forfeit" not in first.stdout
    (tmp_path / "a_arm.go").write_text(bots.GO + "// changed")
    assert elevators("match", *files, **options).stderr.count("Compiling") == 1


@pytest.mark.posix  # its compiler is a shell script
def test_an_authors_cache_drops_what_went_unused_the_longest(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(compiling, "KEPT_PROGRAMS", 2)
    row = replace(JAVASCRIPT, compile=f'cat "$@" | tee "$OUT/bot" >> {tmp_path}/log', run='cat "$OUT/bot"', version=":")
    with BotBuilder("process", Limits(), languages=[row]) as builder:
        files = [write_files(tmp_path, {f"{name}.js": name}) / f"{name}.js" for name in "abacab"]
        programs = [builder.program(pin_bot(BotSpec("a", "path", str(file)))) for file in files]
        assert "".join(output_of("sh", "-c", program.command) for program in programs) == "abacab"
    assert (tmp_path / "log").read_text() == "abcb"
    assert len(list((tmp_path / "elevators/compiled").iterdir())) == 2


PLAYER = "src/main/java/edu/school/ann"
PROJECTS = {
    "cpp": {"src/main.cpp": f'#include "a.hpp"\n{bots.CPP}', "include/a.hpp": "", "t.cpp": "#include <gtest/gtest.h>"},
    "java": {
        "src/main/java/module-info.java": "module homework {}",
        f"{PLAYER}/Bot.java": bots.JAVA.replace("Player", "Bot").replace("for (", "Cards.main(args); for ("),
        f"{PLAYER}/Cards.java": "package edu.school.ann; class Cards { static void main(String[] a) {} } // é",
        "src/test/java/BotTest.java": "import org.junit.Test;",
    },
    "go": {"go.mod": "module a\n\ngo 1.99.1\n\ntoolchain go1.99.2\n", "main.go": f"// é\n{bots.GO}"},
}


@pytest.mark.parametrize("language", PROJECTS)
def test_a_project_compiles_as_a_windows_editor_leaves_it(tmp_path, builder, language):
    require_toolchain(language)
    write_files(
        tmp_path, {name: text.replace("\n", "\r\n").encode("cp1252") for name, text in PROJECTS[language].items()}
    )
    program = builder("process").program(pin_bot(BotSpec("a", "path", str(tmp_path))))
    (program.folder / "turn").write_bytes(b'{"type": "turn", "legal_moves": ["x"]}\n')
    assert run_command(f"{program.command} < turn 2> log", program.folder) == (0, "x\n")


def test_text_of_an_unknown_encoding_is_not_guessed(tmp_path, builder):
    require_toolchain("javascript")
    write_files(tmp_path, {"mine.js": "// é\rlet url = 'http://é'".encode("cp1252")})
    with pytest.raises(BadInput, match=r"mine.js, line 2: this is not UTF-8 text. Save the file as UTF-8"):
        builder("process").program(pin_bot(BotSpec("a", "path", str(tmp_path / "mine.js"))))


def test_a_duel_takes_an_added_language_and_keeps_to_its_toolchain(tmp_path):
    require_toolchain("javascript")
    row = {"extensions": [".script"], "run": 'node "$ENTRY"', "host_files": ["node"]}

    def duel(games, release, expect=0):
        languages = {"script": row | {"version": f"echo {release}"}}
        write_files(tmp_path, {"a.script": bots.JAVASCRIPT, "t.yaml": json.dumps({"languages": languages})})
        words = f"duel a.script random --tournament t.yaml --players 2 --out out --workers 1 --games {games}"
        return elevators(*words.split(), cwd=tmp_path, expect=expect).stderr

    duel(2, "One")
    assert re.search(r"toolchain of a.script was One .* and is now Two", duel(4, "Two", expect=2))
    assert "holds 2 games already" in duel(4, "One")


@docker
def test_a_version_keeps_its_games_and_its_toolchain(tmp_path, engine):
    require_toolchain("javascript")
    contest = write_tournament(tmp_path / "old", samples("random"), sandbox="docker")
    write_files(tmp_path, {"mine.js": f"{bots.JAVASCRIPT}// {tmp_path}"})
    assert "toolchain" in elevators("submit", tmp_path / "mine.js", "--name", "ann", "--tournament", contest).stdout
    elevators("run", contest)
    games = export(contest.with_name("results"))
    elevators("backup", tmp_path / "copy.zip", "--tournament", contest)
    zipfile.ZipFile(tmp_path / "copy.zip").extractall(home := tmp_path / "new")

    # The copy is as if from a machine with another compiler.
    (record,) = home.glob("*.submissions/toolchains/*.json")
    elsewhere = {"image": "sha256:" + "0" * 64, "identity": "another", "version": "v1.0"}
    record.write_text(json.dumps(json.loads(record.read_text()) | elsewhere))
    contest = write_tournament(home, samples("random"), sandbox="docker", games=8)
    refusal = elevators("run", contest, expect=2).stderr
    assert "built with v1.0" in refusal and "elevators bots recompile" in refusal
    assert "in place of v1.0" in elevators("bots", "recompile", "--tournament", contest).stdout

    # Its images have other ids here, and the bot's own is not there at all.
    record.write_text(json.dumps(json.loads(record.read_text()) | {"image": elsewhere["image"]}))
    with BotBuilder("docker", Limits()) as builder:
        engine.remove_image(builder.program(pin_bot(BotSpec("a", "path", str(tmp_path / "mine.js")))).image)
    assert "Compiling ann" in elevators("run", contest).stderr
    assert standings(home / "results")["ann"]["games"] == 8
    assert all(game in export(home / "results") for game in games)

    # A version that is out of play can come back too, once the organiser has accepted the new toolchain.
    record.write_text(json.dumps(json.loads(record.read_text()) | elsewhere))
    elevators("bots", "withdraw", "ann", "--tournament", contest)
    again = ("submit", tmp_path / "mine.js", "--name", "ann", "--tournament", contest)
    assert "built with v1.0" in elevators(*again, expect=2).stderr
    elevators("bots", "recompile", "--tournament", contest)
    elevators(*again)
