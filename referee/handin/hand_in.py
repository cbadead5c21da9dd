"""Open a bot's source as it was handed in: a file, a notebook, a folder or an archive, however wrapped."""

import posixpath
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from referee.handin import archives
from referee.handin.cpp_header import header_beside
from referee.handin.entry_point import AmbiguousEntry, NoSuchEntry, decide, find_candidates, is_a_sample
from referee.handin.find_program import ProgramFinder, not_entered, require_language, sources_left_behind
from referee.handin.left_out import OUTSIDE, LeftOut, in_words, listed
from referee.handin.notebooks import read_notebook
from referee.handin.own_files import PAPERWORK, authors_own, folder_of, read_scripts
from referee.handin.scripts import Script, import_graph, reached_from, read_script, scan
from referee.handin.snapshot_file import is_a_snapshot, read_snapshot_file
from referee.handin.source import (
    ENTRY_FILE,
    Source,
    folder_files,
    hash_files,
    laid_out,
    read_source,
    reading_files,
    take_entry_file,
)
from referee.handin.source_files import (
    find_programs,
    is_a_starters,
    is_like_a_bot,
    known_languages,
    language_of,
)
from referee.handin.wrapping import is_a_package, wrapping_of
from referee.model.languages import BUILT_IN, Language
from referee.sandbox.run_directory import TemporaryFolders
from referee.util.errors import BadInput
from referee.util.text import one_line

_MAX_NESTING = 5
_MAX_NOTEBOOKS = 100  # that are opened, the shallowest first
_MISNAMED = re.compile(r"(?i)(^|/)[^./]+(\.(txt|text|pyw|py3|python))?$")
_SCRIPT = re.compile(r"(?i)\.py(\.txt)?$")  # Notepad adds the second ending
_EXTENSIONS = "|".join(extension[1:] for language in BUILT_IN for extension in language.extensions)
CODE = re.compile(rf"(?i)\.((py|{_EXTENSIONS})(\.txt)?|ipynb)$|{archives.SUFFIX.pattern.removeprefix('(?i)')}")
Files = dict[str, Path]


def open_source(
    path: Path,
    leave_out: frozenset[Path] = frozenset(),
    entry: str | None = None,
    languages: Sequence[Language] = BUILT_IN,
) -> Source:
    """Find the bot in a file or a folder. `leave_out` holds resolved paths, and `entry` is the file to start."""
    real = path.resolve()
    with reading_files():
        source = (_open_folder if real.is_dir() else _open_file)(path, leave_out, entry, languages)
    is_submitted = any((folder / "submissions.sqlite").exists() for folder in (real, *real.parents))
    is_marked = is_a_snapshot(real) and read_snapshot_file(real).is_foreign
    return replace(source, is_foreign=source.is_foreign or is_submitted or is_marked)


def _open_folder(path: Path, leave_out: frozenset[Path], entry: str | None, languages: Sequence[Language]) -> Source:
    real, own_folder, opening = path.resolve(), f"{_as_typed(path)}/".removeprefix("./"), _Opening(entry, languages)
    if entry is None and (is_a_snapshot(real) or (real.parent.parent / "submissions.sqlite").exists()):
        return replace(read_source(real), own_folder=own_folder)  # its entry point was settled when it was kept
    return opening.source(folder_files(real, leave_out, opening.left_out), own_folder, str(path), real.name)


def _open_file(path: Path, leave_out: frozenset[Path], entry: str | None, languages: Sequence[Language]) -> Source:
    real, name = path.resolve(), path.name
    if not real.is_file():
        raise BadInput(f"{path} is neither a file nor a folder.")
    if _SCRIPT.search(name) and not archives.is_archive(real):
        if entry not in (None, name):
            raise NoSuchEntry(f"{name} goes alone, so {entry!r} cannot be its entry. Name the folder instead.")
        files = {"bot.py": real}
        return Source(files, hash_files(files), own_entry=_as_typed(path), notes=_left_behind(real))
    if name == "bot.yaml":
        return _open_folder(path.parent, leave_out, entry, languages)
    if name.lower().endswith(".ipynb"):
        return open_files({name: real}, entry=entry)
    if archives.SUFFIX.search(name) or archives.is_archive(real):
        return replace(_Opening(entry, languages).archive(real), is_foreign=True)
    if language := language_of(name, known_languages(languages)):
        files = {name: real} | header_beside(real)
        source = open_files(files, entry=entry, languages=languages)
        return replace(source, own_entry=_as_typed(path), notes=sources_left_behind(real, language, files))
    raise BadInput(
        f"{path} is not a .py file, a notebook, a folder, a zip or a tar{_nor_source(languages)}. For another "
        "language, name its folder, with a bot.yaml in it."
    )


def _nor_source(languages: Sequence[Language]) -> str:
    return f", nor a source file ({', '.join(each.extensions[0] for each in languages)})" * bool(languages)


def open_files(
    files: Files,
    entry: str | None = None,
    left_out: Mapping[str, str] = {},
    languages: Sequence[Language] = BUILT_IN,
) -> Source:
    """Find the bot among these files, which are by their paths within the hand-in, as those `left_out` are."""
    if len(files) == 1 and not _may_hold_a_bot(name := next(iter(files)), languages):
        raise BadInput(f"{one_line(name)} is not a .py file, a notebook, a zip or a tar{_nor_source(languages)}.")
    opening = _Opening(entry, languages)
    opening.left_out.update(left_out)
    return opening.source(files, "", "it")


def _may_hold_a_bot(name: str, languages: Sequence[Language]) -> bool:
    return bool(
        CODE.search(name) or _MISNAMED.search(name) or name.endswith("bot.yaml") or language_of(name, languages)
    )


def _as_typed(path: Path) -> str:
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _left_behind(file: Path) -> tuple[str, ...]:
    """A note if a lone script uses files that lie beside it."""
    script, beside = read_script(file), {each.name for each in file.parent.iterdir()} - {file.name}
    modules = {module.lstrip(".").partition(".")[0] for module in script.imports} - {"elevators", ""}
    used = {f"{module}.py" for module in modules} | {text.split("/")[0] for text in script.strings}
    used |= {module for module in modules if (file.parent / module / "__init__.py").exists()}
    if missed := sorted(beside & (used | ({"requirements.txt"} if file.name == "bot.py" else set()))):
        return (f"A .py file goes alone, without {', '.join(missed[:3])}: to take those along, name its folder.",)
    return ()


def _as_laid_out(folders: TemporaryFolders, left_out: LeftOut, files: Files, start: str, own_folder: str) -> Source:
    return replace(laid_out(files, start), own_folder=own_folder, keep_alive=folders, left_out=left_out)


class _Opening:
    """Unpacks one hand-in, under one allowance.

    Inner archives, notebooks and misnamed scripts are opened to look for the bot. Those that it does not come from stay
    as they were handed in.
    """

    def __init__(self, entry: str | None, languages: Sequence[Language]) -> None:
        self._entry, self._languages = entry, known_languages(languages)
        self.left_out: LeftOut = {}
        self._folders, self._allowance = TemporaryFolders(), archives.bot_allowance()
        self._given: Files = {}  # with the files of inner archives, under their archives' names
        self._archive_of: dict[str, str] = {}
        self._made: dict[str, Files] = {}  # by each notebook or misnamed script
        self._own_names: dict[str, str] = {}  # of the files that notebooks made
        self._notes: dict[str, tuple[str, ...]] = {}  # by notebook
        self._unread: dict[str, str] = {}  # why each of these could not be looked into
        self._as_laid_out = partial(_as_laid_out, self._folders, self.left_out)
        self._programs = ProgramFinder(self._languages, self._archive_of, self.left_out, self._as_laid_out)

    def archive(self, path: Path) -> Source:
        files, own = self._unpacked(path), archives.own_names(path)
        if own is None or self._entry or {"bot.py", "bot.yaml", "Dockerfile", ENTRY_FILE}.isdisjoint(files):
            return self.source(files, "", "the archive")
        source = self._as_laid_out(files, take_entry_file(files) or "bot.py", own.folder)
        if (settled := self._programs.by_bot_file(source)) is not source:  # its sender did not know the language
            return settled
        return replace(source, own_entry=own.entry, notes=own.notes)

    def _unpacked(self, path: Path, place: str = "") -> Files:
        left_out = archives.unpack(path, folder := self._folders.new(), self._allowance)
        files = folder_files(folder, left_out=left_out)
        self.left_out |= {place + name: reason for name, reason in left_out.items()}
        return files

    def _by_its_source_files(self, scripts: dict[str, Script], own_folder: str) -> Source | None:
        """The bot, if its entry is in another language, or if there is such a program and no sign of a Python bot."""
        if self._entry is not None:
            return self._programs.by_entry(self._given, self._entry, own_folder)
        found = find_candidates(files := self._all_files(), scripts)
        if not all(name in scripts and is_a_sample(files[name]) for name in found):
            return None
        programs = find_programs(self._given, self._languages)
        bots = [name for name in programs if is_like_a_bot(files[name])]
        if not programs or (found and all(is_a_starters(files[name]) for name in bots)):
            return None
        unread = [name for name in self._unread if files[name].stat().st_size]
        if rivals := unread + ([] if bots else list(scripts)):
            raise AmbiguousEntry([*programs, *map(self._own_name, rivals)])
        return self._programs.among(self._given, programs, own_folder)

    def source(self, files: Files, own_folder: str, called: str, folder_name: str | None = None) -> Source:
        """`folder_name` is for a folder that was named outright, which its code may import as a package."""
        kept_entry = take_entry_file(files)
        is_chosen = self._entry in (None, (kept_entry or "").partition("\0")[0])
        if is_chosen and (kept_entry or "Dockerfile" in files or "bot.yaml" in files):
            return self._programs.by_bot_file(self._as_laid_out(files, kept_entry or "bot.py", own_folder))
        self._open_all(files, is_own_folder=folder_name is not None)
        scripts = read_scripts(self._all_files())
        if source := self._by_its_source_files(scripts, own_folder):
            return source
        chosen, others = self._choose(scripts, own_folder, called)
        if chosen.endswith(".py") and chosen not in scripts:
            scripts[chosen] = read_script(self._all_files()[chosen])
        used = reached_from(chosen, scripts)
        source = self._unwrapped(chosen, used, own_folder, folder_name)
        if used and (source.has_dockerfile or source.settings.command):
            raise BadInput(f"{source.own_entry_point} says how it starts, so no script can be its entry. Edit that.")
        if not used:
            source = self._programs.by_bot_file(source)
        else:
            require_language(source, "python", chosen)
            others += [name for name in find_programs(self._given, self._languages) if is_like_a_bot(self._given[name])]
        notes = source.notes + self._notes_on(chosen, [name for name in others if name not in used], used, own_folder)
        return replace(
            source, notes=notes, is_foreign=chosen.startswith(tuple(f"{name}/" for name in self._archive_of.values()))
        )

    def _unwrapped(self, chosen: str, used: dict[str, Script], own_folder: str, folder_name: str | None) -> Source:
        files, entry, own_entry = self._files_for(chosen, used), chosen, self._own_name(chosen)
        if folder_name and is_a_package(folder_name, files, used.values()):
            files = {f"{folder_name}/{name}": file for name, file in files.items()}
            entry, own_entry = f"{folder_name}/{entry}", f"{folder_name}/{own_entry}"
            own_folder = own_folder.removesuffix(f"{folder_name}/")
        wrapping = wrapping_of(files, entry, used) if used else folder_of(entry)
        self.left_out |= {name: OUTSIDE for name in files if not name.startswith(wrapping)}
        files = {name.removeprefix(wrapping): file for name, file in files.items() if name.startswith(wrapping)}
        entry = entry.removeprefix(wrapping) if used else "bot.py"
        if own_entry.startswith(wrapping):
            own_folder, own_entry = own_folder + wrapping, own_entry.removeprefix(wrapping)
        is_imported = any(chosen in imported for imported in import_graph(used).values())
        if [name for name in files if name.endswith(".py") and "/" not in name] == [entry] and not is_imported:
            files, entry = {("bot.py" if name == entry else name): file for name, file in files.items()}, "bot.py"
        return replace(self._as_laid_out(files, entry, own_folder), own_entry=own_entry)

    def _open_all(self, files: Files, is_own_folder: bool) -> None:
        self._given = dict(files)
        # An author's folder is opened for every command, so the archives beside a working bot.py are not unpacked.
        top = files.get("bot.py") if is_own_folder else None
        if self._entry or top is None or is_a_sample(top) or not read_script(top).calls_run:
            self._open_archives(files)
        for name, file in self._given.items():
            if (plain := _SCRIPT.sub(".py", name)) not in self._given:
                self._made[name] = {plain: file}
        own = authors_own(self._given)
        notebooks = [name for name in own if name.lower().endswith(".ipynb")]
        for name in notebooks[:_MAX_NOTEBOOKS]:
            self._open_notebook(name, self._given[name])
        self._unread |= dict.fromkeys(notebooks[_MAX_NOTEBOOKS:], f"only {_MAX_NOTEBOOKS} notebooks are opened.")
        for name in own:
            if _MISNAMED.search(name) and not PAPERWORK.search(name) and read_script(self._given[name]).bot_classes:
                self._unread[name] = "it looks like a bot, but is not a .py file. Name it bot.py."

    def _choose(self, scripts: dict[str, Script], own_folder: str, called: str) -> tuple[str, list[str]]:
        """The entry point, and the other candidates unless the user chose it."""
        files = self._all_files()
        data = {posixpath.basename(text) for script in scripts.values() for text in script.strings}
        unread = [name for name in self._unread if posixpath.basename(name) not in data and files[name].stat().st_size]
        found = find_candidates(files, scripts) + unread
        rivals = [name for name in found if name not in scripts or not is_a_sample(files[name])] or found
        # With no sign of a bot anywhere, a lone script at the top is started, so that its author hears what it lacks.
        depth = min((name.count("/") for name in scripts), default=0)
        on_top = [name for name in scripts if name.count("/") == depth]
        rivals = rivals or list(self._unread) or on_top * (len(on_top) == 1)
        if self._entry is not None:
            found = rivals = self._named_by(self._entry, own_folder, rivals)
        if not rivals:
            raise BadInput(
                f"{called} has neither a bot.py nor a Dockerfile, and no other file in it has a class of Bot or a call "
                "of run(). Put the bot's code in bot.py, outside any hidden folder or virtual environment. It has no "
                "source file in a language that is known here either. For another, add a bot.yaml with its `command`."
            )
        remarks = {name: f"{one_line(name)}: {self._unread[name]}" for name in rivals if name in self._unread}
        chosen = decide({name: self._own_name(name) for name in rivals}, scripts)
        if chosen is None or (self._entry is not None and len(rivals) > 1):
            raise AmbiguousEntry(map(self._own_name, rivals), remarks=remarks.values())
        if chosen in remarks:
            raise BadInput(remarks[chosen])
        return chosen, [name for name in found if name != chosen and (name in rivals or name == "bot.py")]

    def _named_by(self, entry: str, own_folder: str, candidates: list[str]) -> list[str]:
        """The file at this path, or else those whose paths end with it."""
        files = self._all_files()
        recipes = [name for name in files if re.search(r"(^|/)(Dockerfile|bot\.yaml)$", name)]
        usable = [*(name for name in files if name.endswith(".py")), *recipes, *self._unread]
        by_own_name = {one_line(self._own_name(name)): name for name in usable}
        typed = one_line(_SCRIPT.sub(".py", posixpath.normpath(entry.replace("\\", "/"))))
        for path in (one_line(entry), typed, typed.removeprefix(own_folder)):
            if path in by_own_name:
                return [by_own_name[path]]
        if found := [name for own, name in by_own_name.items() if own.endswith(f"/{typed}")]:
            return found
        advice = f" Choose from: {listed(list(map(self._own_name, candidates)), 10)}." * bool(candidates)
        raise NoSuchEntry(f"it has no script, notebook, Dockerfile or bot.yaml {entry!r} to be its entry.{advice}")

    def _own_name(self, name: str) -> str:
        return self._own_names.get(name, name)

    def _open_archives(self, files: Files, depth: int = 0) -> None:
        for name in filter(archives.SUFFIX.search, files):
            try:
                if depth == _MAX_NESTING:
                    raise BadInput(f"its archives are nested more than {_MAX_NESTING} deep. Hand in the innermost.")
                inner = {f"{name}/{each}": file for each, file in self._unpacked(files[name], f"{name}/").items()}
            except BadInput as error:
                self._unread[name] = str(error)
            else:
                self._given |= inner
                self._archive_of |= dict.fromkeys(inner, name)
                self._open_archives(inner, depth + 1)

    def _open_notebook(self, name: str, file: Path) -> None:
        place, stem = folder_of(name), posixpath.basename(name)[: -len(".ipynb")]
        taken, script = self._all_files(), f"{stem}.py"
        try:
            notebook = read_notebook(file, script)
            self._allowance.spend(files=len(notebook.files), size=sum(map(len, notebook.files.values())))
        except BadInput as error:
            self._unread[name] = str(error)
            return
        folder, self._made[name], self._notes[name] = self._folders.new(), {}, notebook.notes
        for number, (each, text) in enumerate(notebook.files.items()):
            (written := folder / str(number)).write_bytes(code := text.encode(errors="replace"))
            path, shown = place + each, name if each == script else f"{name}/{each}"
            if path in taken and path.endswith(".py") and _is_another_bot(code, taken[path]):
                path = f"{path.removesuffix('.py')}.{len(self._notes)}.py"  # so that the two are weighed
            if _is_free(path, [*self._given, *self._made[name]]):
                self._made[name][path], self._own_names[path] = written, shown

    def _all_files(self) -> Files:
        return self._given | {name: file for made in self._made.values() for name, file in made.items()}

    def _files_for(self, entry: str, used: Collection[str]) -> Files:
        """The hand-in, with only that opened which the bot's code is in."""
        opened = {name for name in self._archive_of.values() if entry.startswith(f"{name}/")}
        files = {name: file for name, file in self._given.items() if self._archive_of.get(name, "") in {"", *opened}}
        # A misnamed module is taken only if nothing else could be meant.
        known = {posixpath.basename(name).removesuffix(".py") for name in files if name.endswith(".py")}
        wanted = {name for name in used if posixpath.basename(name)[:-3] not in {*known, *sys.stdlib_module_names}}
        for name, made in self._made.items():
            if name in files and (entry in made or (name not in self._notes and not wanted.isdisjoint(made))):
                files |= made
                opened.add(name)
        return {name: file for name, file in files.items() if name not in opened}

    def _notes_on(self, chosen: str, others: list[str], used: dict[str, Script], own_folder: str) -> tuple[str, ...]:
        notes = [note for name, said in self._notes.items() if chosen in self._made[name] for note in said]
        notes += not_entered([own_folder + self._own_name(name) for name in others if name not in self._unread])
        texts = (text for script in used.values() for text in (*script.strings, *script.imports))
        named = {part for text in texts for part in text.split("/")}
        notes += in_words({name: why for name, why in self.left_out.items() if posixpath.basename(name) in named})
        unread = [name for name in others if name in self._unread]
        notes += [f"No bot was looked for in {one_line(own_folder + name)}: {self._unread[name]}" for name in unread]
        return tuple(notes if len(notes) <= 5 else [*notes[:4], f"There are {len(notes) - 4} more such warnings."])


def _is_another_bot(code: bytes, file: Path) -> bool:
    script = scan(code)
    return (script.calls_run or bool(script.bot_classes)) and file.read_bytes().split() != code.split()


def _is_free(name: str, taken: Collection[str]) -> bool:
    """Whether a notebook may write this file. What was handed in stays."""
    return not any(f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/") for other in taken)
