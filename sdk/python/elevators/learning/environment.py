"""One game at a time for PettingZoo, played by `State` and encoded as `Games` encodes it."""

import random
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from elevators.bot_class import Bot, Result
from elevators.learning.actions import ACTIONS, to_action, to_move
from elevators.learning.games import rewards_for
from elevators.learning.observation import ENCODING_VERSION, FEATURES, Bits, encode
from elevators.learning.positions import checked_setup
from elevators.learning.rendering import RENDER_MODES, checked_render_mode, render
from elevators.learning.view_arrays import from_views
from elevators.moves import require_move
from elevators.ruleset import Ruleset
from elevators.state import State, pack_view


class Environment(AECEnv):  # type: ignore[misc]
    """The agents are `player_0` and so on, by seat. An action that the mask forbids raises IllegalMove."""

    metadata = {  # noqa: RUF012 (as PettingZoo declares it)
        "name": f"elevators_v{ENCODING_VERSION}",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(
        self, players: int, ruleset: Ruleset, opponents: Mapping[int, Callable[[], Bot]], render_mode: str | None
    ) -> None:
        super().__init__()
        self._setup, self._opponents, self._rng = checked_setup(players, ruleset), opponents, random.Random()
        if not isinstance(opponents, Mapping) or not set(opponents) < set(range(players)):
            seats = f"by seat from 0 to {players - 1}, as in {{1: MyBot}}"
            raise ValueError(f"opponents go {seats}, and must leave one free for an agent")
        if not all(map(callable, opponents.values())):
            raise TypeError("an opponent is a bot's class, not an instance, as each game needs its own: {1: MyBot}")
        self._seats = {f"player_{seat}": seat for seat in range(players) if seat not in opponents}
        self._game: State | None = None
        self.render_mode, self.possible_agents = checked_render_mode(render_mode), list(self._seats)
        self.agents, self.agent_selection = self.possible_agents[:], self.possible_agents[0]
        self.action_spaces = {agent: spaces.Discrete(ACTIONS) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict({"observation": _bits(FEATURES), "action_mask": _bits(ACTIONS)}) for agent in self._seats
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self.action_spaces[agent]

    @property
    def _state(self) -> State:
        if self._game is None:
            raise RuntimeError("call reset() first, which deals the game")
        return self._game

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng.seed(int(seed))
        self._game = State(self._setup.players, seed=self._rng.randbytes(16), ruleset=self._setup.ruleset)
        self._bots = {seat: make_bot() for seat, make_bot in self._opponents.items()}
        self.agents = self.possible_agents[:]
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._let_opponents_move()

    def observe(self, agent: str) -> dict[str, Bits]:
        state, seat, mask = self._state, self._seats[agent], np.zeros(ACTIONS, np.int8)
        if seat == state.seat and not state.is_over:
            view = state.view()
            mask[[to_action(view, move) for move in view.legal_moves]] = 1
        packed = pack_view(state, seat)
        if state.is_over:  # the totals have the last round's sets in them already
            packed = packed._replace(sets=b"")
        return {"observation": encode(self._setup, from_views(self._setup, [packed]))[0], "action_mask": mask}

    def step(self, action: int | None) -> None:
        if self._state.is_over:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError("None is the action only of an agent whose game is over")
        self._state.play(to_move(self._state.view(), action))
        self._let_opponents_move()
        if self.render_mode == "human":
            self.render()

    def _let_opponents_move(self) -> None:
        state = self._state
        while not state.is_over and state.seat in self._bots:
            state.play(require_move(self._bots[state.seat].play(state.view(self._rng.getrandbits(64)))))
        if (outcome := state.outcome) is None:
            self.agent_selection = f"player_{state.seat}"
            return
        for seat, bot in self._bots.items():
            bot.game_over(Result(seat, outcome.scores, outcome.ranks))
        for agent, seat in self._seats.items():
            self.rewards[agent], self.terminations[agent] = float(rewards_for(outcome.scores)[seat]), True
            self.infos[agent] = {"scores": outcome.scores, "ranks": outcome.ranks}
        self._accumulate_rewards()
        self.agent_selection = self.agents[0]

    def render(self) -> str | None:
        """The view of the seat to move, which `View.from_text` reads. Under "human" it is printed."""
        return render(self._state, self.render_mode)

    def close(self) -> None:
        pass


def _bits(count: int) -> spaces.Box:
    return spaces.Box(0, 1, (count,), np.int8)
