"""Builds on hosts that are set up otherwise than the plainest."""

import json
import os
import secrets
import socket
import tarfile
import tempfile
from contextlib import suppress
from functools import partial

import pytest

from referee.images import builds, layers
from referee.images.base_image import ensure_base_image
from referee.images.loaded_images import find_image, tag_of
from referee.images.pinning import pin_bot
from referee.model.settings import BotSpec
from referee.sandbox.engine import error_in
from referee.sandbox.engine_kinds import is_podman
from referee.submissions.packing import pack
from referee.submissions.tarballs import repack
from referee.submissions.uploads import LocalImage, open_upload
from referee.util.errors import BadInput, HostError
from tests.image_archives import classic_archive, image_of, tar_of


@pytest.fixture
def tag(engine):
    yield (tag := f"elevators-test:{secrets.token_hex(4)}")
    with suppress(HostError):
        engine.remove_image(tag)


@pytest.fixture
def folder(tmp_path):
    """A bot with a Dockerfile that needs no other image."""
    (folder := tmp_path / "bot").mkdir()
    (folder / "Dockerfile").write_text('FROM scratch\nCOPY bot /\nENTRYPOINT ["/bot"]\n')
    (folder / "bot").write_text(secrets.token_hex(8))
    return folder


@pytest.fixture
def foreign(engine, tmp_path, tag, monkeypatch):
    """The platform of an image under `tag` that this engine cannot run."""
    monkeypatch.setattr(builds, "_has_buildx", lambda: False)  # which could ask a registry for another platform's
    architecture = "arm64" if engine.architecture == "amd64" else "amd64"
    layers = [] if engine.has_containerd_store else [tar_of({"own": b""})]  # that store would not unpack them
    image = image_of(*layers, architecture=architecture, Labels={"own": tag})
    (tmp_path / "in").write_bytes(classic_archive(image))
    repack(tmp_path / "in", tmp_path / "out", f"linux/{architecture}")
    with (tmp_path / "out").open("rb") as archive:
        engine.load_images(archive, [loaded := tag_of(image.identity)])
    engine.api.tag(loaded, *tag.split(":"))
    engine.remove_image(loaded)
    return f"linux/{architecture}"


@pytest.mark.docker
@pytest.mark.filterwarnings("ignore:docker-credential")
def test_a_credential_helper_that_is_not_installed_stops_nothing(tmp_path, engine, monkeypatch, folder, tag):
    (tmp_path / "config.json").write_text(json.dumps({"credsStore": "absent"}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    built = builds.build_dockerfile(engine, tag, folder)
    assert builds.add_layer(engine, tag, built, {"/more": folder}) != built
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(HostError, match="connection refused"):  # so the engine was asked
            engine.pull(f"127.0.0.1:{closed.getsockname()[1]}/python:3")


@pytest.mark.docker
def test_a_context_names_no_user_of_the_hosts(engine, monkeypatch, folder, tag):
    owners, build = [], builds._api_build

    def watched(engine, context, *arguments):
        with tarfile.open(fileobj=context) as archive:
            owners.append({(entry.uid, entry.gid) for entry in archive})
        context.seek(0)
        return build(engine, context, *arguments)

    if os.getuid() == 0:
        os.chown(folder / "bot", 1_000_000, 1_000_000)
    monkeypatch.setattr(builds, "_api_build", watched)
    monkeypatch.setattr(builds, "_has_buildx", lambda: False)
    builds.add_layer(engine, tag, builds.build_dockerfile(engine, tag, folder), {"/more": folder})
    assert owners == [{(0, 0)}] * 2


@pytest.mark.docker
def test_a_layer_is_not_looked_for_among_images_that_may_be_going(engine, tmp_path):
    parent, tags = ensure_base_image(engine).id, [f"elevators-test:{secrets.token_hex(8)}" for _ in range(2)]
    (tmp_path / "bot.py").write_text("")
    first, second = (builds.add_layer(engine, tag, parent, {"/bot": tmp_path}) for tag in tags)
    for tag in tags:
        engine.remove_image(tag)
    assert first != second


@pytest.mark.docker
def test_a_commit_has_a_builds_time_and_clears_up_after_killed_ones(engine, tmp_path, monkeypatch, tag):
    parent, commit, waits = ensure_base_image(engine).id, type(engine.api).commit, []
    monkeypatch.setattr(layers, "_NAME", name := f"elevators-test-{secrets.token_hex(4)}-")
    old, recent = (engine.api.create_container(parent, name=name + age)["Id"] for age in ("old", "recent"))
    listed = partial(engine.api.containers, all=True, filters={"name": name})

    def with_one_a_day_old(**_):
        return [each | {"Created": each["Created"] - 86_400 * (each["Id"] == old)} for each in listed()]

    monkeypatch.setattr(engine.api, "containers", with_one_a_day_old)
    monkeypatch.setattr(type(engine.api), "commit", lambda api, *rest: waits.append(api.timeout) or commit(api, *rest))
    layers.commit_layer(engine, tag, parent, {"/bot": tmp_path})
    left = [each["Id"] for each in listed()]
    for each in left:
        engine.remove_container(each)
    assert (left, waits) == ([recent], [builds.BUILD_SECONDS])


@pytest.mark.docker
def test_the_classic_builder_is_not_given_a_heredoc(engine, tmp_path, monkeypatch):
    if is_podman(engine.about):
        pytest.skip("Podman builds heredocs")
    monkeypatch.setattr(builds, "_has_buildx", lambda: False)
    (tmp_path / "Dockerfile").write_text("FROM scratch\nRUN cat <<EOF > bot.py\nprint(1)\nEOF\n")
    with pytest.raises(BadInput, match="line 2: this needs BuildKit"):
        builds.build_dockerfile(engine, "unused", tmp_path)


def test_an_error_is_read_from_either_field():
    events = [{"errorDetail": {"message": "new"}}, {"error": "old"}, {"stream": "error"}]
    assert list(map(error_in, events)) == ["new", "old", ""]


@pytest.mark.docker
def test_an_image_for_another_platform_is_refused_again_once_it_is_built(engine, builder, folder, tag, foreign):
    (folder / "Dockerfile").write_text(f"FROM {tag}\nCOPY bot /\n")
    bot, docker = pin_bot(BotSpec("arm", "path", str(folder))), builder("docker")
    for _ in range(2):
        with pytest.raises(BadInput, match=f"is for {foreign}, but this engine runs {engine.platform}"):
            docker.program(bot)
    engine.remove_image(docker.new_images[-1])


@pytest.mark.docker
def test_an_entrant_builds_for_the_servers_platform_or_is_told_how(engine, tmp_path, folder, tag, foreign):
    def sent(upload, platform):
        with tempfile.TemporaryDirectory(dir=tmp_path) as scratch:
            path = pack(upload, "ann", platform, tmp_path / scratch)
            return repack(path, tmp_path / "out", platform).identity

    assert sent(LocalImage(tag), foreign) == repack(tmp_path / "in", tmp_path / "out", foreign).identity
    with pytest.raises(BadInput, match=f"the server runs {engine.platform}.* build --platform {engine.platform} "):
        sent(LocalImage(tag), engine.platform)
    (folder / "Dockerfile").write_text(f"FROM {tag}\nCOPY bot /\n")
    if built := find_image(engine, identity := sent(open_upload(folder), foreign)):
        engine.remove_image(built)
    assert identity != sent(LocalImage(tag), foreign)
    for steps, complaint in [
        ("FROM elevators-base", "Take the Dockerfile out"),
        (f'FROM {tag}\nRUN ["/bot"]', f"(?s)did not build.*qemu-user-static.*--platform {foreign}"),
    ]:
        (folder / "Dockerfile").write_text(steps)
        with pytest.raises(BadInput, match=complaint):
            sent(open_upload(folder), foreign)


@pytest.mark.docker
@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("write /bot: no space left on device", "disk is full"),
        ('exec: "docker-credential-absent": executable file not found', "names docker-credential-absent"),
        ("client version 1.12 is too old", "buildx cannot build even the smallest image"),
    ],
)
def test_a_buildx_that_fails_every_build_is_put_down_to_its_cause(engine, tmp_path, folder, monkeypatch, said, cause):
    if is_podman(engine.about):
        pytest.skip("Podman does not build through buildx")
    (tmp_path / "config.json").write_text(json.dumps({"credsStore": "absent"}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setattr(builds, "_has_buildx", lambda: True)
    monkeypatch.setattr(builds, "_buildx_build", lambda *_: said)
    monkeypatch.setattr(engine.api, "import_image_from_data", lambda root: "no space left on device")
    with pytest.raises(HostError, match=cause):
        builds.build_dockerfile(engine, "unused", folder)
