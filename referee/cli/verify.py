"""`elevators verify`."""

import itertools
import json
from collections.abc import Iterator

import typer

from referee.cli.options import AsJson, Results
from referee.cli.screen import live_line
from referee.store.reader import Reader, open_results
from referee.tournament.verify import notes_on_choices, verify_choices, verify_games, verify_standings
from referee.util.cores import cores
from referee.util.text import count, one_line


def verify(folder: Results, as_json: AsJson = False) -> None:
    """Replay every game from the seed, and name any that was altered.

    \b
    Example:
      elevators verify results
    """
    with open_results(folder) as store:
        current, _, superseded = store.progress()
        total, checked = current + superseded, itertools.count(1)
        with live_line(total) as show:
            problems = list(
                verify_games(store, lambda: show(done := next(checked), f"{done:,} of {total:,} games"), cores())
            )
        if not store.is_aliased_copy:  # `settle` breaks ties by the real names
            problems += verify_choices(store)
        problems += verify_standings(store, folder)
        notes = [] if problems else list(_notes(store))
    if as_json:
        print(json.dumps({"format": 1, "verified": not problems, "games": total, "problems": problems, "notes": notes}))
    else:
        verdict = f"Not verified: {count(len(problems), 'problem')}." if problems else _verified(store, total)
        for line in [*problems, verdict, *notes]:
            print(one_line(line))
    raise typer.Exit(1 if problems else 0)


def _is_a_tuning(store: Reader) -> bool:
    return store.settings.experiment is not None and store.settings.experiment.command == "tune"


def _verified(store: Reader, games: int) -> str:
    agree = "scores" if store.settings.experiment else "standings"
    source = "their games' own seeds" if store.is_aliased_copy or _is_a_tuning(store) else "the seed"
    return f"Verified {count(games, 'game')}: deals follow from {source}, moves are legal, and the {agree} agree."


def _notes(store: Reader) -> Iterator[str]:
    if store.is_aliased_copy:
        choices = ", or why `settle` chose its games" if store.settings.settle else ""
        yield f"Not checked in a copy with aliases: that those seeds and the seats follow from the contest's{choices}."
    else:
        yield from notes_on_choices(store)
    if _is_a_tuning(store):
        yield "Not checked in a tuning: its trials' scores, and that their games' own seeds follow from its seed."
