"""The random numbers of one turn."""

from random import Random
from typing import Any

_ODD = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


class TurnRandom(Random):
    """A `Random` that is cheap to seed.

    Seeding the Mersenne Twister costs more than all else in a quick bot's turn, and most turns need only a few bits. So
    the first bits come from the seed itself. When more are wanted, this turns into an ordinary `Random`.
    """

    gauss_next = None

    def __init__(self, seed: int) -> None:
        self._seed, self._left = seed, 32
        self._bits = (seed + 1) * _ODD >> 32  # the product spreads the small seeds of tests too

    def getrandbits(self, count: int, /) -> int:
        if not 0 <= count <= self._left:
            return TurnRandom._as_ordinary(self).getrandbits(count)
        self._left -= count
        return self._bits >> self._left & (1 << count) - 1

    def _as_ordinary(self) -> Random:
        if isinstance(self, TurnRandom):  # a caller may hold one of these methods from before the change
            self.__class__ = Random  # type: ignore[assignment]
            self.seed(self._seed)
        return self

    def random(self) -> float:
        return TurnRandom._as_ordinary(self).random()

    def seed(self, *arguments: Any, **options: Any) -> None:
        TurnRandom._as_ordinary(self).seed(*arguments, **options)

    def getstate(self) -> tuple[Any, ...]:
        return TurnRandom._as_ordinary(self).getstate()

    def setstate(self, state: tuple[Any, ...]) -> None:
        TurnRandom._as_ordinary(self).setstate(state)

    def __reduce__(self) -> Any:
        return TurnRandom._as_ordinary(self).__reduce__()
