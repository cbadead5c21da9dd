"""The values that the illustrated rules are rendered from. The SDK's rules work out every example."""

from typing import Any, NamedTuple

from elevators import Card, Person
from elevators.cards import FAMILIES, pack, unpack
from elevators.queues import play_card
from elevators.setups import Setup, setup_for
from referee.model.settings import GameSettings
from referee.report.explanation import CUT_ORDER, nobodys_families
from referee.report.point_sources import worth


class Example(NamedTuple):
    """A queue before and after a card is played."""

    before: tuple[Card, ...]
    played: Card
    after: tuple[Card, ...]
    taken: tuple[Card, ...]


class Place(NamedTuple):
    """A person in a queue at the round's end. `plain` is None for one who is left behind."""

    card: Card
    plain: int | None
    points: int


def rules_values(game_settings: GameSettings) -> dict[str, Any]:
    """What rules.html needs besides `standings`."""
    setup = setup_for(game_settings.players, game_settings.ruleset)
    return {
        "players": setup.players,
        "ruleset": setup.ruleset,
        "families": [[FAMILIES[family] for family in own] for own in setup.families],
        "nobodys": nobodys_families(setup),
        "people": list(Person),
        "cut_order": CUT_ORDER,
        "cards": len(setup.deck),
        "is_boxed": bool(setup.boxable),
        "pile_sizes": setup.pile_sizes,
        "turns": setup.turns,
        "elevators": list(zip(*setup.elevators, strict=True)),  # each over the rounds
        "cutting": _example("blue-father red-boy blue-boy", "yellow-girl"),
        "dragging": _example("blue-mother red-girl yellow-father", "blue-lost_child", "blue-mother"),
        "taking": _example("red-grandma blue-girl yellow-grandma", "blue-grandma"),
        "boarding": _boarding(setup),
    }


def _example(queue: str, played: str, drag: str = "") -> Example:
    after, taken = play_card(pack(queue), Card(played).number, Card(drag).number if drag else 0)
    return Example(unpack(pack(queue)), Card(played), unpack(after), unpack(taken))


def _boarding(setup: Setup) -> list[Place]:
    """A queue at the first elevator, with a favoured person, nobody's family, and somebody left behind."""
    elevator = setup.elevators[0][0]
    people = sorted(CUT_ORDER, key=lambda person: person not in elevator.doubles)
    nobodys = nobodys_families(setup)[0]
    names = [f"red-{people[0]}", f"{nobodys}-{people[-2]}", f"yellow-{people[-1]}", "blue-lost_child"]
    names += [f"{family}-{person}" for family in ("blue", "red") for person in people[1:]]
    queue = [Card(name) for name in names[: len(elevator.points) + 1]]
    return [
        Place(card, elevator.points[place], worth(setup, 0, 0, place, card.number)[1])
        if place < len(elevator.points)
        else Place(card, None, 0)
        for place, card in enumerate(queue)
    ]
