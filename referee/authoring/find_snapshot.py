"""Tell whether a word on the command line means a snapshot, and open one to be submitted."""

import os
from dataclasses import replace
from pathlib import Path

from referee.authoring.snapshots import snapshots
from referee.handin.entry_point import AmbiguousEntry
from referee.handin.hand_in import open_source
from referee.handin.left_out import may_be_a_tournament
from referee.handin.snapshot_file import original_files, read_snapshot_file, refuse_kept_options, without_snapshot_file
from referee.handin.source import Source, hash_files
from referee.util.errors import BadInput
from referee.util.files import shortest_path
from referee.util.news import say


def find_snapshot(text: str) -> Path | None:
    """The folder of the snapshot of this name, if there is one."""
    folder, path = snapshots().get(text), Path(os.path.expanduser(text))
    if folder and holds_a_bot(path) and path.resolve() != folder.resolve():
        raise BadInput(f"{text} names two bots. Write ./{text}, or {shortest_path(folder)} for the snapshot.")
    return folder


def holds_a_bot(path: Path) -> bool:
    """One that is named as a bot counts even if it is broken, so that its author hears of that."""
    if path.is_file() or any((path / name).exists() for name in ("bot.py", "bot.yaml", "Dockerfile")):
        return True
    try:
        open_source(path)
    except BadInput as error:
        return isinstance(error, AmbiguousEntry)
    return True


def open_to_submit(folder: Path, is_sent: bool) -> Source:
    """The bot that the snapshot was taken of, as it would have been submitted then. `is_sent` is for a server."""
    source, where = open_source(folder), shortest_path(folder)
    try:
        refuse_kept_options(source)
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None
    # Only an earlier release kept such files, and a server reads an upload by today's rules.
    misread = [name for name, file in source.files.items() if may_be_a_tournament(file)]
    if is_sent and (misread := ["bot.yaml"] if source.has_own_yaml else misread):
        raise BadInput(
            f"{where} holds {misread[0]} as the bot's own data, which a server would not take it for. "
            "Copy that folder, give the file a name without .yaml there and in the code, and submit the copy."
        )
    files = without_snapshot_file(source)
    if source.language and source.settings.command:
        files = original_files(source, read_snapshot_file(folder)) or files
        say(
            f"{folder.name} is entered as source. The contest compiles that, and does not use its `build` or `command`."
        )
    return replace(source, files=files, content_hash=hash_files(files, source.start))
