"""One game, for `elevators match` and `elevators play`."""

import hashlib
from collections.abc import Mapping, Sequence

from referee.config.terms import Terms
from referee.sandbox.box import Program, SandboxSpec
from referee.table.play import Player, play_unit
from referee.table.records import Fixture, Unit, UnitResult
from referee.table.stable import Stable


def game_seed(seed: str, number: int = 0) -> bytes:
    return hashlib.sha256(f"{number}\0{seed}".encode(errors="replace")).digest()


def play_match(
    sandbox: SandboxSpec,
    programs: Sequence[Program],
    terms: Terms,
    seed: str,
    guests: Mapping[int, Player] | None = None,
) -> UnitResult:
    """The programs sit in the order given."""
    fixture = Fixture("match", game_seed(seed), tuple(range(terms.players)))
    with Stable(sandbox) as stable:
        return play_unit(Unit(terms, tuple(programs), (fixture,)), stable, guests=guests)
