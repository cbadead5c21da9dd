"""`Episodes` as Gymnasium's two kinds of environment."""

import operator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from elevators.learning.actions import ACTIONS
from elevators.learning.cards import Flags
from elevators.learning.episodes import Endings, Episodes
from elevators.learning.observation import ENCODING_VERSION, FEATURES, Bits
from elevators.learning.opponents import Opponents, seating
from elevators.learning.positions import checked_setup
from elevators.learning.rendering import RENDER_MODES, checked_render_mode, render
from elevators.ruleset import Ruleset

Info = dict[str, Any]
_MODES = getattr(gymnasium.vector, "AutoresetMode", None)  # Gymnasium 1.0 has only the one, and no name for it


class GymEnv(gymnasium.Env[Bits, Any]):
    """One seat of one game. An action that the mask forbids forfeits the game, with a warning."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(
        self,
        players: int,
        ruleset: Ruleset,
        opponents: Opponents | None,
        seat: int | None,
        dense_rewards: bool,
        render_mode: str | None,
    ) -> None:
        setup, self.render_mode = checked_setup(players, ruleset), checked_render_mode(render_mode)
        self._episodes = Episodes(
            1, setup, seating(players, opponents, seat), dense_rewards, keeps_states=bool(render_mode)
        )
        self.observation_space, self.action_space = _spaces()
        options = {"players": players, "ruleset": ruleset, "opponents": opponents, "seat": seat}
        name, entry_point = f"Elevators-v{ENCODING_VERSION}", "elevators.learning:gym_env"
        self.spec = EnvSpec(
            name, entry_point, kwargs=options | {"dense_rewards": dense_rewards, "render_mode": render_mode}
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        _refuse(options)
        super().reset(seed=seed)
        self._episodes.reset(self.np_random)
        return self._seen()

    def step(self, action: Any) -> tuple[Bits, float, bool, bool, Info]:
        if self._episodes.ended[0]:
            raise RuntimeError("the game is over: call reset(), which deals the next")
        endings = self._episodes.step([operator.index(action)])
        observation, info = self._seen()
        if ended := bool(endings.ended[0]):
            scores, ranks = tuple(endings.scores[0].tolist()), tuple(endings.ranks[0].tolist())
            info |= {"scores": scores, "ranks": ranks, "illegal_action": bool(endings.forfeited[0])}
        return observation, float(endings.rewards[0]), ended, False, info

    def action_masks(self) -> Flags:
        """Which actions are legal. sb3-contrib looks for this name."""
        return np.asarray(self._episodes.masks()[0])

    def render(self) -> Any:
        """The learner's view, which `View.from_text` reads. Under "human" it is printed."""
        if not (self.render_mode and self._episodes.whole):
            raise RuntimeError("to render, make the environment with render_mode='ansi' or 'human'")
        self._episodes.require_reset()
        return render(self._episodes.whole.states[0], self.render_mode)

    def _seen(self) -> tuple[Bits, Info]:
        if self.render_mode == "human":
            self.render()
        info = {"seat": int(self._episodes.seats[0]), "action_mask": self.action_masks().view(np.int8)}
        return self._episodes.observations()[0], info


class VectorEnv(gymnasium.vector.VectorEnv[Bits, ArrayLike, NDArray[Any]]):
    """One seat of each of many games. The step after a game's last ignores its action, and deals a new one."""

    def __init__(
        self,
        count: int,
        players: int,
        ruleset: Ruleset,
        opponents: Opponents | None,
        seat: int | None,
        dense_rewards: bool,
    ) -> None:
        if operator.index(count) < 1:
            raise ValueError(f"there must be at least one game, not {count}")
        self._episodes = Episodes(
            count, checked_setup(players, ruleset), seating(players, opponents, seat), dense_rewards
        )
        self.metadata = {"render_modes": [], "autoreset_mode": _MODES.NEXT_STEP if _MODES else "NextStep"}
        self.num_envs = int(count)
        self.single_observation_space, self.single_action_space = _spaces()
        self.observation_space, self.action_space = (batch_space(each, self.num_envs) for each in _spaces())

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        _refuse(options)
        super().reset(seed=seed)
        self._episodes.reset(self.np_random)
        return self._episodes.observations(), self._info()

    def step(self, actions: ArrayLike) -> tuple[Bits, NDArray[np.float32], Flags, Flags, Info]:
        endings = self._episodes.step(actions)
        truncated = np.zeros(self.num_envs, np.bool_)
        return self._episodes.observations(), endings.rewards, endings.ended, truncated, self._info(endings)

    def action_masks(self) -> Flags:
        """Which actions are legal, with a row a game."""
        return self._episodes.masks()

    def _info(self, endings: Endings | None = None) -> Info:
        always = {"seat": self._episodes.seats.copy(), "action_mask": self.action_masks().view(np.int8)}
        info = _for_games(always, np.ones(self.num_envs, np.bool_))
        if endings and endings.ended.any():
            at_end = {"scores": endings.scores, "ranks": endings.ranks, "illegal_action": endings.forfeited}
            info |= _for_games(at_end, endings.ended)
        return info


def _for_games(info: Info, games: Flags) -> Info:
    """Gymnasium says under `_key` which games have `key`."""
    return info | {f"_{key}": games.copy() for key in info}


def _spaces() -> "tuple[spaces.Space[Any], spaces.Space[Any]]":
    return spaces.Box(0, 1, (FEATURES,), np.int8), spaces.Discrete(ACTIONS)


def _refuse(options: Info | None) -> None:
    if options:
        raise ValueError(f"reset() has no options, but was given {', '.join(map(repr, options))}")
