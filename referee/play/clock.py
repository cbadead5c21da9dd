"""A bot's chess clock, pooled over a unit's games. Pure arithmetic, in seconds; docs/clock.md explains it."""

from typing import NamedTuple

from referee.model.settings import Limits

IDLE_MOVES = 5  # each turn adds this many times move_ms to the time that a bot may sit idle


class TimeUsed(NamedTuple):
    cpu: float
    wall: float
    idle: float  # the part of `wall` in which the bot neither ran nor waited for a core


class Allowance(NamedTuple):
    cpu: float
    idle: float

    def covers(self, usage: TimeUsed) -> bool:
        return usage.cpu <= self.cpu and usage.idle <= self.idle


class Clock:
    def __init__(self, limits: Limits, games: int, turns: int) -> None:
        self._move, self._reserve = limits.move_ms / 1000, limits.reserve_ms / 1000
        self._ceiling = self.bank = self._reserve * games
        self._idle_ceiling = self._idle_bank = limits.wall_s
        self._turns_left = turns

    def allowance(self, turns: int) -> Allowance:
        cpu = min(self.bank + turns * self._move, turns * (self._move + self._reserve))
        return Allowance(cpu, self._idle_bank + turns * self._move * IDLE_MOVES)

    def share(self, turns: int) -> float:
        """What each of these turns can use and leave as much for every later one, with half the bank to spare."""
        return min(self._move + self.bank / 2 / max(self._turns_left, turns), self.allowance(turns).cpu / turns)

    def charge(self, turns: int, usage: TimeUsed) -> None:
        """Enter an answered request. A failed one is never entered, so it neither costs nor earns time."""
        self.bank = min(self._ceiling, self.bank + turns * self._move - usage.cpu)
        self._idle_bank = min(self._idle_ceiling, self.allowance(turns).idle - usage.idle)
        self._turns_left -= turns


def describe_timeout(usage: TimeUsed, allowance: Allowance, turns: int) -> str:
    cause = "out of CPU time" if usage.cpu > allowance.cpu else "idle for too long"
    asked = "1 turn" if turns == 1 else f"{turns} turns"
    return (
        f"{cause}: used {usage.cpu * 1000:.0f} ms of CPU in {usage.wall * 1000:.0f} ms of wall time "
        f"({usage.idle * 1000:.0f} ms idle) on {asked}; "
        f"allowed {allowance.cpu * 1000:.0f} ms of CPU and {allowance.idle * 1000:.0f} ms idle"
    )
