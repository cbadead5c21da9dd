"""Sort a learning platform's download into each person's newest hand-in."""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from referee.bots import archives
from referee.bots.hand_in import CODE, PAPERWORK, open_files
from referee.bots.scripts import read_script
from referee.bots.source import IGNORED_NAMES, folder_files, reading_files
from referee.submissions.roster import Person, letters, plain_id
from referee.submissions.uploads import Upload, open_upload
from referee.util.errors import BadInput
from referee.util.text import one_line

_CANVAS = re.compile(r"(?P<who>.+?)_(?P<late>(?i:late)_)?(?P<id>\d+)_(?P<upload>\d{1,18})_(?P<file>.+)")
_MOODLE = re.compile(r"(?P<who>.+?)_\d+_assignsubmission_[a-z]+_?(?P<file>.*)")
_BLACKBOARD = re.compile(r".+_(?P<who>[^_]+)_attempt_(?P<upload>[\d-]{10,19})_?(?P<file>.*)")
_COPY_MARK = re.compile(r"(?:-| ?\()(\d{1,3})\)?(?=(\.[a-z.]+)?$)", re.IGNORECASE)  # bot-1.py and bot (1).py


class Item(NamedTuple):
    """A file or a folder at the top of a download, and what its name says."""

    path: Path
    who: str
    id: str = ""
    file: str = ""  # its name as it was uploaded, if the platform kept that
    upload: int = 0  # higher for a later one
    late: bool = False

    @property
    def modified(self) -> float:
        paths = [path for path in self.path.rglob("*") if path.is_file()] if self.path.is_dir() else [self.path]
        return max((path.stat().st_mtime for path in paths), default=0)

    @property
    def is_code(self) -> bool:
        if self.path.is_dir():
            return any(CODE.search(path.name) or path.name == "Dockerfile" for path in self.path.rglob("*"))
        return bool(CODE.search(self.path.name))


@dataclass(frozen=True)
class Newest:
    """What is taken of one person's files: one item, or a script with the loose files that were uploaded beside it."""

    items: Sequence[Item]  # the newest first
    late: bool

    def open(self) -> Upload:
        first = self.items[0]
        if len(self.items) > 1:
            return open_files({_uploaded_as(item): item.path for item in self.items})
        if first.path.is_dir():
            with reading_files():
                return open_files(folder_files(first.path.resolve()))
        if first.path.name.lower().endswith((".py", ".ipynb")):
            with reading_files():
                return open_files({_uploaded_as(first): first.path})
        if not first.is_code and not archives.is_archive(first.path):
            raise BadInput(f"{_uploaded_as(first)} holds no code. Hand in the bot as a .py file, a notebook or a zip.")
        return open_upload(first.path)

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for item in self.items:
            for path in sorted(item.path.rglob("*")) if item.path.is_dir() else [item.path]:
                if path.is_file() and not path.is_symlink() and IGNORED_NAMES.isdisjoint(path.parts):
                    digest.update(f"{path.relative_to(item.path.parent)!r} {path.stat().st_mode & 0o100}".encode())
                    with path.open("rb") as file:
                        digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.digest()


def _uploaded_as(item: Item) -> str:
    """A file's name without the mark that a platform adds to a second one. Code can import only the plain name."""
    return _COPY_MARK.sub("", item.file, count=1) if item.file else item.path.name


def list_items(source: Path, scratch: Path, leave_out: Iterable[Path]) -> list[Item]:
    """The items of a folder, or of an archive, which is unpacked into `scratch`."""
    if not source.exists():
        raise BadInput(f"{source} does not exist. Name the folder or the zip with the hand-ins.")
    if not source.is_dir():
        archives.unpack(source, scratch, archives.Allowance(100_000, 8 << 30, "a download's"))
    ours = {path.resolve() for path in leave_out}

    def listed(folder: Path) -> list[Path]:
        paths = (path for path in sorted(folder.iterdir()) if path.name not in IGNORED_NAMES | {"desktop.ini"})
        return [path for path in paths if not path.name.startswith(".") and path.resolve() not in ours]

    paths = listed(source if source.is_dir() else scratch)
    while len(paths) == 1 and paths[0].is_dir() and not _MOODLE.fullmatch(paths[0].name):
        inside = listed(paths[0])
        if any(path.suffix == ".py" and _item(path).who == path.stem == "bot" for path in inside):
            break  # one person's folder, and no wrapping
        paths = inside
    return [_item(path) for path in paths]


def _item(path: Path) -> Item:
    for pattern in (_MOODLE, _BLACKBOARD, _CANVAS):
        if named := pattern.fullmatch(path.name):
            parts = named.groupdict()
            upload = int(parts.get("upload", "0").replace("-", "") or 0)
            return Item(path, parts["who"], parts.get("id", ""), parts["file"], upload, bool(parts.get("late")))
    stem = path.name if path.is_dir() else CODE.sub("", path.name) if CODE.search(path.name) else path.stem
    copy = re.search(r" ?\((\d{1,3})\)$", stem)
    return Item(path, stem[: copy.start()] if copy else stem, upload=int(copy[1]) if copy else 0)


class Matcher:
    """Finds whose an item is, by id, address or name."""

    def __init__(self, people: Sequence[Person]) -> None:
        self._by_id: dict[str, set[Person]] = defaultdict(set)
        self._by_name: dict[str, set[Person]] = defaultdict(set)
        for person in people:
            for key in (*person.ids, person.email, person.email.partition("@")[0]):
                self._by_id[plain_id(key)].add(person)
            words = re.split(r"[\s,]+", person.name)
            for first in range(len(words)):  # given names first or last
                self._by_name[letters("".join(words[first:] + words[:first]))].add(person)
        self._by_id.pop("", None)
        self._by_name.pop("", None)

    def whose(self, item: Item) -> Person | str:
        """The person, or why there is none."""
        named = self._by_name.get(letters(item.who), set()) | self._by_id.get(plain_id(item.who), set())
        numbered = self._by_id.get(plain_id(item.id), set())
        # A platform's id may be somebody else's in the roster, so one that the name contradicts settles nothing.
        found = (named & numbered) or (named | numbered) or self._in_parts(item.who)
        if len(found) == 1:
            return next(iter(found))
        return (
            f"it could be from {' or '.join(sorted(p.owner for p in found)[:4])}" if found else "nobody on the roster"
        )

    def _in_parts(self, text: str) -> set[Person]:
        """Those whose id or whole name is a run of the words in a name such as `hw2_ann_lee_final`."""
        words, found = re.split(r"[\s_.,-]+", text), set[Person]()
        for first, stop in itertools.combinations(range(len(words) + 1), 2):
            if len(key := letters("".join(words[first:stop]))) >= 3:
                found |= self._by_id.get(plain_id(key), set()) | self._by_name.get(key, set())
        return found


def people_in(items: Iterable[Item]) -> list[Person]:
    """Stand-ins for a roster, from the names of the files that hold code."""
    people = {item.id or letters(item.who): item for item in items if item.is_code}
    return [Person(one_line(item.who).strip(), ids=(item.id,) if item.id else ()) for item in people.values()]


def newest(items: Sequence[Item], deadline: datetime | None) -> Newest:
    """The hand-in to take of one person's items. A report or a cover sheet never replaces code."""
    by_age = sorted(items, key=lambda item: (item.is_code, item.upload, item.modified, item.path.name), reverse=True)
    first = by_age[0]
    taken = [first, *_loose_files(first, by_age[1:])] if _is_loose(first) else [first]
    # Canvas says what is late. Elsewhere only the files' times can.
    is_overdue = deadline is not None and not first.id and any(item.modified > deadline.timestamp() for item in taken)
    return Newest(taken, is_overdue or any(item.late for item in taken))


def _is_loose(item: Item) -> bool:
    return bool(item.file) and item.path.is_file() and not archives.SUFFIX.search(item.file)


def _loose_files(first: Item, older: Sequence[Item]) -> Iterator[Item]:
    """The newest of each other file that was uploaded by itself, without older bots under other names."""
    names, has_bot = {_uploaded_as(first)}, _is_a_bot(first)
    for item in filter(_is_loose, older):
        if _uploaded_as(item) not in names and not PAPERWORK.search(item.file) and not (has_bot and _is_a_bot(item)):
            names.add(_uploaded_as(item))
            has_bot |= _is_a_bot(item)
            yield item


def _is_a_bot(item: Item) -> bool:
    return item.file.lower().endswith(".ipynb") or (item.is_code and read_script(item.path).calls_run)
