"""The values that a tournament may replace: elevator points, doubles and set points."""

from dataclasses import dataclass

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

    def elevators_in(self, round: int, players: int) -> tuple[Elevator, ...]:
        return tuple(Elevator((e.three if players == 3 else e.two_or_four)[round], e.doubles) for e in self.elevators)


DEFAULT_RULESET = Ruleset()
