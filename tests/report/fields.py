"""Awkward text, and stores that are filled without bots."""

import itertools

from referee.config.terms import Terms
from referee.schedule.games import fixtures
from referee.schedule.tables import Version
from referee.store import database, writer
from referee.store.reader import Reader, Settings, open_results
from referee.store.sqlite import transaction
from referee.table.game import Game
from referee.table.records import Conduct, UnitResult
from tests.helpers import SEED

TITLE = "</title><img src=x onerror=alert(0)>"
ODD_NAMES = ("</script><script>alert(1)</script>", "../x", "Zoë\" onclick='{{ 7 }}", "幅" * 64)
NOTE = "<!--<script></script><img src=x onerror=alert(2)> &amp;"
SECRET_DETAIL = "private-words-of-the-bot"


def random_league(out, bots, games, *, played=None, provisional=False):
    """Random moves in a ring of two-seat tables. `played` leaves each table with only so many of its games."""
    terms, versions = Terms(players=2), [Version(f"bot-{number:03}", "") for number in range(bots)]
    tables = {tuple(sorted(pair)): None for pair in itertools.pairwise([*versions, versions[0]])}
    with database.writing(out) as db, transaction(db):
        writer.save_settings(db, Settings("Ring", SEED, terms, "process", games, None, provisional))
        ids = writer.enrol(db, dict.fromkeys(versions))
        writer.save_schedule(db, tables, ids)
        for table in list(Reader(db).tables()):
            seated, records = {bot.name: ids[bot] for bot in table.bots}, []
            for fixture in fixtures(SEED, table.bots, range(games if played is None else played)):
                game = Game(fixture, terms, 0)
                while game.mover is not None:
                    game.play(game.stand_in_move())
                records.append(game.record(list(seated)))
            writer.save_unit(db, table.id, 0, seated, UnitResult(tuple(records), (Conduct(), Conduct())))
    return out


def replayed(results, wanted=lambda game: True):
    """The first such game that has a page, and that page."""
    with open_results(results) as store:
        pages = ((game, results / "report" / "games" / f"{game.id}.html") for game in store.games())
        return next((game, page) for game, page in pages if page.exists() and wanted(game))


def site_files(results):
    site = results / "report"
    return {str(path.relative_to(site)): path.read_text("utf-8") for path in site.rglob("*") if path.is_file()}
