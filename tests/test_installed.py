"""The project as users get it: installed outside the checkout, with the manual's examples run as written."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
from functools import partial
from pathlib import Path

import pytest

from elevators import __version__
from tests.helpers import NO_ENGINE, ROOT, WINDOWS, standings

DOCS = ROOT / "docs"
WORK = "Zoë Ann"
SMALLER = {
    " tune ": " --trials 2 --games 4 --confirm 4",
    " gauntlet ": " --games 12 --players 2",
    " review try-1 --bot ": " --games 4",
}


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"))


def install(folder, source):
    """A new environment that borrows only the dependencies. Returns a function that runs a line in sh or cmd."""
    venv.create(folder / "env")
    paths = sysconfig.get_paths("venv", {"base": folder / "env"})
    pip = [sys.executable, "-m", "pip", "--python", folder / "env", "install", "--quiet", "--no-deps", source]
    subprocess.run(pip, check=True)
    borrowed = [path for path in sys.path if path.startswith(sysconfig.get_path("purelib"))]
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(borrowed + ["import pywin32_bootstrap"] * WINDOWS))
    (folder / WORK).mkdir()

    def shell(line, within=".", **env):
        env = {**os.environ, "PATH": paths["scripts"] + os.pathsep + os.environ["PATH"], "PYTHONPATH": "", **env}
        done = subprocess.run(line, shell=True, cwd=folder / WORK / within, env=env, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout.decode()

    code = "import elevators, referee; print(elevators.__file__, referee.__file__)"
    assert shell(f'python -c "{code}"').count(paths["purelib"]) == 2
    return shell


def plays_the_starter_tournament(shell, folder):
    league = folder / WORK / "league"
    shell("elevators init league")
    file = league / "tournament.yaml"
    file.write_bytes(file.read_bytes().replace(b"\ngames: 48", b"\ngames: 1"))
    shell("elevators run league")
    assert [bot["games"] for bot in standings(league / "results").values()] == [4] * 5
    assert (league / "results/report/index.html").exists()


def build(folder, kind):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", folder / "dist"], cwd=ROOT, check=True
    )
    (file,) = (folder / "dist").iterdir()
    assert file.name.startswith(f"elevators_arena-{__version__}")
    return file


@pytest.mark.slow
def test_from_the_sdist_the_tournament_works(tmp_path):
    with tarfile.open(sdist := build(tmp_path, "sdist")) as archive:
        names = [name.partition("/")[2] for name in archive.getnames()]
    assert "LICENSE" in names
    assert [name for name in names if re.search(r"^tests/|\.sqlite|(^|/)target/", name)] == []
    plays_the_starter_tournament(install(tmp_path, sdist), tmp_path)


def test_the_changelog_and_the_rust_sdk_follow_the_version():
    assert re.search(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))[1] == __version__
    assert f'version = "{__version__}"' in (ROOT / "sdk/rust/Cargo.toml").read_text(encoding="utf-8")


@pytest.mark.slow
def test_from_a_wheel_the_tournament_and_the_tutorial_work(tmp_path):
    shell = install(tmp_path, build(tmp_path, "wheel"))
    plays_the_starter_tournament(shell, tmp_path)
    said = ""
    for language, code in blocks(DOCS / "entrant/README.md"):
        if language == "python":
            (tmp_path / WORK / code.split()[1]).write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                line += next((sizes for command, sizes in SMALLER.items() if command in line), "")
                said += shell(re.sub("GAME", lambda _, said=said: re.findall(r"(?m)^\w{12}-\d+", said)[0], line))
    assert re.search("(?m)^better: mybot is better than v1", said)
    assert "All checks passed" in said
    assert "2 passed" in shell("python -m pytest -q -p no:cacheprovider", within="mybot")
    shell("elevators new crab --lang rust")
    names = (".gitignore", "Cargo.toml", "src/bot.rs", "sdk/Cargo.toml", "sdk/src/pb.rs")
    assert [name for name in names if not (tmp_path / WORK / "crab" / name).exists()] == []
    assert list(tmp_path.glob("env/**/site-packages/elevators/py.typed"))


@pytest.mark.slow
def test_from_a_git_url_the_tournament_works(tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this needs git and a checkout")
    plays_the_starter_tournament(partial(install(tmp_path, f"git+{ROOT.as_uri()}"), **NO_ENGINE), tmp_path)
