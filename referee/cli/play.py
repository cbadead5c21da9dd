"""`elevators play`."""

import os
import threading
import webbrowser
from contextlib import ExitStack
from typing import Annotated

import typer

from elevators import Ruleset, State
from referee.authoring.find_bots import built_bots, find_bots
from referee.authoring.match import Quit, play_match
from referee.authoring.web_player import WebPlayer
from referee.authoring.web_server import doorway, serving
from referee.cli.board import print_result
from referee.cli.human import HELP, Human
from referee.cli.match import Html, check_folder, print_afterword, repeated
from referee.cli.options import BOT_HELP, AuthorSandbox, Entries, MoveMs, Seed, UnderTournament, players_option
from referee.cli.tournament_options import languages_from, settings_to_play
from referee.model.programs import Program
from referee.model.seeds import game_seed
from referee.util.errors import BadInput


def play(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT]...", help=f"One to three opponents. {BOT_HELP} [default: greedy]"),
    ] = None,
    seat: Annotated[int, typer.Option(min=0, max=3, metavar="N", help="Yours. Seat 0 starts.")] = 0,
    players: Annotated[int | None, players_option("you and each bot")] = None,
    move_ms: MoveMs = None,
    entries: Entries = None,
    seed: Seed = None,
    sandbox: AuthorSandbox = None,
    tournament: UnderTournament = None,
    html: Html = None,
    web: Annotated[bool, typer.Option("--web", help="Play in a browser, on this machine only.")] = False,
) -> None:
    """Play a game yourself against bots.

    Copies of the bots fill any seats that are left.

    \b
    Examples:
      elevators play
      elevators play search mybot --seat 2
      elevators play greedy search --web
    """
    bots = bots or ["greedy"]
    if len(bots) > 3:
        raise BadInput(f"A game seats 4 at most, so name 1 to 3 bots, not {len(bots)}.")
    game_settings = settings_to_play(tournament, players, move_ms, default_players=2, named=len(bots) + 1)
    bots, seed = repeated(bots, game_settings.players - 1), seed or os.urandom(4).hex()
    if seat > len(bots):
        raise BadInput(f"This table has seats 0 to {len(bots)}, and no seat {seat}.")
    check_folder(html)
    languages = languages_from(tournament)
    specs = find_bots(bots, taken=["Player"], entries=entries or (), languages=languages)
    with ExitStack() as page:  # a page outlasts the bots, to show the result
        with built_bots(specs, sandbox.value if sandbox else None, game_settings.limits, None, languages) as (
            spec,
            programs,
        ):
            programs.insert(seat, Program("Player", ""))
            names = [program.name for program in programs]
            person: Human | WebPlayer
            if web:
                person = _seat_in_browser(names, seat, game_seed(seed), game_settings.ruleset, page)
            else:
                person = _seat_in_terminal(names, seat, game_seed(seed), game_settings.ruleset)
            try:
                result = play_match(spec, programs, game_settings, seed, local_players={seat: person})
            except Quit:
                print("\nYou left the game.")
                return
            if isinstance(person, Human):
                person.catch_up(result.games[0].played())
            else:
                person.show_result(result.games[0])
        print_result(result.games[0])
        print_afterword(result, game_settings.ruleset, seed, html, is_shown=False)
        if not isinstance(person, Human):
            print("The page stays up until you press Finish there, or Ctrl-C here.", flush=True)
            person.wait_until_left()


def _seat_in_terminal(names: list[str], seat: int, seed: bytes, ruleset: Ruleset) -> Human:
    print(f"You are Player, in seat {seat}. Get your family into the elevators.")
    print("Each cuts in before the next: girl, boy, mother, father, grandma, grandpa, girl.")
    print("Three of a kind in a queue are a set, for whoever plays the third.")
    print(HELP)
    return Human(names, State(len(names), seed=seed, ruleset=ruleset))


def _seat_in_browser(names: list[str], seat: int, seed: bytes, ruleset: Ruleset, page: ExitStack) -> WebPlayer:
    """Serve the table until `page` closes, and open it."""
    person = WebPlayer(names, seat, seed, ruleset)
    address = page.enter_context(serving(person))
    print(f"You are Player, in seat {seat}. Play at {address} (Ctrl-C stops the game).")
    print("If no browser shows the table, paste that address into one. Whoever has it can play for you.", flush=True)
    door = page.enter_context(doorway(address))
    threading.Thread(target=webbrowser.open, args=(door,), daemon=True).start()  # some browsers return only on exit
    return person
