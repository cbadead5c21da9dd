"""The query of a page that lists games."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Depends

from referee.server.game_lists import PAGE
from referee.server.own_games import Played
from referee.server.web.api import Offset
from referee.standings.game_search import GameResult


@dataclass(frozen=True)
class GameFilter:
    bot: str | None
    version: Played
    result: GameResult | None
    opponent: str | None
    offset: int

    def turned(self, pages: int) -> str:
        """The query for so many pages further on."""
        values = asdict(self) | {"offset": max(0, self.offset + pages * PAGE)}
        return "?" + urlencode({key: value for key, value in values.items() if value})


async def _read(
    bot: str = "", version: Played = None, result: GameResult | Literal[""] = "", opponent: str = "", offset: Offset = 0
) -> GameFilter:
    return GameFilter(bot or None, version, result or None, opponent or None, offset)


Filter = Annotated[GameFilter, Depends(_read)]
