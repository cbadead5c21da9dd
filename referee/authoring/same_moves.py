"""Tell from paired deals whether two sides made exactly the same moves, as they do when an option is never read.

A bot that goes by the clock or by its own random numbers differs even from itself, so other moves prove nothing.
"""

import json
from collections.abc import Iterable

from referee.model.programs import Program
from referee.schedule.paired_deals import Deal


def same_moves(ours: Iterable[Deal], theirs: Iterable[Deal] | None = None) -> bool:
    """Whether two sides played alike in every deal that both have, and there is one. A forfeit is a difference.

    With `theirs`, each side met the same field. Without, our opponents were copies of the other side.
    """
    if theirs is None:
        pairs = [(game, deal.games[0]) for deal in ours for game in deal.games[1:]]
    else:
        games = {deal.number: deal.games for deal in theirs}
        pairs = [pair for deal in ours for pair in zip(deal.games, games.get(deal.number, ()), strict=False)]
    return bool(pairs) and all(one.moves == other.moves and not (one.faults or other.faults) for one, other in pairs)


def same_moves_in_words(new: Program, old: Program) -> str:
    """What to tell the author when `same_moves` holds."""
    ours, theirs = (json.loads(program.options or "{}") for program in (new, old))
    names = sorted(name for name in ours | theirs if ours.get(name, ...) != theirs.get(name, ...))
    said = f"{new.name} and {old.name} made exactly the same moves in every game"
    if not names:
        return f"{said}."
    return f"{said}, so {', '.join(names)} changed nothing. Check the spelling, and that the bot reads its options."
