"""Read a ruleset file, shaped like the shipped ruleset.yaml."""

from pathlib import Path
from typing import Annotated

import yaml
from pydantic import Field

from elevators import Person, Ruleset
from elevators.ruleset import ruleset_dict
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
    return Ruleset.from_dict(file.model_dump())


def ruleset_as_file(ruleset: Ruleset) -> str:
    """The text of a file that reads as this ruleset."""
    return yaml.safe_dump(ruleset_dict(ruleset), sort_keys=False, default_flow_style=None)
