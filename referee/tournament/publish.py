"""Write everything that people read in a results folder."""

from pathlib import Path

from referee.standings.compute import Standings, compute_standings
from referee.standings.formats import write_standings
from referee.store.reader import Reader


def publish(store: Reader, out: Path) -> Standings:
    standings = compute_standings(store)
    write_standings(standings, out)
    return standings
