"""A game as the viewer plays it. Every position is worked out here, so the viewer needs no rules.

Cards are their numbers. The named tuples become JSON arrays, which assets/timeline.js takes apart in the same order.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from elevators import Card, Move, Ruleset, State
from elevators.cards import CARDS, FAMILIES
from elevators.queues import join
from elevators.setups import Setup, setup_for
from referee.model.games import GameRecord
from referee.report.narration import tell_move
from referee.report.point_sources import worth
from referee.util.text import count, milliseconds, one_line


class Pile(NamedTuple):
    size: int
    back: str | None


class Draw(NamedTuple):
    pile: int
    card: int
    left: Pile


class Turn(NamedTuple):
    seat: int
    told: str
    note: str
    card: int
    drag: int  # 0 for none
    queue: int
    stages: list[list[int]]  # the queue as the card arrives, and after each change that follows
    worth: list[int]  # what the people in the queue's places would score after the last stage
    took: tuple[list[int], int] | None  # a set's cards and points
    draw: Draw | None
    scores: tuple[int, ...]


def replay_data(game: GameRecord, ruleset: Ruleset) -> dict[str, Any]:
    setup = setup_for(len(game.seats), ruleset)
    names = [one_line(name) for name in game.seats]
    faults = {fault.seat: {"reason": fault.reason.replace("_", " "), "turn": fault.turn} for fault in game.faults}
    rounds = groupby(game.replay(ruleset), key=lambda step: step[0].round)
    return {
        "cards": " ".join(map(str, CARDS.values())),
        "seats": [
            {
                "name": name,
                "families": [FAMILIES[family] for family in setup.families[seat]],
                "rank": game.ranks[seat],
                "fault": faults.get(seat),
            }
            for seat, name in enumerate(names)
        ],
        "rounds": [_round(setup, names, list(steps), game.round_scores[round]) for round, steps in rounds],
        "cpu": [None if time is None else milliseconds(time) for time in game.cpu_ms()],  # by turn
        "result": tell_result(game),
    }


def tell_result(game: GameRecord) -> str:
    forfeited = {fault.seat for fault in game.faults}
    winners = [seat for seat, rank in enumerate(game.ranks) if rank == 1 and seat not in forfeited]
    if not winners:
        return "Every seat forfeits, so nobody wins."
    who = " and ".join(one_line(game.seats[seat]) for seat in winners)
    return f"{who} {'wins' if len(winners) == 1 else 'share the win'} with {count(game.scores[winners[0]], 'point')}."


def _round(
    setup: Setup, names: Sequence[str], steps: Sequence[tuple[State, Move]], scores: Sequence[int]
) -> dict[str, Any]:
    dealt = steps[0][0]
    queues = [_numbers(queue) for queue in dealt.queues]
    return {
        "elevators": [{"points": elevator.points, "doubles": elevator.doubles} for elevator in dealt.elevators],
        "queues": queues,
        "worth": [_worth(setup, dealt.round, index, queue) for index, queue in enumerate(queues)],
        "hands": [_numbers(hand) for hand in dealt.hands],
        "piles": [_pile(pile) for pile in dealt.piles],
        "scores": dealt.projected_scores,
        "turns": [_turn(setup, names[before.seat], before, move) for before, move in steps],
        "earned": scores,
    }


def _turn(setup: Setup, name: str, before: State, move: Move) -> Turn:
    after = before.view().preview(move)
    waiting, card = _numbers(before.queues[move.queue]), move.card.number
    drag = move.drag.number if move.drag else 0
    joined = list(join(bytes(waiting), card, drag))
    stages = [stage for stage, _ in groupby([[*waiting, card], joined, _numbers(after.queues[move.queue])])]
    draw = None
    if move.pile is not None:
        top, *rest = before.piles[move.pile]
        draw = Draw(move.pile, top.number, _pile(rest))
    return Turn(
        seat=before.seat,
        told=tell_move(name, before, move),
        note=one_line(move.note),
        card=card,
        drag=drag,
        queue=move.queue,
        stages=stages,
        worth=_worth(setup, before.round, move.queue, stages[-1]),
        took=(_numbers(after.took.cards), after.took.points) if after.took else None,
        draw=draw,
        scores=after.scores,
    )


def _worth(setup: Setup, round: int, elevator: int, queue: Sequence[int]) -> list[int]:
    riders = queue[: len(setup.elevators[round][elevator].points)]
    return [worth(setup, round, elevator, place, card)[1] for place, card in enumerate(riders)]


def _pile(cards: Sequence[Card]) -> Pile:
    return Pile(len(cards), cards[0].family if cards else None)


def _numbers(cards: Iterable[Card]) -> list[int]:
    return [card.number for card in cards]
