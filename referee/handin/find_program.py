"""Find the bot among source files in a language other than Python, and the files that go with it."""

import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from referee.handin.commands import to_send_as_source
from referee.handin.cpp_header import missing_header
from referee.handin.entry_point import AmbiguousEntry, NoSuchEntry
from referee.handin.left_out import OUTSIDE, LeftOut, listed
from referee.handin.own_files import PAPERWORK, authors_own, common_folder, folder_of
from referee.handin.source import Source, start_of
from referee.handin.source_files import (
    HEADERS,
    best_programs,
    find_programs,
    is_like_a_bot,
    language_of,
    lone_name,
    own_files_of,
    plain_name,
    text_of,
)
from referee.model.languages import CPP, Language
from referee.util.errors import BadInput
from referee.util.text import one_line

Files = dict[str, Path]


@dataclass(frozen=True)
class ProgramFinder:
    languages: Sequence[Language]
    archive_of: Mapping[str, str]  # the inner archive that each file came from, if any
    left_out: LeftOut  # which it adds to
    as_laid_out: Callable[[Files, str, str], Source]  # given the files, how they start and the author's folder

    def by_bot_file(self, source: Source) -> Source:
        """The bot in the language that its bot.yaml names, or that its files show if nothing else would start."""
        if source.has_dockerfile or not source.has_bot_file or source.entry not in ("bot.py", "bot.yaml"):
            return source
        named = source.settings.language
        if named == "python" or (not named and (source.settings.command or source.entry in source.files)):
            return source
        languages = [each for each in self.languages if named in (None, each.name)]
        if not languages:  # a tournament may have added it, and will then find its entry
            return self.as_laid_out(source.files, start_of("bot.yaml", named), source.own_folder)
        if programs := find_programs(source.files, languages):
            return self.among(source.files, programs, source.own_folder)
        if named:
            raise BadInput(f"its bot.yaml says `language: {named}`, but it has no {languages[0].extensions[0]} file.")
        return source

    def by_entry(self, files: Files, entry: str, own_folder: str) -> Source | None:
        """The file at this path, or else the one whose path ends with it. None if it is in none of the languages."""
        if not (language := language_of(entry, self.languages)):
            return None
        typed = one_line(posixpath.normpath(entry.replace("\\", "/")))
        named = [name for name in files if one_line(name) in (typed, typed.removeprefix(own_folder))]
        if not (named := named or [name for name in files if one_line(name).endswith(f"/{typed}")]):
            raise NoSuchEntry(f"it has no file {entry!r} to be its entry.")
        if len(named) > 1:
            raise AmbiguousEntry(named)
        return self.among(files, {named[0]: language}, own_folder)

    def among(self, files: Files, programs: Mapping[str, Language], own_folder: str) -> Source:
        if len(best := best_programs(programs, files)) > 1:
            raise AmbiguousEntry(best)
        chosen, language = best[0], programs[best[0]]
        if not text_of(files[chosen]).strip():
            raise BadInput(f"{one_line(chosen)} is empty. Save your code in it, and try again.")
        opened = {name for name in self.archive_of.values() if chosen.startswith(f"{name}/")}
        given = [name for name in files if self.archive_of.get(name, "") in {"", *opened} and name not in opened]
        names = own_files_of(chosen, language, given, find_programs(files, [language]))
        settings = [
            name for name in given if name == f"{folder_of(name)}bot.yaml" and chosen.startswith(folder_of(name))
        ]
        top = common_folder([chosen, *settings, *(name for name in authors_own(names) if not PAPERWORK.search(name))])
        own = {name.removeprefix(top): files[name] for name in (*names, *settings) if name.startswith(top)}
        self.left_out.update({name: OUTSIDE for name in given if name not in names or not name.startswith(top)})
        renamed = _names_to_compile(own, own_entry := chosen.removeprefix(top), language)
        own = {renamed.get(name, name): file for name, file in own.items()}
        own |= missing_header(own) if language.name == CPP.name else {}
        source = self.as_laid_out(own, start_of(renamed.get(own_entry, own_entry), language.name), own_folder + top)
        if source.has_dockerfile or (source.settings.command and not source.settings.language):
            advice = to_send_as_source(source)
            raise BadInput(f"it says how it starts, so {one_line(chosen)} cannot be its entry. {advice}".strip())
        require_language(source, language.name, chosen)
        others = [own_folder + name for name in programs if name != chosen and is_like_a_bot(files[name])]
        return replace(source, own_entry=own_entry, notes=tuple(not_entered(others)), is_foreign=bool(opened))


def _names_to_compile(files: Files, entry: str, language: Language) -> dict[str, str]:
    code = [name for name in files if plain_name(name).endswith((*language.extensions, *HEADERS))]
    if code == [entry] and language.project_file not in files:
        return {entry: lone_name(entry, files[entry])}
    return {name: plain_name(name) for name in code if plain_name(name) not in files}


def require_language(source: Source, language: str, entry: str) -> None:
    if (named := source.settings.language) not in (None, language):
        raise BadInput(f"its bot.yaml says `language: {named}`, so {one_line(entry)} cannot be its entry. Edit that.")


def sources_left_behind(file: Path, language: Language, taken: Collection[str]) -> tuple[str, ...]:
    """A note if a lone source file names others that lie beside it, and are not `taken` with it."""
    words, kinds = set(re.findall(r"\w+", text_of(file))), (*language.extensions, *HEADERS)
    beside = [each for each in file.parent.iterdir() if each.suffix in kinds and each.stem != file.stem]
    named = [each.name for each in beside if each.stem in words - {"main", "bot", "Bot"}]
    if missed := [name for name in named if name not in taken]:
        return (f"A source file goes alone, without {listed(missed, 3)}: to take those along, name its folder.",)
    return ()


def not_entered(rivals: list[str]) -> list[str]:
    return [f"Also like a bot, but not entered: {listed(rivals)}. To use another, name it as the entry."] * bool(rivals)
