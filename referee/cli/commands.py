"""The list of commands. A command's module is imported only when it is asked for, so each starts quickly."""

from importlib import import_module
from typing import Any, NamedTuple

import typer
from typer.core import TyperCommand, TyperGroup


class Listed(NamedTuple):
    name: str
    place: str  # of its function or group, in referee.cli
    summary: str  # the first line of its own help, so that `elevators --help` need import none


SECTIONS = {
    "Write a bot": [
        Listed("new", "new.new", "Write a working bot to start from."),
        Listed("match", "match.match", "Play one game between bots, and show it move by move."),
        Listed("play", "play.play", "Play a game yourself against bots."),
        Listed("check", "check.check", "Test whether a bot is fit for a tournament."),
        Listed("debug", "debug.debug", "Replay a seat's turns to a local bot, and see where it fails."),
    ],
    "Improve it": [
        Listed("snapshot", "snapshot.snapshot", "Keep a named version of a bot to play against later."),
        Listed("duel", "duel.duel", "Find out whether NEW is better than OLD."),
        Listed("gauntlet", "gauntlet.gauntlet", "Rate one bot against a mixed field."),
        Listed("tune", "tune.tune", "Search ranges of a bot's options for its best settings."),
        Listed("games", "game_list.games", "List games by bot, opponent, result and margin."),
        Listed("review", "review.review", "Find where a bot loses points, in one game or many."),
    ],
    "Enter a contest": [
        Listed("submit", "submit.submit", "Enter a bot in a tournament, here or on a server."),
        Listed("status", "status.status", "Show a server's standings, and your own attempts and faults."),
    ],
    "Run a tournament": [
        Listed("init", "init.init", "Write a commented tournament file that runs the sample bots."),
        Listed("doctor", "doctor.doctor", "Prove that Docker keeps the limits and each language works."),
        Listed("run", "organise.run", "Play a tournament and write its standings."),
    ],
    "Run a contest or a class": [
        Listed("serve", "contest.serve", "Run a live contest, with its web site."),
        Listed("tokens", "tokens.tokens", "Invite entrants, and list, issue and revoke their tokens."),
        Listed("bots", "bots.bots", "List, withdraw, revert, rename and disqualify submitted bots."),
        Listed("seed", "seed.seed", "Draw the final's seed, and print its SHA-256 to publish."),
        Listed("backup", "backup.backup", "Copy a contest into a zip, even while it runs."),
        Listed("import", "class_import.import_class", "Check and enter a whole class's hand-ins."),
        Listed("grades", "grades.grades", "Print a CSV with a row for everyone on the roster."),
    ],
    "Read results": [
        Listed("standings", "results.standings", "Show the standings, also while a run is going."),
        Listed("report", "report.report", "Rewrite DIR/report, the site with standings and replays."),
        Listed("replay", "replay.replay", "Show a game move by move."),
        Listed("faults", "faults.faults", "List each fault with its log, and sum up the restarts."),
        Listed("export", "export.export", "Print every game as one line of JSON."),
        Listed("verify", "verify.verify", "Replay every game from the seed, and name any that was altered."),
        Listed("publish", "publish.publish", "Copy a finished tournament without anything private."),
    ],
}
COMMANDS = {listed.name: listed for section in SECTIONS.values() for listed in section}


class LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = {name: TyperCommand(name) for name in COMMANDS}  # to suggest one for a misspelt name

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name].place.partition(".")
        found = getattr(import_module(f"referee.cli.{module}"), attribute)
        alone = typer.Typer(add_completion=False, rich_markup_mode=None)
        if isinstance(found, typer.Typer):
            alone.add_typer(found)
        else:
            alone.command(cmd_name)(found)
        return typer.main.get_group(alone).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(listed.name.ljust(width), listed.summary) for listed in section])
