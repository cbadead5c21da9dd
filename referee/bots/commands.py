"""A bot that starts by the `command` in its bot.yaml: its build, its copy, and its command in an image."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from referee.bots.source import Source
from referee.util.errors import BadInput
from referee.util.text import one_line, printable

_SHOWN = 3000
_INSTALLED = ("node_modules", ".venv", "venv")
_COMPILED = (".rs", ".c", ".cc", ".cpp", ".h", ".hpp", ".go", ".zig", ".java", ".kt")
_CHECKOUT_SECONDS = 2  # that files written at one go may differ by


def run_build(source: Source) -> None:
    """Run `build` in the author's own folder, where it can be incremental. This is outside any sandbox."""
    assert source.settings.build
    done = subprocess.run(
        ["/bin/sh", "-c", source.settings.build],
        cwd=source.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        said = printable(done.stdout.decode(errors="replace")).rstrip()
        said = said if len(said) <= 2 * _SHOWN else f"{said[:_SHOWN]}\n…\n{said[-_SHOWN:]}"
        raise BadInput(f"its build, `{one_line(source.settings.build)}`, exited with code {done.returncode}:\n{said}")


def add_left_out(source: Source, copy: Path) -> None:
    """Give a copy of the source what its command needs from the folders that are no part of a bot's content."""
    for name in _INSTALLED:
        if (source.folder / name).is_dir() and not (copy / name).exists():
            (copy / name).symlink_to(source.folder / name)
    for word in shlex.split(source.settings.command or "", comments=True):
        if len(word) > 255 or Path(word).is_absolute() or ".." in Path(word).parts or (copy / word).exists():
            continue
        if (built := source.folder / word).exists():  # such as target/release/bot, which a later build must not change
            (copy / word).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if built.is_dir() else shutil.copy)(built, copy / word)


def on_the_python_image(source: Source) -> list[str] | None:
    """The command for a container when there is no Dockerfile, or None if our image cannot run it. It has no shell."""
    program, *arguments = shlex.split(source.settings.command or "", comments=True) or [""]
    if re.fullmatch(r"python[\d.]*", program):
        return ["python3", *arguments]
    return [f"./{program.removeprefix('./')}", *arguments] if program.removeprefix("./") in source.files else None


def stale_programs(source: Source) -> Iterator[str]:
    """A warning for each built program that the Dockerfile copies, and that is older than the code beside it."""
    steps = source.files["Dockerfile"].read_text(errors="replace") if source.has_dockerfile else ""
    copied = {
        word.removeprefix("./")
        for step in re.findall(r"(?im)^\s*(?:COPY|ADD)\s+(?!--from)(.*)", steps)
        for word in re.findall(r"""[^\s"',\[\]]+""", step)[:-1]
    }
    code = {name: file.stat().st_mtime for name, file in source.files.items() if name.endswith(_COMPILED)}
    newest = max(code, key=code.__getitem__, default="")
    for name in sorted(copied & source.files.keys()) if newest else ():
        with (file := source.files[name]).open("rb") as program:
            is_built = name.endswith(".jar") or program.read(4) == b"\x7fELF"
        if is_built and file.stat().st_mtime < code[newest] - _CHECKOUT_SECONDS:
            advice = f"Run `{source.settings.build}`" if source.settings.build else "Build it again"
            yield one_line(f"{name} is older than {newest}, so its image plays the old code. {advice} first.")
