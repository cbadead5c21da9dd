"""Read a ruleset file, shaped like the shipped ruleset.yaml."""

from pathlib import Path
from typing import Annotated

import yaml
from pydantic import Field

from elevators import ElevatorRules, Person, Ruleset
from referee.config import yaml_file
from referee.config.schema import Keyword, Section, Whole, validate

_Points = Annotated[Whole, Field(ge=0, le=1000)]
_Rounds = Annotated[
    list[Annotated[list[_Points], Field(min_length=1, max_length=14)]], Field(min_length=3, max_length=3)
]


class _Table(Section):
    two_or_four: _Rounds
    three: _Rounds


class _Elevator(Section):
    doubles: Annotated[list[Annotated[Person, Keyword]], Field(max_length=6)]
    points: _Table


class _SetPoints(Section):
    family: _Points
    lost_child: _Points


class _RulesetFile(Section):
    lost_child_may_start_queue: bool = True
    set_points: _SetPoints
    elevators: Annotated[list[_Elevator], Field(min_length=3, max_length=3)]


def load_ruleset(path: Path) -> Ruleset:
    document = yaml_file.read(path)
    file = validate(document, _RulesetFile)
    for index, elevator in enumerate(file.elevators):
        if Person.LOST_CHILD in elevator.doubles:
            raise document.error(("elevators", index, "doubles"), "lost children never score, so they cannot double.")
        if len(set(elevator.doubles)) < len(elevator.doubles):
            raise document.error(("elevators", index, "doubles"), "doubles names the same person twice.")
    elevators = tuple(
        ElevatorRules(tuple(e.doubles), tuple(map(tuple, e.points.two_or_four)), tuple(map(tuple, e.points.three)))
        for e in file.elevators
    )
    return Ruleset(file.lost_child_may_start_queue, file.set_points.family, file.set_points.lost_child, elevators)


def ruleset_as_file(ruleset: Ruleset) -> str:
    """The text of a file that reads as this ruleset."""
    elevators = [
        {
            "doubles": [str(person) for person in each.doubles],
            "points": {"two_or_four": list(map(list, each.two_or_four)), "three": list(map(list, each.three))},
        }
        for each in ruleset.elevators
    ]
    document = {
        "lost_child_may_start_queue": ruleset.lost_child_may_start_queue,
        "set_points": {"family": ruleset.family_set_points, "lost_child": ruleset.lost_child_set_points},
        "elevators": elevators,
    }
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None)
