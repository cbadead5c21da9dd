"""The game as numpy arrays, for training a bot and for playing it. Only the names exported here are public."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from elevators.bot_class import Bot
from elevators.ruleset import DEFAULT_RULESET, Ruleset

try:
    import numpy  # noqa: F401
except ModuleNotFoundError:
    raise ModuleNotFoundError(  # with no `name`, or Python 3.15 would add "Did you mean: 'runpy'?"
        "No module named 'numpy', which elevators.learning needs. Add it to your bot's requirements.txt."
    ) from None

from elevators.learning.actions import ACTIONS, to_action, to_move
from elevators.learning.games import Games, Step
from elevators.learning.imitation import Examples, examples
from elevators.learning.observation import ENCODING_VERSION, FEATURES, split
from elevators.learning.positions import Afterstates, Views

if TYPE_CHECKING:
    from elevators.learning.environment import Environment
    from elevators.learning.gym_envs import GymEnv, VectorEnv
    from elevators.learning.opponents import Opponents

__all__ = [
    "ACTIONS",
    "ENCODING_VERSION",
    "FEATURES",
    "Afterstates",
    "Examples",
    "Games",
    "Step",
    "Views",
    "env",
    "examples",
    "gym_env",
    "split",
    "to_action",
    "to_move",
    "vector_env",
]


def env(
    players: int = 4,
    *,
    ruleset: Ruleset = DEFAULT_RULESET,
    opponents: Mapping[int, Callable[[], Bot]] | None = None,
    render_mode: str | None = None,
) -> "Environment":
    """A PettingZoo AEC environment. `opponents` are bot classes by seat, and each other seat is an agent."""
    with _needing("env() needs PettingZoo. Run: python -m pip install gymnasium pettingzoo"):
        from elevators.learning.environment import Environment
    return Environment(players, ruleset, opponents or {}, render_mode)


def gym_env(
    players: int = 4,
    *,
    ruleset: Ruleset = DEFAULT_RULESET,
    opponents: "Opponents | None" = None,
    seat: int | None = None,
    dense_rewards: bool = False,
    render_mode: str | None = None,
) -> "GymEnv":
    """A Gymnasium environment for one seat, which is drawn anew for each game unless `seat` fixes it.

    An opponent is a sample's name, a bot's class, or a function from observations and masks to actions. Give one for
    all other seats, a list in the order of play after the learner, or a dict by seat. They are random unless given.
    With `dense_rewards`, each step pays the change in what the game would be worth if it ended now.
    """
    with _needing("gym_env() needs Gymnasium. Run: python -m pip install gymnasium"):
        from elevators.learning.gym_envs import GymEnv
    return GymEnv(players, ruleset, opponents, seat, dense_rewards, render_mode)


def vector_env(
    count: int,
    players: int = 4,
    *,
    ruleset: Ruleset = DEFAULT_RULESET,
    opponents: "Opponents | None" = None,
    seat: int | None = None,
    dense_rewards: bool = False,
) -> "VectorEnv":
    """A Gymnasium vector environment of so many games like `gym_env`'s, whose opponents choose for all at once."""
    with _needing("vector_env() needs Gymnasium. Run: python -m pip install gymnasium"):
        from elevators.learning.gym_envs import VectorEnv
    return VectorEnv(count, players, ruleset, opponents, seat, dense_rewards)


@contextmanager
def _needing(advice: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}. {advice}", name=error.name) from None
