import hashlib
import hmac
import itertools
from collections import Counter

import pytest

from referee.model.programs import BotVersion
from referee.model.seeds import seed_hash
from referee.model.settings import Limits
from referee.schedule.games import SEAT_CYCLES, scheduled_games, unit_ranges
from referee.schedule.sparse import tables_to_add
from referee.schedule.tables import count_tables, every_table, table_digest


def field(size, owner=lambda number: None):
    return {BotVersion(f"bot {number:03}", "hash"): owner(number) for number in range(size)}


def spread(counts, keys):
    values = [counts[key] for key in keys]
    return max(values) - min(values)


def meetings(tables):
    return Counter(pair for table in tables for pair in itertools.combinations(table, 2))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_seats_and_neighbours_are_balanced(players):
    seats, follows = Counter(), Counter()
    for games, game in enumerate(scheduled_games("s", tuple(field(players)), range(48)), 1):
        seats.update(enumerate(game.seating))
        follows.update((game.seating[seat - 1], game.seating[seat]) for seat in range(players))
        whole = games % len(SEAT_CYCLES[players]) == 0
        assert spread(seats, itertools.product(range(players), repeat=2)) == (1 if games % players else 0)
        assert spread(follows, itertools.permutations(range(players), 2)) <= (0 if whole else 3 if players == 3 else 2)


def test_a_single_game_a_table_does_not_seat_by_name():
    firsts = Counter(next(scheduled_games("s", table, range(1))).seating[0] for table in every_table(field(30), 2))
    assert firsts[0] == pytest.approx(firsts[1], rel=0.25)


def test_every_game_has_its_own_deal_and_it_never_changes():
    tables = list(every_table(field(4), 2))
    games = [game for table in tables for game in scheduled_games("s", table, range(10))]
    assert len({game.seed for game in games}) == len({game.id for game in games}) == 60
    assert (games[3].id, games[3].seed.hex()[:16], games[3].seating) == ("fb88e8c11a93-3", "35acf77a7559b3e2", (0, 1))


def test_the_published_hash_does_not_give_the_deals():
    secret, table = "long " * 30, tuple(field(2))
    published = bytes.fromhex(seed_hash(secret))
    assert published == hashlib.sha256(secret.encode()).digest()
    assert next(scheduled_games(secret, table, range(1))).seed != hmac.digest(
        published, table_digest(table) + bytes(8), "sha256"
    )


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_table_once_and_never_two_bots_of_one_owner(players):
    owners = field(9, lambda number: {0: "Team", 3: "team", 4: "TEAM", 5: "b", 8: "b"}.get(number))
    expected = [
        table
        for table in itertools.combinations(sorted(owners), players)
        if len({(owners[bot] or bot.name).lower() for bot in table}) == players
    ]
    assert sorted(every_table(owners, players)) == expected
    assert count_tables(owners, players) == len(expected)


def test_units_cover_the_games_and_shrink_under_a_long_clock():
    assert [number for unit in unit_ranges(3000, Limits()) for number in unit] == list(range(3000))
    assert max(map(len, unit_ranges(3000, Limits()))) == 480
    assert max(map(len, unit_ranges(3000, Limits(move_ms=5000)))) == 4


@pytest.mark.parametrize(
    ("bots", "players", "share", "evenness"),
    [
        (50, 4, 8, 1),
        (60, 4, 3, 1),
        (13, 4, 4, 0),
        (9, 3, 4, 0),
        (7, 4, 15, 1),
        (11, 2, 5, 1),
        (20, 4, 30, 2),
        (5, 3, 1, 1),
    ],
)
def test_a_sparse_schedule_is_even(bots, players, share, evenness):
    owners = field(bots)
    tables = tables_to_add(owners, players, share, [])
    load = Counter(itertools.chain(*tables))
    assert len(set(tables)) == len(tables) == -(-bots * share // players)
    assert min(load[bot] for bot in owners) == share
    assert spread(load, owners) <= 1
    assert spread(meetings(tables), itertools.combinations(owners, 2)) <= evenness


def test_a_late_entry_adds_only_its_own_tables():
    standing = tables_to_add(field(20), 4, 5, [])
    added = tables_to_add(field(21), 4, 5, standing)
    late = max(field(21))
    assert len(added) == 5
    assert all(late in table for table in added)
    assert len({bot for table in added for bot in table}) == 16
    assert tables_to_add(field(21), 4, 5, standing + added) == []


def test_a_sparse_schedule_keeps_owners_apart():
    owners = field(12, lambda number: "big" if number < 6 else None)
    tables = tables_to_add(owners, 3, 4, [])
    assert all(sum(owners[bot] == "big" for bot in table) <= 1 for table in tables)
    assert min(Counter(itertools.chain(*tables))[bot] for bot in owners) >= 4


@pytest.mark.parametrize(("late", "players"), [(2, 4), (5, 4), (3, 3)])
@pytest.mark.parametrize("hurry", [False, True])
def test_late_entries_meet_the_field_and_not_just_each_other(late, players, hurry):
    standing = tables_to_add(field(15), players, 12, [])
    tables = standing + tables_to_add(owners := field(15 + late), players, 12, standing, hurry)
    newcomers, met = sorted(owners)[15:], meetings(tables)
    assert max(met[pair] for pair in itertools.combinations(newcomers, 2)) <= 3
    for bot in newcomers:
        assert sum(bot in table for table in tables) >= 12
        assert sum(met[other, bot] > 0 for other in field(15)) >= 12


def linked_to(bot, tables):
    reached = {bot}
    for _ in tables:
        reached.update(*(table for table in tables if reached & set(table)))
    return reached


@pytest.mark.parametrize(
    ("bots", "players", "share", "team"), [(12, 2, 2, 0), (12, 2, 1, 0), (9, 3, 1, 0), (16, 4, 1, 0), (12, 2, 1, 6)]
)
def test_a_sparse_schedule_links_all_bots(bots, players, share, team):
    owners = field(bots, lambda number: "team" if number < team else None)
    tables = tables_to_add(owners, players, share, [])
    assert linked_to(min(owners), tables) == set(owners)
    assert set(Counter(itertools.chain(*tables)).values()) <= {share, share + 1}
    assert all(sum(owners[bot] == "team" for bot in table) <= 1 for table in tables)
    assert tables_to_add(owners, players, share, tables) == []


def test_a_stored_schedule_in_two_groups_gains_one_table():
    a, b, c, d, e, f = owners = field(6)
    (bridge,) = tables_to_add(owners, 2, 2, [(a, b), (b, c), (a, c), (d, e), (e, f), (d, f)])
    assert (bridge[0] in (a, b, c), bridge[1] in (d, e, f)) == (True, True)


@pytest.mark.parametrize(
    ("bots", "players", "share", "late", "digest"),
    [
        (40, 4, 8, 0, "410362de7ad9"),
        (20, 4, 5, 1, "be7edabc2dd0"),
        (9, 3, 4, 1, "4111a0905401"),
        (11, 2, 5, 1, "03389df1728a"),
    ],
)
def test_a_sparse_schedule_has_the_released_tables_in_their_order(bots, players, share, late, digest):
    """The digests were made at 9520862."""
    tables = tables_to_add(field(bots), players, share, [])
    tables += tables_to_add(field(bots + late), players, share, tables)
    assert hashlib.sha256(repr([[bot.name for bot in table] for table in tables]).encode()).hexdigest()[:12] == digest
