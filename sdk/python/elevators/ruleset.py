"""The values that a tournament may replace: elevator points, doubles and set points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from elevators.cards import Person

ROUNDS = 3


@dataclass(frozen=True, slots=True)
class Elevator:
    """An elevator in one round. `points` runs door first, and its length is the capacity."""

    points: tuple[int, ...]
    doubles: tuple[Person, ...]


@dataclass(frozen=True, slots=True)
class ElevatorRules:
    """An elevator over the game: a row of points a round, for two or four players and for three."""

    doubles: tuple[Person, ...]
    two_or_four: tuple[tuple[int, ...], ...]
    three: tuple[tuple[int, ...], ...]


_LARGE = ((2, 2, 3, 4), (3, 3, 4, 5), (4, 4, 5, 6))
_SMALL = ((2, 2, 4), (3, 3, 5), (4, 4, 6))


@dataclass(frozen=True, slots=True)
class Ruleset:
    """A tournament's points and options.

    `Ruleset()` equals the shipped ruleset.yaml, which a bot could not read without a YAML library.
    """

    lost_child_may_start_queue: bool = True
    family_set_points: int = 1
    lost_child_set_points: int = 2
    elevators: tuple[ElevatorRules, ...] = (
        ElevatorRules((Person.GIRL, Person.BOY), _LARGE, _SMALL),
        ElevatorRules((Person.MOTHER, Person.GRANDMA), _SMALL, _SMALL),
        ElevatorRules((Person.FATHER, Person.GRANDPA), _LARGE, _SMALL),
    )

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Ruleset":
        """The ruleset that a file such as ruleset.yaml holds: `Ruleset.from_dict(yaml.safe_load(text))`."""
        flag = "lost_child_may_start_queue"
        data = {flag: True, **data} if isinstance(data, Mapping) else data
        may_start, set_points, elevators = _values(data, flag, "set_points", "elevators")
        if not isinstance(may_start, bool):
            raise ValueError(f"{flag} is true or false, not {may_start!r}")
        family, lost_child = map(_points, _values(set_points, "family", "lost_child"))
        return cls(may_start, family, lost_child, tuple(map(_elevator, _items(elevators, 3, 3, "three elevators"))))

    def elevators_in(self, round: int, players: int) -> tuple[Elevator, ...]:
        return tuple(Elevator((e.three if players == 3 else e.two_or_four)[round], e.doubles) for e in self.elevators)


DEFAULT_RULESET = Ruleset()


def _elevator(data: object) -> ElevatorRules:
    names, points = _values(data, "doubles", "points")
    doubles = tuple(Person(str(name).strip().lower()) for name in _items(names, 0, 6, "up to six people who double"))
    if Person.LOST_CHILD in doubles:
        raise ValueError("lost children never score, so they cannot double")

    def by_round(rows: object) -> tuple[tuple[int, ...], ...]:
        rounds = _items(rows, ROUNDS, ROUNDS, "three rounds' points")
        return tuple(tuple(map(_points, _items(row, 1, 14, "1 to 14 places' points"))) for row in rounds)

    return ElevatorRules(doubles, *map(by_round, _values(points, "two_or_four", "three")))


def _values(data: object, *keys: str) -> list[object]:
    if not isinstance(data, Mapping) or data.keys() != set(keys):
        found = list(data) if isinstance(data, Mapping) else data
        raise ValueError(f"expected the keys {', '.join(keys)}, as in ruleset.yaml, not {found!r:.100}")
    return [data[key] for key in keys]


def _items(data: object, fewest: int, most: int, what: str) -> Sequence[object]:
    if not isinstance(data, list | tuple) or not fewest <= len(data) <= most:
        raise ValueError(f"expected a list of {what}, not {data!r:.100}")
    return data


def _points(data: object) -> int:
    if isinstance(data, bool) or not isinstance(data, int | float) or data not in range(1001):
        raise ValueError(f"points are whole numbers from 0 to 1000, not {data!r}")
    return int(data)


def ruleset_dict(ruleset: Ruleset) -> dict[str, Any]:
    """What `Ruleset.from_dict` reads as this ruleset."""
    elevators = [
        {
            "doubles": [str(person) for person in each.doubles],
            "points": {"two_or_four": list(map(list, each.two_or_four)), "three": list(map(list, each.three))},
        }
        for each in ruleset.elevators
    ]
    return {
        "lost_child_may_start_queue": ruleset.lost_child_may_start_queue,
        "set_points": {"family": ruleset.family_set_points, "lost_child": ruleset.lost_child_set_points},
        "elevators": elevators,
    }
