"""The image that Python bots sit on: an interpreter, grpcio, protobuf and the SDK."""

import hashlib
import json
import os
import py_compile
import re
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import elevators
from elevators.launch import SDK_MODULES
from referee.images import host_python, host_root
from referee.images.builds import add_layer
from referee.packages.pip_install import NoWheels
from referee.packages.sdk_packages import installed_versions
from referee.packages.wheel_target import WheelTarget
from referee.packages.wheels import unpacked_wheels
from referee.sandbox.engine import Engine, engine_errors
from referee.util.errors import HostError
from referee.util.files import cache_folder
from referee.util.locks import holding
from referee.util.news import say

NAME = "elevators-base"
PARENT_VARIABLE = "ELEVATORS_PYTHON_IMAGE"
BOT_FOLDER = "/bot"
REQUIREMENTS_FOLDER = "/opt/requirements"
# An image of the host's Python has grpcio in site-packages, so there too it comes after a bot's own packages.
_SETTINGS = f"""ENV PYTHONPATH=/opt/elevators:{REQUIREMENTS_FOLDER}:/opt/grpc
WORKDIR {BOT_FOLDER}
CMD ["python3", "bot.py"]"""
# The official images have no bytecode for the standard library, nor has grpcio if uv installed it. Importing writes it.
_COMMON_MODULES = """argparse decimal elevators._proto.arena_pb2_grpc elevators.launch elevators.stream fractions
    grpc._channel json platform runpy secrets statistics"""
_WRITE_BYTECODE = f"""import sys
sys.dont_write_bytecode = False
for name in {[*sorted(SDK_MODULES), *_COMMON_MODULES.split()]}:
    try:
        __import__(name)
    except Exception:
        pass"""


@dataclass(frozen=True)
class BaseImage:
    id: str
    wheel_target: WheelTarget | None  # none if it has this machine's Python


def ensure_base_image(engine: Engine) -> BaseImage:
    """Find or build this SDK's base image. It is also tagged `elevators-base`, for Dockerfiles to start from."""
    sdk = Path(elevators.__file__).parent
    with one_builder("base"):
        return _build(engine, sdk)


@contextmanager
def one_builder(name: str) -> Iterator[None]:
    """Wait for any other command of this user's that is building the image of this name."""
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # with no cache or no locks, two first runs at once each build it
            cache_folder("locks").mkdir(parents=True, exist_ok=True)
            stack.enter_context(holding(cache_folder("locks") / f"{name}.lock", wait=True))
        yield


def _build(engine: Engine, sdk: Path) -> BaseImage:
    parent, target = _python_image(engine)
    files = sorted(sdk.rglob("*.py"))
    digest = hashlib.sha256((parent + _SETTINGS + _WRITE_BYTECODE + host_python.fingerprint()).encode())
    for file in files:
        digest.update(file.name.encode() + file.read_bytes())
    tag = f"{NAME}:{digest.hexdigest()[:16]}"
    if (image := engine.image_id(tag)) is None:
        say("Building the base image for Python bots.")
        with tempfile.TemporaryDirectory() as scratch:
            for file in files:
                copy = Path(scratch, file.relative_to(sdk))
                copy.parent.mkdir(exist_ok=True)
                shutil.copy2(file, copy)  # with its time, which any bytecode for another Python will record
                # The root is read-only in play, so without this every start would compile the SDK again.
                py_compile.compile(
                    str(copy), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH, dfile=file.name
                )
            folders = {"/opt/elevators/elevators": Path(scratch)}
            if target:
                folders["/opt/grpc"] = _sdk_wheels(target)
            steps = f"{_SETTINGS}\nRUN {json.dumps(['python3', '-c', _WRITE_BYTECODE])}"
            try:
                image = add_layer(engine, tag, parent, folders, steps, offline=True)
            except HostError:  # if no container starts here, `check_engine` can say why
                image = add_layer(engine, tag, parent, folders, _SETTINGS)
    if engine.image_id(NAME) != image:
        with engine_errors():
            engine.api.tag(image, NAME, force=True)
    return BaseImage(image, target)


def _sdk_wheels(target: WheelTarget) -> Path:
    """This machine's versions of grpcio and protobuf, so that a bot meets the same ones on every base image."""
    pins = [f"{name}=={version}" for name, version in installed_versions().items()]
    try:
        return unpacked_wheels(pins, target)
    except NoWheels:
        raise HostError(
            f"The base image needs {', '.join(pins)}, as this machine has, but pip finds no such wheels for its Python "
            f"{target.python} on {target.machine}. Run `pip install --upgrade grpcio protobuf`, or name an image of "
            f"another Python in {PARENT_VARIABLE}."
        ) from None


def _python_image(engine: Engine) -> tuple[str, WheelTarget | None]:
    chosen = os.environ.get(PARENT_VARIABLE)
    name = chosen or f"python:{sysconfig.get_python_version()}-slim"
    host_fits = host_root.host_fits(engine)
    if name == "host" or (not chosen and host_fits and engine.image_id(name) is None):
        return _from_host(engine), None
    if engine.image_id(name) is None:
        say(f"Pulling {name}.")
        try:
            engine.pull(name)
            engine.require_image(name)
        except HostError as error:
            if not host_fits:
                raise HostError(
                    f"Cannot pull {name}. Load it into Docker, or name another in {PARENT_VARIABLE}. {error}"
                ) from None
            say(f"{name} cannot be pulled, so this machine's Python takes its place.")
            return _from_host(engine), None
    with engine_errors():
        details = engine.api.inspect_image(name)
    variables = (details.get("Config") or {}).get("Env") or ()  # from API 1.52, what is empty is left out
    if stated := re.search(r"(?m)^PYTHON_VERSION=(\d+\.\d+(\.\d+)?)", "\n".join(variables)):
        version = stated[1]
    else:
        version = ".".join(map(str, sys.version_info[:3]))
        say(f"{name} sets no PYTHON_VERSION, so it is taken to have Python {version}. If it has another, set that.")
    return details["Id"], WheelTarget(version, details["Architecture"])


def _from_host(engine: Engine) -> str:
    prefix = host_python.PREFIX
    variables = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "PYTHONHOME": prefix}
    variables["PYTHONUSERBASE"] = prefix  # Debian's Python looks in site-packages only so
    code = [Path(str(module.__file__)).read_text("utf-8") for module in (host_python, host_root)]
    recipe = host_python.fingerprint() + repr((code, variables))
    tag = f"elevators-python:{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    if engine.image_id(tag) is None:
        say("Making a Python image from this machine's interpreter.")
        host_root.import_root(engine, tag, host_python.root_files(), variables)
    return engine.require_image(tag)
