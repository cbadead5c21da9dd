from collections import Counter
from itertools import islice

from referee.config.tournament_file import load_tournament
from referee.schedule.tables import Version
from referee.service.league import in_turn
from referee.store import database
from referee.tournament.plan import settle
from tests.helpers import write_tournament


def test_entrants_are_served_in_turn_and_each_tables_units_in_order(tmp_path):
    tournament = load_tournament(write_tournament(tmp_path, [], games=72))
    owners = {Version(f"bot {number}", "hash"): f"entrant {number}" for number in range(6)}
    with database.scratch_copy(tmp_path) as db:
        work = list(in_turn(settle(db, tmp_path, tournament, "docker", owners, print)))
    for start in (0, 6, 12):
        assert {bot for job in islice(work, start, start + 6) for bot in job.table.bots} == set(owners)
    played = Counter()
    for job in work:
        assert job.numbers.start == played[job.table.id]
        played[job.table.id] = job.numbers.stop
    assert list(played.values()) == [72] * 15
