"""Where the sample bots are. They come with the referee, whose files the SDK may read but never imports."""

from pathlib import Path

_SDK = Path(__file__).resolve().parents[1]
_PLACES = ("../referee/_shipped/sample_bots", "../../../sample_bots")  # in a wheel, and in a checkout


def sample_file(sample: str, name: str) -> Path:
    for place in _PLACES:
        if (path := (_SDK / place / sample / name).resolve()).is_file():
            return path
    raise FileNotFoundError(f"the sample {sample!r} is not beside this copy of the SDK: install the whole project")
