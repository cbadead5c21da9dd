"""The starters that speak lines, and the manual's examples of such bots, as their users run them."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys

import pytest

from elevators import Ruleset
from referee.authoring.find_bots import built_bots, find_bots
from referee.model.games import ScheduledGame
from referee.model.programs import Program
from referee.model.seeds import game_seed
from referee.model.settings import GameSettings, Limits
from referee.model.units import Unit
from referee.play.bot_pool import BotPool
from referee.play.play_unit import play_unit
from referee.play.player import RandomPlayer
from referee.util.shipped import one_file_starter
from tests.helpers import NO_ENGINE, ROOT, elevators
from tests.toolchains import LANGUAGES, output_of, require_toolchain

SPEAK_LINES = ("cpp", "java", "javascript", "go")
GAMES = 40
LEAST_SHARE = {2: 0.9, 4: 0.65}
MANUAL = "".join(
    (ROOT / "docs/entrant" / page).read_text(encoding="utf-8") for page in ("reference/protocol.md", "languages.md")
)


@pytest.fixture
def starter(shared):
    """Gives a starter's folder, once the command that `new` suggests has been run."""

    def folder(language):
        def fill(parent):
            said = elevators("new", "bot", "--lang", language, cwd=parent).stdout
            elevators(*said.split("Next: elevators ")[1].split(), cwd=parent, env=NO_ENGINE)

        require_toolchain(language)
        return shared(f"starter-{language}", fill) / "bot"

    return folder


@pytest.fixture
def tag(engine):
    yield (tag := f"elevators-test-bot:{secrets.token_hex(8)}")
    if engine.image_id(tag):
        engine.api.remove_image(tag, force=True)


def against_random(sandbox_spec, program, players, count=GAMES):
    rivals = {seat: RandomPlayer() for seat in range(1, players)}
    seatings = [tuple((seat + shift) % players for seat in range(players)) for shift in range(players)]
    games = tuple(ScheduledGame(str(n), game_seed("starter", n), seatings[n % players]) for n in range(count))
    unit = Unit(GameSettings(players), (program, *(Program(f"random {seat}", "") for seat in rivals)), games)
    with BotPool(sandbox_spec) as bot_pool:
        played = play_unit(unit, bot_pool, local_players=rivals).games
    assert [game.faults for game in played] == [()] * count
    return played


def win_share(games, name):
    return sum((game.ranks[game.seats.index(name)] == 1) / game.ranks.count(1) for game in games) / len(games)


def assert_plays_its_best_move(game, name, spite, language):
    """The starters carry a copy of the rules, which the referee's must bear out."""
    for state, move in game.replay(Ruleset()):
        if game.seats[state.seat] == name:
            view, gains = state.view(), {}
            for each in view.legal_moves:
                after = view.preview(each)
                changes = [new - old for new, old in zip(after.scores, view.projected_scores, strict=True)]
                mine, rivals = changes[view.seat], sum(changes) - changes[view.seat]
                # Those without the whole rules count 1 for any set, and one of lost children gives 2.
                took_a_set = len(after.queues[each.queue]) < len(view.queues[each.queue])
                missed = language != "cpp" and took_a_set and "lost_child" in str(each.card)
                gains[each] = mine - spite * rivals - missed
            assert gains[move] == max(gains.values()) == float(move.note.removeprefix("gain "))


@pytest.mark.parametrize("language", SPEAK_LINES)
def test_a_starter_beats_random_as_a_process_and_takes_its_option(starter, language):
    folder = starter(language)
    bots = find_bots([str(folder), f'{folder}:spite=2,other={{"a":[true,null,-1e3,"é\\"]"]}}'])
    with built_bots(bots, "process", Limits()) as (sandbox_spec, (plain, spiteful)):
        for players, least in LEAST_SHARE.items():
            games = against_random(sandbox_spec, plain, players)
            assert win_share(games, plain.name) > least
            assert_plays_its_best_move(games[0], plain.name, 0.5, language)
        assert_plays_its_best_move(against_random(sandbox_spec, spiteful, 3, 1)[0], spiteful.name, 2, language)


@pytest.mark.parametrize("language", SPEAK_LINES)
def test_building_a_starter_leaves_its_version_alone(starter, language, tmp_path):
    elevators("new", tmp_path, "--lang", language)
    built, fresh = find_bots([str(starter(language)), str(tmp_path)])
    assert built.content_hash == fresh.content_hash


def test_an_edited_starter_is_built_again_and_its_log_is_shown(starter, tmp_path):
    source = shutil.copytree(starter("go"), tmp_path / "bot") / "bot.go"
    source.write_text(source.read_text().replace("Spite: 0.5", "Spite: 0.25"))
    assert "2 players, spite 0.25" in elevators("match", source.parent, "random").stdout


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.parametrize("language", [*SPEAK_LINES, "rust"])
def test_a_starters_one_file_plays_in_a_container_under_any_name(builder, language, tmp_path):
    require_toolchain(language)
    name, text = one_file_starter(language)
    (file := tmp_path / f"-my bot é{LANGUAGES[language].extensions[0]}").write_text(text)
    assert name.endswith(file.suffix)
    program = builder("docker").program(*find_bots([f"{file}:spite=1"]))
    games = against_random(builder("docker").sandbox_spec, program, 2, 10)
    assert win_share(games, program.name) >= LEAST_SHARE[2]
    assert_plays_its_best_move(games[0], program.name, 1, language)


def test_the_cpp_search_beats_greedy_repeats_its_games_and_keeps_to_a_short_clock(tmp_path):
    require_toolchain("cpp")
    elevators("new", tmp_path, "--lang", "cpp", "--from", "search")
    bots = find_bots([f"{tmp_path}:guesses=5", f"{tmp_path}:guesses=100000", "greedy"])
    with (
        built_bots(bots, "process", Limits()) as (sandbox_spec, (quick, endless, greedy)),
        BotPool(sandbox_spec) as pool,
    ):

        def play(program, count, limits):
            games = tuple(ScheduledGame(str(n), game_seed("cpp", n), (n % 2, 1 - n % 2)) for n in range(count))
            played = play_unit(Unit(GameSettings(2, limits=limits), (program, greedy), games), pool).games
            assert not any(game.faults for game in played)
            return played

        games = play(quick, 16, Limits())
        assert win_share(games, quick.name) >= 0.75
        again, before = ([move for _, move in game.replay(Ruleset())] for game in (*play(quick, 1, Limits()), games[0]))
        assert again == before
        play(endless, 1, Limits(move_ms=5))


def example(language, holding, manual=MANUAL):
    (code,) = (code for code in re.findall(rf"(?ms)^```{language}\n(.*?)^```", manual) if holding in code)
    return code


def test_the_manuals_cpp_bot_plays_as_one_file(tmp_path):
    require_toolchain("cpp")
    code = example("cpp", "main", (ROOT / "docs/entrant/reference/cpp.md").read_text("utf-8"))
    (tmp_path / "mine.cpp").write_text(code)
    said = elevators("match", tmp_path / "mine.cpp", "random", "--seed", 1, env=NO_ENGINE).stdout
    assert said.count("a note for the replay") == 45


def test_the_manuals_bot_has_the_manuals_exchange(tmp_path):
    (tmp_path / "bot.py").write_text(code := example("python", "sys.stdin"))
    (tmp_path / "bot.yaml").write_text(settings := example("yaml", "bot.py"))
    assert len(code.splitlines()) <= 10
    assert "Result" in elevators("match", tmp_path, "random").stdout

    (tmp_path / "bot.yaml").write_text(settings.replace("bot.py", "spy.py"))
    (tmp_path / "spy.py").write_text(
        f"import sys\nheard = open({str(tmp_path / 'heard')!r}, 'w', buffering=1)\n"
        "sys.stdin = (line for line in sys.stdin if heard.write(line))\nimport bot"
    )
    elevators("match", "greedy", tmp_path, "--seed", "1")
    heard = [json.loads(line) for line in (tmp_path / "heard").read_text().splitlines()]
    exchange = re.sub(r"\n +", " ", example("text", "welcome"))
    reads, writes = (re.findall(rf"(?m)^{arrow} (.*)", exchange) for arrow in "→←")
    shown = list(map(json.loads, reads))
    varies = {"game": "", "budget_ms": 0}
    assert [each | varies for each in shown] == [each | varies for each in (*heard[:2], heard[-1])]
    assert not [field for message in shown for field in message if f"`{field}`" not in MANUAL]
    done = subprocess.run([sys.executable, tmp_path / "bot.py"], input="\n".join(reads), capture_output=True, text=True)
    assert done.stdout.splitlines() == writes


@pytest.mark.docker
def test_the_manuals_recipe_puts_a_dynamically_linked_program_in_an_image(builder, starter, tag, tmp_path):
    folder = shutil.copytree(starter("cpp"), tmp_path / "bot")
    (folder / "build").mkdir(exist_ok=True)
    output_of("g++", "-std=c++20", "-o", "build/bot", "bot.cpp", cwd=folder)
    assert "libstdc++" in output_of("ldd", folder / "build/bot")
    recipe = example("sh", "ldd").replace("my-bot", tag)
    subprocess.run(["sh", "-ec", recipe], cwd=folder, env={**os.environ, "TMPDIR": str(tmp_path)}, check=True)
    program = builder("docker").program(*find_bots([tag]))
    assert win_share(against_random(builder("docker").sandbox_spec, program, 2, 2), program.name) == 1
