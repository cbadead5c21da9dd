"""The standings, worked out from the store's current games."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from referee.model.faults import REASONS
from referee.model.seeds import seed_hash
from referee.ratings.elo import Ratings, rate
from referee.store.packing import DECODE_ERRORS, SEAT_FIELDS
from referee.store.reader import BotTotals, Reader, StoredBot
from referee.util.errors import BadInput

_CHUNK = 20_000


@dataclass(frozen=True)
class Standing:
    """A bot's entry in the standings."""

    name: str
    rank: int
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    games: int
    win_share: float | None
    mean_score: float | None
    cpu_ms_per_move: float | None
    forfeits: dict[str, int]
    disqualified: bool
    disqualified_for: str | None
    owner: str | None
    content_hash: str


@dataclass(frozen=True)
class Published:
    """What standings.json holds."""

    name: str
    sandbox: str
    players: int
    games: int
    scheduled_games: int
    provisional: bool
    seed_hash: str
    bots: list[Standing]  # best first


@dataclass(frozen=True)
class Standings(Published):
    ratings: Ratings
    index: dict[str, int]  # from a name to its place in `ratings`


def compute_standings(store: Reader) -> Standings:
    try:
        return _compute(store)
    except DECODE_ERRORS as error:
        raise BadInput(
            "The standings cannot be worked out from these games. `elevators verify` names the damaged ones."
        ) from error


def _compute(store: Reader) -> Standings:
    settings, bots, totals = store.settings, store.current_bots(), store.totals()
    seats = np.frombuffer(store.outcomes(), SEAT_FIELDS).reshape(-1, settings.game_settings.players)
    index_of = np.full(max(store.bots, default=0) + 1, -1, np.int16)
    index_of[[bot.id for bot in bots if not bot.disqualified]] = [
        i for i, bot in enumerate(bots) if not bot.disqualified
    ]
    ratings = rate(index_of[seats["bot"]], seats["rank"], len(bots))
    faults, wins, scores = _totals(seats, len(index_of))
    rows = [
        _row(bot, ratings, index, faults[bot.id], wins[bot.id], scores[bot.id], totals.get(bot.id, BotTotals()))
        for index, bot in enumerate(bots)
    ]
    rows.sort(key=lambda row: (_merit(row), row.name))
    merits = [_merit(row) for row in rows]
    return Standings(
        name=settings.name,
        sandbox=settings.sandbox,
        players=settings.game_settings.players,
        games=len(seats),
        scheduled_games=store.progress()[1],
        provisional=settings.provisional,
        seed_hash=seed_hash(settings.secret),
        bots=[replace(row, rank=1 + merits.index(merit)) for row, merit in zip(rows, merits, strict=True)],
        ratings=ratings,
        index={bot.name: index for index, bot in enumerate(bots)},
    )


def _totals(seats: NDArray[Any], size: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """By bot id: games by fault code, first places, and points."""
    codes = len(REASONS) + 1
    faults, wins, scores = np.zeros(size * codes, np.int64), np.zeros(size), np.zeros(size)
    for start in range(0, len(seats), _CHUNK):
        chunk = seats[start : start + _CHUNK]
        ids = chunk["bot"].astype(np.int64).ravel()
        first = (chunk["rank"] == 1) & (chunk["fault"] == 0)
        faults += np.bincount(ids * codes + chunk["fault"].ravel(), minlength=size * codes)
        wins += np.bincount(ids, (first / np.maximum(1, first.sum(axis=1, keepdims=True))).ravel(), size)
        scores += np.bincount(ids, chunk["score"].ravel(), size)
    return faults.reshape(size, codes), wins, scores


def _row(
    bot: StoredBot, ratings: Ratings, index: int, faults: NDArray[Any], wins: float, score: float, totals: BotTotals
) -> Standing:
    games = int(faults.sum())
    return Standing(
        name=bot.name,
        rank=0,
        elo=_finite(ratings.elo[index]),
        elo_low=_finite(ratings.low[index]),
        elo_high=_finite(ratings.high[index]),
        games=games,
        win_share=round(float(wins) / games, 4) if games else None,
        mean_score=round(float(score) / games, 2) if games else None,
        cpu_ms_per_move=round(1000 * totals.cpu_seconds / totals.turns, 3) if totals.turns else None,
        forfeits={reason: int(times) for reason, times in zip(REASONS, faults[1:], strict=True) if times},
        disqualified=bot.disqualified is not None,
        disqualified_for=bot.grounds,
        owner=bot.owner,
        content_hash=bot.content_hash,
    )


def _finite(value: float) -> float | None:
    return round(float(value), 1) if math.isfinite(value) else None


def _merit(row: Standing) -> tuple[bool, float]:
    return row.disqualified, math.inf if row.elo is None else -row.elo
