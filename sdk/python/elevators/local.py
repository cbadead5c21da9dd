"""Whole games in one process, for tests and learning: no gRPC, no clock, and exceptions reach the caller."""

import random
from collections.abc import Callable, Sequence

from elevators.bot_class import Bot, Result
from elevators.moves import require_move
from elevators.ruleset import DEFAULT_RULESET, Ruleset
from elevators.state import Outcome, State


def play_game(
    bots: Sequence[Callable[[], Bot] | Bot], *, seed: int | str | None = None, ruleset: Ruleset = DEFAULT_RULESET
) -> Outcome:
    """Seat two to four bots, classes or instances, in the order given and play one game."""
    state = State(len(bots), seed=seed, ruleset=ruleset)
    seated = [bot if isinstance(bot, Bot) else bot() for bot in bots]
    seeds = random.Random(seed)
    while (outcome := state.outcome) is None:
        state.play(require_move(seated[state.seat].play(state.view(seeds.getrandbits(64)))))
    for seat, bot in enumerate(seated):
        bot.game_over(Result(seat, outcome.scores, outcome.ranks))
    return outcome
