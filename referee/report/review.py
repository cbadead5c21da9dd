"""Estimate what each of a seat's moves cost, from the seat's own views alone.

docs/entrant/reference/methods.md has the method.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist, fmean
from typing import Any, NamedTuple, TypeVar

from elevators import Move, View
from referee.model.reviews import CostlyMove, Review
from referee.report.lead_net import Leads
from referee.report.playouts import Judge, NetJudge, Question
from referee.store.seat_record import SeatRecord
from referee.util.errors import BadInput

SEED, LISTED = "0", 10  # unless the user asks for others
_SUSPECT_ERRORS = 1.5  # a screened cost this many standard errors above zero is measured again
_FALSE_ALARMS = 0.05  # the chance that a review lists any move that costs nothing
_LEAST_COST = 0.5  # points
_Z_95 = 1.96
_Result = TypeVar("_Result")


class Estimate(NamedTuple):
    mean: float
    error: float  # standard


class Screened(NamedTuple):
    better: Move
    cost: Estimate
    draw_cost: float  # the part of it that the better move's draw alone would have saved


class JudgedMove(NamedTuple):
    record: SeatRecord
    turn: int
    view: View
    played: Move
    screened: Screened


@dataclass(frozen=True)
class Reviewer:
    """Finds costly moves in two steps.

    The best of many noisy estimates is too high, and so is one that passed a test. So choosing the better move,
    screening it and confirming it each have guesses of their own, and only the last gives a listed cost.
    """

    seed: str
    judge: Judge = NetJudge()  # noqa: RUF009 (it has no state)
    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map  # an executor's, to use more cores
    on_progress: Callable[[str, int, int], object] = lambda step, done, moves: None

    def review(self, record: SeatRecord, wanted: int = LISTED) -> Review:
        """One game, with at least the `wanted` costliest moves if it has so many."""
        moves = self.screen([record], self.judge.effort.screening)
        costly = tuple(costly for _, costly in self.confirm(moves, wanted))
        return Review(record.seat, len(moves), fmean([move.screened.cost.mean for move in moves] or [0]), costly)

    def screen(self, records: Sequence[SeatRecord], playouts: int) -> list[JudgedMove]:
        """Every move, with an unbiased estimate of its cost."""
        turns, batches, size = [], [], self.judge.effort.turns_at_once
        for record in records:
            made = [(record, turn, view, played) for turn, view, played in record.turns if played]
            _check(record)
            questions = [self._question("screening", record, turn, view, played) for _, turn, view, played in made]
            batches += [questions[start : start + size] for start in range(0, len(questions), size)]
            turns += made
        found = self._in_batches("Judging", partial(_screen, self.judge, playouts), batches)
        return [JudgedMove(*turn, screened) for turn, screened in zip(turns, found, strict=True)]

    def confirm(self, moves: Sequence[JudgedMove], wanted: int) -> list[tuple[JudgedMove, CostlyMove]]:
        """Measure again the moves that look costliest, and give those that hold up, the costliest first."""
        suspects = [move for move in moves if move.screened.cost.mean > _SUSPECT_ERRORS * move.screened.cost.error]
        suspects.sort(key=lambda move: -move.screened.cost.mean)
        del suspects[wanted + self.judge.effort.spare_suspects :]
        batches = [
            [self._question("confirming", record, turn, view, played, screened.better)]
            for record, turn, view, played, screened in suspects
        ]
        costs = self._in_batches("Checking the costliest", partial(_confirm, self.judge), batches)
        errors = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(1, len(suspects)))  # Bonferroni's correction
        costly = [
            (move, CostlyMove(move.turn, move.played, better, cost.mean, _Z_95 * cost.error))
            for move, (better, cost) in zip(suspects, costs, strict=True)
            if cost.mean >= _LEAST_COST and cost.mean > errors * cost.error
        ]
        return sorted(costly, key=lambda each: -each[1].cost)

    def _question(self, step: str, record: SeatRecord, turn: int, view: View, *moves: Move) -> Question:
        return Question(view, f"{step} {record.game} {turn} {self.seed}", moves)

    def _in_batches(
        self, step: str, job: Callable[[list[Question]], list[_Result]], batches: list[list[Question]]
    ) -> list[_Result]:
        results: list[_Result] = []
        moves = sum(map(len, batches))
        self.on_progress(step, 0, moves)
        for batch in self.map(job, batches):
            results += batch
            self.on_progress(step, len(results), moves)
        return results


def _check(record: SeatRecord) -> None:
    """Only a fetched game can fail this, as its file is text that anybody may have edited."""
    try:
        for _, view, played in record.turns:
            if (view.players, view.seat) != (record.turns[0].view.players, record.seat):
                raise ValueError("its turns are not all one seat's")
            view.sample_state().play(played or view.legal_moves[0])
    except ValueError as error:
        raise BadInput(f"Game {record.game} is damaged: {error}. Fetch it again with `elevators status`.") from None


def _screen(judge: Judge, playouts: int, questions: list[Question]) -> list[Screened]:
    """Each question has the move that was played. The judge chooses its own without seeing that one."""
    found, contested = [], {}
    choices = judge.choose([question._replace(moves=()) for question in questions])
    for at, ((view, seed, (played,)), choice) in enumerate(zip(questions, choices, strict=True)):
        better = _drawing_alike(view, choice, played)
        redrawn = Move(played.card, played.queue, played.drag, better.pile)
        found.append(Screened(better, Estimate(0, 0), 0))
        if better != played:
            contested[at] = redrawn, Question(view, seed, tuple(dict.fromkeys((played, redrawn, better))))
    leads = judge.leads([question for _, question in contested.values()], playouts) if contested else []
    for (at, (redrawn, question)), by_move in zip(contested.items(), leads, strict=True):
        draw_cost = _gain(by_move, question.moves.index(redrawn)).mean
        found[at] = found[at]._replace(cost=_gain(by_move, -1), draw_cost=draw_cost)
    return found


def _confirm(judge: Judge, questions: list[Question]) -> list[tuple[Move, Estimate]]:
    """Each question has the move that was played, and then the judge's first choice."""
    choices = judge.reconsider([question._replace(moves=question.moves[1:]) for question in questions])
    pairs = [
        Question(view, seed, (played, _drawing_alike(view, choice, played)))
        for (view, seed, (played, _)), choice in zip(questions, choices, strict=True)
    ]
    leads = judge.leads(pairs, judge.effort.confirming)
    return [(pair.moves[-1], _gain(by_move, -1)) for pair, by_move in zip(pairs, leads, strict=True)]


def _gain(leads: Leads, move: int) -> Estimate:
    """What a question's move gains over its first one."""
    gaps = leads[:, move] - leads[:, 0]
    return Estimate(float(gaps.mean()), float(gaps.std(ddof=1)) / len(gaps) ** 0.5)


def _drawing_alike(view: View, choice: Move, played: Move) -> Move:
    """Piles that show the same back are as good as each other, so the choice then takes the one that was played."""
    backs = {None if move.pile is None else view.piles[move.pile].back for move in (choice, played)}
    return Move(choice.card, choice.queue, choice.drag, played.pile) if len(backs) == 1 else choice
