"""The CPU time to a verdict of `duel --against` with a snapshot's stored games, against that of a plain duel.

One verdict is mostly luck. So real games give the cost of a deal and a stock of samples, and the real test is then run
many times on draws from that stock, shifted to a true gain of zero.
"""

import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, linear_regression, variance
from typing import NamedTuple

from benchmarks.harness import ELEVATORS
from referee.model.games import GameRecord
from referee.ratings.sequential import PairedTest, SequentialTest
from referee.schedule.paired_deals import Deal
from referee.store.reader import open_results
from referee.util import shipped
from referee.util.files import write_new_files

SEATS, FIELDS = 4, (("learned",), ("learned", "greedy"))
PLAIN_DEALS, FIELD_DEALS, VERDICTS = 64, 160, 400
PATCHES = {"every round": "patched:first_round=0", "the last round": "patched:first_round=2"}
# The sample `search`, which from some round on looks one move less far ahead.
PATCHED = """
import search
from elevators import options, run

FIRST_ROUND, DEPTH = options().get("first_round", 3), search.DEPTH


class Patched(search.Search):
    def play(self, view):
        search.DEPTH = DEPTH - (view.round >= FIRST_ROUND)
        return super().play(view)


if __name__ == "__main__":
    run(Patched)
"""


class Side(NamedTuple):
    scores: list[float]  # by deal, of NEW and OLD
    seconds: float  # that the bot was billed for, a deal


def _duel(folder: Path, out: str, deals: int, *words: str) -> list[Side]:
    """NEW's side, OLD's, and those of the field if there is one."""
    size = ["--players", str(SEATS), "--games", str(SEATS * deals), "--seed", "1", "--out", out]
    subprocess.run([ELEVATORS, "duel", *words, *size], cwd=folder, capture_output=True, check=True)
    with open_results(folder / out) as store:
        assert store.settings.experiment and not list(store.faults())
        billed = {store.bots[bot].name: totals.cpu_seconds for bot, totals in store.totals().items()}
        games, names = list(store.counted_games()), [bot.name for bot in store.settings.experiment.bots]
    return [Side(_scores(games, name) if name in names[:2] else [], billed[name] / deals) for name in names]


def _scores(games: list[tuple[int, GameRecord]], name: str) -> list[float]:
    by_deal = defaultdict[int, list[GameRecord]](list)
    for number, game in sorted(games, key=lambda pair: pair[0]):
        if game.seats.count(name) == 1:
            by_deal[number].append(game)
    return [
        Deal(number, tuple(sorted(own, key=lambda game: game.seats.index(name)))).score()
        for number, own in by_deal.items()
    ]


def _deals_to_verdicts(ours: list[float], theirs: list[float] | None = None) -> list[int]:
    rng, shift, lengths = random.Random(1), fmean(theirs or [0.5]) - fmean(ours), []
    for _ in range(VERDICTS):
        test = PairedTest(0, 20) if theirs else SequentialTest(0, 20)
        while test.decision == "inconclusive":
            deal = rng.randrange(len(ours))
            if theirs and isinstance(test, PairedTest):
                test.add_pair(ours[deal] + shift, theirs[deal])
            else:
                test.add(ours[deal] + shift)
        lengths.append(test.samples)
    return lengths


def _less_the_baselines_luck(ours: list[float], theirs: list[float]) -> list[float]:
    """A control variate at its best: the best weight for the baseline's deal, and its level known exactly."""
    weight, level = linear_regression(theirs, ours).slope, fmean(theirs)
    return [score - weight * (other - level) for score, other in zip(ours, theirs, strict=True)]


def second_patch(scratch: Path) -> Iterator[str]:
    search = (shipped.sample_folder("search") / "bot.py").read_text()
    write_new_files(scratch / "patched", {"bot.py": PATCHED, "search.py": search})
    subprocess.run([ELEVATORS, "snapshot", "patched", "v1"], cwd=scratch, capture_output=True, check=True)
    baseline_seconds: dict[tuple[str, ...], float] = {}
    for number, (where, patch) in enumerate(PATCHES.items()):
        alone, copies = _duel(scratch, f"plain-{number}", PLAIN_DEALS, patch, "v1")
        plain_seconds, plain_deals = alone.seconds + copies.seconds, fmean(_deals_to_verdicts(alone.scores))
        plain = plain_deals * plain_seconds
        yield (
            f"a patch to {where}, plain: {plain_seconds:.2f} s a deal, variance {variance(alone.scores):.4f}, "
            f"{plain_deals:,.0f} deals and {plain:,.0f} s to a verdict"
        )
        for field in FIELDS:
            out, words = f"{'-'.join(field)}-{number}", [f"--against={bot}" for bot in field]
            ours, theirs, *others = _duel(scratch, out, FIELD_DEALS, patch, "v1", *words)
            field_seconds = sum(other.seconds for other in others) / (2 if theirs.seconds else 1)  # for one side
            own_seconds, level = ours.seconds + field_seconds, fmean(theirs.scores)
            their_seconds = baseline_seconds.setdefault(field, theirs.seconds + field_seconds)
            lengths = _deals_to_verdicts(ours.scores, theirs.scores)
            differences = [a - b for a, b in zip(ours.scores, theirs.scores, strict=True)]
            yield (
                f"  against {' and '.join(field)}, where the baseline scores {level:.0%}: {own_seconds:.2f} s a deal, "
                f"variance {variance(differences):.4f}, {fmean(lengths):,.0f} deals"
            )
            # A patch also pays for the baseline's deals beyond those that the patch before it needed.
            beyond = fmean(max(0, second - first) for first in lengths for second in lengths)
            own = fmean(lengths) * own_seconds
            first, second, stored = ((own + deals * their_seconds) / plain for deals in (fmean(lengths), beyond, 0))
            fewest = _deals_to_verdicts(_less_the_baselines_luck(ours.scores, theirs.scores), [level] * FIELD_DEALS)
            yield (
                f"    of the plain duel's time: first patch {first:.2f}, second {second:.2f}, all stored {stored:.2f}, "
                f"with the baseline's level known {fmean(fewest) * own_seconds / plain:.2f}"
            )
