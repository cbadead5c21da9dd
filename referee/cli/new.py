"""`elevators new`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from referee.authoring.new import copy_sample, write_bot
from referee.util import shell


class Language(StrEnum):
    python = "python"
    rust = "rust"
    cpp = "cpp"
    java = "java"
    javascript = "javascript"
    go = "go"


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    lang: Annotated[Language, typer.Option(case_sensitive=False, help="The bot's language.")] = Language.python,
    sample: Annotated[
        str | None, typer.Option("--from", metavar="SAMPLE", help="Copy this sample bot instead.")
    ] = None,
) -> None:
    """Write a working bot to start from.

    \b
    Examples:
      elevators new mybot
      elevators new fastbot --lang cpp
      elevators new deepbot --lang cpp --from search
      elevators new mynet --from learned
    """
    print(f"Wrote {', '.join(write_bot(folder, lang) if sample is None else copy_sample(folder, sample, lang))}.")
    print(f"Next: elevators match {shell.quote(folder)} greedy")
