"""Who plays the other seats, from what a user may give as `opponents` and `seat`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from elevators.bot_class import Bot
from elevators.learning.cards import Flags, Integers
from elevators.learning.observation import Bits
from elevators.learning.samples import BATCHED, Policy, search_class

Opponent = str | Callable[[], Bot] | Callable[[Bits, Flags], ArrayLike]
Opponents = Opponent | Sequence[Opponent] | Mapping[int, Opponent]
LEARNER = -1


@dataclass(frozen=True)
class Bots:
    """An opponent that needs whole views, and an instance for each seat of each game."""

    make: Callable[[], Bot]


class Seating(NamedTuple):
    seats: list[int]  # that the learner may have
    opponents: list[Policy | Bots]
    who: Integers  # by the learner's seat and any seat: the index of its opponent, or LEARNER


def seating(players: int, opponents: Opponents | None, seat: int | None) -> Seating:
    seats = range(players)
    if seat is not None and seat not in seats:
        raise ValueError(f"seat runs from 0 to {players - 1}, or is None for any seat, not {seat!r}")
    free = list(seats) if seat is None else [int(seat)]
    if opponents is None or isinstance(opponents, Mapping):
        by_seat = opponents or {}
        free = [each for each in free if each not in by_seat]
        if not free or not set(by_seat) <= set(seats):
            way = f"by seat from 0 to {players - 1}, as in {{1: MyBot}}"
            raise ValueError(f"opponents go {way}, and must leave the learner's seat free")
        given, who = [by_seat.get(each, "random") for each in seats], np.tile(seats, (players, 1))
    else:
        is_list = isinstance(opponents, Sequence) and not isinstance(opponents, str)
        given = list(opponents) if is_list else [opponents] * (players - 1)  # type: ignore[arg-type, list-item]
        if len(given) != players - 1:
            raise ValueError(f"a list of opponents has one for each of the {players - 1} other seats, not {len(given)}")
        who = (np.arange(players) - np.arange(players)[:, None]) % players - 1
    distinct = [
        each for index, each in enumerate(given) if each not in given[:index]
    ]  # each is asked for all its seats
    who = np.take([distinct.index(each) for each in given], who)
    np.fill_diagonal(who, LEARNER)
    return Seating(free, list(map(_opponent, distinct)), who)


def _opponent(given: Opponent) -> Policy | Bots:
    if isinstance(given, str):
        if given not in (names := [*BATCHED, "search"]):
            raise ValueError(f"there is no sample {given!r}. Give one of {', '.join(names)}, or your bot's class")
        return BATCHED.get(given) or Bots(search_class())
    if isinstance(given, Bot):
        raise TypeError("an opponent is a bot's class, not an instance, as each game needs its own")
    if not callable(given):
        kinds = "a sample's name, a bot's class, or a function from observations and masks to actions"
        raise TypeError(f"an opponent is {kinds}, not {type(given).__name__}")
    function: Callable[..., object] = given
    is_class = isinstance(function.func if isinstance(function, partial) else function, type)
    if not is_class and _takes(function, 2):
        return lambda positions, _: np.asarray(function(*positions.observe()))
    if not _takes(function, 0):
        raise TypeError(f"{given!r} must take (observations, masks) and give actions, or take nothing and make a Bot")
    return Bots(given)  # type: ignore[arg-type]


def _takes(function: Callable[..., object], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # a compiled function may have no signature
        pass
    return True
