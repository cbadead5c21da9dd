"""Find games by bot, opponent, result and margin. Only their outcomes are read, never their moves."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from referee.store.packing import SEAT_FIELDS
from referee.store.reader import Reader

GameResult = Literal["won", "lost", "forfeited"]
Order = Literal["worst", "best", "closest", "schedule"]

_RESULTS: tuple[GameResult, ...] = ("won", "lost", "forfeited")
_WON, _LOST, _FORFEITED = range(3)
_CHUNK = 4096
_FAR = 2**40  # beyond any margin


class GameFilter(NamedTuple):
    """Which games are wanted. Bots are given by id, and the margins are sizes, so they hold for wins and losses."""

    bot: int | None = None
    opponents: tuple[int, ...] = ()  # any of them, such as the versions of one
    result: GameResult | None = None
    min_margin: int | None = None
    max_margin: int | None = None
    is_any: bool = False  # games that no longer count are wanted too


class FoundGame(NamedTuple):
    """A game as one seat had it: the wanted bot's, or with none the winner's. A seat that forfeited comes first."""

    game: str
    bots: list[str]
    scores: list[int]
    ranks: list[int]
    seat: int
    result: GameResult
    margin: int  # over the highest score of another bot


class _Matches(NamedTuple):
    """The wanted games of a chunk, with an entry of each array for each game."""

    ids: NDArray[np.object_]
    seats: NDArray[np.void]
    seat: NDArray[np.int64]
    result: NDArray[np.int64]
    margin: NDArray[np.int64]

    def game(self, store: Reader, at: int) -> FoundGame:
        seats = self.seats[at]
        return FoundGame(
            game=self.ids[at],
            bots=[store.bots[bot].name for bot in seats["bot"].tolist()],
            scores=seats["score"].tolist(),
            ranks=seats["rank"].tolist(),
            seat=int(self.seat[at]),
            result=_RESULTS[self.result[at]],
            margin=int(self.margin[at]),
        )


def matching_games(store: Reader, wanted: GameFilter) -> Iterator[FoundGame]:
    """The wanted games, the schedule's last first. It reads little further than its caller does."""
    for matches in _matches(store, wanted):
        for at in range(len(matches.ids)):
            yield matches.game(store, at)


def first_games(store: Reader, wanted: GameFilter, order: Order, limit: int) -> tuple[list[FoundGame], int]:
    """The first `limit` wanted games in an order, and how many are wanted in all. Ties keep the schedule's order."""
    best: list[tuple[int, int, FoundGame]] = []
    total, bar = 0, 2 * _FAR
    for matches in _matches(store, wanted):
        keys, places = _sort_keys(matches, order), -total - np.arange(len(matches.ids))
        chosen = np.lexsort((places, keys))[: min(limit, _CHUNK)]
        best += [(int(keys[at]), int(places[at]), matches.game(store, at)) for at in chosen[keys[chosen] <= bar]]
        total += len(matches.ids)
        if len(best) >= 2 * limit:
            best = sorted(best)[:limit]
            bar = best[-1][0]
    return [game for _, _, game in sorted(best)[:limit]], total


def _sort_keys(matches: _Matches, order: Order) -> NDArray[np.int64]:
    """Random moves finish a forfeited seat's game, so its margin says little: it is the worst, and never close."""
    forfeit: NDArray[np.int64] = _FAR * (matches.result == _FORFEITED)
    if order == "worst":
        return matches.margin - forfeit
    if order == "schedule":
        return np.zeros_like(matches.margin)
    any_forfeit: NDArray[np.int64] = _FAR * matches.seats["fault"].any(axis=1) + forfeit // 2
    return any_forfeit - matches.margin if order == "best" else any_forfeit + abs(matches.margin)


def _matches(store: Reader, wanted: GameFilter) -> Iterator[_Matches]:
    groups = [group for group in (() if wanted.bot is None else (wanted.bot,), wanted.opponents) if group]
    outcomes = store.outcomes_with(groups, wanted.is_any)
    while chunk := list(islice(outcomes, _CHUNK)):
        ids, packed = zip(*chunk, strict=True)
        seats = np.frombuffer(b"".join(packed), SEAT_FIELDS).reshape(len(ids), -1)
        games, scores = np.arange(len(ids)), seats["score"].astype(np.int64)

        precedence = np.where(seats["fault"], 0, seats["rank"])
        if wanted.bot is not None:
            precedence[seats["bot"] != wanted.bot] = 255
        seat = precedence.argmin(axis=1)
        own = seats[games, seat]
        result = np.where(own["fault"], _FORFEITED, np.where(own["rank"] == 1, _WON, _LOST))

        rivals = seats["bot"] != own["bot"][:, None]  # in a duel, one bot may fill several seats
        rivals |= ~rivals.any(axis=1, keepdims=True) & (np.arange(seats.shape[1]) != seat[:, None])
        margin = scores[games, seat] - (scores * rivals).max(axis=1)

        keep = np.full(len(ids), True)
        if wanted.result is not None:
            keep &= result == _RESULTS.index(wanted.result)
        if wanted.min_margin is not None:
            keep &= abs(margin) >= min(wanted.min_margin, _FAR)
        if wanted.max_margin is not None:
            keep &= abs(margin) <= min(wanted.max_margin, _FAR)
        yield _Matches(np.array(ids, object)[keep], seats[keep], seat[keep], result[keep], margin[keep])
