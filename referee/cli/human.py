"""A person's seat at the table, in the terminal."""

from collections.abc import Sequence

from elevators import Card, IllegalMove, Move, State, View
from referee.authoring.match import Quit
from referee.cli.board import print_board, print_move
from referee.play.game import Game
from referee.play.player import Player

HELP = """Type a card (a, b or its name), a queue and a pile to draw from, as in `a 0 2`.
A lost child that must drag names that card too, as in `b 1 red-boy 2`.
Type `quit` to stop."""


def read_move(text: str, view: View) -> Move:
    """Read the move that a person typed, or raise ValueError with the reason.

    A drag or a pile may be left out where there is only one.
    """
    words = text.lower().replace(",", " ").split()
    if len(words) < 2:
        raise ValueError("a move needs a card and a queue")
    words[0] = str(view.hand["ab".index(words[0])] if words[0] in ("a", "b") else Card(words[0]))
    typed = Move.from_text(" ".join(words))
    fitting = [
        move
        for move in view.legal_moves
        if (move.card, move.queue) == (typed.card, typed.queue)
        and typed.drag in (None, move.drag)
        and typed.pile in (None, move.pile)
    ]
    if len(fitting) == 1:
        return fitting[0]
    view.preview(typed)  # the rules say what is wrong or missing
    raise IllegalMove("that could be more than one move")


class Human(Player):
    def __init__(self, names: Sequence[str], start: State) -> None:
        super().__init__()
        self._names, self._shown, self._turn = names, start, 0

    def move(self, games: Sequence[Game]) -> None:
        (game,) = games
        view = game.state.view()
        self.catch_up([played.move for round in view.history for played in round.moves])
        print_board(view, self._names)
        while True:
            try:
                text = input("Your move (or help): ").strip()
            except EOFError:
                raise Quit from None
            except UnicodeDecodeError:
                text = "help"
            if text.lower() in ("q", "quit", "exit"):
                raise Quit
            try:
                game.play(read_move(text, view))
            except ValueError as error:
                print(HELP if text.lower() in ("", "?", "h", "help") else f"That did not work: {error}.\n{HELP}")
            else:
                print()
                return

    def catch_up(self, moves: Sequence[Move]) -> None:
        """Tell those of the game's moves that have not been told yet."""
        for move in moves[self._turn :]:
            print_move(self._names, self._turn, self._shown, move.with_note(""))
            self._shown.play(move)
            self._turn += 1
