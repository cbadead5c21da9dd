"""The deck. Inside the package a row of cards is `bytes` of card numbers: cheap to search, copy and send."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from functools import total_ordering
from typing import NoReturn


class Family(StrEnum):
    RED = "red"
    BLUE = "blue"
    YELLOW = "yellow"
    GREEN = "green"
    BROWN = "brown"

    def __repr__(self) -> str:
        return f"Family.{self.name}"


class Person(StrEnum):
    GIRL = "girl"
    BOY = "boy"
    MOTHER = "mother"
    FATHER = "father"
    GRANDMA = "grandma"
    GRANDPA = "grandpa"
    LOST_CHILD = "lost_child"

    def __repr__(self) -> str:
        return f"Person.{self.name}"


@total_ordering
class Card:
    """One of the 35 cards, such as `Card("red-girl")`. `number` runs from 1 to 35, as on the wire."""

    __slots__ = ("family", "number", "person")
    family: Family
    person: Person
    number: int

    def __new__(cls, name: str) -> Card:
        try:
            return _BY_NAME[name.strip().lower()]
        except KeyError:
            raise ValueError(
                f"{name!r} is not a card: write family-person, as in red-girl or blue-lost_child"
            ) from None

    def __str__(self) -> str:
        return f"{self.family}-{self.person}"

    def __repr__(self) -> str:
        return f"Card('{self}')"

    def __hash__(self) -> int:
        return self.number  # not the address: a set of cards must iterate alike in every process

    def __lt__(self, other: Card) -> bool:
        return self.number < other.number

    def __reduce__(self) -> tuple[type[Card], tuple[str]]:
        return Card, (str(self),)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a card cannot be changed")


def _make(number: int, family: Family, person: Person) -> Card:
    card = object.__new__(Card)
    for name, value in (("number", number), ("family", family), ("person", person)):
        object.__setattr__(card, name, value)
    return card


FAMILIES = dict(enumerate(Family, 1))
PEOPLE = dict(enumerate(Person, 1))
FAMILY_NUMBERS = {family: number for number, family in FAMILIES.items()}
PERSON_NUMBERS = {person: number for number, person in PEOPLE.items()}
LOST_CHILD = PERSON_NUMBERS[Person.LOST_CHILD]
CARDS = {7 * (f - 1) + p: _make(7 * (f - 1) + p, FAMILIES[f], PEOPLE[p]) for f in FAMILIES for p in PEOPLE}
_BY_NAME = {str(card): card for card in CARDS.values()}

# Tables for bytes.translate, from a card's number to its family's or its person's.
FAMILY_OF = bytes(FAMILY_NUMBERS[CARDS[n].family] if n in CARDS else 0 for n in range(256))
PERSON_OF = bytes(PERSON_NUMBERS[CARDS[n].person] if n in CARDS else 0 for n in range(256))
OF_FAMILY = {f: bytes(n for n in CARDS if FAMILY_OF[n] == f) for f in FAMILIES}
OF_PERSON = {p: bytes(n for n in CARDS if PERSON_OF[n] == p) for p in PEOPLE}
BYTE = [bytes([n]) for n in range(256)]


def unpack(row: Iterable[int]) -> tuple[Card, ...]:
    return tuple([CARDS[number] for number in row])


def pack(text: str) -> bytes:
    return bytes(Card(name).number for name in text.split())


def spell(row: Iterable[int]) -> str:
    return " ".join(map(str, unpack(row)))


def without(row: bytes, cards: bytes) -> bytes:
    return row.translate(None, cards)
