"""Run a Docker build: our own one-step ones, and users' Dockerfiles."""

import re
import shutil
import subprocess
import tarfile
import tempfile
import threading
from collections import deque
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from docker.utils import tar as context_tar

from referee.sandbox.engine import Engine, engine_errors
from referee.util.errors import BadInput, HostError

BUILD_SECONDS = 600
# The classic builder takes a heredoc for an empty file and calls that a success.
_BUILDKIT_ONLY = re.compile(
    r"(?im)^\s*(?:(?:RUN|COPY|ADD)\b(?:.*\\\n)*.*(?<![<\d])<<-?[\"']?[A-Za-z_]\w*[\"']?(?=\s|$)"
    r"|RUN\s+--(?:mount|network|security)|(?:COPY|ADD)\s+(?:--\S+\s+)*--(?:link|chmod|parents|exclude))"
)


def add_layer(engine: Engine, tag: str, parent: str, folders: Mapping[str, Path], settings: str = "") -> str:
    """An image of `parent` with each folder copied to its path. It runs nothing."""

    def readable(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
        return entry

    with tempfile.TemporaryFile() as context:
        with tarfile.open(fileobj=context, mode="w") as archive:
            steps = f"FROM {parent}\nCOPY root /\n{settings}\n".encode()
            dockerfile = tarfile.TarInfo("Dockerfile")
            dockerfile.size = len(steps)
            archive.addfile(dockerfile, BytesIO(steps))
            for path, folder in folders.items():
                archive.add(folder, f"root{path}", filter=readable)
        context.seek(0)
        if failure := _classic_build(engine, context, tag, {}):
            raise HostError(f"Docker could not build {tag}:\n{failure}")
    return engine.require_image(tag)


def build_dockerfile(engine: Engine, tag: str, folder: Path, labels: Mapping[str, str] = {}) -> str:
    """Build a user's Dockerfile. The steps run outside the sandbox, bounded in time only."""
    if _has_buildx():
        failure = _buildx_build(folder, tag, labels)
    else:
        steps = (folder / "Dockerfile").read_text(errors="replace")
        if found := _BUILDKIT_ONLY.search(steps):
            line = steps.count("\n", 0, found.end()) + 1
            raise BadInput(f"Dockerfile, line {line}: this needs BuildKit. Install docker buildx, or rewrite the step.")
        ignore = folder / ".dockerignore"
        patterns = ignore.read_text(errors="replace").split("\n") if ignore.exists() else []
        with tempfile.TemporaryFile() as context:
            context_tar(folder, [p.strip() for p in patterns if p.strip() and p[0] != "#"], fileobj=context)
            failure = _classic_build(engine, context, tag, labels)
    if failure:
        engine.raise_if_disk_is_full(failure)
        raise BadInput(f"its Dockerfile did not build:\n{failure}")
    return engine.require_image(tag)


def _has_buildx() -> bool:
    return (
        bool(shutil.which("docker"))
        and not subprocess.run(["docker", "buildx", "version"], capture_output=True).returncode
    )


def _buildx_build(folder: Path, tag: str, labels: Mapping[str, str]) -> str:
    command = ["docker", "build", "--load", "--quiet", "--tag", tag, str(folder)]
    command += [f"--label={name}={value}" for name, value in labels.items()]
    try:
        build = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=BUILD_SECONDS)
    except subprocess.TimeoutExpired:
        return f"It took over {BUILD_SECONDS} s."
    return (build.stderr[-2000:] or "docker build failed.") if build.returncode else ""


def _classic_build(engine: Engine, context: IO[bytes], tag: str, labels: Mapping[str, str]) -> str:
    """Build with the classic builder, and return what went wrong, or nothing."""
    tail: deque[str] = deque(maxlen=12)
    responses: list[Any] = []
    late = threading.Event()

    def hang_up() -> None:  # the engine abandons a build whose client has gone
        late.set()
        for response in responses:
            response.raw.shutdown()

    builder = Engine(timeout=BUILD_SECONDS + 60)
    builder.api.hooks["response"].append(lambda response, **_: responses.append(response))
    timer = threading.Timer(BUILD_SECONDS, hang_up)
    timer.daemon = True
    timer.start()
    try:
        with engine_errors():
            options = {"custom_context": True, "rm": True, "forcerm": True, "decode": True, "use_config_proxy": False}
            for event in builder.api.build(fileobj=context, tag=tag, labels=dict(labels), **options):
                tail.append(event.get("stream", "")[-500:])
                if "error" in event:
                    return "".join(tail) + str(event["error"])
    except HostError as error:
        if not late.is_set():
            engine.ping()  # if the engine is well, it refused the Dockerfile itself
            return str(error)
    finally:
        timer.cancel()
        builder.close()
    return f"It took over {BUILD_SECONDS} s." if late.is_set() else ""
