"""The file in a snapshot's folder that says where it came from, and holds its options."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from referee.config.bot_options import MAX_BYTES, as_json
from referee.handin.commands import paths_in_command
from referee.handin.left_out import SNAPSHOTS_FOLDER
from referee.handin.source import Source, hash_files
from referee.model.programs import hash_with_options
from referee.model.settings import BotSpec
from referee.util.errors import BadInput

FILE_NAME = ".elevators-snapshot.json"
_FORMAT = 1


class SnapshotFile(NamedTuple):
    origin: str  # the name of the bot that it was taken of
    version: str  # that bot's, then
    time: float
    options: dict[str, object]
    is_foreign: bool = False  # as that bot's source was


def write_snapshot_file(folder: Path, facts: SnapshotFile) -> None:
    data = {"origin": facts.origin, "version": facts.version, "time": facts.time, "options": facts.options}
    data |= {"foreign": True} if facts.is_foreign else {}
    (folder / FILE_NAME).write_text(json.dumps({"format": _FORMAT, **data}) + "\n", encoding="utf-8", newline="\n")


def read_snapshot_file(folder: Path) -> SnapshotFile:
    try:
        data = json.loads((folder / FILE_NAME).read_bytes())
        if data["format"] != _FORMAT:
            raise BadInput(f"{folder} is a snapshot from a later release. Upgrade elevators-arena.")
        as_json(options := dict(data["options"]))
        return SnapshotFile(str(data["origin"]), str(data["version"]), float(data["time"]), options, "foreign" in data)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise BadInput(f"{folder / FILE_NAME} is damaged ({error!r}). Take the snapshot again.") from None


def is_a_snapshot(folder: Path) -> bool:
    """A copy of one that is taken elsewhere is a bot like any other again, to be edited and built."""
    return folder.parent.name == SNAPSHOTS_FOLDER and os.path.isfile(folder / FILE_NAME)


def with_kept_options(spec: BotSpec) -> BotSpec:
    """The bot with its snapshot's options beneath those that it was given, if its path is a snapshot."""
    if spec.kind != "path" or spec.submitted or not is_a_snapshot(Path(spec.where)):
        return spec
    try:
        options = as_json(read_snapshot_file(Path(spec.where)).options | json.loads(spec.options or "{}"))
    except ValueError as error:
        raise BadInput(f"{error}.") from None
    return replace(spec, options=options)


def without_snapshot_file(source: Source) -> dict[str, Path]:
    return {name: file for name, file in source.files.items() if name != FILE_NAME}


def original_files(source: Source, facts: SnapshotFile) -> dict[str, Path] | None:
    """The files of the bot that a snapshot was taken of, or None if they have been edited.

    The snapshot may also have a part of that bot's build folder, such as Cargo's `target`. The hash tells which.
    """
    for folder in ("", *(path.partition("/")[0] for path in paths_in_command(source))):
        files = {name: file for name, file in without_snapshot_file(source).items() if name.split("/")[0] != folder}
        if hash_with_options(hash_files(files, source.start), as_json(facts.options)) == facts.version:
            return files
    return None


def refuse_kept_options(source: Source) -> None:
    """A submission has no options, so a snapshot that has some would be entered as another bot."""
    if options := _kept_options(source):
        raise BadInput(
            f"It is a snapshot with the options {as_json(options)}, and a submission takes none. "
            "Write those values into the bot or into a copy of the snapshot's folder, and submit that."
        )


def _kept_options(source: Source) -> dict[str, object]:
    """A copy or an archive of a snapshot is meant as that snapshot until it is edited."""
    if (file := source.files.get(FILE_NAME)) is None:
        return {}
    if is_a_snapshot(file.parent):
        return read_snapshot_file(file.parent).options
    with suppress(BadInput):  # anybody may upload a file of this name
        facts = read_snapshot_file(file.parent) if file.stat().st_size < 2 * MAX_BYTES else None
        if facts and facts.options and original_files(source, facts):
            return facts.options
    return {}
