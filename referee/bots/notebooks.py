"""Turn a Jupyter notebook into the files that running its cells would need."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

from referee.bots.scripts import parse, scan
from referee.util.errors import BadInput

MAX_BYTES = 64 << 20
_INSTALL = re.compile(r"\s*[%!]\s*(?:.*-m\s+|uv\s+)?pip3?\s+install\s+(.*)")
_WRITES_FILE = re.compile(r"%%(?:writefile|file)\s+(-a\s+)?[\"']?(?:\./)?(\w[\w .-]{0,100}?)[\"']?\s*")
_WRAPS_PYTHON = re.compile(r"%%(time|timeit|capture|prun)\b")


def notebook_files(path: Path, name: str) -> dict[str, str]:
    """By file name: the code cells as `name`, what `%%writefile` cells write, and what `%pip install` asks for."""
    files: dict[str, str] = {}
    code, packages = [], list[str]()
    for cell in _code_cells(path):
        first, _, rest = cell.lstrip("\n").partition("\n")
        if written := _WRITES_FILE.fullmatch(first):
            files[written[2]] = (files.get(written[2], "") if written[1] else "") + rest + "\n"
        elif not first.startswith("%%") or _WRAPS_PYTHON.match(first):
            code.append(_as_python(cell, packages))
    text = "\n\n".join(code) + "\n"
    script = scan(text.encode(errors="replace"))
    # In a notebook `run` only says that a referee is needed, so authors leave it out.
    if not script.calls_run and len(set(script.bot_classes)) == 1:
        text += f"\nimport elevators\n\nelevators.run({script.bot_classes[0]})\n"
    if script.calls_run or script.bot_classes or not files:
        files.setdefault(name, text)
    if packages:
        files["requirements.txt"] = "\n".join([files.get("requirements.txt", ""), *packages]).lstrip() + "\n"
    return files


def _code_cells(path: Path) -> list[str]:
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"the notebook is over the limit of {MAX_BYTES >> 20} MiB. Clear its outputs and save it again.")
    try:
        cells = json.loads(path.read_bytes())["cells"]
        return ["".join(cell["source"]).replace("\r\n", "\n") for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BadInput("the notebook cannot be read. Download it again as an .ipynb file.") from None


def _as_python(cell: str, packages: list[str]) -> str:
    """A cell with IPython's own lines made harmless. The packages that they install are added to the list."""
    if parse(cell):
        return cell
    lines = []
    for line in cell.split("\n"):
        if install := _INSTALL.fullmatch(line):
            with suppress(ValueError):
                packages += [word for word in shlex.split(install[1], comments=True) if word[:1].isalnum()]
        magic = re.match(r"(\s*)(%{1,2}[A-Za-z]|![^=]|[\w.]+\?\??$)", line)
        lines.append(f"{magic[1]}pass  # {line.strip()}" if magic else line)
    return "\n".join(lines)
