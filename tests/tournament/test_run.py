import csv
import json
import os
import re
import sqlite3
import subprocess

import pytest
import typer.main

from elevators import Card, Move, State, __version__
from referee.cli.app import app
from referee.cli.commands import COMMANDS
from referee.store.reader import open_results
from tests.helpers import (
    COMMAND,
    NO_ENGINE,
    ROOT,
    SEED,
    WINDOWS,
    elevators,
    export,
    log_of,
    play,
    samples,
    standings,
    write_bot,
    write_tournament,
)
from tests.local_players import local_players

FOUR = samples("random", "collector", "selfish", "greedy")


@pytest.mark.usefixtures("no_bot_processes")
def test_the_samples_differ_in_strength_and_the_files_agree(tmp_path):
    results = play(tmp_path, FOUR, games=24)
    table, games = standings(results), export(results)
    assert list(table) == ["greedy", "selfish", "collector", "random"]
    assert [bot["rank"] for bot in table.values()] == [1, 2, 3, 4]
    assert len(games) == 6 * 24
    for name, bot in table.items():
        own = [(game, game["seats"].index(name)) for game in games if name in game["seats"]]
        assert bot["games"] == len(own) == 72
        assert bot["mean_score"] == pytest.approx(sum(game["scores"][seat] for game, seat in own) / 72, abs=0.01)
        wins = sum((game["ranks"][seat] == 1) / game["ranks"].count(1) for game, seat in own)
        assert bot["win_share"] == pytest.approx(wins / 72, abs=0.001)
        assert (bot["forfeits"], bot["disqualified"]) == ({}, False)
    rows = list(csv.DictReader((results / "standings.csv").read_text("utf-8").splitlines()))
    assert [(row["name"], float(row["elo"])) for row in rows] == [(name, bot["elo"]) for name, bot in table.items()]
    assert "| 1 | greedy |" in (results / "standings.md").read_text("utf-8")
    assert re.search(r"1 +greedy", elevators("standings", results).stdout)
    assert elevators("standings", results, "--format", "json").stdout == (results / "standings.json").read_text("utf-8")


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.usefixtures("no_bot_processes")
def test_an_exported_game_is_what_the_rules_make_of_its_deal(tmp_path, players):
    results = play(tmp_path, FOUR[:players], players=players, games=2)
    with open_results(results) as store:
        seeds = [game.seed for game in store.games()]
    for game, seed in zip(export(results), seeds, strict=True):
        state = State(players, seed=seed)
        for round in game["rounds"]:
            dealt = {key: [list(map(str, row)) for row in getattr(state, key)] for key in ("hands", "queues", "piles")}
            assert ({key: round[key] for key in dealt}, round["starter"]) == (dealt, state.seat)
            before = state.scores
            for move in round["moves"]:
                assert move["seat"] == state.seat
                state.play(Move(Card(move["card"]), move["queue"], move["drag"] and Card(move["drag"]), move["pile"]))
            assert round["scores"] == [now - then for now, then in zip(state.scores, before, strict=True)]
        assert (tuple(game["scores"]), tuple(game["ranks"])) == (state.outcome.scores, state.outcome.ranks)


@pytest.mark.docker
def test_one_seed_gives_the_same_games_however_they_are_played(tmp_path):
    def games(name, *options, env=None, **keys):
        return export(play(tmp_path / name, FOUR[:3], *options, env=env, players=3, games=26, **keys))

    expected = games("one", "--workers", 1)
    assert games("singly", "--workers", 2, batch_size=1) == expected
    assert games("docker", "--workers", 2, sandbox="docker", batch_size=7) == expected
    assert games("relay", "--workers", 1, sandbox="docker", env={"ELEVATORS_DOCKER_ROUTE": "relay"}) == expected
    with local_players():
        assert games("local") == expected
        assert games("other", seed="another seed, as long as the first") != expected


@pytest.mark.parametrize("games", [1, 10])
@pytest.mark.usefixtures("no_bot_processes")
def test_a_clean_sweep_is_strict_json_with_open_bounds(tmp_path, games):
    table = standings(play(tmp_path, samples("greedy", "random"), games=games))
    assert table["greedy"]["win_share"] == 1
    assert (table["greedy"]["elo_high"], table["random"]["elo_low"]) == (None, None)
    assert (table["greedy"]["elo_low"] > table["random"]["elo_high"]) == (games == 10)


def test_a_replaced_ruleset_reaches_the_referee_and_the_bots(tmp_path):
    (tmp_path / "rich.yaml").write_text((ROOT / "ruleset.yaml").read_text("utf-8").replace("family: 1", "family: 1000"))
    bot = write_bot(tmp_path, "reader", "assert view.ruleset.family_set_points == 1000")
    games = 96 if WINDOWS else 4  # so that each bot's time comes to several ticks
    table = standings(play(tmp_path, [bot, *samples("greedy")], ruleset="rich.yaml", games=games))
    assert table["greedy"]["mean_score"] > 1000
    assert table["reader"]["forfeits"] == {}
    assert all(bot["cpu_ms_per_move"] > 0 for bot in table.values())


def test_with_no_engine_samples_play_as_processes_and_say_so(tmp_path):
    done = elevators("run", write_tournament(tmp_path, FOUR[:2], sandbox="auto"), env=NO_ENGINE)
    assert "plain processes" in done.stderr
    assert json.loads((tmp_path / "results/standings.json").read_text("utf-8"))["sandbox"] == "process"


def test_with_no_engine_other_code_does_not_run(tmp_path):
    bot = write_bot(tmp_path, "stranger", top=f"open({str(tmp_path / 'ran')!r}, 'w')")
    done = elevators("run", write_tournament(tmp_path, [bot, *FOUR], sandbox="auto"), env=NO_ENGINE, expect=3)
    advice = "WSL 2.*'stranger'.*use" if WINDOWS else "'stranger'.*Start Docker, or use"
    assert re.search(f"{advice} --sandbox process", done.stderr)
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_a_bot_that_always_dies_is_disqualified_alike_with_any_workers(tmp_path):
    bots = [write_bot(tmp_path, "dies", "os._exit(1)"), write_bot(tmp_path, "broken", top="import nothing"), *FOUR[:2]]
    one, two = (play(tmp_path / str(n), bots, "--workers", n, players=3, games=48) for n in (1, 2))
    assert export(one) == export(two)
    table = standings(two)
    assert [(bot["rank"], bot["disqualified"], bot["elo"] is None) for bot in table.values()] == [
        (1, False, False),
        (2, False, False),
        (3, True, True),
        (3, True, True),
    ]
    assert (table["dies"]["forfeits"], table["broken"]["forfeits"]) == ({"crash": 144}, {"startup": 144})
    assert len(elevators("faults", two, "DIES", "--json").stdout.splitlines()) == 10
    assert "No module named 'nothing'" in elevators("faults", two, "broken").stdout
    assert "Did you mean 'dies'" in elevators("faults", two, "dise", expect=2).stderr
    elevators("verify", two)


@pytest.mark.slow
def test_forfeits_under_a_tenth_do_not_disqualify(tmp_path):
    bot = write_bot(tmp_path, "rare", "assert view.rng.random() > 0.001")
    rare = standings(play(tmp_path, [bot, FOUR[0]], games=120, limits={"forfeits": 3}))["rare"]
    assert 3 < rare["forfeits"]["error"] < 12
    assert not rare["disqualified"]


@pytest.mark.slow
def test_text_stays_text(tmp_path):
    names = ["=HYPERLINK(1)", "../../escape", "[red]a|b[/red] *c* <i>", "Zoë"]
    loud = (
        "print('\\x1b]0;title\\x07[bold]', flush=True); os.write(1, b'\\xff\\x9b'); raise ValueError('\\x1b[2J\\u202e')"
    )
    bots = [{**write_bot(tmp_path / "my böts", "loud", loud), "name": name} for name in names[:2]]
    bots += [{"name": name, "sample": "random"} for name in names[2:]]
    ascii_only = {"LC_ALL": "C", "LANG": "C", "TMPDIR": str(tmp_path / "my böts")}
    done = elevators("run", write_tournament(tmp_path / "ö ö", bots, players=4, games=2), env=ascii_only)
    results = tmp_path / "ö ö" / "results"
    faults = elevators("faults", results, env=ascii_only).stdout
    assert set(standings(results)) == set(names)
    assert all(name in done.stdout for name in names)
    assert re.search(r"=HYPERLINK\(1\): error in game \w+-0, turn \d", faults)
    assert "ValueError: \\x1b[2J\\u202e" in faults
    logs = [path.read_text("utf-8") for path in (results / "logs").iterdir()]
    assert len(logs) == 2
    assert not re.search("[\x1b\x07\x9b\u202e]", done.stdout + done.stderr + faults + "".join(logs))
    assert "\n'=HYPERLINK(1)," in (results / "standings.csv").read_text("utf-8")
    assert r"\[red\]a\|b\[/red\] \*c\* \<i\>" in (results / "standings.md").read_text("utf-8")


def test_the_seed_reaches_no_bot_and_nothing_published(tmp_path, sandbox):
    spy = """
        import socket
        print(os.environ, sys.argv, socket.gethostname(), os.getcwd())
        for folder, _, files in os.walk('.'):
            for file in files:
                print(file, open(os.path.join(folder, file), 'rb').read()[:2000])
    """
    write_bot(tmp_path, "bot", top=spy)
    bots = [{"name": "spy", "path": "."}, FOUR[0]]
    write_tournament(tmp_path, bots).rename(tmp_path / "last-year.yaml")
    elevators("run", write_tournament(tmp_path, bots, sandbox=sandbox), "--out", tmp_path / "first")
    results = play(tmp_path, bots, sandbox=sandbox, env={"HTTPS_PROXY": ""})
    log = log_of(results, "spy")
    assert re.findall(r"(?m)^(\S+) b['\"]", log) == ["bot.py"]
    assert standings(results)["spy"]["content_hash"] == standings(tmp_path / "first")["spy"]["content_hash"]
    published = [
        path for path in results.rglob("*") if path.is_file() and not path.name.startswith("tournament.sqlite")
    ]
    assert not any(SEED.encode() in path.read_bytes() for path in published)


@pytest.mark.usefixtures("no_bot_processes")
def test_a_short_seed_is_warned_of_and_no_seed_is_secret(tmp_path):
    assert "can be guessed" in elevators("run", write_tournament(tmp_path, FOUR[:2], seed="42")).stderr
    assert export(play(tmp_path / "a", FOUR[:2], seed=None)) != export(play(tmp_path / "b", FOUR[:2], seed=None))


@pytest.mark.slow
@pytest.mark.posix
def test_a_terminal_gets_a_bar_and_a_pipe_plain_lines(tmp_path):
    import pty

    file = write_tournament(tmp_path, [write_bot(tmp_path, "slow", "time.sleep(0.02)"), FOUR[0]], games=2)
    piped = elevators("run", file).stderr
    assert re.search(r"\d of 2 games \(\d+%\)", piped)
    assert "\x1b" not in piped
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "run", file, "--out", tmp_path / "o"],
        stderr=theirs,
        stdout=theirs,
        env={**os.environ, "TERM": "xterm"},
    ):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):
            while True:
                shown += os.read(ours, 4096)
    assert re.search("━.*left", shown.decode())


def test_a_dry_run_counts_and_writes_nothing(tmp_path):
    bots = [{"name": f"bot {number}", "sample": "random"} for number in range(50)]
    file = write_tournament(tmp_path, bots, players=4, games=48, tables_per_bot=4, sandbox="auto")
    said = elevators("run", file, "--dry-run", "--workers", 2, "--memory-mb", 9000, env=NO_ENGINE).stdout
    assert "50 bots, 50 tables, 2,400 games, 2,400 still to play.\nAt most 105 min on 2 workers" in said
    assert not (tmp_path / "results").exists()


@pytest.mark.usefixtures("no_bot_processes")
def test_a_store_from_another_release_or_program_is_refused(tmp_path):
    results = play(tmp_path, FOUR[:2])
    with sqlite3.connect(results / "tournament.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    db.close()
    assert "format 99" in elevators("run", tmp_path, expect=2).stderr
    (results / "tournament.sqlite").write_text("not a database " * 100)
    assert "damaged" in elevators("standings", results, expect=2).stderr
    assert "holds no tournament" in elevators("export", tmp_path, expect=2).stderr


def test_help_lists_each_command_once_under_who_uses_it():
    shown = elevators("--help").stdout.partition("\nWrite a bot:\n")[2]
    assert sorted(re.findall(r"(?m)^  (\w+)  +\S.*\.$", shown)) == sorted(typer.main.get_command(app).commands)


def test_the_list_of_commands_repeats_their_own_summaries():
    group = typer.main.get_command(app)
    for name, listed in COMMANDS.items():
        assert group.get_command(None, name).get_short_help_str(200) == listed.summary
    assert "'standings'" in elevators("stndings", expect=2).stderr


def test_version_and_help_import_nothing_heavy():
    assert elevators("--version").stdout == f"elevators {__version__}\n"
    done = elevators("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Examples:" in done.stdout
    assert not re.search(r"(?m)\| +(grpc|docker|numpy|pydantic|jinja2|yaml|rich|elevators)$", done.stderr)
