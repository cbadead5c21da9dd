from collections import Counter
from itertools import islice

from referee.config.tournament_file import load_tournament
from referee.model.programs import BotVersion
from referee.store.writer import draft_results
from referee.tournament.plan import sync_schedule
from referee.tournament.work_order import fair_order
from tests.helpers import write_tournament


def test_entrants_are_served_in_turn_and_each_tables_units_in_order(tmp_path):
    tournament = load_tournament(write_tournament(tmp_path, [], games=72))
    owners = {BotVersion(f"bot {number}", "hash"): f"entrant {number}" for number in range(6)}
    with draft_results(tmp_path) as draft:
        work = list(fair_order(sync_schedule(draft, tournament, "docker", owners, print)))
    for start in (0, 6, 12):
        assert {bot for job in islice(work, start, start + 6) for bot in job.table.bots} == set(owners)
    played = Counter()
    for job in work:
        assert job.numbers[0] == played[job.table.id]
        played[job.table.id] = job.numbers[-1] + 1
    assert list(played.values()) == [72] * 15
