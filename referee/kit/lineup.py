"""Bots as an author names them on the command line: a sample, a .py file, a folder or an image."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from referee import shipped
from referee.bots.entrants import Entrant, Workshop, choose_sandbox, identify
from referee.config.terms import BotSpec, Limits, SandboxChoice
from referee.errors import BadInput, HostError
from referee.sandbox.box import Program, SandboxSpec
from referee.sandbox.engine import Engine
from referee.text import nearest, one_line


def find_bot(text: str) -> BotSpec:
    """A bot on disk comes before a sample of that name, and a sample before an image."""
    path = Path(os.path.expanduser(text))
    is_sample = text.lower() in shipped.SAMPLES
    if text and os.path.exists(path) and (not is_sample or (path / "bot.py").exists()):
        path = path.resolve()
        name = path.parent.name if path.name == "bot.py" else path.name.removesuffix(".py")
        return BotSpec(one_line(name) or "bot", "path", str(path))
    if is_sample:
        return BotSpec(text.lower(), "sample", text.lower())
    if text.endswith((".py", "/")) or text.startswith((".", "/", "~")):
        raise BadInput(f"{text} does not exist.")
    with suppress(HostError), Engine() as engine:
        if engine.image_id(text):
            return BotSpec(text[:64], "image", text)
    raise BadInput(f"{text!r} is no sample, file, folder or image that Docker has. {nearest(text, shipped.SAMPLES)}")


def find_bots(texts: Sequence[str], taken: Sequence[str] = ()) -> list[Entrant]:
    """Bots that would share a name are numbered."""
    seen = Counter(taken)
    entrants = []
    for spec in map(find_bot, texts):
        seen[spec.name] += 1
        entrants.append(
            identify(spec if seen[spec.name] == 1 else replace(spec, name=f"{spec.name} #{seen[spec.name]}"))
        )
    return entrants


@contextmanager
def lined_up(
    entrants: Sequence[Entrant], choice: SandboxChoice | None, limits: Limits, say: Callable[[str], None]
) -> Iterator[tuple[SandboxSpec, list[Program]]]:
    """With no choice made, an author's files run as processes, unless one of the bots can only run in Docker."""
    if choice is None:
        boxed = [entrant.spec.name for entrant in entrants if entrant.needs_docker]
        choice = "docker" if boxed else "process"
        if boxed:
            say(f"{boxed[0]} needs Docker, so all bots play in containers.")
    with Workshop(choose_sandbox(choice, [entrant.spec for entrant in entrants], say), limits, say) as workshop:
        yield workshop.sandbox, [workshop.program(entrant) for entrant in entrants]
