"""`run`, the call that connects a bot to the referee, with the class that it takes and the options that it is given."""

import os
from collections.abc import Callable
from typing import Any

from elevators.asked_options import OPTIONS_VARIABLE, NotingDict, asked
from elevators.bot_class import Bot, Result
from elevators.unused_imports import postponing

__all__ = ["Bot", "Result", "options", "run"]


def options() -> dict[str, Any]:
    """This bot's options, from the tournament file or the command line: `options().get("depth", 2)`."""
    import json  # late, as most bots never ask, and every start would pay

    given = json.loads(os.environ.get(OPTIONS_VARIABLE) or "{}")
    asked.has_a_dict = True
    return NotingDict(given) if given else {}


def run(bot: Callable[[], Bot]) -> None:
    """Play for the referee until it hangs up. `bot` is your class, or any function that makes an instance."""
    with postponing("google.protobuf.internal.python_message"):  # what protobuf falls back on without its C extension
        from elevators.stream import serve  # only a running bot needs gRPC

    serve(bot)
