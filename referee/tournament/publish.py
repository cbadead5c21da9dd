"""Write everything that people read in a results folder."""

import logging
from pathlib import Path

from referee.report.folder import ForeignFolder
from referee.report.site import write_report
from referee.standings.compute import Standings, compute_standings
from referee.standings.formats import write_standings
from referee.store.reader import Reader
from referee.text import printable


def publish(store: Reader, out: Path) -> Standings:
    standings = compute_standings(store)
    write_standings(standings, out)
    try:
        write_report(store, standings, out)
    except ForeignFolder as refusal:  # the tournament is complete all the same
        logging.getLogger(__name__).warning("%s", printable(str(refusal)))
    return standings
