"""Run `duel`, `gauntlet` and `tune` with their bots inside the test's own process."""

import itertools
import json
import os
import signal
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from referee.cli.app import Stopped
from referee.play.failures import Failure
from referee.play.play_unit import play_unit
from referee.tournament.unit_sizer import UnitSizer
from tests.helpers import elevators, samples, write_tournament
from tests.local_players import LocalPlayer, OneLocalWorker


class ForfeitingPlayer(LocalPlayer):
    """Has its program's options as it starts, and forfeits a game in which an assertion fails."""

    def __init__(self, program):
        with mock.patch.dict(os.environ, ELEVATORS_OPTIONS=program.options):
            super().__init__(program)

    def move(self, games):
        for game in games:
            try:
                super().move([game])
            except AssertionError as error:
                game.forfeit(game.state.seat, Failure("error", repr(error)))


def measure(*arguments, stop_at_unit=None, sizes=(24,), **keys):
    """Run the command. Ctrl-C comes as the unit of that number is given out, counting from 0.

    Blocks are cut into parts of these `sizes`, over and over, or with None by the real pace.
    """
    units, size = [], itertools.cycle(sizes or ())

    class Pool(OneLocalWorker):
        def submit(self, ticket, unit):
            if len(units) == stop_at_unit:
                raise Stopped(signal.SIGINT)
            units.append(unit)
            players = dict(enumerate(map(ForfeitingPlayer, unit.programs)))
            self.done = [(ticket, play_unit(unit, self.bot_pool, local_players=players))]

        def retire(self, programs):
            pass

    with (
        mock.patch("referee.workers.start.LocalWorkerPool", Pool),
        mock.patch.object(UnitSizer, "games", lambda self, names: next(size)) if sizes else nullcontext(),
    ):
        done = elevators(*arguments, **{"expect": 0 if stop_at_unit is None else 130, **keys})
    done.units = units
    return done


def result_of(*arguments, **keys):
    return json.loads(measure(*arguments, "--json", **keys).stdout)


def lenient(players=2):
    """The words for a tournament file under which no number of forfeits disqualifies."""
    bots = samples("random", "greedy", "selfish", "collector")
    return "--tournament", write_tournament(Path("lenient"), bots, players=players, limits={"forfeits": 1000})
