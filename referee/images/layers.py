"""Add files and settings to an image in one step, where a Dockerfile takes about a second for each of its lines."""

import secrets
import tarfile
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from referee.images.builds import BUILD_SECONDS, readable
from referee.sandbox.engine import Engine, engine_errors
from referee.util.errors import HostError

_NAME = "elevators-layer-"  # of the container that becomes the image, which would keep a label
_ABANDONED_SECONDS = 6 * BUILD_SECONDS


def commit_layer(engine: Engine, tag: str, parent: str, folders: Mapping[str, Path], **settings: Any) -> str:
    """An image of `parent` with each folder copied to its path. `settings` are a container's, but none is started."""
    patient = Engine(BUILD_SECONDS, engine.api.api_version)  # a bot's packages can be gigabytes
    with patient, tempfile.TemporaryFile() as files, engine_errors():
        with tarfile.open(fileobj=files, mode="w") as archive:
            for path, folder in folders.items():
                archive.add(folder, path, filter=readable)
        files.seek(0)
        name = _NAME + secrets.token_hex(8)
        # docker-py would copy the organiser's proxy passwords into the image.
        container = patient.api.create_container(parent, name=name, use_config_proxy=False, **settings)["Id"]
        try:
            _remove_abandoned(engine)
            patient.api.put_archive(container, "/", files)
            patient.api.commit(container, *tag.split(":"))
        finally:
            patient.remove_container(container)
    return engine.require_image(tag)


def _remove_abandoned(engine: Engine) -> None:
    """Remove the containers of commands that were killed here. The newest tells the time, by the engine's own clock."""
    with suppress(HostError), engine_errors():
        made = {each["Id"]: each["Created"] for each in engine.api.containers(all=True, filters={"name": _NAME})}
        for container, created in made.items():
            if max(made.values()) - created > _ABANDONED_SECONDS:
                engine.remove_container(container)
