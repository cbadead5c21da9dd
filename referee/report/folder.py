"""Replace the report folder as a whole."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from referee.util.errors import BadInput

_MARK = ".elevators-report"


class ForeignFolder(BadInput):
    """Something that we did not write is in the report's place."""


@contextmanager
def replacing(site: Path) -> Iterator[Path]:
    """Gives an empty draft that takes the site's place once it is complete."""
    draft, old = (site.with_name(f".{site.name}.{suffix}") for suffix in ("new", "old"))
    if not os.access(site.parent, os.W_OK):
        raise BadInput(f"Cannot write a report in {site.parent}, which is read-only. Copy it to where you can write.")
    with site.with_name(f".{site.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # `elevators report` may meet a run that is publishing
        if os.path.lexists(site) and not _is_ours(site):
            raise ForeignFolder(
                f"{site} is not a report that elevators wrote, so it is left alone. "
                "Move it away, then write the report with `elevators report`."
            )
        _finish_swap(old, site)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
            (draft / _MARK).write_text("`elevators report` replaces this folder.\n")
            yield draft
            if site.exists():
                site.rename(old)
            draft.rename(site)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            _finish_swap(old, site)


def _is_ours(site: Path) -> bool:
    return site.is_dir() and not site.is_symlink() and ((site / _MARK).exists() or not any(site.iterdir()))


def _finish_swap(old: Path, site: Path) -> None:
    """Finish a swap, or undo one that broke off. Hidden files, such as a publisher's .git, are carried over."""
    if not old.exists():
        return
    if not site.exists():
        old.rename(site)
        return
    for hidden in old.glob(".*"):
        if not os.path.lexists(site / hidden.name):
            hidden.rename(site / hidden.name)
    shutil.rmtree(old)
