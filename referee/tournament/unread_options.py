"""Point out an option that a bot was given and never read.

The SDKs report the names that a bot asks for. Where that can't be the whole story, nothing is stopped.
"""

import difflib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from referee.handin.snapshot_file import with_kept_options
from referee.images.pinning import PinnedBot
from referee.model.options_asked import OptionsAsked
from referee.model.units import UnitResult
from referee.store.reader import Reader
from referee.store.writer import Writer
from referee.tournament.bot_mentions import Mentions, mentions
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import count, one_line

# A name that stands in quotes in the bot may be asked for only now and then, or only under another option's value.
_PATIENCE_GAMES = 200
_PATIENCE_TRIALS = 12
_NAMES_SHOWN = 20
_WAY_OUT = (
    "Correct the name, or leave that option out. If the bot does read it, but rarely or in another way, "
    "have it ask for the name with options().get() as it starts."
)


@dataclass
class GivenOptions:
    """One bot's options, of which each is spoken of at most once."""

    bot: PinnedBot
    tuned: Collection[str] = ()
    open: set[str] = field(init=False)  # those that more games may yet tell of

    def __post_init__(self) -> None:
        self.open = set(self._names)

    @cached_property
    def _names(self) -> set[str]:
        return {*json.loads(self.bot.spec.options or "{}"), *self.tuned}

    @cached_property
    def _mentions(self) -> Mentions:
        return mentions(self.bot.source, self._names)

    def only_kept(self) -> set[str]:
        """Those that a snapshot brings with it. It is what it is, so they are no reason to stop."""
        kept = json.loads(with_kept_options(replace(self.bot.spec, options="")).options or "{}")
        values = json.loads(self.bot.spec.options or "{}")
        return {name for name in kept if kept[name] == values.get(name)} - set(self.tuned)

    def take_unread(self, asked: OptionsAsked | None, is_patient: bool = False) -> list[str]:
        """Those that it has not read, by its own account. Where that can't tell, warn of any that its files lack."""
        if asked and not asked.is_all:  # or else copying the dict has asked for every name
            self.open -= asked.names
        if not self.open:
            return []
        found = self._mentions
        is_past_the_sdk = found.may_read_unseen or self.bot.source is None
        if asked is None or asked.is_all or (is_past_the_sdk and not asked.names):
            if absent := sorted(self.open - found.anywhere):
                say(f"Warning: none of the files of {self.bot.spec.name} mentions {_listed(absent)}. Is it misspelt?")
            self.open = set()
            return []
        self.open -= found.in_quotes if found.may_read_unseen else set()
        unread = self.open - found.in_quotes if is_patient else set(self.open)
        self.open -= unread
        return sorted(unread)

    def in_words(self, unread: Sequence[str], asked: OptionsAsked, games: int) -> str:
        spare = sorted(asked.names - self._names)
        guesses = [close for name in unread for close in _closest(name, spare)]
        return (
            f"In {count(games, 'game')}, {self.bot.spec.name} never asked for {_listed(unread)}. "
            + (f"It asked for {_listed(sorted(asked.names))}." if asked.names else "It asked for no options at all.")
            + (f" Did you mean {', '.join(map(_quoted, guesses))}?" if guesses else "")
        )


class OptionCheck:
    """Holds bots' options to what they have asked for in a results folder's games. The first bot may be `tuned`."""

    def __init__(
        self, results: Writer, bots: Iterable[PinnedBot], tuned: Collection[str] = (), may_stop: bool = True
    ) -> None:
        self._results, self._may_stop = results, may_stop
        self._bots = [GivenOptions(bot, () if place else tuned) for place, bot in enumerate(bots)]

    def after_block(self, names: Collection[str] | None = None) -> None:
        """Raises BadInput for an option that the user gave and the bot has not read. `names` have just played."""
        self._check([given for given in self._bots if names is None or given.bot.spec.name in names], is_last=False)

    def at_end(self) -> None:
        """The same, with no more waiting for an option that may be read only now and then."""
        self._check(self._bots, is_last=True)

    def _check(self, bots: Sequence[GivenOptions], is_last: bool) -> None:
        complaints = []
        for given in (given for given in bots if given.open):
            words, may_stop = self._judge(given, self._results.read(), is_last)
            if may_stop and self._may_stop:
                complaints.append(words)
            elif words:
                say(f"Warning: {words}")
        if complaints:
            raise BadInput("\n".join([*complaints, _WAY_OUT]))

    def _judge(self, given: GivenOptions, store: Reader, is_last: bool) -> tuple[str, bool]:
        """What there is to say of a bot's options now, and whether that is a reason to stop."""
        others = {each.bot.spec.name for each in self._bots if each is not given}
        ids = [  # the bots of a tuning that were not named are its trials
            bot.id
            for bot in store.current_bots()
            if bot.name == given.bot.spec.name or (given.tuned and bot.name not in others)
        ]
        reports = [report for bot, report in store.options_asked().items() if bot in ids and report[1]]
        if not reports:
            played = store.game_counts()
            if any(played[bot] > store.fault_counts(bot)[0] for bot in ids):  # so it is not one that reports
                given.take_unread(None)
            return "", False
        asked, games = reduce(OptionsAsked.plus, (each for each, _ in reports)), sum(games for _, games in reports)
        is_early = len(reports) <= _PATIENCE_TRIALS if given.tuned else games < _PATIENCE_GAMES
        if not (unread := given.take_unread(asked, is_patient=is_early and not is_last)):
            return "", False
        return given.in_words(unread, asked, games), bool(set(unread) - given.only_kept())


def warn_of_unread(bots: Sequence[PinnedBot], result: UnitResult) -> None:
    """After one game, in which the bots sat in this order. A bot that forfeited may not have come to its options."""
    (game,) = result.games
    for seat, (bot, stats) in enumerate(zip(bots, result.stats, strict=True)):
        given, asked = GivenOptions(bot), stats.options_asked
        has_finished = all(fault.seat != seat for fault in game.faults)
        if (unread := given.take_unread(asked if has_finished else None)) and asked:
            say(f"Warning: {given.in_words(unread, asked, 1)}")


def warn_of_unmentioned(bot: PinnedBot) -> None:
    """All that can be said of a bot that has not played."""
    GivenOptions(bot).take_unread(None)


def _closest(name: str, choices: Sequence[str]) -> list[str]:
    folded = {choice.lower(): choice for choice in choices}
    return [folded[close] for close in difflib.get_close_matches(name.lower(), folded, n=1)]


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(_quoted, names[:_NAMES_SHOWN]))
    more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
    return f"the option{'s' * (len(names) > 1)} {shown}{more}"


def _quoted(name: str) -> str:
    return f"'{one_line(name)}'"
