"""Write everything that people read in a results folder."""

from collections.abc import Callable
from pathlib import Path

from referee.report.folder import ForeignFolder
from referee.report.site import write_report
from referee.standings.compute import Standings, compute_standings
from referee.standings.formats import write_standings
from referee.store.reader import Reader


def publish(store: Reader, out: Path, say: Callable[[str], None]) -> Standings:
    standings = compute_standings(store)
    write_standings(standings, out)
    try:
        write_report(store, standings, out)
    except ForeignFolder as refusal:  # the tournament is complete all the same
        say(str(refusal))
    return standings
