"""Disqualification, judged over units in the schedule's order so that workers and resuming cannot change it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from referee.model.faults import Reason
from referee.model.settings import Limits
from referee.model.units import Unit, UnitResult
from referee.store.reader import BotTotals, Reader
from referee.util.text import count


class Disqualifier:
    def __init__(self, store: Reader) -> None:
        self._limits: Limits = store.settings.game_settings.limits
        bots, totals = store.current_bots(), store.totals()
        self._games = Counter({bot.name: totals.get(bot.id, BotTotals()).games for bot in bots})
        self._forfeits = Counter({bot.name: totals.get(bot.id, BotTotals()).forfeits for bot in bots})
        self._scheduled = self._games.copy()
        self._out: dict[str, Reason] = {bot.name: bot.disqualified for bot in bots if bot.disqualified}

    def forfeit_limits(self, names: Iterable[str], games: int) -> dict[str, int]:
        """For the schedule's next unit: the forfeits in it that disqualify, however the units before it turn out."""
        self._scheduled.update(dict.fromkeys(names, games))
        return {name: self._too_many(self._scheduled[name]) for name in names}

    def amend(self, unit: Unit) -> Unit:
        """The unit with the bots that are now disqualified marked absent; the same object if that changes nothing."""
        absent = {p.name: self._out[p.name] for p in unit.programs if p.name in self._out}
        return unit if absent == unit.absent else replace(unit, absent=absent)

    def review(self, names: Iterable[str], result: UnitResult) -> Iterator[tuple[str, Reason, str]]:
        """Enter the next unit, and yield each bot that it disqualifies with the reason and the grounds."""
        for name, stats in zip(names, result.stats, strict=True):
            reasons = Counter(f.reason for game in result.games for f in game.faults if game.seats[f.seat] == name)
            self._games[name] += len(result.games)
            self._forfeits[name] += reasons.total()
            if name in self._out or not reasons:
                continue
            if stats.never_started:
                grounds = f"{count(self._limits.failed_starts, 'failed start')} in a row"
            elif self._forfeits[name] >= self._too_many(self._games[name]):
                games = self._games[name]
                grounds = f"at least {count(self._too_many(games), 'forfeit')} in its first {count(games, 'game')}"
            else:
                continue
            self._out[name] = reasons.most_common(1)[0][0]
            yield name, self._out[name], f"{grounds} ({self._out[name]})"

    def _too_many(self, games: int) -> int:
        return max(self._limits.forfeits, int(self._limits.forfeit_share * games + 1e-9) + 1)
