"""Files that come with the program. A wheel has them under _shipped/, a checkout at its root."""

from functools import cache
from pathlib import Path

import elevators

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
TOURNAMENT_TEMPLATES = _PACKAGE / "tournament" / "templates"  # copies, as an organiser may edit those at the root
SAMPLES = ("random", "collector", "selfish", "greedy", "search", "learned")
_ONE_FILE = {"python": "bot.py", "cpp": "bot.cpp", "java": "Bot.java", "javascript": "bot.js", "go": "bot.go"}
_PACKAGES = {"referee/": _PACKAGE, "sdk/python/elevators/": Path(elevators.__file__).parent}


@cache
def manifest() -> tuple[str, ...]:
    """The project's own files, by their names in a checkout. Whatever else lies among them may be private."""
    return tuple((_PACKAGE / "manifest.txt").read_text("utf-8").splitlines())


def path_of(name: str) -> Path:
    """Where a file of the manifest is."""
    return next((path / name.removeprefix(top) for top, path in _PACKAGES.items() if name.startswith(top)), ROOT / name)


def texts_in(folder: str) -> dict[str, str]:
    """The text of each of the manifest's files under a folder, by its name from there."""
    names = (name for name in manifest() if name.startswith(f"{folder}/"))
    return {name.removeprefix(f"{folder}/"): path_of(name).read_text("utf-8") for name in names}


def sample_folder(name: str) -> Path:
    return ROOT / "sample_bots" / name


def starter_files(language: str) -> dict[str, str]:
    """The text of each file of a bot to start from, by its name."""
    if language == "python":
        return {name.removesuffix(".txt"): text for name, text in texts_in("referee/authoring/templates").items()}
    files = texts_in(f"starters/{language}")
    if language == "rust":  # its library is in no registry, so a bot carries a copy
        files |= {f"sdk/{name}": text for name, text in texts_in("sdk/rust").items()}
        files["Cargo.toml"] = files["Cargo.toml"].replace('path = "../../sdk/rust"', 'path = "sdk"')
    return files


def cpp_search_files() -> dict[str, str]:
    """The C++ starter, with a search for its bot."""
    return starter_files("cpp") | texts_in("starters/cpp_search")


def one_file_starter(language: str) -> tuple[str, str] | None:
    """The name and text of a starter that can be handed in alone, if the language has one."""
    if language == "rust":  # the other starter is a crate
        return "bot.rs", path_of("starters/rust_one_file/bot.rs").read_text("utf-8")
    if language not in _ONE_FILE:
        return None
    return _ONE_FILE[language], starter_files(language)[_ONE_FILE[language]]
