import platform
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from referee.images import base_image, host_python, host_root
from referee.images.builds import add_layer
from referee.images.toolchains import _output_in
from referee.packages.wheel_target import WheelTarget
from referee.util.errors import HostError
from tests.sandbox.made_up_wheels import pip_settings


@pytest.mark.skipif(sys.platform != "linux", reason="the image is made only from a Linux host")
def test_an_interpreter_that_loads_no_zlib_still_gives_wheels_one():
    program = Path(shutil.which("true"))
    assert "libz" not in subprocess.check_output(["ldd", program], text=True)
    names = {Path(path).name for path in host_root.shared_libraries([program], host_python._WHEEL_LIBRARIES)}
    assert {"libz.so.1", "libstdc++.so.6", "libm.so.6", "libresolv.so.2"} <= names


@pytest.mark.docker
@pytest.mark.parametrize(
    ("config", "python"),
    [
        ({"Config": {"Env": ["PATH=/bin", "PYTHON_VERSION=3.15.0rc1"]}}, "3.15.0"),
        ({"Config": {"Env": None}}, None),
        ({"Config": {}}, None),
    ],
)
def test_the_images_python_is_read_from_any_engines_answer(engine, monkeypatch, caplog, config, python):
    """From API 1.52 an empty Env is left out, which an older engine cannot be made to do."""
    monkeypatch.setenv(base_image.PARENT_VARIABLE, "some-python")
    monkeypatch.setattr(engine.api, "inspect_image", lambda _: {"Id": "sha256:0", "Architecture": "arm64", **config})
    expected = WheelTarget(python or platform.python_version(), "arm64")
    assert base_image._python_image(engine) == ("sha256:0", expected)
    assert ["sets no PYTHON_VERSION" in line for line in caplog.messages] == ([] if python else [True])


@pytest.mark.slow
def test_no_grpcio_for_the_image_is_not_a_bots_mistake(tmp_path, monkeypatch):
    for name, value in {**pip_settings(tmp_path), "PIP_NO_INDEX": "1"}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(HostError, match=r"grpcio==.*Python 3.12.4 on aarch64. Run `pip install --upgrade"):
        base_image._sdk_wheels(WheelTarget("3.12.4", "arm64"))


@pytest.mark.docker
@pytest.mark.slow
def test_a_start_compiles_nothing_on_an_image_that_came_without_bytecode(engine, monkeypatch, tmp_path):
    """As the official images do."""
    strip = "import pathlib; [path.unlink() for path in list(pathlib.Path('/usr/local').rglob('*.pyc'))]"
    steps, tag = f'RUN ["python3", "-B", "-c", "{strip}"]', f"elevators-test:{secrets.token_hex(8)}"
    bare = add_layer(engine, tag, base_image.ensure_base_image(engine).id, {"/none": tmp_path}, steps, offline=True)
    monkeypatch.setattr(base_image, "_python_image", lambda _: (bare, None))
    monkeypatch.setattr(base_image, "NAME", f"elevators-test-{secrets.token_hex(4)}")
    based = base_image.ensure_base_image(engine).id
    specs = "[vars(module).get('__spec__') for module in list(sys.modules.values())]"
    lacking = f"[spec.name for spec in {specs} if spec and spec.cached and not os.path.exists(spec.cached)]"
    start = f'python3 -B -c "import os, sys, elevators.stream, grpc._channel, json; print({lacking})"'
    before, after = (_output_in(engine, image, start) for image in (bare, based))
    for each in (*engine.image(based)["RepoTags"], tag):
        engine.remove_image(each)
    assert "'typing'" in before and "'grpc'" in before
    assert after.strip() == "[]"
