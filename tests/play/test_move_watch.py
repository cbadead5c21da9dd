"""A lines bot with one game in hand has its standard error and CPU time tied to each move."""

import re
from textwrap import dedent

import pytest

from elevators import Ruleset
from referee.model.seeds import game_handle
from tests.helpers import WINDOWS
from tests.lines_bots import write_lines_bot

TOP = """
    def log(text): os.write(2, f"{text}\\n".encode())
    def where(): return f"{view['game']} {view['round']} {view['turns_left']}"
    def say(text):
        os.write(1, f"{text}\\n".encode())
        log("loaded" if text == "ready" else f"after {where()}")
"""
TURN = "log(f'before {where()}')"
GAME_OVER = "log(f\"over {view['game']}\")"


def talker(folder, turn="", **more):
    return write_lines_bot(folder, "talker", f"{TURN}\n{turn}", top=TOP, game_over=GAME_OVER, **more)


def expected(game):
    key = f"{game_handle(game.seed):016x}"
    turns = [
        (turn, 0, "".join(f"{when} {key} {state.round} {state.turns_left}\n" for when in ("before", "after")))
        for turn, (state, _) in enumerate(game.replay(Ruleset()))
        if state.seat == 0
    ]
    return (*turns, (90, 0, f"over {key}\n"))


def test_all_that_it_writes_is_under_its_own_move_and_game(against, sandbox, tmp_path):
    result = against(talker(tmp_path), kind=sandbox, games=6)
    assert [game.output for game in result.games] == [expected(game) for game in result.games]
    assert result.stats[0].log.startswith("loaded\nbefore")


def test_each_move_has_its_own_time(against, sandbox, tmp_path):
    span = 0.04 + 2 / 64 * WINDOWS  # there its own clock and the meter may each be out by a tick
    think = f"end = time.process_time() + {span} * (view['turns_left'] > 28)\nwhile time.process_time() < end: pass"
    (game,) = against(talker(tmp_path, think, many_games=True), kind=sandbox).games
    times = zip(game.cpu_ms(), game.replay(Ruleset()), strict=True)
    seen = {(state.turns_left > 28, time > 30) for time, (state, _) in times if state.seat == 0}
    assert seen == {(True, True), (False, False)}
    assert game.output == expected(game)


@pytest.mark.posix  # elsewhere its threads cannot be seen
def test_what_it_writes_after_some_more_work_is_still_under_its_move(against, tmp_path):
    """As with Java's first printf."""
    slow_log = """
        def log(text, write=log):
            end = time.process_time() + 0.05 * (text.startswith("after") and text.endswith(" 0 30"))
            while time.process_time() < end: pass
            write(text)
    """
    bot = write_lines_bot(tmp_path, "talker", TURN, top=dedent(TOP) + dedent(slow_log), game_over=GAME_OVER)
    (game,) = against(bot, kind="process").games
    assert (game.output, game.cpu_ms()[0] > 40) == (expected(game), True)


def test_turns_that_are_replayed_after_a_restart_add_nothing(against, tmp_path):
    dies = "globals().setdefault('met', set()).add(view['game'])\nif len(met) > 1 and view['round']: os._exit(3)"
    result = against(talker(tmp_path, dies), kind="process", games=3)
    assert len(result.stats[0].incidents) == 2
    assert [game.output for game in result.games] == [expected(game) for game in result.games]


def test_nothing_is_tied_to_games_that_come_mixed(against, tmp_path):
    result = against(talker(tmp_path, many_games=True), kind="process", games=3)
    assert {(game.output, game.move_times) for game in result.games} == {((), b"")}
    assert result.stats[0].log.count("before") == 3 * 45


def test_a_flood_is_cut_and_does_not_spill_into_the_next_move(against, sandbox, tmp_path):
    flood = "if view['turns_left'] > 28: sys.stderr.write('é' * 200_000)"
    (game,) = against(talker(tmp_path, flood), kind=sandbox).games
    cut = [printed.text for printed in set(game.output) - set(expected(game))]
    assert [bool(re.fullmatch(r"before .*\né+…\n", text)) and len(text.encode()) <= 2000 for text in cut] == [True] * 3


@pytest.mark.docker
def test_output_that_the_engine_carries_is_only_in_the_log_of_several_games(against, tmp_path):
    result = against(talker(tmp_path), relay=True, games=2, until_logged="over")
    assert [(game.output, game.cpu_ms().count(None)) for game in result.games] == [((), 45)] * 2


@pytest.mark.posix
def test_a_bot_that_thinks_until_its_next_turn_is_not_kept_at_it(against, tmp_path):
    """Its next turn comes at once, so it has next to no time to pay for."""
    top = """
        import select
        def say(text):
            print(text, file=sys.stderr)
            print(text)
            while not select.select([0], [], [], 0)[0]: pass
    """
    result = against(write_lines_bot(tmp_path, "ponderer", top=top), kind="process")
    assert (result.games[0].faults, result.stats[0].incidents) == ((), [])
    assert len(result.games[0].output) == 45


@pytest.mark.docker
@pytest.mark.parametrize("lines", ['RUN ["python3", "-c", "import os; os.remove(\'/bin/sh\')"]', "ENV odd.name=1"])
def test_an_image_that_a_shell_cannot_start_plays_as_it_is(against, tmp_path, lines):
    bot = talker(tmp_path, bot_file="")
    (tmp_path / "talker/Dockerfile").write_text(
        f'FROM elevators-base\nCOPY . .\n{lines}\nCMD ["python3", "-S", "main.py"]\n'
    )
    (game,) = against(bot).games
    assert game.faults == ()
    # The engine carries its output, which on a busy host may come a move late.
    assert len(set(game.output) & set(expected(game))) > 23
