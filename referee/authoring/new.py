"""`elevators new`: a working bot to start from."""

from collections.abc import Mapping
from pathlib import Path

from referee.util import shipped
from referee.util.errors import BadInput
from referee.util.files import write_new_files
from referee.util.text import nearest


def write_bot(folder: Path, language: str) -> list[str]:
    """Write a starter bot, and return the names of its files. A copy of the SDK counts as one."""
    write_new_files(folder, files := shipped.starter_files(language))
    return sorted({"sdk/" if name.startswith("sdk/") else name for name in files})


def copy_sample(folder: Path, sample: str, language: str) -> list[str]:
    """Write a copy of a sample bot, and return the names of its files."""
    if (name := sample.lower()) not in shipped.SAMPLES:
        raise BadInput(f"There is no sample {sample!r}. {nearest(name, shipped.SAMPLES)}")
    files: Mapping[str, str | bytes]
    if language == "python":
        files = {path.name: path.read_bytes() for path in shipped.sample_folder(name).iterdir() if path.is_file()}
    elif (language, name) == ("cpp", "search"):
        files = shipped.cpp_search_files()
    else:
        raise BadInput("The samples are in Python, and only `search` is in C++ too. So give either --from or --lang.")
    write_new_files(folder, files)
    return sorted(files)
