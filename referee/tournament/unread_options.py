"""Point out an option that a bot was given and never read.

There are two witnesses: the names that the bot's SDK says it has asked for, and the names in its files. An option that
both lack stops an experiment, and one that only one of them lacks gets a warning.
"""

import difflib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce

from referee.handin.snapshot_file import with_kept_options
from referee.images.pinning import PinnedBot
from referee.model.options_asked import OptionsAsked
from referee.model.units import UnitResult
from referee.store.writer import Writer
from referee.tournament.bot_mentions import Mentions, mentions
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import count, one_line

_NAMES_SHOWN = 20
_WAY_OUT = (
    "Correct the name, or leave that option out. If the bot does read it, under a name that it works out as it plays, "
    "have it ask for that name with options().get() as it starts."
)


class GivenOptions:
    """One bot's options: its own, and those that are `tuned`."""

    def __init__(self, bot: PinnedBot, tuned: Collection[str] = ()) -> None:
        self.bot, self.tuned = bot, tuned
        self.names = {*json.loads(bot.spec.options or "{}"), *tuned}

    @cached_property
    def _mentions(self) -> Mentions:
        return mentions(self.bot.source, self.names)

    def unasked(self, asked: OptionsAsked | None) -> set[str]:
        """Those that its SDK was not asked for, if that is the bot's only way to them."""
        unasked = self.names - asked.names if asked and not asked.is_all else set()
        return set() if not unasked or self._mentions.has_the_variable else unasked

    def unread(self, asked: OptionsAsked | None) -> set[str]:
        """Those that both witnesses lack, less those that a snapshot brings with it, which cannot be corrected."""
        if not (unasked := self.unasked(asked)):
            return set()
        kept = json.loads(with_kept_options(replace(self.bot.spec, options="")).options or "{}")
        values = json.loads(self.bot.spec.options or "{}")
        only_kept = {name for name in kept if kept[name] == values.get(name)} - set(self.tuned)
        return unasked - self._mentions.in_quotes - only_kept

    def warn(self, asked: OptionsAsked | None = None, games: int = 0) -> None:
        """Name those that either witness lacks."""
        unseen = self.names - (asked.names if asked and not asked.is_all else set())  # a copy asks for every name
        if asked and (unasked := self.unasked(asked)):
            say(f"Warning: {self.in_words(unasked, asked, games)}")
        elif unseen and (absent := unseen - self._mentions.anywhere):
            say(f"Warning: none of the files of {self.bot.spec.name} mentions {_listed(absent)}. Is it misspelt?")

    def in_words(self, unasked: Collection[str], asked: OptionsAsked, games: int) -> str:
        spare = sorted(asked.names - self.names)
        guesses = [close for name in sorted(unasked) for close in _closest(name, spare)]
        return (
            f"In {count(games, 'game')}, {self.bot.spec.name} never asked for {_listed(unasked)}. "
            + (f"It asked for {_listed(asked.names)}." if asked.names else "It asked for no options at all.")
            + (f" Did you mean {', '.join(map(_quoted, guesses))}?" if guesses else "")
        )


class OptionCheck:
    """Judges each bot's options once it has finished a game in a results folder. The first bot may be `tuned`."""

    def __init__(
        self, results: Writer, bots: Iterable[PinnedBot], tuned: Collection[str] = (), may_stop: bool = True
    ) -> None:
        self._results, self._may_stop = results, may_stop
        self._bots = [GivenOptions(bot, () if place else tuned) for place, bot in enumerate(bots)]
        self._judged_after: dict[GivenOptions, int] = {}  # so many games

    def after_block(self, names: Collection[str] | None = None) -> None:
        """Raises BadInput for an option that is unread. `names` have just played."""
        for given in self._bots:
            if given.names and given not in self._judged_after and (names is None or given.bot.spec.name in names):
                asked, games = self._account(given)
                if self._may_stop and asked and (unread := given.unread(asked)):
                    raise BadInput(f"{given.in_words(unread, asked, games)}\n{_WAY_OUT}")
                if games:
                    self._judged_after[given] = games
                    given.warn(asked, games)

    def at_end(self) -> None:
        """Name again, beside the result, an option that the bot might have asked for later and did not."""
        self.after_block()
        for given, judged_after in self._judged_after.items():
            asked, games = self._account(given)
            if games > judged_after and given.unasked(asked):
                given.warn(asked, games)

    def _account(self, given: GivenOptions) -> tuple[OptionsAsked | None, int]:
        """What a bot has asked for, if it says, and in how many finished games."""
        store = self._results.read().renamed()
        others = {each.bot.spec.name for each in self._bots if each is not given}
        ids = [  # the bots of a tuning that were not named are its trials
            bot.id
            for bot in store.current_bots()
            if bot.name == given.bot.spec.name or (given.tuned and bot.name not in others)
        ]
        if reports := [report for bot, report in store.options_asked().items() if bot in ids and report[1]]:
            return reduce(OptionsAsked.plus, (asked for asked, _ in reports)), sum(games for _, games in reports)
        played = store.game_counts()
        return None, sum(max(0, played[bot] - store.fault_counts(bot)[0]) for bot in ids)


def warn_of_unread(bots: Sequence[PinnedBot], result: UnitResult) -> None:
    """After one game, in which the bots sat in this order. A bot that forfeited may not have come to its options."""
    (game,) = result.games
    for seat, (bot, stats) in enumerate(zip(bots, result.stats, strict=True)):
        has_finished = all(fault.seat != seat for fault in game.faults)
        GivenOptions(bot).warn(stats.options_asked if has_finished else None, 1)


def warn_of_unmentioned(bot: PinnedBot) -> None:
    """All that can be said of a bot that has not played."""
    GivenOptions(bot).warn()


def _closest(name: str, choices: Sequence[str]) -> list[str]:
    folded = {choice.lower(): choice for choice in choices}
    return [folded[close] for close in difflib.get_close_matches(name.lower(), folded, n=1)]


def _listed(names: Collection[str]) -> str:
    shown = ", ".join(map(_quoted, sorted(names)[:_NAMES_SHOWN]))
    more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
    return f"the option{'s' * (len(names) > 1)} {shown}{more}"


def _quoted(name: str) -> str:
    return f"'{one_line(name)}'"
