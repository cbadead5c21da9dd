"""The rules of docs/clock.md, over made-up bots and every way of batching their games."""

from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from referee.model.programs import Program
from tests.play.made_up_bots import Habits, play_made_up

GAMES = 12


def among(*values):
    return st.sampled_from(values)


# None of these is too slow in a way that other games' time could make up for.
bots = st.builds(
    Habits,
    move=among(0.001, 0.045),
    slow_move=among(0, 0.07),
    warmup=among(0, 0.35, 1.9),
    warmup_round=among(0, 2),
    nap=among(0, 0, 2.5),
    crash_rate=among(0, 0.008),
    hang_rate=among(0, 0, 0.008),
    loop_rate=among(0, 0, 0.008),
    error_rate=among(0, 0, 0.008),
    mb_a_game=among(0, 0, 100, 400, 600),
    leaks=st.booleans(),
    most_games=among(10**6, 10**6, 1, 5),
    file_limit=among(10**6, 10**6, 4),
    needs_history=st.booleans(),
    shares_state=among(False, False, True),
).filter(
    lambda bot: not ((bot.file_limit < GAMES or (bot.leaks and bot.mb_a_game)) and bot.warmup > 1)
)  # docs/clock.md gives this exception
ways = st.fixed_dictionaries(
    {"unit_size": among(2, 5, GAMES), "batch_size": among(1, 3, 480), "workers": among(1, 2, 3)}
)
tables = st.fixed_dictionaries({"players": among(2, 3, 4), "seed": st.integers(0, 999).map(str)})


def lost(games):
    return {game.id for game in games if game.faults}


def course(games):
    return [(game.moves, [(fault.seat, fault.reason, fault.turn) for fault in game.faults]) for game in games]


@settings(max_examples=30)
@given(habits=bots, way=ways, table=tables)
def test_company_changes_no_game(habits, way, table):
    """Rule 1, and rule 2 for a failure that has a guilty game: it costs that one and no other."""
    alone, _, _ = play_made_up(habits, GAMES, unit_size=1, **table)
    assert course(play_made_up(habits, GAMES, **way, **table)[0]) == course(alone)


@given(habits=bots, way=ways, table=tables, rate=among(0.2, 0.9))
def test_games_that_overspend_cost_no_other_game(habits, way, table, rate):
    """Rule 1 where the guilty games have emptied the bank that the others share."""
    habits = replace(habits, overspend_rate=rate)
    assert lost(play_made_up(habits, GAMES, **way, **table)[0]) <= lost(
        play_made_up(habits, GAMES, unit_size=1, **table)[0]
    )


@given(habits=bots, way=ways, table=tables, think=among(0.2, 1.0, 4.0))
def test_the_batch_size_changes_no_game(habits, way, table, think):
    """Rule 6, which holds even for a bot that gets by only on the pooled bank."""
    habits = replace(habits, long_think=think, long_think_rate=0.02)
    whole, cut = (play_made_up(habits, GAMES, **way | {"batch_size": size}, **table)[0] for size in (480, 1))
    assert course(whole) == course(cut)


@given(way=ways, table=tables, rate=among(0.002, 0.02))
def test_a_crash_by_chance_costs_one_game(way, table, rate):
    """Rule 2. Two crashes close together cannot be told from the company's doing, and halve the company instead."""
    games, stats, pools = play_made_up(Habits(chance_crash_rate=rate), 24, **way, **table)
    crashes = sum(pool.chance_crashes for pool in pools)
    halvings = sum("games at once" in incident.detail for each in stats for incident in each.incidents)
    assert len(lost(games)) <= crashes
    assert len(lost(games)) + halvings >= crashes / 3
    if rate == 0.002 and not halvings:
        assert len(lost(games)) == crashes


@given(way=ways, table=tables, move=among(0.065, 0.1, 0.2), crash_rate=among(0, 0.01))
def test_neither_the_warm_up_nor_failing_pays_for_overspending(way, table, move, crash_rate):
    # In the shorter games of three or four seats, a few at 130% end before the pooled bank does.
    assume(move > 0.065 or table["players"] == 2)
    games, _, _ = play_made_up(Habits(move=move, crash_rate=crash_rate), GAMES, **way, **table)
    assert len(lost(games)) == GAMES


def test_a_busy_hosts_delays_are_not_taken_for_naps():
    hangs, (stats,), _ = play_made_up(Habits(hang_rate=0.002, host_delay=0.5), 48)
    assert (len(lost(hangs)) > 0, stats.games_at_once) == (True, None)
    naps, (stats,), _ = play_made_up(Habits(nap=0.5, host_delay=0.5), 48)
    assert (lost(naps), stats.games_at_once) == (set(), 1)


def test_a_lone_exception_by_chance_costs_its_game():
    games, (stats,), _ = play_made_up(Habits(error_on_turn=500), 24)
    assert ([fault.reason for game in games for fault in game.faults], stats.games_at_once) == (["error"], None)


def test_the_seed_picks_the_same_game_for_the_same_failure():
    first, again = (play_made_up(Habits(chance_crash_rate=0.001), 48)[0] for _ in range(2))
    assert course(first) == course(again)
    assert {fault.detail.split(":")[0].split(", so ")[1] for game in first for fault in game.faults} == {
        "the seed picked this game to pay for it"
    }


@pytest.mark.parametrize("unit_size", [2, 24])
def test_a_bot_that_shares_state_between_games_is_given_one_at_a_time(unit_size):
    games, stats, _ = play_made_up(Habits(shares_state=True), 24, unit_size=unit_size)
    assert len(lost(games)) == 0
    assert {each.games_at_once for each in stats} == {1}


@pytest.mark.parametrize("lifespan", [1, 7])
def test_a_bot_that_goes_bad_from_game_to_game_is_restarted(lifespan):
    """Its first crash at a given age cannot be told from chance, in company or alone."""
    assert lost(play_made_up(Habits(file_limit=lifespan), 48)[0]) == set()
    assert len(lost(play_made_up(Habits(lifespan=lifespan), 48)[0])) <= 2


def test_one_game_that_needs_too_much_memory_does_not_slow_later_units():
    games, _, (pool,) = play_made_up(Habits(mb_a_game=600), 4)
    assert (len(lost(games)), pool.games_at_once[Program("bot", "")]) == (4, 480)


def test_two_bots_that_each_need_fewer_games_finish_them_all():
    games, _, (pool,) = play_made_up(Habits(mb_a_game=25), 96, rival=Habits(mb_a_game=100), unit_size=48)
    assert lost(games) == set()
    assert pool.games_at_once[Program("rival", "")] == 3


def test_a_warm_up_is_given_once_and_has_its_limit():
    def forfeits(warmup, **limits):
        return len(lost(play_made_up(Habits(warmup=warmup), 1, **limits)[0]))

    assert [forfeits(2.29), forfeits(2.31), forfeits(0.35, warmup_ms=0)] == [0, 1, 1]
    thinker = Habits(long_think=1.5, long_think_rate=0.1)
    assert len(lost(play_made_up(thinker, 1)[0])) == 1


def test_time_in_game_over_is_billed():
    _, (stats,), _ = play_made_up(Habits(game_over=0.2), 10)
    assert (stats.cpu_seconds, stats.incidents) == (pytest.approx(450 * 0.001 + 10 * 0.2), [])
    _, (stats,), _ = play_made_up(Habits(move=0.055, game_over=0.2), 10, warmup_ms=0)  # its moves have emptied the bank
    assert [incident.reason for incident in stats.incidents] == ["timeout"]


def test_dying_between_games_buys_no_new_warm_up():
    """Memory holds this bot to one game at a time, and it is killed in each `game_over`, which costs no game."""
    cheat = Habits(mb_a_game=400, slow_move=0.6, game_over=100)
    assert len(lost(play_made_up(cheat, 12)[0])) == 4  # each warm-up lasts two games, and the third pays for the next
    assert lost(play_made_up(cheat, 12, unit_size=1)[0]) == set()
