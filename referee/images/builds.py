"""Run a Docker build: our own one-step ones, and users' Dockerfiles."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from docker.auth import INDEX_NAME, INDEX_URL, encode_header, load_config
from docker.utils import exclude_paths

from referee.sandbox.engine import CREDENTIAL_ERRORS, Engine, engine_errors, error_in, raise_for_refusal
from referee.sandbox.engine_kinds import is_podman
from referee.util.errors import BadInput, HostError

BUILD_SECONDS = 600
# The classic builder takes a heredoc for an empty file and calls that a success.
_BUILDKIT_ONLY = re.compile(
    r"(?im)^\s*(?:(?:RUN|COPY|ADD)\b(?:.*\\\n)*.*(?<![<\d])<<-?[\"']?[A-Za-z_]\w*[\"']?(?=\s|$)"
    r"|RUN\s+--(?:mount|network|security)|(?:COPY|ADD)\s+(?:--\S+\s+)*--(?:link|chmod|parents|exclude))"
)


def add_layer(
    engine: Engine, tag: str, parent: str, folders: Mapping[str, Path], settings: str = "", offline: bool = False
) -> str:
    """An image of `parent` with each folder copied to its path, and then these lines of a Dockerfile of our own."""
    # A look in the cache reads every other child of `parent`, and fails if one is being removed just then.
    options = {"t": tag, "nocache": "1"} | ({"networkmode": "none"} if offline else {})
    with tempfile.TemporaryFile() as context:
        with tarfile.open(fileobj=context, mode="w") as archive:
            steps = f"FROM {parent}\nCOPY root /\n{settings}\n".encode()
            dockerfile = tarfile.TarInfo("Dockerfile")
            dockerfile.size = len(steps)
            archive.addfile(dockerfile, BytesIO(steps))
            for path, folder in folders.items():
                archive.add(folder, f"root{path}", filter=readable)
        context.seek(0)
        if failure := _api_build(engine, context, options, {}):
            raise HostError(f"Docker could not build {tag}:\n{failure}")
    return engine.require_image(tag)


def build_dockerfile(engine: Engine, tag: str, folder: Path, labels: Mapping[str, str] = {}, platform: str = "") -> str:
    """Build a user's Dockerfile, by default for the engine's platform.

    The steps run outside the sandbox, bounded in time only.
    """
    foreign = "" if platform == engine.platform else platform
    # Podman builds BuildKit's syntax itself. Under buildx it would build in a container, which has none of its images.
    if uses_buildx := not is_podman(engine.about) and _has_buildx():
        failure = _buildx_build(folder, tag, labels, foreign)
    else:
        steps = (folder / "Dockerfile").read_text("utf-8", errors="replace")
        if not is_podman(engine.about) and (found := _BUILDKIT_ONLY.search(steps)):
            line = steps.count("\n", 0, found.end()) + 1
            raise BadInput(f"Dockerfile, line {line}: this needs BuildKit. Install docker buildx, or rewrite the step.")
        options = {"t": tag, "labels": json.dumps(dict(labels)), **({"platform": foreign} if foreign else {})}
        with tempfile.TemporaryFile() as context:
            _write_context(folder, context)
            failure = _api_build(engine, context, options, _registry_logins())
    if failure:
        engine.raise_if_disk_is_full(failure)
        if uses_buildx:
            _raise_if_buildx_is_at_fault(engine, failure)
        raise BadInput(f"its Dockerfile did not build:\n{failure}")
    return engine.require_image(tag)


def readable(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    return _owned_by_root(entry)


def _owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """A rootless engine cannot unpack a file whose owner is beyond the 65,536 ids that it has."""
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _write_context(folder: Path, context: IO[bytes]) -> None:
    ignore = folder / ".dockerignore"
    patterns = ignore.read_text("utf-8", errors="replace").split("\n") if ignore.exists() else []
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name in sorted(exclude_paths(str(folder), [p.strip() for p in patterns if p.strip() and p[0] != "#"])):
            archive.add(folder / name, name, recursive=False, filter=_owned_by_root)
    context.seek(0)


def _registry_logins() -> dict[str, Any]:
    """The user's logins, less those of a credential helper that fails: most builds need none."""
    logins: dict[str, Any] = {}
    with suppress(*CREDENTIAL_ERRORS):
        config: Any = load_config()
        logins = dict(config.auths)
        logins = config.get_all_credentials()
    if INDEX_NAME in logins:  # the engine knows Docker Hub by its old address
        logins.setdefault(INDEX_URL, logins[INDEX_NAME])
    return logins


def _raise_if_buildx_is_at_fault(engine: Engine, failure: str) -> None:
    """Its exit code does not say whose fault a failure is, and a step can print anything."""
    engine.ping()
    config: Any = load_config()
    for helper in (f"docker-credential-{name}" for name in (config.creds_store, *config.cred_helpers.values()) if name):
        if helper in failure and not shutil.which(helper):
            raise HostError(
                f"Your Docker config.json names {helper}, which is not installed. "
                "Take `credsStore` or `credHelpers` out."
            )
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "Dockerfile").write_text("FROM scratch\nCOPY Dockerfile /\n", encoding="utf-8", newline="\n")
        if ours := _buildx_build(Path(scratch), "", {}, ""):
            raise HostError(f"docker buildx cannot build even the smallest image. Update or remove it.\n{ours}")


def _has_buildx() -> bool:
    return (
        bool(shutil.which("docker"))
        and not subprocess.run(["docker", "buildx", "version"], capture_output=True).returncode
    )


def _buildx_build(folder: Path, tag: str, labels: Mapping[str, str], platform: str) -> str:
    """Build with the engine's own BuildKit, and return what went wrong, or nothing.

    That builder has the name of the CLI's context. Any other that the user has chosen has none of the engine's images.
    With no tag, no image is kept.
    """
    context = subprocess.run(["docker", "context", "show"], capture_output=True, encoding="utf-8").stdout.strip()
    command = ["docker", "buildx", "build", f"--builder={context or 'default'}", "--progress=plain"]
    command += ["--load", f"--tag={tag}"] if tag else ["--output=type=cacheonly"]
    command += [f"--label={key}={value}" for key, value in labels.items()]
    command += [f"--platform={platform}"] if platform else []
    environment = {**os.environ, "BUILDX_NO_DEFAULT_ATTESTATIONS": "1", "DOCKER_DEFAULT_PLATFORM": ""}
    with tempfile.TemporaryFile() as log:  # a step may print without end
        try:
            build = subprocess.run(
                [*command, str(folder)], env=environment, stdout=log, stderr=log, timeout=BUILD_SECONDS
            )
        except subprocess.TimeoutExpired:
            return f"It took over {BUILD_SECONDS} s."
        log.seek(max(0, log.seek(0, os.SEEK_END) - 3000))
        said = log.read().decode(errors="replace")
    if platform and (mismatch := re.search(r"InvalidBaseImagePlatform: (.*)", said)):
        return mismatch[1]  # BuildKit only warns, and marks the image as for the platform that was asked for
    summary = said[said.find("------\n > ") :] if "------\n > " in said else said  # the failing step and its output
    return (summary.strip() or "docker build failed.") if build.returncode else ""


def _api_build(engine: Engine, context: IO[bytes], options: Mapping[str, str], logins: Mapping[str, Any]) -> str:
    """Build with the classic builder or Podman's, and return what went wrong, or nothing.

    docker-py's `build` is not used, as it runs the user's credential helpers for every build and fails with them.
    """
    tail: deque[str] = deque(maxlen=12)
    responses: list[Any] = []
    late = threading.Event()

    def hang_up() -> None:  # the engine abandons a build whose client has gone
        late.set()
        for response in responses:
            response.raw.shutdown()

    builder = Engine()
    url = f"{builder.api.base_url}/v{builder.api.api_version}/build"
    headers = {"Content-Type": "application/x-tar", "X-Registry-Config": encode_header(dict(logins))}
    query = {"rm": "1", "forcerm": "1", **options}
    timer = threading.Timer(BUILD_SECONDS, hang_up)
    timer.daemon = True
    timer.start()
    try:
        with engine_errors():
            request = {"params": query, "headers": headers, "stream": True, "timeout": BUILD_SECONDS + 60}
            responses.append(response := builder.api.post(url, context, **request))
            raise_for_refusal(response)
            for event in map(json.loads, filter(None, response.iter_lines())):
                tail.append(event.get("stream", "")[-500:])
                if error := error_in(event):
                    return "".join(tail) + error
    except (HostError, ValueError) as error:  # the second if the stream breaks off within an event
        if not late.is_set():
            engine.ping()  # if the engine is well, it refused the Dockerfile itself
            return str(error)
    finally:
        timer.cancel()
        builder.close()
    return f"It took over {BUILD_SECONDS} s." if late.is_set() else ""
