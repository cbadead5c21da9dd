import gzip
import io
import json
import stat
import tarfile
import zipfile

import pytest

from referee.bots import archives
from referee.bots.source import read_source
from referee.submissions import tarballs
from referee.submissions.uploads import Tarball, open_upload
from referee.util.errors import BadInput


def zipped(tmp_path, entries):
    with zipfile.ZipFile(tmp_path / "bot.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return open_upload(tmp_path / "bot.zip")


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    "entries",
    [
        {"bot.py": "a\r\n", "lib/é.py": "b"},
        {"my bot/": "", "my bot/bot.py": "a\r\n", "my bot/lib/é.py": "b", "__MACOSX/my bot/._bot.py": "x"},
        {"x\\y\\bot.py": "a\r\n", "x\\y\\lib\\é.py": "b", "x\\y\\.git\\HEAD": "x", "x/.DS_Store": "x"},
        {
            "./bot.py": "a\r\n",
            "lib/é.py": "b",
            link(".venv/bin/python"): "/usr/bin/python",
            "env/pyvenv.cfg": "",
            link("env/lib64"): "lib",
        },
        {"clever.py": "a\r\n", "lib/é.py": "b"},
    ],
)
def test_zips_as_people_make_them_give_the_same_bot(tmp_path, entries):
    (tmp_path / "plain/lib").mkdir(parents=True)
    (tmp_path / "plain/bot.py").write_bytes(b"a\r\n")
    (tmp_path / "plain/lib/é.py").write_text("b")
    assert zipped(tmp_path, entries).content_hash == read_source(tmp_path / "plain").content_hash


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        ({"../out.py": ""}, "points outside"),
        ({"a\\..\\..\\out.py": ""}, "points outside"),
        ({"/out.py": ""}, "points outside"),
        ({"C:/out.py": ""}, "points outside"),
        ({link("data"): "../bot.zip"}, "is a link"),
        ({"bot.py/x": ""}, "both as a file and as a folder"),
        ({"n" * 300: ""}, "too long a path"),
        ({"big": bytes(3 << 20)}, "more than a bot's limit"),
        ({str(number): "" for number in range(30)}, "more than a bot's limit"),
    ],
)
def test_a_zip_stays_inside_its_folder_and_limits(tmp_path, monkeypatch, entries, complaint):
    monkeypatch.setattr(archives, "MAX_BYTES", 2 << 20)
    monkeypatch.setattr(archives, "MAX_FILES", 20)
    with pytest.raises(BadInput, match=complaint):
        zipped(tmp_path, {"bot.py": "", **entries})
    assert not list(tmp_path.rglob("out.py"))


def test_other_files_are_named_for_what_they_are_not(tmp_path):
    with pytest.raises(BadInput, match=r"neither a bot\.py"):
        zipped(tmp_path, {"a.py": "", "b.py": ""})
    for name, complaint in [("cut.zip", "cannot be read"), ("notes.txt", "is not a .py file")]:
        (tmp_path / name).write_bytes((tmp_path / "bot.zip").read_bytes()[:30] if "zip" in name else b"notes")
        with pytest.raises(BadInput, match=complaint):
            open_upload(tmp_path / name)


def tar_of(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                archive.addfile(entry)
            else:
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def saved_image(architecture="amd64", layer=None, images=1):
    manifest = [{"Config": "c.json", "RepoTags": ["elevators-base:latest"], "Layers": ["l/layer.tar"]}] * images
    return tar_of(
        {
            "manifest.json": json.dumps(manifest).encode(),
            "repositories": b'{"elevators-base": {"latest": "l"}}',
            "index.json": b'{"annotations": "elevators-base"}',
            "c.json": json.dumps({"os": "linux", "architecture": architecture}).encode(),
            "l/layer.tar": layer or tar_of({"bot": b"x"}),
        }
    )


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_tarball_loses_its_tags(tmp_path, pack):
    (tmp_path / "in").write_bytes(pack(saved_image()))
    assert open_upload(tmp_path / "in") == Tarball(tmp_path / "in")
    tarballs.repack(tmp_path / "in", tmp_path / "out.tar", "amd64")
    assert b"elevators-base" not in (tmp_path / "out.tar").read_bytes()
    with tarfile.open(tmp_path / "out.tar") as archive:
        assert archive.extractfile("0.tar").read() == tar_of({"bot": b"x"})


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (saved_image("arm64"), "for linux/arm64, but this engine runs linux/amd64"),
        (saved_image(images=2), "holds 2 images"),
        (saved_image(layer="/etc/hostname"), "not a whole tarball"),
        (saved_image()[:2000], "not a whole tarball"),
        (gzip.compress(b"not a tar" * 100), "not a whole tarball"),
        (gzip.compress(bytes(9 << 20)), "more than the limit"),
        (saved_image(layer=gzip.compress(tar_of({"zeros": bytes(9 << 20)}))), "more than the limit"),
    ],
    ids=["arm", "two", "link", "cut", "text", "bomb", "layer bomb"],
)
def test_a_wrong_tarball_is_refused(tmp_path, monkeypatch, content, complaint):
    monkeypatch.setattr(tarballs, "MAX_BYTES", 2 << 20)
    (tmp_path / "in").write_bytes(content)
    with pytest.raises(BadInput, match=complaint):
        tarballs.repack(tmp_path / "in", tmp_path / "out.tar", "amd64")
