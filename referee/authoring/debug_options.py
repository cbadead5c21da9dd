"""The options with which `debug` starts a bot."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from referee.authoring.find_bots import find_bot
from referee.authoring.find_seat import plain_name
from referee.config.bot_options import as_json, join_options
from referee.images.pinning import PinnedBot
from referee.util.errors import BadInput


class DebugOptions(NamedTuple):
    as_json: str
    in_words: str  # with where each came from


def choose_options(
    text: str | None, bot: PinnedBot | None, seated: str, recorded: Mapping[str, object]
) -> DebugOptions:
    """Those typed in `text` win over those that `seated` played with. In another's seat a snapshot keeps its own."""
    typed = {"as typed": json.loads((text and find_bot(text).options) or "{}")}
    kept = {"from the snapshot": json.loads((bot and bot.spec.options) or "{}")}
    played = {"as in that game": recorded}
    is_own_seat = bot and plain_name(bot.spec.name) == plain_name(seated)
    layers = typed | played | kept if is_own_seat else typed | kept | played
    chosen, parts = dict[str, object](), []
    for origin, options in layers.items():
        if new := {key: value for key, value in options.items() if key not in chosen}:
            chosen |= new
            parts.append(f"{join_options('', new).removeprefix(':')} ({origin})")
    try:
        return DebugOptions(as_json(chosen), "; ".join(parts))
    except ValueError as error:
        raise BadInput(f"With those of that game, there are too many: {error}.") from None
