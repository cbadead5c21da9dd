"""Keep a snapshot's games against a field, so that each further duel with it plays only its own side."""

import hashlib
import itertools
import json
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from elevators import __version__
from referee.authoring.find_bots import find_bot
from referee.authoring.snapshots import GAMES_FOLDER
from referee.handin.snapshot_file import is_a_snapshot, read_snapshot_file
from referee.model.programs import BotVersion, Program
from referee.schedule.paired_deals import Deal, Series
from referee.store.game_output import save_options
from referee.store.reader import stored_settings
from referee.store.stored_json import Experiment
from referee.store.writer import WRITE_ERRORS, Writer
from referee.tournament.copy_deals import copy_deals
from referee.tournament.experiment import ExperimentRun, open_experiment
from referee.util.errors import BadInput, HostError
from referee.util.files import shortest_path
from referee.util.locks import holding
from referee.util.news import say
from referee.util.system import is_own


def own_snapshot(text: str) -> Path | None:
    """The folder of the snapshot that a word names, with or without options, if it names one of this user's."""
    spec = find_bot(text)
    folder = Path(spec.where)
    return folder if spec.kind == "path" and is_a_snapshot(folder) and is_own(folder.parent) else None


def usual_seed(snapshot: Path) -> str:
    """The seed of a snapshot's games unless another is given. Each taking of a snapshot has its own."""
    facts = read_snapshot_file(snapshot)
    return _digest([facts.version, facts.time])[:8]


class SnapshotGames:
    """A gauntlet's results folder beside the snapshots, named for all that decides its games.

    It is held only while it is read or added to, so several duels can share it. If it cannot be used, the duel goes on
    without it.
    """

    def __init__(self, snapshot: Path, series: Series, run: ExperimentRun) -> None:
        self._series, self._run, self._is_usable = series, run, True
        settings, programs = run.results.read().settings, (series.bot, *series.opponents)
        self._sandbox = settings.sandbox
        self._bots = tuple(BotVersion(each.name, each.content_hash) for each in programs)
        typed = settings.experiment.typed if settings.experiment else {}
        self._typed = {bot.name: typed.get(bot.name, bot.name) for bot in self._bots}
        # The machine is among them, as a bot that goes by the clock is stronger on a faster one.
        host = [__version__, platform.python_version(), platform.node(), settings.sandbox]
        key = _digest([series.seed, asdict(series.game_settings), list(map(_as_built, programs)), host])
        self.folder = snapshot.parent / GAMES_FOLDER / f"{snapshot.name}-{key[:12]}"

    def deals_from(self, first: int) -> list[Deal]:
        """The stored deals from this one on, up to the first that is missing, with bots under the duel's names."""
        with self._unless_unusable(), self._open() as (results, bots):
            names = {theirs.name: ours.name for theirs, ours in zip(bots, self._bots, strict=True)}
            stored = ExperimentRun(results, self._run.worker_pool).counted_deals(bots[0].name)
            by_number = {deal.number: deal for deal in stored}
            deals = [by_number[n] for n in itertools.takewhile(by_number.__contains__, itertools.count(first))]
            return [
                Deal(number, tuple(replace(game, seats=tuple(names[name] for name in game.seats)) for game in games))
                for number, games in deals
            ]
        return []

    def keep(self, deals: Sequence[Deal]) -> None:
        """Add those of these deals that are not stored yet. Forfeits stay, or the baseline would seem to have none."""
        if self._is_usable and deals:
            with self._unless_unusable(), self._open() as (results, bots), results.transaction():
                save_options(self.folder, [self._series.bot, *self._series.opponents])
                store = results.read()
                held = {deal for table in store.tables() for deal in store.deal_numbers(table).values()}
                versions = {ours.name: theirs for theirs, ours in zip(bots, self._bots, strict=True)}
                copy_deals(results, (deal for deal in deals if deal.number not in held), versions)

    @contextmanager
    def _open(self) -> Iterator[tuple[Writer, tuple[BotVersion, ...]]]:
        """The folder, and its bots under the names that the first duel gave them."""
        self.folder.parent.mkdir(exist_ok=True)
        with holding(self.folder.parent / ".duels.lock", wait=True):
            found = stored_settings(self.folder)
            names = found.experiment.bots if found and found.experiment else ()
            if [bot.content_hash for bot in names] != [bot.content_hash for bot in self._bots]:
                names = self._bots
            experiment, series = Experiment("gauntlet", names, {}, self._typed), self._series
            with open_experiment(self.folder, experiment, series.game_settings, self._sandbox, series.seed) as results:
                yield results, names

    @contextmanager
    def _unless_unusable(self) -> Iterator[None]:
        try:
            yield
        except (BadInput, HostError, OSError, *WRITE_ERRORS) as error:
            self._is_usable = False
            say(f"Warning: the games of {self._series.bot.name} cannot be stored or reused: {error}")
            say(f"The duel goes on without them. If {shortest_path(self.folder)} is damaged, delete it.")


def _as_built(program: Program) -> list[object]:
    """A bot's version, which covers its options, and what it runs on that its own files do not fix."""
    packages = sorted(each.name for each in program.wheels.glob("*.dist-info")) if program.wheels else []
    return [program.content_hash, program.toolchain, program.image, packages]


def _digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
