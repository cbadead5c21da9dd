"""Find the tuned options that change no move, by playing some of the winner's own games again with other values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby, islice

from referee.config.bot_options import as_json
from referee.model.games import GameRecord, ScheduledGame
from referee.model.programs import Program
from referee.model.settings import GameSettings
from referee.model.units import Unit
from referee.schedule.games import largest_unit
from referee.store.reader import Reader
from referee.store.stored_json import Trial
from referee.tournament.experiment import ExperimentRun
from referee.workers.dispatch import results_in_order

_GAMES = 96
_FIRST_GAMES = 2  # in which most options that matter have shown it


def idle_options(
    run: ExperimentRun,
    winner: Mapping[str, object],
    trials: Sequence[Trial],
    program_of: Callable[[Trial], Program],
    opponents: Sequence[Program],
    progress: Callable[[float], None],
) -> list[str]:
    """Those of the winner's options that it plays the same without, and with the other values that were tried.

    These games are not kept. A bot that never plays a game the same way twice has no such option.
    """
    own = [trial for trial in trials if as_json(trial.options) == as_json(winner)]
    store, trial = run.results.read(), max(own, key=lambda each: len(each.scores))
    games = list(islice(_clean_games(store, trial.name), _GAMES))
    replays = _Replays(run, store.settings.game_settings, games, opponents, progress)
    idle: list[str] = []
    for name in winner if games else ():
        without = {key: value for key, value in winner.items() if key not in (name, *idle)}
        variants = [without, *(without | {name: value} for value in _other_values(name, winner, trials))]
        if all(replays.are_the_same_with(program_of(Trial(trial.name, options))) for options in variants):
            idle.append(name)
    return idle


def idle_in_words(idle: Sequence[str]) -> str:
    they = "it is" if len(idle) == 1 else "they are"
    return (
        f"No value of {', '.join(idle)} changed a move in the winner's games, so {they} left out. "
        "Check the spelling, and that the bot uses what it reads."
    )


def _clean_games(store: Reader, bot: str) -> Iterator[GameRecord]:
    for table in store.tables():
        if any(each.name == bot for each in table.bots):
            counted = store.deal_numbers(table, counted_only=True)
            games = (store.unpack(row) for number, row in store.rows(table) if number in counted)
            yield from (game for game in games if not game.faults)


def _other_values(name: str, winner: Mapping[str, object], trials: Sequence[Trial]) -> list[object]:
    """Of numbers, only the lowest and the highest."""
    values = [trial.options[name] for trial in trials]
    numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    if len(numbers) == len(values):
        values = [min(numbers), max(numbers)]
    return list({repr(value): value for value in values if repr(value) != repr(winner[name])}.values())


@dataclass
class _Replays:
    run: ExperimentRun
    game_settings: GameSettings
    games: list[GameRecord]
    opponents: Sequence[Program]
    progress: Callable[[float], None]

    def are_the_same_with(self, bot: Program) -> bool:
        """Whether the games come out move for move with this bot in the seat of its name."""
        worker_pool = self.run.worker_pool
        results = results_in_order(worker_pool, self._units(bot), progress=self.progress)
        with closing(results):
            is_same = all(
                again.moves == game.moves and not again.faults
                for games, result in results
                for game, again in zip(games, result.games, strict=True)
            )
        worker_pool.retire([replace(bot, copy=seat) for seat in range(self.game_settings.players)])
        return is_same

    def _units(self, bot: Program) -> Iterator[tuple[list[GameRecord], Unit]]:
        programs, size = {each.name: each for each in (*self.opponents, bot)}, _FIRST_GAMES
        for seats, at_a_table in groupby(self.games, lambda game: game.seats):
            seated = tuple(replace(programs[name], copy=seat) for seat, name in enumerate(seats))
            while games := list(islice(at_a_table, size)):
                scheduled = tuple(ScheduledGame(game.id, game.seed, tuple(range(len(seats)))) for game in games)
                yield games, Unit(self.game_settings, seated, scheduled, repeats_deals=True)
                size = largest_unit(self.game_settings.limits, _GAMES)
