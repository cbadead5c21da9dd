"""Find which of a hand-in's files is the bot, on evidence and without running any."""

import posixpath
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from referee.bots.scripts import Script, read_script
from referee.util import shipped
from referee.util.errors import BadInput
from referee.util.text import one_line

MAX_SCRIPTS = 500  # that are read, the shallowest first
_NOT_THE_BOT = re.compile(
    r"sparring|opponent|rival|practice|baseline|dummy|random|example|sample|template|starter|demo|bench|train"
)
_NEVER_THE_BOT = re.compile(r"(^|/)(tests?/|site-packages/|sample_bots/|sdk/python/|referee/|test_|conftest\.)|_test\.")
_SHOWN = 10


def read_scripts(files: Mapping[str, Path]) -> dict[str, Script]:
    names = [name for name in files if name.lower().endswith(".py") and not _NEVER_THE_BOT.search(name)]
    return {name: read_script(files[name]) for name in sorted(names, key=lambda name: name.count("/"))[:MAX_SCRIPTS]}


def find_entry_point(files: Mapping[str, Path]) -> str | None:
    """The file to start, or None if there is no Python bot. A tie is refused."""
    scripts = read_scripts(files)
    if "bot.py" in scripts and not _is_run_by_another("bot.py", scripts):
        return "bot.py"
    scores = {name: _score(name, files[name], scripts) for name in scripts}
    candidates = {name: score for name, score in scores.items() if score is not None}
    if not candidates:
        on_top = [name for name in files if name.lower().endswith(".py") and "/" not in name]
        return on_top[0] if len(on_top) == 1 else None
    best = sorted(name for name, score in candidates.items() if score == max(candidates.values()))
    if len(best) > 1:
        listed = "".join(f"\n  {one_line(name)}" for name in best[:_SHOWN])
        more = f"\n  and {len(best) - _SHOWN} more" if len(best) > _SHOWN else ""
        raise BadInput(
            f"any of these could be the bot:{listed}{more}\nLeave the others out, or put yours at the top as bot.py."
        )
    return best[0]


def _is_run_by_another(name: str, scripts: Mapping[str, Script]) -> bool:
    """Whether the file only defines things, for another that imports it and calls `run`."""
    module, script = PurePosixPath(name).stem, scripts[name]
    starters = (other for other, each in scripts.items() if each.calls_run and module in each.imports)
    # One that it imports itself may be how it starts.
    return not script.calls_run and any(PurePosixPath(other).stem not in script.imports for other in starters)


def _score(name: str, file: Path, scripts: Mapping[str, Script]) -> int | None:
    script = scripts[name]
    stem = re.sub(r"[-_ ]*\(?\d+\)?$|[-_ ]", "", PurePosixPath(name).stem.lower())  # "My_Bot (2)" is mybot
    if not (script.calls_run or script.bot_classes or stem == "bot") or _is_run_by_another(name, scripts):
        return None
    score = 4 * script.calls_run + 2 * bool(script.bot_classes) + {"bot": 5, "mybot": 1, "main": 1}.get(stem, 0)
    if script.calls_run and not script.bot_classes and any(PurePosixPath(o).stem in script.imports for o in scripts):
        score += 2  # its class is in another of the files
    return score - 10 * is_a_decoy(name, file)


def is_a_decoy(name: str, file: Path) -> bool:
    """Whether a bot seems to be there to practise against: by its name, or as a copy of a sample."""
    is_a_sample = file.stat().st_size < 1 << 16 and file.read_bytes().replace(b"\r", b"") in _samples()
    return is_a_sample or bool(_NOT_THE_BOT.search(name.lower()))


@cache
def _samples() -> set[bytes]:
    return {(shipped.sample_folder(name) / "bot.py").read_bytes() for name in shipped.SAMPLES}


def start_folder(files: Mapping[str, Path], entry: str) -> str:
    """The folder to start the bot in: its entry point's, unless more of the paths in its code lead from one above."""
    strings = {text.replace("\\", "/") for script in read_scripts(files).values() for text in script.strings}
    paths = {*files, *(str(parent) for name in files for parent in PurePosixPath(name).parents)}

    def found_from(folder: PurePosixPath) -> int:
        wanted = (text for text in strings if 0 < len(text) < 300 and text not in (".", "./"))
        return sum(posixpath.normpath(f"{folder}/{text}") in paths for text in wanted)

    return str(max(PurePosixPath(entry).parents, key=found_from))
