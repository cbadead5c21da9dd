"""The values that a tournament may replace: elevator points, doubles and set points."""

from collections.abc import Mapping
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
        try:
            elevators = tuple(
                ElevatorRules(
                    tuple(Person(name.strip().lower()) for name in each["doubles"]),
                    *(tuple(tuple(map(int, row)) for row in each["points"][side]) for side in ("two_or_four", "three")),
                )
                for each in data["elevators"]
            )
            set_points = int(data["set_points"]["family"]), int(data["set_points"]["lost_child"])
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"expected the keys and values of ruleset.yaml, but: {error!r}") from None
        if len(elevators) != 3 or any(len(rows) != ROUNDS for e in elevators for rows in (e.two_or_four, e.three)):
            raise ValueError("a ruleset has three elevators, each with a list of points for each of three rounds")
        return cls(data.get("lost_child_may_start_queue", True), *set_points, elevators)

    def elevators_in(self, round: int, players: int) -> tuple[Elevator, ...]:
        return tuple(Elevator((e.three if players == 3 else e.two_or_four)[round], e.doubles) for e in self.elevators)


DEFAULT_RULESET = Ruleset()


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
