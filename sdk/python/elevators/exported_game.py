"""Read a game as `elevators export` prints it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from elevators.cards import Card, pack, without
from elevators.deal import Deal
from elevators.moves import Move
from elevators.ruleset import DEFAULT_RULESET, ROUNDS, Ruleset
from elevators.setups import Setup, setup_for


@contextmanager
def reading_an_export() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        cause = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(f"expected json.loads() of one line of `elevators export`, but: {cause}") from None


def exported_setup(game: Mapping[str, Any]) -> Setup:
    return setup_for(len(game["seats"]), Ruleset.from_dict(game["ruleset"]) if "ruleset" in game else DEFAULT_RULESET)


def exported_deals(game: Mapping[str, Any], setup: Setup) -> tuple[tuple[Deal, ...], bytes]:
    """Each round's deal, and the boxed card, if there is one."""

    def rows(names: list[list[str]]) -> list[bytes]:
        return [pack(" ".join(row)) for row in names]

    deals = [
        Deal([bytes(sorted(hand)) for hand in rows(each["hands"])], b"".join(rows(each["queues"])), rows(each["piles"]))
        for each in game["rounds"]
    ]
    dealt = [b"".join([*hands, openers, *piles]) for hands, openers, piles in deals]
    boxed, sizes = without(setup.boxable, dealt[0]), [2] * setup.players + [3, *setup.pile_sizes]
    for (hands, openers, piles), cards in zip(deals, dealt, strict=True):
        if bytes(sorted(cards + boxed)) != setup.deck or list(map(len, [*hands, openers, *piles])) != sizes:
            raise ValueError(f"its cards are no deal for {setup.players} players")
    if len(deals) != ROUNDS:
        raise ValueError(f"it does not have {ROUNDS} rounds")
    return tuple(deals), boxed


def exported_moves(game: Mapping[str, Any]) -> list[Move]:
    return [
        Move(Card(move["card"]), move["queue"], move["drag"] and Card(move["drag"]), move["pile"])
        for each in game["rounds"]
        for move in each["moves"]
    ]
