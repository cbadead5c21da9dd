"""Give a bot one game as if it had played no other: from the game's first turn, on a clock of the game's own."""

import math
from contextlib import suppress

from elevators import IllegalMove
from referee.play.answers import read_move
from referee.play.clock import Clock
from referee.play.failures import Failure, NeverStarts, OutOfMemory
from referee.play.game import Game
from referee.play.supervisor import Supervisor


def catch_up(supervisor: Supervisor, game: Game, known_bank: float) -> Clock:
    """Feed the bot its earlier turns of a game that waits for it, and return the clock as they leave it.

    The moves stand, whatever it answers now. Only the same moves show what they cost, so with others the bank is no
    more than `known_bank`: a bot cannot win its reserve back by hurrying.
    """
    turns = (len(game.seeds) - game.scheduled.opening_moves) // game.state.players
    clock, is_same = Clock(supervisor.limits, 1, turns), True
    for earlier, made in game.earlier_turns(game.state.seat):
        (answer,), _ = supervisor.ask([earlier], clock)
        try:
            is_same &= read_move(answer) == made
        except Failure:
            is_same = False
    if not is_same:
        clock.cap(known_bank)
    return clock


def plays_legally(supervisor: Supervisor, game: Game, clock: Clock) -> bool:
    """Ask for the game's next move, and return whether it is legal. It is not played."""
    with suppress(Failure, OutOfMemory, IllegalMove):
        (answer,), _ = supervisor.ask([game], clock)
        game.state.copy().play(read_move(answer))
        return True
    return False


def passes_alone(supervisor: Supervisor, game: Game) -> bool:
    """Whether a new process that is given only this game makes a legal move where it stands."""
    try:
        return plays_legally(supervisor, game, catch_up(supervisor, game, math.inf))
    except (Failure, OutOfMemory, NeverStarts):
        return False
    finally:
        supervisor.stop()
        supervisor.finish()
