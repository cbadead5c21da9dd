import functools
import http.server
import os
import threading
import zipfile

import pytest

from referee.bots.requirements import read_requirements, unpacked_wheels
from referee.bots.source import read_source
from referee.util.errors import BadInput, HostError
from tests.helpers import log_of, play, samples, standings, write_bot


def test_the_hash_follows_the_source_and_ignores_clutter(tmp_path):
    write_bot(tmp_path, "bot")
    before = read_source(tmp_path).content_hash
    assert read_source(tmp_path / "bot.py").content_hash == before
    for clutter in (".git/HEAD", "env/pyvenv.cfg", "__pycache__/bot.pyc", "old/tournament.sqlite", ".DS_Store"):
        (tmp_path / clutter).parent.mkdir(exist_ok=True)
        (tmp_path / clutter).write_text("x")
    (tmp_path / "cup.yml.bak").write_text("seed: s\nBots: []", encoding="utf-16")
    assert read_source(tmp_path).content_hash == before
    (tmp_path / "weights.yaml").write_text("a: 1")
    assert read_source(tmp_path).content_hash != before


@pytest.mark.parametrize("target", ["../secret", "..", "results/tournament.sqlite", "nowhere"])
def test_a_link_brings_in_nothing_from_elsewhere(tmp_path, target):
    write_bot(tmp_path / "bot", "bot")
    (tmp_path / "bot/results").mkdir()
    (tmp_path / "secret").touch()
    (tmp_path / "bot/results/tournament.sqlite").touch()
    (tmp_path / "bot/data").symlink_to(target)
    with pytest.raises(BadInput, match="is a link"):
        read_source(tmp_path / "bot")


def requirements(tmp_path, text, encoding="utf-8"):
    write_bot(tmp_path, "bot")
    (tmp_path / "requirements.txt").write_text(text, encoding=encoding)
    return read_requirements(read_source(tmp_path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_requirements_are_taken(tmp_path, encoding):
    text = (
        "# mine\r\nnumpy >= 1.26, <3  # why\r\n\r\nsix==1.16.0\r\nrich[jupyter]\r\ngrpcio==1.0\r\nelevators_arena\r\n"
    )
    assert requirements(tmp_path, text, encoding) == ("numpy>=1.26,<3", "rich[jupyter]", "six==1.16.0")


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("--index-url http://localhost/simple", "a pip option"),
        ("-e .", "a pip option"),
        ("numpy --no-binary numpy", "a pip option"),
        ("git+https://localhost/x", "a URL"),
        ("x @ file:///x", "a URL"),
        ("./vendor", "a path"),
        ("x.tar.gz", "a path"),
        ("x-1-py3-none-any.whl", "a path"),
        ("numpy; os_name == 'nt'", "a requirement with a marker"),
    ],
)
def test_other_requirements_are_refused_by_name(tmp_path, line, kind):
    with pytest.raises(BadInput, match=f"line 2: .* is {kind}"):
        requirements(tmp_path, f"six\n{line}\n")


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
