"""Find the bots that an author names on the command line: a file, a folder, a snapshot, a sample or an image."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from referee.authoring.find_snapshot import find_snapshot, holds_a_bot
from referee.authoring.snapshots import snapshots
from referee.config.bot_options import as_json, join_options, split_options
from referee.handin.hand_in import CODE
from referee.handin.snapshot_file import is_a_snapshot
from referee.handin.source_files import language_of
from referee.images.builder import BotBuilder
from referee.images.compiling import own_compiler
from referee.images.pinning import PinnedBot, after_builds, how_it_was_read, pin_bot
from referee.images.sandbox_choice import choose_sandbox
from referee.model.languages import BUILT_IN, Language
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import BotSpec, Limits, SandboxChoice, SandboxKind
from referee.play.trial import prove_sandbox
from referee.sandbox.engine import Engine
from referee.util import shell, shipped
from referee.util.errors import BadInput, HostError
from referee.util.news import say
from referee.util.system import WINDOWS
from referee.util.text import nearest, one_line


def find_bot(text: str) -> BotSpec:
    """Find the bot that a word names, as `mybot` or `mybot:depth=3,style=bold` does."""
    try:
        where, options = (text, {}) if os.path.exists(os.path.expanduser(text)) else split_options(text)
        spec = _find_plain_bot(where)
        name = one_line(join_options(spec.name, options))
        name = f"{name[:63]}…" if options and len(name) > 64 else name  # so that it cannot pass for other options
        return replace(spec, name=name, options=as_json(options))
    except ValueError as error:
        raise BadInput(f"In {text}, {error}. Write options as in mybot:depth=3,style=bold.") from None


def _find_plain_bot(text: str) -> BotSpec:
    """A snapshot comes first, then a bot on disk, a sample and an image."""
    if folder := find_snapshot(text):
        return BotSpec(text, "path", str(folder.resolve()))
    path = Path(os.path.expanduser(text))
    is_sample = text.lower() in shipped.SAMPLES
    if text and os.path.exists(path) and (not is_sample or holds_a_bot(path)):
        path = path.resolve()
        name = path.parent.name if path.name in ("bot.py", "bot.yaml") else CODE.sub("", path.name)
        return BotSpec(one_line(name) or "bot", "path", str(path))
    if is_sample:
        return BotSpec(text.lower(), "sample", text.lower())
    if CODE.search(text) or text.endswith("/") or "\\" in text or text.startswith((".", "/", "~")):
        raise BadInput(f"{text} does not exist.")
    with suppress(HostError), Engine() as engine:
        if engine.image_id(text):
            return BotSpec(text[:64], "image", text)
    last = "file or folder" if WINDOWS else "file, folder or image that Docker has"
    raise BadInput(f"{text!r} is no sample, snapshot, {last}. {nearest(text, [*shipped.SAMPLES, *snapshots()])}")


def find_bots(
    texts: Sequence[str],
    taken: Sequence[str] = (),
    entries: Sequence[str] = (),
    languages: Sequence[Language] = BUILT_IN,
) -> list[PinnedBot]:
    """Find and pin each bot, with the values of --entry. Bots that would share a name are numbered."""
    seen, specs = Counter(taken), _with_entries(list(map(find_bot, texts)), entries)
    bots = []
    for text, spec in zip(texts, specs, strict=True):
        seen[spec.name] += 1
        numbered = spec if seen[spec.name] == 1 else replace(spec, name=f"{spec.name} #{seen[spec.name]}")
        whose = f"{shell.quote(_without_options(text))}=" * (len(_with_a_choice(specs)) > 1)
        bots.append(pin_bot(numbered, to_choose=f"--entry {whose}FILE", languages=languages))
    return bots


def _without_options(text: str) -> str:
    return text if os.path.exists(os.path.expanduser(text)) else split_options(text)[0]


def _with_a_choice(specs: Sequence[BotSpec]) -> set[str]:
    """The paths of the bots that may hold several files to start."""
    paths = [Path(spec.where) for spec in specs if spec.kind == "path"]
    lone = [path for path in paths if path.is_file() and (path.suffix == ".py" or language_of(path.name, BUILT_IN))]
    return {str(path) for path in paths if not (is_a_snapshot(path) or path in lone)}


def _with_entries(specs: list[BotSpec], entries: Sequence[str]) -> list[BotSpec]:
    """Give each FILE or BOT=FILE to its bot. A bot that is named several times takes one for all, or one for each."""
    paths, chosen = _with_a_choice(specs), dict[str, list[str]]()
    for entry in entries:
        cuts = [(entry[:at], entry[at + 1 :]) for at, letter in enumerate(entry) if letter == "=" and at]
        named = [(os.path.realpath(os.path.expanduser(bot)), file) for bot, file in cuts]
        meant = [(path, file) for path, file in named if path in paths] or [(path, entry) for path in paths]
        if not meant:
            raise BadInput("--entry chooses a file in a folder, an archive or a notebook, and no bot here is one.")
        if len(meant) > 1:
            raise BadInput(f"Say which bot --entry {entry} is for: write --entry BOT=FILE, with the bot's path as BOT.")
        chosen.setdefault(meant[0][0], []).append(meant[0][1])
    for path, files in chosen.items():
        places = [place for place, spec in enumerate(specs) if spec.where == path]
        if len(files) not in (1, len(places)):
            raise BadInput(f"Give --entry once for {specs[places[0]].name}, or once for each time that it is named.")
        for place, file in zip(places, itertools.cycle(files)):
            specs[place] = replace(specs[place], entry=file)
    return specs


def _lacks_a_compiler(bot: PinnedBot, languages: Sequence[Language]) -> bool:
    return any(bot.source and bot.source.language == each.name and not own_compiler(each) for each in languages)


def sandbox_for(bots: Sequence[PinnedBot], choice: SandboxChoice | None, languages: Sequence[Language]) -> SandboxKind:
    """With no choice made, an author's files run as processes, unless one of the bots is foreign or needs Docker."""
    if choice is None:
        boxed = [f"{bot.spec.name} needs Docker" for bot in bots if bot.needs_docker]
        boxed += [f"{bot.spec.name} is from an archive or a submission" for bot in bots if bot.is_foreign]
        lacking = [bot.spec.name for bot in bots if not WINDOWS and _lacks_a_compiler(bot, languages)]
        boxed += [f"This machine has no compiler for {name}" for name in lacking]
        choice = "docker" if boxed else "process"
        if boxed:
            say(f"{boxed[0]}, so all bots play in containers.")
    return choose_sandbox(choice, [bot.spec for bot in bots])


@contextmanager
def built_bots(
    bots: Sequence[PinnedBot],
    choice: SandboxChoice | None,
    limits: Limits,
    wheels_mb: int | None = None,
    languages: Sequence[Language] = BUILT_IN,
) -> Iterator[tuple[SandboxSpec, list[Program]]]:
    """Build the bots for the chosen sandbox."""
    if (kind := sandbox_for(bots, choice, languages)) == "process":
        bots = after_builds(bots)
    for line in (line for bot in bots for line in how_it_was_read(bot)):
        say(line)
    with BotBuilder(kind, limits, wheels_mb, languages=languages) as builder:
        programs = [builder.program(bot) for bot in bots]
        proof = prove_sandbox(builder.sandbox_spec, programs)
        proof.warn_of_a_slow_start(limits)
        yield proof.sandbox, programs
