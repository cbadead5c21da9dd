"""Lay a bot's rating over time out for an SVG chart, with a line for each version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from referee.server.records import moment
from referee.store.reader import RatingPoint

_MARGIN_ELO = 60


@dataclass(frozen=True)
class Line:
    """Coordinates are in percent."""

    label: str
    points: str
    band: str  # the outline of its interval
    end: tuple[float, float]


@dataclass(frozen=True)
class RatingChart:
    lines: list[Line]
    ticks: list[tuple[int, float]]  # a rating and its height
    start: datetime
    end: datetime


def rating_chart(histories: Mapping[str, Sequence[RatingPoint]]) -> RatingChart | None:
    if not (everything := [point for history in histories.values() for point in history]):
        return None
    first, last = min(point.time for point in everything), max(point.time for point in everything)
    ratings = [point.elo for point in everything]
    bottom, top = min(ratings) - _MARGIN_ELO, max(ratings) + _MARGIN_ELO

    def x(time: float) -> float:
        return round(100 * (time - first) / (last - first), 2) if last > first else 100

    def y(elo: float) -> float:
        return round(100 * (top - min(max(elo, bottom), top)) / (top - bottom), 2)

    lines = []
    for label, history in histories.items():
        if history:
            highs = [f"{x(p.time)},{y(top if p.high is None else p.high)}" for p in history]
            lows = [f"{x(p.time)},{y(bottom if p.low is None else p.low)}" for p in reversed(history)]
            points = " ".join(f"{x(p.time)},{y(p.elo)}" for p in history)
            lines.append(Line(label, points, " ".join(highs + lows), (x(history[-1].time), y(history[-1].elo))))
    step = next((step for step in (25, 50, 100, 200, 500, 1000) if (top - bottom) / step <= 6), 5000)
    ticks = range(int(-(-bottom // step)) * step, int(top) + 1, step)
    return RatingChart(lines, [(tick, y(tick)) for tick in ticks], moment(first), moment(last))
