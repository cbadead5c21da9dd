"""Size an experiment's units by time, so that slow bots give results soon and quick ones play many games at once."""

import time
from collections.abc import Collection

from referee.model.units import UnitResult

# A unit is meant to take a tenth of the time so far, within these bounds. Longer ones waste less on each request.
_SHARE, _LEAST_SECONDS, _MOST_SECONDS = 0.1, 2, 10


class UnitSizer:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._seconds_a_game: dict[str, float] = {}  # in each bot's latest unit, by name

    def note(self, result: UnitResult, seconds: float) -> None:
        """Enter how long a unit took. Starting its bots is left out, as that does not grow with its games."""
        playing = seconds - sum(stats.startup_seconds + stats.startup_excused for stats in result.stats)
        self._seconds_a_game |= dict.fromkeys(result.games[0].seats, max(playing, 1e-3) / len(result.games))

    def games(self, names: Collection[str]) -> int:
        """The games for the next unit of these bots. It is one until each of them has been timed."""
        if any(name not in self._seconds_a_game for name in names):
            return 1
        seconds = min(_MOST_SECONDS, max(_LEAST_SECONDS, _SHARE * (time.monotonic() - self._began)))
        return max(1, int(seconds / max(self._seconds_a_game[name] for name in names)))
