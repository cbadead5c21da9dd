import functools
from contextlib import ExitStack
from dataclasses import replace

import pytest

from referee.bots.entrants import Workshop, identify
from referee.config.terms import BotSpec, Limits, Terms
from referee.kit.match import game_seed
from referee.table.play import play_unit
from referee.table.records import Fixture, Unit
from referee.table.stable import Stable
from tests.table.misfits import misfit


@pytest.fixture(scope="session")
def workshop():
    with ExitStack() as stack:
        yield functools.cache(lambda kind: stack.enter_context(Workshop(kind, Limits(), print)))


@pytest.fixture
def against(workshop, tmp_path):
    """Play a unit between two bots, each a misfit's name or a tournament entry. The first always has seat 0."""

    def against(bot, rival=None, *, kind="docker", games=1, relay=False, progress=lambda games: None, **limits):
        def program(entry):
            entry = misfit(tmp_path, entry) if isinstance(entry, str) else entry
            where = next(key for key in entry if key != "name")
            return shop.program(identify(BotSpec(entry["name"], where, entry[where])))

        shop = workshop(kind)
        programs = (program(bot), program(rival or {"name": "random", "sample": "random"}))
        fixtures = tuple(Fixture(str(number), game_seed("s", number), (0, 1)) for number in range(games))
        with Stable(replace(shop.sandbox, relay=relay)) as stable:
            return play_unit(Unit(Terms(2, limits=Limits(**limits)), programs, fixtures), stable, progress)

    return against
