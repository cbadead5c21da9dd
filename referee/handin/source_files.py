"""The source files of a bot in a language other than Python: what they are called, and where its program starts."""

import codecs
import hashlib
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from referee.handin.own_files import authors_own, common_folder, folder_of
from referee.model.languages import BUILT_IN, Language
from referee.util import shipped
from referee.util.decoding import SAVE_AS_UTF8, decode
from referee.util.errors import BadInput

HEADERS = (".h", ".hh", ".hpp", ".hxx")
_MAX_BYTES = 1 << 20  # of a file, that are searched
_MAX_FILES = 500  # that are searched, the shallowest first
_COMMENT_OR_TEXT = re.compile(
    r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|\"{3}.*?\"{3}|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
)
_IMPORTED = re.compile(r"""\b(?:require|import|from)[ (]{0,3}["'](\.[^"'\n]{1,200})["']""")
_PUBLIC_TYPE = re.compile(r"[{}]|\bpublic\s+(?:(?:final|abstract|strictfp)\s+)*(?:class|record|enum|interface)\s+(\w+)")
_TESTS = re.compile(r"\bimport (static )?org\.(junit|testng)\b|#include [<\"](gtest|catch2)/")
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]\\?")  # in Shift JIS, a letter's second byte may be a backslash's
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Entrants keep their copies of a starter, so add the `_digest` of any source file of one that changes.
_EARLIER_STARTERS = {
    "7b6e909d28621871",  # cpp/bot.cpp at 565b8db
    "efc2ad3f647014b8",  # java/Bot.java at 565b8db
    "f195f6cc6949b583",  # java/Json.java at 565b8db
    "aa1023bf7f1f213d",  # rust/src/bot.rs at 565b8db
    "5386a6db424cb36b",  # cpp/bot.cpp at 5f964e0
}


def known_languages(offered: Sequence[Language]) -> list[Language]:
    """With those that are not offered, so that their authors are told so."""
    names = {language.name for language in offered}
    return [*offered, *(language for language in BUILT_IN if language.name not in names)]


def offered_language(name: str, offered: Sequence[Language]) -> Language:
    known = next((language for language in known_languages(offered) if language.name == name), None)
    if known is None or known not in offered:
        choices = ", ".join(["Python", *(f"{each.title} (`{each.name}`)" for each in offered)])
        raise BadInput(f"{known.title if known else repr(name)} is not offered here. The languages are {choices}.")
    return known


def plain_name(name: str) -> str:
    """Without the .txt that Notepad adds, and with its extension in lower case."""
    stem, extension = posixpath.splitext(re.sub(r"(?i)\.txt$", "", name))
    return stem + extension.lower()


def language_of(name: str, languages: Sequence[Language]) -> Language | None:
    return next((language for language in languages if plain_name(name).endswith(language.extensions)), None)


def text_of(file: Path, most_bytes: int = _MAX_BYTES) -> str:
    with file.open("rb") as stream:
        raw = stream.read(most_bytes)
    return raw.decode("utf-16" if raw.startswith(_BYTE_ORDER_MARKS[1:]) else "utf-8-sig", errors="replace")


def code_of(file: Path) -> str:
    """Its text, without comments and strings."""
    return _COMMENT_OR_TEXT.sub(" ", text_of(file).replace("\r", "\n"))


def without_comments(text: str) -> str:
    return _with_comments(text, lambda _: " ")


def _with_comments(text: str, change: Callable[[str], str]) -> str:
    return _COMMENT_OR_TEXT.sub(lambda found: change(found[0]) if found[0].startswith("/") else found[0], text)


def is_a_test(file: Path) -> bool:
    """Whether it needs a testing library, which no toolchain has."""
    return bool(_TESTS.search(without_comments(text_of(file))))


def find_programs(files: Mapping[str, Path], languages: Sequence[Language]) -> dict[str, Language]:
    """The files where a bot could start. If none shows a start, it could be any source file."""
    sdks = tuple(name.removesuffix("Cargo.toml") for name in files if f"/{name}".endswith("/sdk/Cargo.toml"))
    own = [name for name in authors_own(files) if not name.startswith(sdks) and not _is_a_tools(name, files)]
    sources = {name: language for name in own if (language := language_of(name, languages))}
    searched = list(sources)[:_MAX_FILES]
    starts = {name for name in searched if re.search(sources[name].main, code_of(files[name]))}
    imports = {name: _imports(name, files[name]) for name in searched}
    # A script may leave its input to a module.
    while users := {name for name in imports.keys() - starts if any(imports[name] & _ways_to(s) for s in starts)}:
        starts |= users
    return {name: language for name, language in sources.items() if name in starts or not starts}


def _is_a_tools(name: str, files: Collection[str]) -> bool:
    is_a_build_script = posixpath.basename(name) == "build.rs" and f"{folder_of(name)}Cargo.toml" in files
    return is_a_build_script or (name.endswith("_test.go") and len(files) > 1) or "CMakeFiles" in name.split("/")


def _imports(name: str, file: Path) -> set[str]:
    return {posixpath.normpath(folder_of(name) + path) for path in _IMPORTED.findall(text_of(file))}


def _ways_to(name: str) -> set[str]:
    return {name, posixpath.splitext(name)[0]}


def is_like_a_bot(file: Path) -> bool:
    """Whether it names what the protocol sends, as no other program would."""
    return bool(re.search(r"legal_?[mM]oves|game_over|\belevators(::|\.hpp)", text_of(file)))


def is_a_starters(file: Path) -> bool:
    return _digest(text_of(file)) in _starters_digests()


@cache
def _starters_digests() -> set[str]:
    starters = [*(shipped.starter_files(language.name) for language in BUILT_IN), shipped.cpp_search_files()]
    return {_digest(text) for files in starters for text in files.values()} | _EARLIER_STARTERS


def _digest(text: str) -> str:
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:16]


def best_programs(programs: Collection[str], files: Mapping[str, Path]) -> list[str]:
    """The one that is named `bot`, at the top or as the only one, or else all that are rivals."""
    own = [name for name in programs if not is_a_starters(files[name])]
    rivals = own if any(is_like_a_bot(files[name]) for name in own) else list(programs)
    named = [name for name in rivals if PurePosixPath(plain_name(name)).stem.lower() == "bot"]
    at_the_top = [name for name in named if folder_of(name) == common_folder(rivals)]
    return next((best for best in (at_the_top, named) if len(best) == 1), rivals)


def own_files_of(entry: str, language: Language, files: Collection[str], rivals: Collection[str]) -> list[str]:
    """The files that go with a program: its project's, or all but those in other programs' folders."""
    above = [f"{folder}/".removeprefix("./") for folder in PurePosixPath(entry).parents]
    if projects := [folder for folder in above if language.project_file and folder + language.project_file in files]:
        return [name for name in files if name.startswith(projects[0])]
    elsewhere = tuple({folder_of(name) for name in rivals} - set(above))
    inside = folder_of(entry)
    return [name for name in files if name.startswith(inside) or not name.startswith(elsewhere)]


def lone_name(name: str, file: Path) -> str:
    """What a bot of one file is compiled as. Go and Java both read a meaning into a file's name."""
    depth, extension = 0, posixpath.splitext(plain_name(name))[1]
    for found in _PUBLIC_TYPE.finditer(code_of(file) if extension == ".java" else ""):
        depth += (found[0] == "{") - (found[0] == "}")
        if found[1] and not depth:
            return found[1][:200] + extension
    return f"bot{extension}"


def mend_texts(copy: Path, names: Collection[str], language: Language, own_name: Callable[[str], str]) -> None:
    """Make the source in a copy of the bot UTF-8 with no mark, which every compiler reads. No hash changes."""
    for name in names:
        if name.endswith((*language.extensions, *HEADERS)) or name == language.project_file:
            raw = (copy / name).read_bytes()
            if (text := _as_utf8(raw, own_name(name)).encode()) != raw:
                (copy / name).write_bytes(text)


def _as_utf8(raw: bytes, name: str) -> str:
    """Nothing says what a byte of another encoding stands for, so one may stand only in a comment."""
    text = decode(raw, name) if raw.startswith(_BYTE_ORDER_MARKS) else raw.decode(errors="surrogateescape")
    if "\0" in text[:100]:
        raise BadInput(f"{name} is not plain text. {SAVE_AS_UTF8}")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _NOT_UTF8.search(text):
        text = _with_comments(text, lambda comment: _NOT_UTF8.sub("?", comment))
    return decode(text.encode(errors="surrogateescape"), name)
