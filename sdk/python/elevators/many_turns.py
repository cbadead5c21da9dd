"""Ask a bot's `play_many` for a request's moves, so that its failure costs one game, as a failure of `play` does."""

from collections.abc import Callable, Sequence

from elevators.bot_class import Bot, moves_of
from elevators.view import View


class ManyTurns:
    def __init__(self, log: Callable[[Exception], object]) -> None:
        self._log = log
        self._fail_in_company: set[type[Bot]] = set()

    def ask(self, kind: type[Bot], make_views: Callable[[], Sequence[View]]) -> list[object]:
        """What the bot answers for each view, or raises. Each try gets new views, so that `rng` gives the same."""
        if kind in self._fail_in_company or len(views := make_views()) == 1:
            return [_ask_alone(kind, view) for view in make_views()]
        try:
            return moves_of(kind, views)
        except Exception as error:
            failure = error
        answers = [_ask_alone(kind, view) for view in make_views()]
        if any(isinstance(answer, Exception) for answer in answers):
            return answers
        try:
            moves_of(kind, make_views())
        except Exception as error:
            error.add_note("It fails only with many views, so from now on it gets one at a time. No game is forfeited.")
            self._log(error)
            self._fail_in_company.add(kind)
        else:
            failure.add_note("None of its views failed again, so the seed picked this game to pay for it.")
            answers[min(range(len(views)), key=lambda index: views[index]._seed)] = failure
        return answers


def _ask_alone(kind: type[Bot], view: View) -> object:
    try:
        return moves_of(kind, [view])[0]
    except Exception as error:
        return error
