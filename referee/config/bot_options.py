"""A bot's options: as the command line gives them, and as the JSON that the bot is given."""

import json
import math
import re
from collections.abc import Mapping

MAX_BYTES = 16 << 10
_KEY = r"[A-Za-z_][\w.-]*"
_WITH_OPTIONS = re.compile(rf"(?s)(.+?):({_KEY}=.*)")
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,30})(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None}


def plain_value(text: str) -> object:
    """What unquoted text means: a number, true, false, null, or else itself."""
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return _WORDS.get(text.lower(), text)


def split_options(text: str) -> tuple[str, dict[str, object]]:
    """Take `mybot:depth=3,style=bold` apart. Raises ValueError if an option is repeated, or is broken JSON."""
    if not (found := _WITH_OPTIONS.fullmatch(text)):
        return text, {}
    options: dict[str, object] = {}
    for pair in re.split(rf",\s*(?={_KEY}=)", found[2].rstrip(", ")):
        key, _, value = pair.partition("=")
        if key in options:
            raise ValueError(f"the option {key} is given twice")
        try:
            options[key] = json.loads(value) if value.startswith(("[", "{", '"')) else plain_value(value)
        except (ValueError, RecursionError):
            raise ValueError(f"the value of {key} starts like JSON, but is not valid as that") from None
    return found[1], options


def join_options(bot: str, options: Mapping[str, object]) -> str:
    """The reverse of `split_options`."""

    def spelled(value: object) -> str:
        is_plain = isinstance(value, str) and re.fullmatch(r"[\w./-]+", value) and plain_value(value) == value
        return str(value) if is_plain else json.dumps(value, separators=(",", ":"))

    return f"{bot}:{','.join(f'{key}={spelled(value)}' for key, value in options.items())}" if options else bot


def as_json(options: Mapping[str, object]) -> str:
    """The one spelling that a bot's version is hashed with, which is empty for no options. Raises ValueError."""
    text = json.dumps(options, sort_keys=True, separators=(",", ":"), allow_nan=False)
    if len(text) > MAX_BYTES:
        raise ValueError(f"a bot's options may take {MAX_BYTES >> 10} KiB as JSON. Put more than that in a file")
    return text if options else ""
