"""Search for a bot's best options: trials, a play-off among the best, and then a test of the winner on fresh deals.

The best of many noisy scores is too high, so only the last stage says what was gained.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

from referee.authoring.idle_options import idle_options
from referee.authoring.option_ranges import Ranges
from referee.authoring.option_search import suggest
from referee.config.bot_options import as_json
from referee.model.programs import Program
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings
from referee.ratings.sequential import Estimate, Samples, paired_gain
from referee.schedule.paired_deals import Series
from referee.store.stored_json import Trial
from referee.tournament.experiment import ExperimentRun, TooManyFaults

_AT_ONCE = 4  # trials that are chosen together; fixed, so that the workers cannot change the search
_GIVE_UP_AFTER = 12  # trials, if every one of them breaks the bot
_FINALISTS = 4
_PLAY_OFF = 3  # times a trial's deals, for each finalist


def score(trial: Trial) -> float:
    return 0 if trial.is_broken else fmean(trial.scores.values())


@dataclass
class Tuning:
    bot: Program
    opponents: tuple[Program, ...]  # with none, the bot as it was given
    game_settings: GameSettings
    ranges: Ranges
    run: ExperimentRun
    known: dict[str, Trial]  # of every stage by name, beginning with those that were stored
    trial_count: int
    trial_deals: int
    confirming_deals: int
    on_finished: Callable[[Trial], None] = lambda trial: None  # of the search or the play-off, unless it was stored so
    stage: Literal["search", "play-off", "confirming"] = "search"
    trials: list[Trial] = field(default_factory=list)  # of the search, those that are under way included
    _measured: list[Trial] = field(default_factory=list)  # of every stage
    winner: dict[str, object] = field(default_factory=dict)
    idle: list[str] = field(default_factory=list)  # options that changed no move, and are left out of the winner
    gain: Estimate = field(default_factory=lambda: Estimate(0, None, None))

    @property
    def is_confirmed(self) -> bool:
        return self.gain.low is not None and self.gain.low > 0

    @property
    def games(self) -> int:
        return self.game_settings.players * sum(len(trial.scores) for trial in self._measured)

    @property
    def finished_trials(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.is_broken or len(trial.scores) == self.trial_deals]

    @property
    def most_games(self) -> int:
        finalists = min(_FINALISTS, self.trial_count)
        deals = self.trial_deals * (self.trial_count + _PLAY_OFF * finalists)
        return self.game_settings.players * (deals + self.confirming_deals * (2 if self.opponents else 1))

    def play(self, progress: Callable[[float], None]) -> None:
        def measure(entries: Sequence[tuple[Trial, str]], deals: int, may_break: bool = True) -> None:
            self._measure(entries, deals, may_break, progress)

        while len(self.trials) < self.trial_count:
            batch = self._next_trials()
            self.trials += batch
            measure([(trial, trial.name) for trial in batch], self.trial_deals)
            if len(self.trials) >= min(_GIVE_UP_AFTER, self.trial_count) and not best_options(self.trials):
                raise self._give_up(self.trials)

        # These stages are named after the number of trials, so a search that is extended gets new deals for them.
        self.stage, after = "play-off", f"after {self.trial_count}"
        best = best_options(self.trials)[:_FINALISTS]
        finalists = [self._trial(f"finalist {place} {after}", options) for place, options in enumerate(best, 1)]
        if len(finalists) > 1:
            measure([(trial, f"play-off {after}") for trial in finalists], _PLAY_OFF * self.trial_deals)
        if not (best := best_options([*finalists, *(trial for trial in self.trials if trial.options in best)])):
            raise self._give_up(finalists)

        self.stage = "confirming"
        if stored := self.known.get(f"winner {after}"):
            self.idle = [name for name in best[0] if name not in stored.options]
        else:
            opponents = self.opponents or (self.bot,)
            self.idle = idle_options(self.run, best[0], self._measured, self._program, opponents, progress)
        self.winner = {name: value for name, value in best[0].items() if name not in self.idle}
        if not self.winner:
            self.confirming_deals = 0
            return
        pair = [self._trial(f"winner {after}", self.winner)]
        if self.opponents:
            pair.append(self._trial(f"untuned {after}", {}))
        measure([(trial, f"confirmation {after}") for trial in pair], self.confirming_deals, may_break=False)
        self.gain = _gain(*([trial.scores[deal] for deal in range(self.confirming_deals)] for trial in pair))

    def _give_up(self, trials: Sequence[Trial]) -> TooManyFaults:
        """When no options work, the cause is unlikely to be in them, so these trials are played again on resuming."""
        broken = [trial for trial in trials if trial.is_broken]
        with self.run.results.transaction():
            for trial in broken:
                self.run.results.save_trial(replace(trial, is_broken=False))
        return TooManyFaults(broken[0].name)

    def _next_trials(self) -> list[Trial]:
        done = len(self.trials)
        seed = int.from_bytes(game_seed(f"{self.run.seed}\0search", done)[:4])
        scored = [(trial.options, score(trial)) for trial in self.trials]
        suggested = suggest(self.ranges, scored, min(_AT_ONCE, self.trial_count - done), seed)
        return [self._trial(f"trial {number}", options) for number, options in enumerate(suggested, done + 1)]

    def _trial(self, name: str, options: dict[str, object]) -> Trial:
        return self.known.setdefault(name, Trial(name, options))

    def _measure(
        self,
        entries: Sequence[tuple[Trial, str]],
        deals: int,
        may_break: bool,
        progress: Callable[[float], None],
    ) -> None:
        """Play what each trial lacks of so many deals. Trials that come with the same word get the same deals."""
        opponents = self.opponents or (self.bot,)
        self._measured += [trial for trial, _ in entries]
        trials: dict[Series, Trial] = {}
        for trial, word in entries:
            if not trial.is_broken:
                seed = f"{self.run.seed}\0{word}"
                series = Series(self._program(trial), opponents, self.game_settings, seed, deals, set(trial.scores))
                trials[series] = trial
        expendable = [trial.name for trial in trials.values() if may_break]
        with closing(self.run.play(list(trials), progress, expendable)) as blocks:
            for block in blocks:
                trial = trials[block.series]
                trial.scores |= {deal.number: deal.score() for deal in block.deals()}
                if block.is_broken:  # an earlier run may have scored some of its deals
                    trial.scores = {deal: each for deal, each in trial.scores.items() if deal not in block.numbers}
                trial.is_broken = block.is_broken
                self.run.count(block, trial=trial)
                if may_break and (trial.is_broken or len(trial.scores) == deals):
                    self.on_finished(trial)
        self.run.worker_pool.retire([program for series in trials for program in series.copies()])

    def _program(self, trial: Trial) -> Program:
        options = as_json(json.loads(self.bot.options or "{}") | trial.options)
        content_hash = hashlib.sha256(f"{self.bot.content_hash}\0{options}".encode()).hexdigest()
        return replace(self.bot, name=trial.name, content_hash=content_hash, options=options)


def best_options(trials: Iterable[Trial]) -> list[dict[str, object]]:
    """The sets of options that worked in most of their trials, best first, each by its score over all its deals."""
    alike = defaultdict[str, list[Trial]](list)
    for trial in trials:
        alike[as_json(trial.options)].append(trial)
    sound = [same for same in alike.values() if 2 * sum(trial.is_broken for trial in same) < len(same)]
    sound.sort(key=lambda same: -fmean([each for trial in same for each in trial.scores.values()] or [0]))
    return [same[0].options for same in sound]


def _gain(winner: Sequence[float], untuned: Sequence[float] | None = None) -> Estimate:
    if untuned is not None:
        return paired_gain(winner, untuned)
    samples = Samples()
    for each in winner:
        samples.add(each)
    return samples.elo()
