import functools
import http.server
import os
import threading
import zipfile

import pytest

from referee.handin.hand_in import open_source
from referee.handin.source import read_source
from referee.packages.requirements import Requirements, read_requirements
from referee.packages.wheels import install_requirements, requirement_warnings, unpacked_wheels
from referee.util.errors import BadInput, HostError
from tests.helpers import WINDOWS, log_of, play, samples, standings, write_bot
from tests.submissions.hand_ins import bot, notebook, write_files


def test_the_hash_follows_the_source_and_ignores_clutter(tmp_path):
    write_bot(tmp_path, "bot")
    before = read_source(tmp_path).content_hash
    assert open_source(tmp_path / "bot.py").content_hash == before
    for clutter in (".git/HEAD", "env/pyvenv.cfg", "__pycache__/bot.pyc", "old/tournament.sqlite", ".DS_Store"):
        (tmp_path / clutter).parent.mkdir(exist_ok=True)
        (tmp_path / clutter).write_text("x")
    (tmp_path / "cup.yml.bak").write_text("seed: s\nBots: []", encoding="utf-16")
    assert open_source(tmp_path).content_hash == before
    (tmp_path / "weights.yaml").write_text("a: 1")
    assert open_source(tmp_path).content_hash != before


@pytest.mark.parametrize("target", ["../secret", "..", "results/tournament.sqlite", "nowhere"])
@pytest.mark.posix  # Windows lets only an administrator make a symbolic link
def test_a_link_brings_in_nothing_from_elsewhere(tmp_path, target):
    write_bot(tmp_path / "bot", "bot")
    (tmp_path / "bot/results").mkdir()
    (tmp_path / "secret").touch()
    (tmp_path / "bot/results/tournament.sqlite").touch()
    (tmp_path / "bot/data").symlink_to(target)
    with pytest.raises(BadInput, match="is a link"):
        read_source(tmp_path / "bot")


def requirements(tmp_path, text, encoding="utf-8", top=""):
    write_bot(tmp_path, "bot", top=top)
    (tmp_path / "requirements.txt").write_text(text, encoding=encoding)
    return read_requirements(read_source(tmp_path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_requirements_are_taken(tmp_path, encoding):
    text = (
        "# mine\r\nnumpy >= 1.26, <3  # why\r\n\r\nsix==1.16.0\r\nrich[jupyter]\r\ngrpcio==1.0\r\nelevators_arena\r\n"
    )
    assert requirements(tmp_path, text, encoding).wanted == ("numpy>=1.26,<3", "rich[jupyter]", "six==1.16.0")


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("--index-url http://localhost/simple", "a pip option"),
        ("-e .", "a pip option"),
        ("numpy --no-binary numpy", "a pip option"),
        ("git+https://localhost/x", "a URL"),
        ("x @ https://localhost/x", "a URL"),
        ("./vendor", "a path"),
        ("x.tar.gz", "a path"),
        ("x-1-py3-none-any.whl", "a path"),
        ("x===./vendor", "a path"),
    ],
)
def test_other_requirements_never_reach_pip_and_are_named(tmp_path, line, kind):
    found = requirements(tmp_path, f"six\n{line}\n")
    assert (found.wanted, found.warnings) == (
        ("six",),
        (f"requirements.txt, line 2: {line!r} is {kind}, so it is passed over.",),
    )


@pytest.mark.parametrize(
    "sdk",
    [
        "elevators-arena @ file:///C:/course/arena",
        "-e git+https://localhost/arena.git@3fa9#egg=elevators_arena",
        "-e file:///C:/course/arena",
        "# Editable install with no version control (elevators-arena==0.1.0)\r\n-e c:\\course\\arena",
    ],
)
def test_a_freeze_gives_what_the_author_added_or_imports(tmp_path, sdk):
    lines = ["colorama==0.4.6", sdk, "grpcio==1.86.0", "numpy==2.1.0", "pywin32==306", "rich==13.7.1"]
    lines += ["torch==2.1+cpu", "shap @ file:///croot/shap_1/work", "a; os_name == 'nt'", "b==1; os_name != 'nt' \\"]
    found = requirements(tmp_path, "\r\n".join([*lines, "  --hash=sha256:00"]), "utf-16", top="import numpy")
    assert found == Requirements(
        ("a" if WINDOWS else "b==1", "numpy==2.1.0", "shap", "torch==2.1"), ("numpy==2.1.0",), ()
    )


NUMPY, PROJECT = bot(top="import numpy"), "[project]\ndependencies = ['numpy']"
OPTIONAL = bot(top="try:\n    import numba\nexcept ImportError:\n    pass")


@pytest.mark.parametrize(
    ("files", "wanted", "imported"),
    [
        (
            {"a.ipynb": notebook("%pip install numpy six==2", NUMPY), "requirements.txt": "six==1"},
            "numpy six==1",
            "numpy",
        ),
        (
            {"a.ipynb": notebook("!pip install -r requirements.txt -i https://x", bot()), "requirements.txt": "six"},
            "six",
            "",
        ),
        ({"a.ipynb": notebook("pip install numpy", NUMPY)}, "numpy", "numpy"),
        (
            {"bot.py": bot(top="import torch"), "requirements.txt": "torch\ntorch-directml"},
            "torch torch-directml",
            "torch",
        ),
        ({"bot.py": bot(top="import typing"), "requirements.txt": "typing-inspection"}, "typing-inspection", ""),
        ({"bot.py": OPTIONAL, "requirements.txt": "numba==0.1"}, "numba==0.1", ""),
        (
            {"bot.py": NUMPY, "requirements.txt": "-r r/a.txt", "r/a.txt": "numpy\n-r ../requirements.txt"},
            "numpy",
            "numpy",
        ),
        ({"bot.py": NUMPY, "config/requirements.txt": "numpy"}, "numpy", "numpy"),
        ({"bot.py": NUMPY, "pyproject.toml": PROJECT}, "numpy", "numpy"),
        ({"hw/bot.py": NUMPY, "requirements.txt": "numpy"}, "numpy", "numpy"),
        ({"bot.py": bot(), "pyproject.toml": PROJECT, "plots/requirements.txt": b"\xff"}, "", ""),
        ({"bot.py": bot(), "pyproject.toml": PROJECT, "plot.py": "import numpy"}, "", ""),
    ],
)
def test_packages_are_found_where_authors_list_them(tmp_path, files, wanted, imported):
    found = read_requirements(open_source(write_files(tmp_path, files)))
    assert found == Requirements(tuple(wanted.split()), tuple(imported.split()))


@pytest.mark.slow
def test_a_bot_gets_its_requirements(tmp_path, sandbox):
    write_bot(
        tmp_path / "n", "bot", "assert numpy.linalg.det(numpy.eye(3)) == 1", top="import numpy; print(numpy.__file__)"
    )
    (tmp_path / "n/requirements.txt").write_text("numpy\n")
    results = play(tmp_path, [{"name": "n", "path": "n"}, *samples("random")], sandbox=sandbox)
    assert standings(results)["n"]["forfeits"] == {}
    assert "site-packages" not in log_of(results, "n")


@pytest.mark.slow
def test_a_package_named_like_a_network_failure_is_the_bots_mistake(tmp_path, monkeypatch):
    """The index is a server of this test's, which has a wheel of protobuf and nothing else."""
    (tmp_path / "protobuf").mkdir()
    with zipfile.ZipFile(tmp_path / "protobuf/protobuf-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("protobuf-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: protobuf\nVersion: 1.0\n")
        wheel.writestr("protobuf-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as index:
        threading.Thread(target=index.serve_forever, daemon=True).start()
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        settings = {"INDEX_URL": f"http://127.0.0.1:{index.server_port}", "CONFIG_FILE": os.devnull, "RETRIES": "1"}
        for name, value in settings.items():
            monkeypatch.setenv(f"PIP_{name}", value)
        with pytest.raises(BadInput, match="no wheels satisfy"):
            unpacked_wheels(["NewConnectionError"])
        index.shutdown()
    with pytest.raises(HostError, match="Check the network"):
        unpacked_wheels(["any-package"])


@pytest.mark.slow
def test_packages_that_cannot_be_installed_are_left_out_unless_imported(tmp_path, monkeypatch):
    def wheel(name, needs="", size=0):
        with zipfile.ZipFile(tmp_path / f"{name}-1.0-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr(
                f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{needs}"
            )
            file.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            file.writestr(f"{name}-1.0.dist-info/RECORD", "")
            file.writestr(f"{name}.bin", bytes(size))

    (tmp_path / "built").mkdir()
    (tmp_path / "built/setup.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    wheel("good"), wheel("big", size=3 << 20), wheel("odd", f"Requires-Dist: built @ {(tmp_path / 'built').as_uri()}\n")
    for name, value in {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": tmp_path, "XDG_CACHE_HOME": tmp_path / "cache"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # which pip reads as: build with what is installed
    wanted = Requirements(("absent", "good"))
    assert (install_requirements(wanted) / "good.bin").exists()
    assert requirement_warnings(wanted, None)[0].endswith("none of them: absent.")
    for name, complaint in [("absent", "No matching"), ("big", "more than the limit of 1 MiB"), ("odd", "only wheels")]:
        with pytest.raises(BadInput, match=complaint):
            install_requirements(Requirements((name,), (name,)), most_mb=1)
    assert install_requirements(Requirements(("big",)), most_mb=1) is None
    assert (install_requirements(Requirements(("big",)), most_mb=9) / "big.bin").exists()
    assert not (tmp_path / "ran").exists()
