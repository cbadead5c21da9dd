"""The default judge: guess the hidden cards, play once round the table with the net, and take the lead it expects."""

import random
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from elevators import Move, State, View
from elevators.learning import Games, Views, to_action, to_move
from referee.report.lead_net import LeadNet, Leads, lead, net_for

_CANDIDATES = 3  # the net's favourite placings, which playouts then choose among
_CHOOSING_GUESSES = 12
_PRIOR_GUESSES = 4  # that the net's own opinion of a move counts for
_BATCH = 384  # playouts at once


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

    def leads(self, questions: Sequence[Question], playouts: int) -> list[Leads]:
        """For each question, by playout and move, the seat's lead at the round's end. A row's moves share its luck."""


class NetJudge:
    effort = Effort(skimming=4, screening=50, confirming=200, spare_suspects=45, turns_at_once=23)

    def choose(self, questions: Sequence[Question]) -> list[Move]:
        priors, trials = [], []
        for (view, seed, _), leads in zip(questions, net_leads([each.view for each in questions]), strict=True):
            placings = leads.reshape(-1, 4)  # with a column for each draw
            best = [at for at in np.argsort(-placings.max(axis=1), kind="stable") if placings[at].max() > -np.inf]
            actions = [4 * at + placings[at].argmax() for at in best[:_CANDIDATES]]
            priors.append(leads[actions])
            trials.append(Question(view, f"choosing {seed}", tuple(to_move(view, action) for action in actions)))
        return [
            trial.moves[(_PRIOR_GUESSES * prior + leads.sum(axis=0)).argmax()]
            for trial, prior, leads in zip(trials, priors, self.leads(trials, _CHOOSING_GUESSES), strict=True)
        ]

    def leads(self, questions: Sequence[Question], playouts: int) -> list[Leads]:
        guesses: list[State] = []
        actions: list[int] = []
        for question in questions:
            view, rng = question.view, question.rng("guesses")
            actions += [to_action(view, move) for move in question.moves] * playouts
            for _ in range(playouts):
                guesses += [view.sample_state(rng)] * len(question.moves)
        net = net_for(questions[0].view.players, questions[0].view.ruleset)
        batches = (slice(start, start + _BATCH) for start in range(0, len(actions), _BATCH))
        leads = np.concatenate([_once_round_the_table(net, guesses[rows], actions[rows]) for rows in batches])
        ends = np.cumsum([playouts * len(question.moves) for question in questions])
        return [each.reshape(playouts, -1) for each in np.split(leads, ends[:-1])]


def net_leads(views: Sequence[View]) -> Leads:
    """By view and action, the lead that the net expects."""
    return net_for(views[0].players, views[0].ruleset).leads(Views(views))


def _once_round_the_table(net: LeadNet, guesses: list[State], actions: list[int]) -> Leads:
    """The lead that each mover expects at its next turn, or has if the round ends first."""
    games, turns_left = Games.from_states(guesses, seed=0), np.array([guess.turns_left for guess in guesses])
    seats, leads, moves = games.seats, np.zeros(len(guesses)), np.array(actions)
    for turn in range(1, games.players + 1):
        ending = turns_left == turn
        leads[ending] = lead(games.step(moves).scores, seats)[ending]
        if turn == turns_left.max():
            return leads
        expected = net.leads(games)
        moves = expected.argmax(axis=1)
    return np.where(turns_left > games.players, expected.max(axis=1), leads)
