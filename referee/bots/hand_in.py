"""Open a bot's source as it was handed in: a file, a notebook, a folder or an archive, however wrapped."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from referee.bots import archives
from referee.bots.entry_point import find_entry_point, is_a_decoy, read_scripts
from referee.bots.notebooks import notebook_files
from referee.bots.scripts import read_script
from referee.bots.source import ENTRY_FILE, Source, folder_files, hash_files, reading_files, take_entry_file
from referee.sandbox.run_directory import TemporaryFolders
from referee.util.errors import BadInput
from referee.util.text import one_line

_MAX_NESTING = 5
_SCRIPT = re.compile(r"(?i)\.py(\.txt)?$")  # Notepad adds the second ending
CODE = re.compile(rf"(?i)\.(py|py\.txt|ipynb)$|{archives.SUFFIX.pattern.removeprefix('(?i)')}")
PAPERWORK = re.compile(r"(?i)(^|/)(readme|licen[cs]e|\.git)[^/]*$|\.(pdf|docx?|odt|rtf|md|html?|pptx?)$")
Files = dict[str, Path]


def open_source(path: Path, leave_out: frozenset[Path] = frozenset()) -> Source:
    """Find the bot in a file or a folder. `leave_out` holds resolved paths."""
    real, name = path.resolve(), path.name
    with reading_files():
        if real.is_dir():
            return open_files(folder_files(real, leave_out), f"{_as_typed(path)}/".removeprefix("./"), str(path))
        if not real.is_file():
            raise BadInput(f"{path} is neither a file nor a folder.")
        if _SCRIPT.search(name) and not archives.is_archive(real):
            files = {"bot.py": real}
            return Source(files, hash_files(files), own_entry=_as_typed(path), notes=_left_behind(real))
        if name.lower().endswith(".ipynb"):
            return open_files({name: real})
        if archives.SUFFIX.search(name) or archives.is_archive(real):
            return _Opening().archive(real)
    raise BadInput(f"{path} is not a .py file, a notebook, a folder, a zip or a tar.")


def open_files(files: Files, own_folder: str = "", called: str = "it") -> Source:
    """Find the bot among these files, which are by their paths within the hand-in."""
    return _Opening().source(files, own_folder, called)


def _as_typed(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _left_behind(file: Path) -> tuple[str, ...]:
    """A note if a lone script uses files that lie beside it."""
    script, beside = read_script(file), {each.name for each in file.parent.iterdir()} - {file.name}
    used = {f"{module}.py" for module in script.imports} | {text.split("/")[0] for text in script.strings}
    used |= {module for module in script.imports - {"elevators", ""} if (file.parent / module / "__init__.py").exists()}
    if missed := sorted(beside & (used | ({"requirements.txt"} if file.name == "bot.py" else set()))):
        return (f"A .py file goes alone, without {', '.join(missed[:3])}: to take those along, name its folder.",)
    return ()


class _Opening:
    """Unpacks one hand-in, under one allowance."""

    def __init__(self) -> None:
        self._folders, self._allowance = TemporaryFolders(), archives.bot_allowance()

    def archive(self, path: Path) -> Source:
        return self.source(self._unpacked(path), "", "the archive")

    def _unpacked(self, path: Path) -> Files:
        archives.unpack(path, folder := self._folders.new(), self._allowance)
        return folder_files(folder)

    def source(self, files: Files, own_folder: str, called: str) -> Source:
        notebooks: dict[str, str] = {}
        if not _is_laid_out(files):
            files, wrapping = _unwrapped(self._without_archives(_with_plain_names(files)))
            own_folder += wrapping
        if not _is_laid_out(files):
            files, notebooks = self._without_notebooks(files)
        entry = take_entry_file(files) or ("bot.py" if "Dockerfile" in files else find_entry_point(files))
        if entry is None:
            files, entry = _around_a_dockerfile(files, called), "bot.py"
        own_entry = notebooks.get(entry, entry)
        if entry != "bot.py" and [name for name in files if name.endswith(".py") and "/" not in name] == [entry]:
            importers = (script for name, script in read_scripts(files).items() if name != entry)
            if not any(entry.removesuffix(".py") in script.imports for script in importers):
                files, entry = {("bot.py" if name == entry else name): file for name, file in files.items()}, "bot.py"
        return Source(files, hash_files(files, entry), entry, own_folder, own_entry, keep_alive=self._folders)

    def _without_archives(self, files: Files, depth: int = 0) -> Files:
        """Put the files of each archive that holds code in its place. Any other archive is the bot's data."""
        if _is_laid_out(_unwrapped(files)[0]):
            return files
        opened: Files = {}
        has_scripts = any(script.calls_run or script.bot_classes for script in read_scripts(files).values())
        for name, file in files.items():
            inner: Files = {}
            if archives.SUFFIX.search(name):
                if depth == _MAX_NESTING:
                    raise BadInput(f"its archives are nested more than {_MAX_NESTING} deep. Hand in the innermost.")
                try:
                    inner = _with_plain_names(self._unpacked(file))
                except BadInput as error:
                    if isinstance(error, archives.OverLimit) or not has_scripts:
                        raise
            if any(CODE.search(each) or each.endswith("Dockerfile") for each in inner):
                inner = self._without_archives(inner, depth + 1)
                opened |= {f"{name}/{each}": path for each, path in inner.items()}
            else:
                opened[name] = file
        return opened

    def _without_notebooks(self, files: Files) -> tuple[Files, dict[str, str]]:
        """The files with notebooks made into scripts, unless a script calls `run`; and each new script's notebook."""
        notebooks = [name for name in files if name.lower().endswith(".ipynb") and ".ipynb_checkpoints/" not in name]
        if not notebooks or "bot.py" in files or _has_own_bot(files):
            return files, {}
        plain, origins = {name: file for name, file in files.items() if not name.lower().endswith(".ipynb")}, {}
        for notebook in map(PurePosixPath, notebooks):
            folder = self._folders.new()
            for name, text in notebook_files(files[str(notebook)], f"{notebook.stem}.py").items():
                self._allowance.spend(files=1, size=len(text))
                (folder / name).write_text(text, encoding="utf-8", errors="replace")
                if (inside := str(notebook.with_name(name))) not in plain:
                    plain[inside], origins[inside] = folder / name, str(notebook)
        return plain, origins


def _has_own_bot(files: Files) -> bool:
    """Whether a script is plainly the bot, so that notebooks beside it are only experiments."""
    return any(script.calls_run and not is_a_decoy(name, files[name]) for name, script in read_scripts(files).items())


def _is_laid_out(files: Mapping[str, Path]) -> bool:
    return not {"bot.py", "Dockerfile", ENTRY_FILE}.isdisjoint(files)


def _with_plain_names(files: Files) -> Files:
    return {_SCRIPT.sub(".py", name): file for name, file in sorted(files.items(), reverse=True)}


def _unwrapped(files: Files) -> tuple[Files, str]:
    """Strip the folders that wrap everything but paperwork, and return them as well."""
    wrapping = ""
    while True:
        tops = {name.partition("/")[:2] for name in files if not PAPERWORK.search(name.partition("/")[0])}
        if len(tops) != 1 or not (top := "".join(tops.pop())).endswith("/"):
            return files, wrapping
        files = {name.removeprefix(top): file for name, file in files.items() if name.startswith(top)}
        wrapping += top


def _around_a_dockerfile(files: Files, called: str) -> Files:
    folders = [name.removesuffix("Dockerfile") for name in files if name.endswith("/Dockerfile")]
    if len(folders) > 1:
        listed = "".join(f"\n  {one_line(folder)}Dockerfile" for folder in sorted(folders)[:10])
        raise BadInput(f"any of these could be the bot:{listed}\nLeave the others out.")
    if not folders:
        raise BadInput(
            f"{called} has neither a bot.py nor a Dockerfile, and no other file in it has a class of Bot or a call "
            "of run(). Put the bot's code in bot.py."
        )
    return {name.removeprefix(folders[0]): file for name, file in files.items() if name.startswith(folders[0])}
