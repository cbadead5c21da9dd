"""Judge disqualification from the games that count now, so that workers, resuming and the past cannot change it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from referee.model.faults import BY_ORGANISER, Fault, Reason
from referee.model.games import GameRecord
from referee.model.units import Unit, UnitResult
from referee.store.reader import Reader, UnaskedSeat
from referee.store.writer import Writer
from referee.util.news import say
from referee.util.text import count, fold


@dataclass
class _Record:
    """A bot's current games in which it was asked, and its faults in them.

    A reopened game counts all along, or taking it away for a while could push a third bot over its share.
    """

    games: int = 0
    faults: Counter[Reason] = field(default_factory=Counter)
    never_started: Reason | None = None

    def add(self, fault: Fault) -> None:
        self.faults[fault.reason] += 1
        if "never_started" in fault.causes:
            self.never_started = fault.reason


class Disqualifier:
    """Decides which bots are disqualified, from a store's current games and then from each new unit in turn."""

    def __init__(self, store: Reader, only: Iterable[GameRecord] | None = None) -> None:
        """With `only`, no other game that the store already has is held against any bot."""
        self._limits, self._bans = store.settings.game_settings.limits, store.settings.bans
        self.unasked: list[UnaskedSeat] = []
        self._records = defaultdict[str, _Record](_Record)
        self._out: dict[str, Reason] = {}
        self._parts = defaultdict[tuple[str, ...], list[GameRecord]](list)  # of unfinished units, by their bots
        if only is None:
            self._enter_stored(store)
        for game in only or ():
            self._enter_faults(game)
            for name in game.seats:
                self._records[name].games += 1
        self._scheduled = Counter({name: record.games for name, record in self._records.items()})

    def _enter_stored(self, store: Reader) -> None:
        self.unasked = list(store.unasked_seats())
        games = store.game_counts() - Counter(seat.bot_id for seat in self.unasked)
        self._records |= {bot.name: _Record(games[bot.id]) for bot in store.current_bots()}
        for entry in store.faults():
            self._records[entry.bot].add(entry.fault)
        self._out = {bot.name: bot.disqualified for bot in store.current_bots() if bot.disqualified}

    def _enter_faults(self, game: GameRecord) -> None:
        for fault in game.faults:
            if fault.turn is not None:
                self._records[game.seats[fault.seat]].add(fault)

    def grounds(self, name: str) -> tuple[Reason, str] | None:
        """Why the organiser or the bot's record disqualifies it, as a reason and in words, or None."""
        if fold(name) in self._bans:
            return BY_ORGANISER, f"by the organiser ({self._bans[fold(name)]})"
        record = self._records[name]
        if reason := record.never_started:
            return reason, f"{count(self._limits.failed_starts, 'failed start')} in a row ({reason})"
        if record.faults.total() < (too_many := self._too_many(record.games)):
            return None
        reason = record.faults.most_common(1)[0][0]
        return reason, f"at least {count(too_many, 'forfeit')} in its first {count(record.games, 'game')} ({reason})"

    def forfeit_limits(self, names: Sequence[str], games: int) -> dict[str, int]:
        """For the schedule's next unit: the forfeits in it that disqualify, however the units before it turn out."""
        for name in names:
            self._scheduled[name] += games
        return {name: self._too_many(self._scheduled[name]) for name in names}

    def amend(self, unit: Unit) -> Unit:
        """The unit with the bots that are now disqualified marked absent; the same object if that changes nothing."""
        absent = {p.name: self._out[p.name] for p in unit.programs if p.name in self._out}
        return unit if absent == unit.absent else replace(unit, absent=absent)

    def resume_unit(self, games: Sequence[GameRecord]) -> None:
        """Take these stored games out of the records, as the first part of their table's next unit."""
        for game in games:
            self._parts[game.seats].append(game)
            for name in game.seats:
                self._records[name].games -= 1
            for fault in game.faults:
                self._records[game.seats[fault.seat]].faults -= Counter([fault.reason])

    def review(
        self, names: Sequence[str], result: UnitResult, new_games: int, has_more_parts: bool = False
    ) -> Iterator[tuple[str, Reason, str]]:
        """Enter the next unit, and yield each bot that it disqualifies with the reason and the grounds.

        `names` has a bot once for each of its seats. `new_games` are those of its games that are not reopened ones.
        A unit in parts is judged at its last, so that it does not matter where it was cut, unless a bot never started.
        """
        if has_more_parts and not any(stats.never_started for stats in result.stats):
            self._parts[tuple(names)] += result.games
            return
        earlier = self._parts.pop(tuple(names), [])
        for game in (*earlier, *result.games):
            self._enter_faults(game)
        for name in names:
            self._records[name].games += len(earlier) + new_games
        for name in names:
            if name not in self._out and (grounds := self.grounds(name)):
                self._out[name] = grounds[0]
                yield name, *grounds

    def _too_many(self, games: int) -> int:
        return max(self._limits.forfeits, int(self._limits.forfeit_share * games + 1e-9) + 1)


def review_disqualifications(results: Writer) -> None:
    """Judge every bot afresh, and reopen the games in which one that is now in good standing was not asked.

    The caller holds a transaction.
    """
    while True:
        store = results.read()
        disqualifier, out = Disqualifier(store), set()
        for bot in store.current_bots():
            if grounds := disqualifier.grounds(bot.name):
                out.add(bot.id)
                if not bot.disqualified or (
                    BY_ORGANISER in (bot.disqualified, grounds[0]) and bot.grounds != grounds[1]
                ):
                    results.disqualify(bot.id, *grounds)
                    say(f"{bot.name} is disqualified: {grounds[1]}.")
            elif bot.disqualified:
                results.reinstate(bot.id)
                results.forget_checkpoints()
                say(f"{bot.name} is reinstated: the games that count now give no grounds to disqualify it.")
        games = {(seat.table_id, seat.number) for seat in disqualifier.unasked if seat.bot_id not in out}
        if not games:
            return
        results.forget_checkpoints()
        results.reopen(games)  # which may take another bot's faults with them, so look again
