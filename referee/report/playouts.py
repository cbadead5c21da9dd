"""The default judge: guess the hidden cards, play on with the net in all seats, and take the lead that it expects."""

import math
import random
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple, Protocol

import numpy as np

from elevators import Move, State, View
from elevators.learning import Games, Views, to_action, to_move
from referee.report.lead_net import Leads, lead, net_leads

_MEASURING_LAPS = 3  # after only one, the net's own errors rank `learned` above stronger bots
_FINALISTS = 3
_LATE_LAPS = 3  # the end of a round, where a draw is played out: the net overlooks what it leaves to the others
_PRIOR_GUESSES = 6  # that the net's own opinion of a move counts for
_BATCH = 768  # playouts at once


class _Race(NamedTuple):
    """How a move is chosen: the net's favourite placings enter, and playouts decide."""

    placings: int
    heats: tuple[int, ...]  # the guesses in each; only the finalists go on after the first
    laps: int


_CHOOSING, _RECONSIDERING = _Race(3, (16,), 2), _Race(8, (24, 96), _MEASURING_LAPS)


class Question(NamedTuple):
    """All that a judge is given, so it cannot use a card that the seat did not know."""

    view: View
    seed: str  # not from `view.rng`, which follows from the game's seed as the hidden cards do
    moves: tuple[Move, ...] = ()

    def rng(self, purpose: str) -> random.Random:
        return random.Random(f"{purpose} {self.seed}".encode(errors="backslashreplace"))


class Effort(NamedTuple):
    """How much a judge does. The first three are the playouts that a move gets."""

    skimming: int  # every move of many games
    screening: int  # every move of one game
    confirming: int  # a move that looked costly
    spare_suspects: int  # moves that are confirmed, beyond as many as are to be listed
    turns_at_once: int


class Judge(Protocol):
    """The questions of one call share their number of seats and their ruleset."""

    effort: Effort

    def choose(self, questions: Sequence[Question]) -> list[Move]:
        """The move that it would make in each view."""

    def reconsider(self, questions: Sequence[Question]) -> list[Move]:
        """The same with more thought, if it has more. Each question has the move that it chose before."""

    def leads(self, questions: Sequence[Question], playouts: int) -> list[Leads]:
        """For each question, by playout and move, the seat's lead at the round's end. A row's moves share its luck."""


class NetJudge:
    effort = Effort(skimming=10, screening=100, confirming=600, spare_suspects=35, turns_at_once=23)

    def choose(self, questions: Sequence[Question]) -> list[Move]:
        return _race(questions, _CHOOSING)

    def reconsider(self, questions: Sequence[Question]) -> list[Move]:
        return _race(questions, _RECONSIDERING)

    def leads(self, questions: Sequence[Question], playouts: int) -> list[Leads]:
        return play_out(questions, playouts, _MEASURING_LAPS)


def _race(questions: Sequence[Question], race: _Race) -> list[Move]:
    views = [question.view for question in questions]
    fields = [_entrants(view, leads, race.placings) for view, leads in zip(views, net_leads(Views(views)), strict=True)]
    for heat, guesses in enumerate(race.heats, 1):
        trials = [
            Question(view, "choosing " * heat + seed, tuple(field))
            for (view, seed, _), field in zip(questions, fields, strict=True)
        ]
        for at, leads in enumerate(play_out(trials, guesses, race.laps)):
            totals = {move: fields[at][move] + each for move, each in zip(fields[at], leads.sum(axis=0), strict=True)}
            fields[at] = {move: totals[move] for move in nlargest(_FINALISTS, totals, key=totals.__getitem__)}
    return [next(iter(field)) for field in fields]


def _entrants(view: View, leads: Leads, placings: int) -> dict[Move, float]:
    """The net's favourite moves, each with what its opinion adds to the sum of the move's playouts."""
    by_draw, draws = leads.reshape(-1, 4), 3 if view.turns_left <= _LATE_LAPS * view.players else 1
    favourites = np.argsort(-by_draw.max(axis=1), kind="stable")[:placings]
    actions = [4 * at + draw for at in favourites for draw in np.argsort(-by_draw[at], kind="stable")[:draws]]
    return {to_move(view, action): _PRIOR_GUESSES * leads[action] for action in actions if leads[action] > -np.inf}


def play_out(questions: Sequence[Question], playouts: int, laps: int) -> list[Leads]:
    """Answer as `Judge.leads` does, with the net in all seats for so many laps of the table."""
    guesses: list[State] = []
    actions: list[int] = []
    for question in questions:
        view, rng = question.view, question.rng("guesses")
        actions += [to_action(view, move) for move in question.moves] * playouts
        for _ in range(playouts):
            guesses += [view.sample_state(rng)] * len(question.moves)
    leads = np.empty(len(guesses))
    shortest_first = np.argsort([guess.turns_left for guess in guesses], kind="stable")  # so that a batch ends together
    for rows in np.array_split(shortest_first, math.ceil(len(guesses) / _BATCH)):
        leads[rows] = _play_batch([guesses[row] for row in rows], [actions[row] for row in rows], laps)
    ends = np.cumsum([playouts * len(question.moves) for question in questions])
    return [each.reshape(playouts, -1) for each in np.split(leads, ends[:-1])]


def _play_batch(guesses: list[State], actions: list[int], laps: int) -> Leads:
    """The lead that each mover expects after the laps, or has if the round ends first."""
    games, turns_left = Games.from_states(guesses, seed=0), np.array([guess.turns_left for guess in guesses])
    seats, leads, moves, turns = games.seats, np.zeros(len(guesses)), np.array(actions), laps * games.players
    for turn in range(1, turns + 1):
        ending = turns_left == turn
        leads[ending] = lead(games.step(moves).scores, seats)[ending]
        if turn == turns_left.max():
            return leads
        expected = net_leads(games)
        moves = expected.argmax(axis=1)
    return np.where(turns_left > turns, expected.max(axis=1), leads)
