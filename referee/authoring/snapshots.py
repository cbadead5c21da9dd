"""Keep named versions of a bot, in a hidden folder that is found from the current one upwards."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from referee.handin import snapshot_file
from referee.handin.commands import add_left_out
from referee.handin.hand_in import CODE
from referee.handin.left_out import SNAPSHOTS_FOLDER
from referee.handin.source import Source
from referee.images.pinning import PinnedBot, after_builds, how_it_was_read, naming_bot
from referee.util import shipped
from referee.util.errors import BadInput
from referee.util.files import is_link, rename
from referee.util.news import say
from referee.util.system import is_own
from referee.util.text import is_portable_name

GAMES_FOLDER = ".games"  # among the snapshots, for the games that they have played
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,39}", re.ASCII)


def _shelves() -> Iterator[Path]:
    """The folders of snapshots in sight, nearest first. Another user's, such as in /tmp, is not code to run."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if os.path.isdir(shelf := folder / SNAPSHOTS_FOLDER) and is_own(shelf):
            yield shelf


def nearest_shelf() -> Path:
    """Where a new snapshot goes. It may not exist yet."""
    return next(_shelves(), Path.cwd() / SNAPSHOTS_FOLDER)


def snapshots() -> dict[str, Path]:
    """Each snapshot's folder by its name. A nearer one hides another of the same name."""
    found: dict[str, Path] = {}
    for shelf in _shelves():
        for folder in sorted(shelf.iterdir()):
            if _NAME.fullmatch(folder.name) and os.path.isfile(folder / snapshot_file.FILE_NAME):
                found.setdefault(folder.name, folder)
    return found


def take_snapshot(bot: PinnedBot, name: str, may_replace: bool, is_trusted: bool) -> Path:
    """Copy the bot as it is built now, whole or not at all, and return its folder.

    A foreign bot is not built, and its copy is foreign too, unless it `is_trusted`.
    """
    _require_usable_name(name)
    folder = snapshots().get(name) or nearest_shelf() / name
    if os.path.lexists(folder) and not may_replace:
        raise BadInput(f"There is a snapshot {name} already, in {folder}. Choose another name, or add --replace.")
    if is_foreign := bot.is_foreign and not is_trusted:
        say(f"{bot.spec.name} may be anybody's code, so it is not built, and the snapshot will play in a container.")
        say("If you trust it, take the snapshot with --sandbox process.")
    else:
        (bot,) = after_builds([bot])
    if bot.source is None:
        raise BadInput(f"{bot.spec.where} is an image. Keep it under another name with `docker tag`.")
    for line in how_it_was_read(bot):
        say(line)
    try:
        folder.parent.mkdir(exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".new-", dir=folder.parent))
    except (FileExistsError, PermissionError) as error:
        raise BadInput(f"Cannot write in {folder.parent}: {error.strerror}. Run this from another folder.") from None
    new, old = scratch / "new", scratch / "old"
    try:
        with naming_bot(bot.spec):
            _copy_as_built(bot.source, new)
        options = json.loads(bot.spec.options or "{}")
        facts = snapshot_file.SnapshotFile(bot.spec.name, bot.version.content_hash, time.time(), options, is_foreign)
        snapshot_file.write_snapshot_file(new, facts)
        if may_replace and os.path.lexists(folder):
            rename(folder, old)
        rename(new, folder)
    finally:
        if os.path.lexists(old) and not os.path.lexists(folder):
            rename(old, folder)
        shutil.rmtree(scratch, ignore_errors=True)
    return folder


def _require_usable_name(name: str) -> None:
    if not _NAME.fullmatch(name) or CODE.search(name):
        raise BadInput(
            f"{name!r} will not do as a snapshot's name. Use up to 40 letters, digits, dots, dashes and underscores, "
            "starting with a letter or a digit and with no file ending, as in v1.2."
        )
    if not is_portable_name(name):
        raise BadInput(f"Windows cannot have a folder named {name}, so it will not do for a snapshot. Choose another.")
    if name.lower() in shipped.SAMPLES or (os.path.lexists(name) and name not in snapshots()):
        taken = "a sample" if name.lower() in shipped.SAMPLES else "a file or a folder here"
        raise BadInput(f"{name} is the name of {taken}, so a snapshot could not be told from it. Choose another.")


def _copy_as_built(source: Source, copy: Path) -> None:
    """Copy all that the bot needs to start."""
    source.copy_to(copy)
    if source.settings.command:
        add_left_out(source, copy)
        for link in [entry for entry in copy.iterdir() if is_link(entry)]:
            installed = link.resolve()
            link.unlink()
            shutil.copytree(installed, link, symlinks=True)
