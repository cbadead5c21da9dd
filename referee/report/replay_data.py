"""A game as the viewer plays it. Every position and reason is worked out here, so the viewer needs no rules.

Cards are their numbers, and the numbers after the deck's are the families' backs. The named tuples become JSON arrays,
which assets/timeline.js takes apart in the same order.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import sub
from typing import Any, NamedTuple

from elevators import Card, Move, Ruleset, State
from elevators.cards import CARDS, FAMILIES, FAMILY_OF
from elevators.queues import join
from elevators.setups import Setup, setup_for
from referee.model.faults import Fault
from referee.model.games import GameRecord
from referee.report.explanation import CUT_ORDER, Why, explain_boarding, explain_deal, explain_move, nobodys_families
from referee.report.narration import tell_seen_move
from referee.report.point_sources import worths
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
    why: Why


def replay_data(game: GameRecord, ruleset: Ruleset, seen_by: int | None = None) -> dict[str, Any]:
    """A finished game, whole or with only what one seat saw."""
    data = game_so_far(game.seats, game.seed, ruleset, game.played(), game.faults, seen_by)
    for seat, rank in zip(data["seats"], game.ranks, strict=True):
        seat["rank"] = rank
    times = game.cpu_ms() if seen_by is None else []
    return data | {
        "cpu": [None if time is None else milliseconds(time) for time in times],  # by turn
        "result": tell_result(game),
        "winners": _winners(game),
        "margin": _tell_margin(game),
    }


def game_so_far(
    seats: Sequence[str],
    seed: bytes,
    ruleset: Ruleset,
    moves: Iterable[Move],
    faults: Iterable[Fault],
    seen_by: int | None = None,
) -> dict[str, Any]:
    """A game up to its latest move. With `seen_by`, other seats' cards are only backs, and their notes are left out."""
    setup, state = setup_for(len(seats), ruleset), State(len(seats), seed=seed, ruleset=ruleset)
    names = [one_line(name) for name in seats]
    faulted = {fault.seat: {"reason": fault.reason.replace("_", " "), "turn": fault.turn} for fault in faults}
    shown = [seen_by in (None, seat) for seat in range(len(seats))]
    rounds = [_deal(setup, state, shown)]
    for move in moves:
        banked, turns = state.scores, rounds[-1]["turns"]
        turns.append(_turn(setup, names[state.seat], state, move, shown[state.seat]))
        state.play(move)
        if len(turns) == setup.turns:
            rounds[-1] |= _boarding(turns, list(map(sub, state.scores, banked)))
            if not state.is_over:
                rounds.append(_deal(setup, state, shown))
    return {
        "cards": " ".join(map(str, (*CARDS.values(), *FAMILIES.values()))),
        "legend": {
            "order": CUT_ORDER,
            "nobodys": nobodys_families(setup),
            "sets": [ruleset.family_set_points, ruleset.lost_child_set_points],
        },
        "seats": [
            {"name": name, "families": [FAMILIES[f] for f in setup.families[seat]], "fault": faulted.get(seat)}
            for seat, name in enumerate(names)
        ],
        "rounds": rounds,
        "cpu": [],
    }


def tell_result(game: GameRecord) -> str:
    if not (winners := _winners(game)):
        return "Every seat forfeits, so nobody wins."
    who = " and ".join(one_line(game.seats[seat]) for seat in winners)
    return f"{who} {'wins' if len(winners) == 1 else 'share the win'} with {count(game.scores[winners[0]], 'point')}."


def _winners(game: GameRecord) -> list[int]:
    forfeited = {fault.seat for fault in game.faults}
    return [seat for seat, rank in enumerate(game.ranks) if rank == 1 and seat not in forfeited]


def _tell_margin(game: GameRecord) -> str:
    if not (winners := _winners(game)):
        return "every seat forfeits"
    best, forfeited = game.scores[winners[0]], {fault.seat for fault in game.faults}
    if len(winners) > 1:
        return f"with {count(best, 'point')} each"
    others = [score for seat, score in enumerate(game.scores) if seat not in {*winners, *forfeited}]
    return f"by {count(best - max(others), 'point')}" if others else "by forfeit"


def _deal(setup: Setup, dealt: State, shown: Sequence[bool]) -> dict[str, Any]:
    queues = [_numbers(queue) for queue in dealt.queues]
    return {
        "starter": dealt.seat,
        "elevators": [{"points": elevator.points, "doubles": elevator.doubles} for elevator in dealt.elevators],
        "queues": queues,
        "worth": [worths(setup, dealt.round, index, queue) for index, queue in enumerate(dealt.queues)],
        "hands": [[_held(card, shown[seat]) for card in hand] for seat, hand in enumerate(dealt.hands)],
        "piles": [_pile(pile) for pile in dealt.piles],
        "scores": dealt.projected_scores,
        "why": explain_deal(setup, dealt.round, [queue[0] for queue in dealt.queues]),
        "turns": [],
    }


def _boarding(turns: Sequence[Turn], earned: Sequence[int]) -> dict[str, Any]:
    sets = [sum(turn.took[1] for turn in turns if turn.took and turn.seat == seat) for seat in range(len(earned))]
    return {"earned": earned, "boarding": explain_boarding(earned, sets)}


def _turn(setup: Setup, name: str, before: State, move: Move, is_shown: bool) -> Turn:
    view = before.view()
    after = view.preview(move)
    waiting, card = _numbers(view.queues[move.queue]), move.card.number
    drag = move.drag.number if move.drag else 0
    joined = list(join(bytes(waiting), card, drag))
    stages = [stage for stage, _ in groupby([[*waiting, card], joined, _numbers(after.queues[move.queue])])]
    draw = None
    if move.pile is not None:
        top, *rest = before.piles[move.pile]
        draw = Draw(move.pile, _held(top, is_shown), _pile(rest))
    return Turn(
        seat=before.seat,
        told=tell_seen_move(name, view, move, after),
        note=one_line(move.note) if is_shown else "",
        card=card,
        drag=drag,
        queue=move.queue,
        stages=stages,
        worth=worths(setup, before.round, move.queue, after.queues[move.queue]),
        took=(_numbers(after.took.cards), after.took.points) if after.took else None,
        draw=draw,
        scores=after.scores,
        why=explain_move(view, move, after),
    )


def _held(card: Card, is_shown: bool) -> int:
    return card.number if is_shown else len(CARDS) + FAMILY_OF[card.number]


def _pile(cards: Sequence[Card]) -> Pile:
    return Pile(len(cards), cards[0].family if cards else None)


def _numbers(cards: Iterable[Card]) -> list[int]:
    return [card.number for card in cards]
