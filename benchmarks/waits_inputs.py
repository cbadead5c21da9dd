"""What the part `waits` works on: a class in mid-contest, and an author's folder, at any multiple of the usual size."""

import json
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

from benchmarks.harness import ELEVATORS
from referee.config.tournament_file import load_tournament
from referee.handin.source import read_source
from referee.model.faults import Incident
from referee.model.findings import Finding
from referee.model.games import GameRecord, ScheduledGame
from referee.model.settings import Tournament
from referee.model.units import BotStats, UnitResult
from referee.play.failures import Failure
from referee.play.game import Game
from referee.schedule.games import scheduled_games
from referee.store.writer import write_results
from referee.submissions.registry import Attempt, open_registry
from referee.tournament.field import Field
from referee.tournament.plan import sync_schedule

PEOPLE, VERSIONS, LATE = 30, 3, 3
SEATS, TABLES_A_BOT, GAMES_A_TABLE = 3, 12, 36
FILES = 20  # of 50 kB, beside the author's bot
_TRACEBACK = 'Traceback (most recent call last):\n  File "bot.py", line 9, in play\nIndexError: list index out of range'
_BOT = """from elevators import Bot, options, run

BOLDNESS = options().get("boldness", {boldness})


class Mine(Bot):
    def play(self, view):
        return view.legal_moves[0] if view.rng.random() < BOLDNESS else view.rng.choice(view.legal_moves)


if __name__ == "__main__":
    run(Mine)
"""


def write_inputs(folder: Path, scale: float) -> None:
    """The commands' rows name these files, and the words in `words.json`."""
    rng, people = random.Random(0), range(round(PEOPLE * scale))
    (folder / "mine").mkdir(parents=True)
    for name in ("mine/bot.py", "plain.py"):
        (folder / name).write_text(_BOT.format(boldness=0.25))
    for number in range(round(FILES * scale)):
        (folder / f"mine/weights{number}.bin").write_bytes(rng.randbytes(50_000))
    file = {"players": SEATS, "games": GAMES_A_TABLE, "tables_per_bot": TABLES_A_BOT, "bots": [], "languages": []}
    (folder / "tournament.yaml").write_text(json.dumps(file | {"anonymous": False}))
    four = [{"name": f"plain {number}", "path": "plain.py"} for number in range(4)]
    (folder / "four").mkdir()
    shutil.copy(folder / "plain.py", folder / "four")
    (folder / "four/tournament.yaml").write_text(json.dumps({"games": round(1200 * scale), "bots": four}))
    roster = ["name,id,email", *(f"Zoë Nº{number} Åberg,s{number:04},zoe{number}@example.edu" for number in people)]
    (folder / "roster.csv").write_text("\n".join(roster), encoding="utf-8")
    for name, whose in (("class.zip", people), ("late.zip", people[: round(LATE * scale)])):
        with zipfile.ZipFile(folder / name, "w") as archive:
            for number in whose:
                archive.writestr(f"s{number:04}/bot.py", _BOT.format(boldness=rng.random()))

    def command(*words: str) -> str:
        return subprocess.run([ELEVATORS, *words], cwd=folder, capture_output=True, text=True, check=True).stdout

    command("tokens", "issue", "--roster", "roster.csv")
    tournament = _enter_everyone(load_tournament(folder), rng)
    game = _play(tournament, folder / "results", rng)
    bot, banned = (next(each for each in tournament.bots if each.name == name) for name in game.seats[:2])
    command("bots", "disqualify", banned.name, "--reason", "copied")
    (folder / "own.token").write_text(command("tokens", "issue", str(bot.owner)))
    (folder / "organiser.token").write_text(command("tokens", "issue", "--organiser"))
    words = {"bot": bot.name, "entrant": bot.owner, "banned": banned.name, "game": game.id}
    (folder / "words.json").write_text(json.dumps(words))


def _enter_everyone(tournament: Tournament, rng: random.Random) -> Tournament:
    """Enter each person's versions with no check, which would take a container for each."""
    draft, checks = tournament.file.with_name("draft"), (Finding("plays a game", True, "with no fault"),) * 8
    with open_registry(tournament) as registry, registry.transaction():
        for person in registry.people() * VERSIONS:
            draft.mkdir()
            (draft / "bot.py").write_text(_BOT.format(boldness=rng.random()))
            name, digest = person.entrant.bot, read_source(draft).content_hash
            registry.content_path(digest).parent.mkdir(exist_ok=True)
            draft.rename(registry.content_path(digest))
            version = registry.enter(name, person.owner, "source", digest, digest)
            registry.record(Attempt(name, person.owner, 1.7e9, "bot.py", "", False, "accepted", version, checks))
        return registry.with_submissions()


def _play(tournament: Tournament, out: Path, rng: random.Random) -> GameRecord:
    """Fill the schedule with legal games, without the bots' processes. Return one that nobody forfeited."""
    with write_results(out) as results, results.transaction():
        store = sync_schedule(results, tournament, "docker", Field(tournament, {}, "live").owners, "live")
        ids = {bot.name: bot.id for bot in store.current_bots()}
        for table in list(store.tables()):
            names, numbers = [bot.name for bot in table.bots], range(table.games)
            dealt = scheduled_games(store.settings.secret, table.bots, numbers)
            games = tuple(_one_game(each, tournament, rng).record(names) for each in dealt)
            stats = tuple(BotStats(rng.random(), 30 * len(games)) for _ in names)
            for game in games:
                for fault in game.faults:
                    incident = Incident(name := game.seats[fault.seat], fault.reason, fault.detail, fault.log)
                    stats[names.index(name)].incidents.append(incident)
            results.save_unit(table.id, numbers, ids, UnitResult(games, stats, "local-1"))
    return next(game for game in games if not game.faults)


def _one_game(scheduled: ScheduledGame, tournament: Tournament, rng: random.Random) -> Game:
    """Random moves with their times. One game in ten has notes, and one in a hundred a forfeit."""
    game, draw = Game(scheduled, tournament.game_settings), rng.random()
    while game.mover is not None:
        if draw < 0.01 and game.turn == 40:
            game.forfeit(game.state.seat, Failure("crash", "IndexError", _TRACEBACK))
        else:
            moves, share = game.state.legal_moves, rng.random()
            game.play(moves[int(share * len(moves))], f"worth {share:.2f}" if draw > 0.9 else "", share / 50)
    return game
