"""`elevators replay`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.authoring.find_seat import Wanted, choose_seat
from referee.cli.board import print_game
from referee.cli.options import AsJson, GameId, Results
from referee.cli.screen import print_json
from referee.store.damaged_games import replaying
from referee.store.export import game_json
from referee.store.game_output import with_output
from referee.store.reader import open_results
from referee.util.errors import BadInput
from referee.util.text import printable


def replay(
    folder: Results,
    game: GameId,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Show only what this seat knew. Seats count from 0.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one self-contained page in place of printing.")
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Also show what the bots printed, under each move.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a game move by move.

    \b
    Examples:
      elevators replay results 3fa9c2d41b07-12
      elevators replay results 3fa9-12 --seat 1 --log
      elevators replay results 3fa9-12 --html game.html
    """
    if as_json and (html or log or seat is not None):
        raise BadInput("--json prints the whole game as `export` does. Leave out --html, --log and --seat.")
    if html is not None and seat is not None:
        raise BadInput(
            f"--seat is for the terminal: a page holds every hand. Leave it out, and open {html.name}#seat={seat}."
        )
    if html is not None and log:
        raise BadInput("--log is for the terminal: a page is safe to publish, so it holds no bot's output.")
    if html is not None:  # these are slow to import, and the terminal needs neither
        from referee.cli.report import for_the_public
        from referee.report.replay_page import write_replay_page

    with open_results(folder) as store:
        shown = for_the_public(store, folder).public() if html else store.renamed()
        record, ruleset = shown.game(game), store.settings.game_settings.ruleset
    if seat is not None:
        choose_seat(record, ruleset, Wanted(seat))
    with replaying(record):
        if log:
            record = with_output(folder if folder.is_dir() else folder.parent, record)
        if as_json:
            print_json([game_json(record, ruleset)])
        elif html is None:
            print_game(record, ruleset, seat)
            if log and not any(seat in (None, printed.seat) for printed in record.output):
                print("\nNo output is kept for this game. Any that could not be tied to a game is in the folder logs.")
                print("To have a lines bot's output under its moves, set `many_games: false` in its bot.yaml.")
        else:
            write_replay_page(html, record, ruleset)
            print(printable(f"Wrote {html}"))
