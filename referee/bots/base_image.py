"""The image that Python bots sit on: an interpreter, grpcio, protobuf and the SDK."""

import fcntl
import hashlib
import importlib.metadata
import os
import py_compile
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import elevators
from referee.bots import host_python
from referee.bots.builds import add_layer
from referee.bots.wheels import linux_target, unpacked_wheels
from referee.sandbox.engine import Engine, engine_errors
from referee.util.errors import HostError

NAME = "elevators-base"
PARENT_VARIABLE = "ELEVATORS_PYTHON_IMAGE"
BOT_FOLDER = "/bot"
REQUIREMENTS_FOLDER = "/opt/requirements"
_SETTINGS = f"""ENV PYTHONPATH=/opt/elevators:/opt/grpc:{REQUIREMENTS_FOLDER}
WORKDIR {BOT_FOLDER}
CMD ["python3", "bot.py"]"""


@dataclass(frozen=True)
class BaseImage:
    id: str
    wheel_target: tuple[str, ...]  # pip's options for wheels that run on it


def ensure_base_image(engine: Engine, say: Callable[[str], None]) -> BaseImage:
    """Find or build this SDK's base image. It is also tagged `elevators-base`, for Dockerfiles to start from."""
    sdk = Path(elevators.__file__).parent
    lock = os.open(sdk, os.O_RDONLY)
    try:
        with suppress(OSError):  # where the file system has no locks, two first runs at once each build it
            fcntl.flock(lock, fcntl.LOCK_EX)
        return _build(engine, sdk, say)
    finally:
        os.close(lock)


def _build(engine: Engine, sdk: Path, say: Callable[[str], None]) -> BaseImage:
    parent, target = _python_image(engine, say)
    files = sorted(sdk.rglob("*.py"))
    digest = hashlib.sha256((parent + _SETTINGS + host_python.fingerprint()).encode())
    for file in files:
        digest.update(file.name.encode() + file.read_bytes())
    tag = f"{NAME}:{digest.hexdigest()[:16]}"
    if (image := engine.image_id(tag)) is None:
        say("Building the base image for Python bots.")
        with tempfile.TemporaryDirectory() as scratch:
            for file in files:
                copy = Path(scratch, file.relative_to(sdk))
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, copy)
                # The root is read-only in play, so without this every start would compile the SDK again.
                py_compile.compile(
                    str(copy), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH, dfile=file.name
                )
            folders = {"/opt/elevators/elevators": Path(scratch)}
            if target:
                pins = [f"{name}=={importlib.metadata.version(name)}" for name in ("grpcio", "protobuf")]
                folders["/opt/grpc"] = unpacked_wheels(pins, target)
            image = add_layer(engine, tag, parent, folders, _SETTINGS)
    if engine.image_id(NAME) != image:
        with engine_errors():
            engine.api.tag(image, NAME, force=True)
    return BaseImage(image, target)


def _python_image(engine: Engine, say: Callable[[str], None]) -> tuple[str, tuple[str, ...]]:
    chosen = os.environ.get(PARENT_VARIABLE)
    name = chosen or f"python:{sysconfig.get_python_version()}-slim"
    host_fits = sys.platform == "linux" and engine.runs_this_machines_programs()
    if name == "host" or (not chosen and host_fits and engine.image_id(name) is None):
        return _from_host(engine, say), ()
    if engine.image_id(name) is None:
        say(f"Pulling {name}.")
        try:
            with engine_errors():
                engine.api.pull(name)
            engine.require_image(name)
        except HostError as error:
            if not host_fits:
                raise HostError(
                    f"Cannot pull {name}. Load it into Docker, or name another in {PARENT_VARIABLE}. {error}"
                ) from None
            say(f"{name} cannot be pulled, so this machine's Python takes its place.")
            return _from_host(engine, say), ()
    with engine_errors():
        details = engine.api.inspect_image(name)
    variables = dict(entry.partition("=")[::2] for entry in details["Config"]["Env"] or ())
    version = variables.get("PYTHON_VERSION", sysconfig.get_python_version())
    return details["Id"], linux_target(".".join(version.split(".")[:2]), details["Architecture"])


def _from_host(engine: Engine, say: Callable[[str], None]) -> str:
    prefix = host_python.PREFIX
    settings = [f"ENV PATH={prefix}/bin:/usr/bin:/bin PYTHONHOME={prefix} LD_LIBRARY_PATH={prefix}/lib"]
    settings += [f"ENV PYTHONUSERBASE={prefix} LANG=C.UTF-8"]  # Debian's Python looks in site-packages only so
    version = hashlib.sha256((host_python.fingerprint() + Path(host_python.__file__).read_text()).encode()).hexdigest()[
        :16
    ]
    tag = f"elevators-python:{version}"
    if engine.image_id(tag) is None:
        say("Making a Python image from this machine's interpreter.")
        with tempfile.TemporaryFile() as root, engine_errors():
            host_python.write_root(root)
            root.seek(0)
            engine.api.import_image_from_data(root, "elevators-python", version, changes=settings)
    return engine.require_image(tag)
