"""Play Python bots inside the test's own process, for tests whose subject is the store and not the bots."""

import runpy
from contextlib import contextmanager, nullcontext
from unittest import mock

from referee.play.bot_pool import BotPool
from referee.play.play_unit import play_unit
from referee.play.player import Player


class LocalPlayer(Player):
    """Plays the moves that the bot's process would. It has no clock, and an exception fails the test."""

    def __init__(self, program):
        with mock.patch("elevators.stream.serve") as serve:
            runpy.run_path(str(program.folder / "bot.py"), run_name="__main__")
        super().__init__()
        self.make, self.bots = serve.call_args.args[0], {}

    def move(self, games):
        for game in games:
            move = self.bots.setdefault(game, self.make()).play(game.state.view(game.seeds[game.turn]))
            game.play(move, move.note)


class OneLocalWorker:
    def __init__(self, sandbox, *_, expects_newcomers=False):
        assert sandbox.kind == "process"
        self.bot_pool, self.done = BotPool(sandbox), []

    def size(self):
        return 1

    def has_room(self):
        return not self.done

    def warm_bots(self):
        return ()

    def submit(self, ticket, unit):
        players = {index: LocalPlayer(program) for index, program in enumerate(unit.programs)}
        self.done = [(ticket, play_unit(unit, self.bot_pool, local_players=players))]

    def cancel(self, ticket):
        self.done = []

    def reports(self, timeout):
        reports, self.done = self.done, []
        return reports

    def release(self):
        pass

    def close(self):
        self.bot_pool.close()


@contextmanager
def local_players(report=False):
    """Within this, `elevators run` starts no worker and no bot, and writes the report only if asked to."""
    with (
        mock.patch("referee.tournament.run.start_workers", OneLocalWorker),
        nullcontext() if report else mock.patch("referee.tournament.run.write_report"),
    ):
        yield
