"""Rate all of an author's snapshots together, as a sparse round robin that plays only what it lacks.

The store knows a bot by what plays, and not by what it is called. So a bot keeps its games when it becomes a snapshot,
and two snapshots of one version are one bot.
"""

import hashlib
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from referee.authoring.find_bots import sandbox_for
from referee.authoring.snapshots import GAMES_FOLDER, nearest_shelf, snapshots
from referee.handin.commands import paths_in_command
from referee.handin.left_out import LITTER
from referee.handin.snapshot_file import is_a_snapshot, without_snapshot_file
from referee.handin.source import Source, folder_files, hash_files, reading_files
from referee.images.compiling import own_compiler
from referee.images.pinning import PinnedBot, after_builds, naming_bot, pin_bot
from referee.model.languages import Language
from referee.model.programs import BotVersion
from referee.model.settings import Anchor, BotSpec, GameSettings, SandboxChoice, SandboxKind, Tournament
from referee.schedule.games import balanced_games
from referee.standings.compute import Standings, compute_standings
from referee.store.reader import StoredBot, stored_settings
from referee.store.writer import Writer, write_results
from referee.tournament.field import Field
from referee.tournament.run import Progress, TournamentRun
from referee.tournament.size import TABLES_PER_BOT
from referee.tournament.unread_options import OptionCheck
from referee.util.errors import BadInput
from referee.util.files import shortest_path
from referee.util.news import say
from referee.workers.start import Machines

ANCHOR = Anchor("greedy", 1500)
SAMPLES = (ANCHOR.bot, "selfish", "collector")  # they never change, cost little, and fill a table around one snapshot
_NAME = "The ladder of snapshots"


@dataclass
class Rung:
    """One version, and everything that is that version."""

    bot: PinnedBot  # under the first of those names
    names: list[str]
    stored_name: str


@dataclass(frozen=True)
class LadderResult:
    standings: Standings  # with the rungs under their names in the store
    played: int  # games, this time
    seed: str


class _Disqualified(Exception):
    pass


@dataclass
class Ladder:
    game_settings: GameSettings
    languages: Sequence[Language]
    seed: str | None
    games: int  # that each bot plays, at least
    sandbox: SandboxKind = "process"
    left_out: dict[str, str] = field(default_factory=dict)  # why, by a snapshot's name
    own: Rung | None = None  # of the bot that was named
    _rungs: dict[str, Rung] = field(default_factory=dict)  # by version

    def gather(self, bot: PinnedBot | None, choice: SandboxChoice | None) -> None:
        """Pin the samples and the snapshots, and build the bot that was named, if any was."""
        bots = [pin_bot(BotSpec(name, "sample", name)) for name in SAMPLES]
        for name, folder in snapshots().items():
            try:
                bots.append(pin_bot(BotSpec(name, "path", str(folder.resolve())), languages=self.languages))
            except BadInput as error:
                self._leave_out([name], str(error))
        self.sandbox = sandbox_for([*bots, bot] if bot else bots, choice, self.languages)
        for each in bots:
            self._add(each)
        if bot:
            self.own = self._add(after_builds([bot])[0] if self.sandbox == "process" else bot)

    @property
    def rungs(self) -> dict[str, Rung]:
        """By their names in the store."""
        return {rung.stored_name: rung for rung in self._rungs.values()}

    @property
    def usual_folder(self) -> Path:
        """Games under other terms cannot be rated together, so each set of terms has a ladder of its own."""
        terms = hashlib.sha256(repr((self.game_settings, self.sandbox, self.seed)).encode()).hexdigest()
        return Path(shortest_path(nearest_shelf() / GAMES_FOLDER / f"ladder-{terms[:6]}"))

    def play(self, folder: Path, machines: Machines, progress: Progress) -> LadderResult:
        """Play what the folder lacks. It stops early if the bot that was named is disqualified."""
        self._require_fit(folder)
        with write_results(folder) as results, TournamentRun(self.sandbox, results, machines) as run:
            with results.transaction():
                self._take_stored_names(results)
                has_work = self._plan(run, results)
            before = results.read().progress()[0]
            options = OptionCheck(results, [self.own.bot] if self.own else [])

            def review(*_: object) -> None:
                if self.own and _stored(self.own, results).disqualified:
                    raise _Disqualified
                options.after_block()

            with suppress(_Disqualified):
                if has_work:
                    run.play(progress, on_saved=review)
                options.at_end()
            store = results.read()
            return LadderResult(
                compute_standings(store, real_names=True), store.progress()[0] - before, store.settings.secret
            )

    def _add(self, bot: PinnedBot) -> Rung:
        with naming_bot(bot.spec), reading_files():
            bot = replace(bot, content_hash=self._identity(bot))
        name, version = bot.version
        stored_name = name if bot.spec.kind == "sample" and not bot.spec.options else f"{name}@{version[:8]}"
        rung = self._rungs.setdefault(version, Rung(bot, [], stored_name))
        if name not in rung.names:
            is_taken = name in self.left_out or any(name in other.names for other in self._rungs.values())
            rung.names.append(f"{name} #2" if is_taken else name)
            rung.bot = replace(rung.bot, spec=replace(rung.bot.spec, name=rung.names[0]))
        return rung

    def _identity(self, bot: PinnedBot) -> str:
        """A hash of what plays, which is the same for a bot and a snapshot of it."""
        if (source := bot.source) is None:
            return bot.content_hash
        if self.sandbox == "process" and source.settings.command:
            return hash_files(_files_as_built(source), source.start)
        content = hash_files(without_snapshot_file(source), source.start)
        language = next((each for each in self.languages if each.name == source.language), None)
        if language and self.sandbox == "process":
            return hashlib.sha256(f"{content}\0{own_compiler(language)}\0{language.compile}".encode()).hexdigest()
        return content

    def _require_fit(self, folder: Path) -> None:
        if (found := stored_settings(folder)) and found.name != _NAME:
            raise BadInput(f"{folder} holds other games than a ladder's. Name another folder with --out.")
        for rung in self._rungs.values():
            files = rung.bot.source.files.values() if rung.bot.source else ()
            if any(file.is_relative_to(folder.resolve()) for file in files):
                raise BadInput(f"{folder} holds files of the bot {rung.names[0]}. Choose another folder with --out.")

    def _take_stored_names(self, results: Writer) -> None:
        """A version keeps the first name that it played under, since its tables and deals follow from that."""
        for stored in () if results.is_empty() else results.read().bots.values():
            if rung := self._rungs.get(stored.content_hash):
                rung.stored_name = stored.name

    def _plan(self, run: TournamentRun, results: Writer) -> bool:
        """Schedule and build, leaving out the snapshots that do not build. Return whether there are games to play."""

        def leave_out(spec: BotSpec, version: BotVersion, reason: str) -> None:
            rung = self._rungs.pop(version.content_hash)
            if rung is self.own or spec.kind == "sample":
                raise BadInput(reason)
            self._leave_out(rung.names, reason)

        while True:
            size = len(self._rungs)
            run.plan(bots := self._field(results.folder), quietly=True)
            if self.own and (own := _stored(self.own, results)).disqualified:
                # The cause may have lain outside its files, as a missing package or a busy machine does.
                results.reopen(results.read().games_with_faults_of(own.id))
                run.plan(bots, quietly=True)
            if has_work := run.has_work():
                run.build(leave_out)
            if len(self._rungs) == size:
                return has_work

    def _field(self, folder: Path) -> Field:
        rungs = self.rungs
        tables = min(TABLES_PER_BOT, math.comb(len(rungs) - 1, self.game_settings.players - 1))
        tournament = Tournament(
            folder,
            _NAME,
            self.game_settings,
            tuple(replace(rung.bot.spec, name=name, house=False) for name, rung in rungs.items()),
            games=balanced_games(self.games / tables),
            tables_per_bot=TABLES_PER_BOT,
            seed=self.seed,
            anchor=ANCHOR,
            anonymous=False,
            renamed={name: rung.names[0] for name, rung in rungs.items() if name != rung.names[0]},
            languages=tuple(self.languages),
        )
        return Field(tournament, {name: rung.bot for name, rung in rungs.items()}, "plain")

    def _leave_out(self, names: Sequence[str], reason: str) -> None:
        self.left_out |= dict.fromkeys(names, reason)
        say(f"Warning: the ladder leaves out {', '.join(names)}. {reason}")


def _stored(rung: Rung, results: Writer) -> StoredBot:
    return next(bot for bot in results.read().current_bots() if bot.name == rung.stored_name)


def _files_as_built(source: Source) -> dict[str, Path]:
    """Its source, and what its command names outside that, such as target/release/bot.

    A snapshot with other folders, such as installed packages, keeps its own file, and so is like no other bot.
    """
    files = without_snapshot_file(source)
    for word in paths_in_command(source):
        if (path := source.folder / word).is_dir():
            files |= {f"{word}/{name}": file for name, file in folder_files(path).items()}
        elif path.is_file():
            files[word] = path
    known = {name.partition("/")[0] for name in files} | LITTER
    has_more = is_a_snapshot(source.folder) and any(entry.name not in known for entry in source.folder.glob("*/"))
    return source.files | files if has_more else files
