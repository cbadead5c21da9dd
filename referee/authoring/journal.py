"""Keep what a duel, a gauntlet or a tuning has played, and take it up again."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from referee.authoring.paired_deals import Block, Deal
from referee.model.faults import Fault
from referee.model.games import GameRecord
from referee.model.programs import BotVersion
from referee.model.settings import GameSettings, SandboxKind
from referee.store.database import FILE_NAME
from referee.store.logs import append_log, log_path
from referee.store.reader import open_results
from referee.store.stored_json import Experiment, StoredSettings, Trial, limits_to_json
from referee.store.writer import Writer, write_results
from referee.util.errors import BadInput


class Forfeit(NamedTuple):
    game: str
    fault: Fault


class Journal(ExitStack):
    """An experiment's results store.

    With no folder given, only forfeited games are kept, in a temporary folder that the first of them makes.
    """

    def __init__(
        self, experiment: Experiment, game_settings: GameSettings, sandbox: SandboxKind, seed: str | None
    ) -> None:
        super().__init__()
        self._experiment, self._is_seed_given = experiment, bool(seed)
        name = f"{experiment.command} of {experiment.bots[0].name}"
        self._settings = StoredSettings(
            name, seed or os.urandom(4).hex(), game_settings, sandbox, 0, None, False, experiment=experiment
        )
        self._results: Writer | None = None
        self.can_resume = False
        self.deals: list[Deal] = []  # those that were found in the folder, in order
        self.trials: dict[str, Trial] = {}
        self.forfeits = Counter[str]()
        self.first_forfeits: dict[str, Forfeit] = {}

    @property
    def seed(self) -> str:
        return self._settings.secret

    @property
    def folder(self) -> Path | None:
        return self._results.folder if self._results else None

    def keep_in(self, folder: Path, image_contents: Mapping[str, str] = {}) -> None:
        """Keep everything in this folder, and carry on from what it holds."""
        try:  # before it is opened to write, which would bring an old tournament up to this release's format
            with open_results(folder) as before:
                found: StoredSettings | None = before.settings
        except BadInput:  # it is new, or opening it to write will say what is wrong
            found = None
        if found:
            self._require_same_command(found, folder)
        results = self.enter_context(write_results(folder))
        with results.transaction():
            store = None if results.is_empty() else results.read()
            if store:
                self._require_same_command(store.settings, folder)
                if not self._is_seed_given:
                    self._settings = replace(self._settings, secret=store.settings.secret)
            if not (store and store.has_measurements()):
                results.restart_experiment(self._settings)
            elif changes := list(_changes(store.settings, self._settings)):
                raise BadInput(
                    f"The games in {folder} were played under other terms: {'; '.join(changes)}. They are left as "
                    "they are. Change that back to carry on, or start afresh in a new folder with --out."
                )
            elif self._experiment.command != "tune":
                results.drop_uncounted()
            results.add_image_contents(image_contents)
        self._results, self.can_resume = results, True
        self._load(results)

    def _require_same_command(self, found: StoredSettings, folder: Path) -> None:
        if found.experiment is None or found.experiment.command != self._experiment.command:
            held = f"games of `elevators {found.experiment.command}`" if found.experiment else "a tournament"
            raise BadInput(f"{folder} holds {held}, and is left as it is. Name another folder with --out.")

    def _load(self, results: Writer) -> None:
        store, name = results.read(), self._experiment.bots[0].name
        by_deal = defaultdict[int, list[GameRecord]](list)
        for number, game in store.counted_games():
            by_deal[number].append(game)
        for number, games in sorted(by_deal.items()):
            if len(games) != store.settings.game_settings.players:
                raise BadInput(f"{results.folder / FILE_NAME} lacks a game of deal {number}. Use a new folder.")
            self.deals.append(Deal(number, tuple(sorted(games, key=lambda game: game.seats.index(name)))))
        self.trials = store.trials()
        self._note_forfeits(store.games() if self.trials else (game for deal in self.deals for game in deal.games))

    def save(self, block: Block, deals: int | None = None, trial: Trial | None = None) -> None:
        """Save a block, or its first so many deals, whole or not at all. Of a trial's games only forfeits are kept."""
        counted = self.can_resume and not (block.broken or trial)
        kept = [
            [index for index, game in enumerate(result.games[:deals]) if counted or game.faults]
            for result in block.results
        ]
        if self._results is None and any(kept):
            self._results = self.enter_context(write_results(Path(tempfile.mkdtemp(prefix="elevators-forfeits-"))))
            with self._results.transaction():
                self._results.restart_experiment(self._settings)
        if (results := self._results) is None:
            return
        programs = (block.series.bot, *block.series.opponents)
        versions = {program.name: BotVersion(program.name, program.content_hash) for program in programs}
        saved: list[GameRecord] = []
        results.raise_if_deleted()
        with results.transaction():
            if trial and self.can_resume:
                results.save_trial(trial)
            for result, indices in zip(block.results, kept, strict=True):
                if indices:
                    seated = tuple(versions[name] for name in result.games[0].seats)
                    part = replace(result, games=tuple(result.games[index] for index in indices))
                    saved += results.save_paired_unit(seated, [block.numbers[i] for i in indices], part, counted)
                    for bot, stats in zip(seated, result.stats, strict=True):
                        if stats.log:
                            append_log(log_path(results.folder, *bot), stats.log)
        self._note_forfeits(saved)

    def save_trials(self, trials: Iterable[Trial]) -> None:
        if self._results and self.can_resume:
            with self._results.transaction():
                for trial in trials:
                    self._results.save_trial(trial)

    def _note_forfeits(self, games: Iterable[GameRecord]) -> None:
        for game in games:
            for fault in game.faults:
                name = game.seats[fault.seat]
                self.forfeits[name] += 1
                if name not in self.first_forfeits or self.first_forfeits[name].fault.turn is None:
                    self.first_forfeits[name] = Forfeit(game.id, fault)


def _changes(old: StoredSettings, new: StoredSettings) -> Iterator[str]:
    assert old.experiment and new.experiment
    was, now = _terms(old), _terms(new)
    yield from (f"{key} was {was.get(key)} and is now {now[key]}" for key in now if was.get(key) != now[key])
    hashes = dict(old.experiment.bots)
    for name, content_hash in new.experiment.bots:
        if hashes.get(name, content_hash) != content_hash:
            yield f"the bot {name} has changed, which any new or edited file in its folder does"
    if old.game_settings.ruleset != new.game_settings.ruleset:
        yield "the ruleset differs"


def _terms(settings: StoredSettings) -> dict[str, object]:
    assert settings.experiment
    bot, *opponents = (bot.name for bot in settings.experiment.bots)
    return {
        "the bot": bot,
        "the field": " ".join(opponents) or "the bot itself",
        "--players": settings.game_settings.players,
        "--seed": settings.secret,
        "--sandbox": settings.sandbox,
        **settings.experiment.terms,
        **{f"limits.{key}": value for key, value in limits_to_json(settings.game_settings.limits).items()},
    }
