"""What `duel`, `gauntlet` and `tune` share: setting up, and telling of forfeits and interruptions."""

import math
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

import typer

from referee.authoring.find_bots import built_bots, find_bots
from referee.cli.options import SandboxOption
from referee.images.pinning import PinnedBot
from referee.images.rebuilt_images import as_stored, contents_by_identity
from referee.model.languages import Language
from referee.model.programs import BotVersion, Program
from referee.model.settings import GameSettings
from referee.ratings.sequential import Estimate
from referee.standings.faults import describe
from referee.store.reader import FaultEntry, open_results
from referee.store.stored_json import Experiment
from referee.store.writer import WRITE_ERRORS, ResultsDeleted
from referee.tournament.experiment import ExperimentRun, TooManyFaults, open_experiment
from referee.tournament.unread_options import OptionCheck
from referee.util import shell
from referee.util.errors import BadInput, HostError
from referee.util.news import say
from referee.util.text import count
from referee.workers.start import Machines, local_workers

_FORFEITS_SHOWN = 3


@dataclass
class Setup:
    programs: list[Program]
    run: ExperimentRun
    as_typed: Callable[[str], str]  # how to name a bot on the command line, from its name in a game
    entries: dict[str, str | None]  # as --entry chose them, by that name
    so_far: Callable[[], str] = lambda: ""
    forfeits: Counter[str] = field(default_factory=Counter)  # by name, once play has ended


@contextmanager
def set_up(
    command: str,
    bots: Sequence[str],
    game_settings: GameSettings,
    terms: Mapping[str, str],
    entries: Sequence[str] | None,
    seed: str | None,
    out: Path | None,
    machines: Machines,
    sandbox: SandboxOption | None,
    languages: Sequence[Language],
    tuned: Collection[str] = (),
) -> Iterator[Setup]:
    """Build the bots and open the folder. However play ends, say what was forfeited and what is kept.

    It stops at an option that is never read: one that a bot was given, or one of the first bot's that are `tuned`.
    """
    pinned = find_bots(bots, entries=entries or (), languages=languages)
    if out:
        _require_outside_bots(out, pinned)
        pinned = as_stored(pinned, out)
    with (
        built_bots(pinned, sandbox.value if sandbox else None, game_settings.limits, None, languages) as (
            spec,
            programs,
        ),
        nullcontext(out) if out else _kept_for_forfeits() as folder,
        closing(local_workers(spec, len(programs), game_settings, machines)) as worker_pool,
    ):
        typed = {program.name: text for program, text in zip(programs, bots, strict=True)}
        versions = tuple(BotVersion(each.name, each.content_hash) for each in programs)
        toolchains = {f"the toolchain of {each.name}": each.toolchain for each in programs if each.toolchain}
        experiment = Experiment(command, versions, {**terms, **toolchains}, typed)
        chosen = {bot.spec.name: bot.spec.entry for bot in pinned}
        with open_experiment(folder, experiment, game_settings, spec.kind, seed) as results:
            with results.transaction():
                results.add_image_contents(contents_by_identity(pinned))
            setup = Setup(programs, ExperimentRun(results, worker_pool), typed.__getitem__, chosen)
            options = OptionCheck(results, pinned, tuned)
            setup.run.after_block = options.after_block
            with _telling_how_it_ended(setup, can_resume=bool(out)):
                yield setup
                options.at_end()


@contextmanager
def _kept_for_forfeits() -> Iterator[Path]:
    """A temporary results folder, which stays only if it has a forfeit to look at."""
    folder = Path(tempfile.mkdtemp(prefix="elevators-forfeits-"))
    try:
        yield folder
    finally:
        has_forfeits = False
        with suppress(BadInput, HostError), open_results(folder) as store:
            has_forfeits = bool(store.asked_forfeits())
        if not has_forfeits:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _telling_how_it_ended(setup: Setup, can_resume: bool) -> Iterator[None]:
    same_deals = f"For the same deals again, add --seed {shell.quote(setup.run.seed)}"
    try:
        yield
    except TooManyFaults as broken:
        _tell_broken(setup, broken.name)
        say(_so_far(setup) if setup.run.saved_games() else "There is no result.")
        say(same_deals)
        raise typer.Exit(1) from None  # the games that broke it stay to be looked at, until it is resumed
    except (BadInput, ResultsDeleted):
        raise
    except BaseException as error:
        with suppress(*WRITE_ERRORS):  # which may be why it stopped
            _tell_forfeits(setup)
        with suppress(*WRITE_ERRORS):  # of a store that cannot even be read, nothing is promised
            saved = setup.run.saved_games()
            if setup.so_far() or not saved:  # or else it had yet to take up the stored games
                error.add_note(_so_far(setup))
            if can_resume:
                error.add_note(_what_is_saved(setup.run, saved))
        if not can_resume:
            error.add_note(f"{same_deals}\nIt cannot be resumed, as it was started without --out DIR.")
        raise
    _tell_forfeits(setup)


def _what_is_saved(run: ExperimentRun, games: int) -> str:
    folder, seed = run.results.folder, shell.quote(run.seed)
    if games:
        return f"{games:,} games are saved in {folder}, with its seed {seed}. The same command carries on from there."
    return f"No game is saved in {folder}, only its seed {seed}. The same command starts again on the same deals."


def _require_outside_bots(out: Path, bots: Sequence[PinnedBot]) -> None:
    """A results folder is no part of a bot, so it may lie within one, but must not hold any of its files."""
    for bot in bots:
        is_within = bot.spec.kind == "path" and out.resolve().is_relative_to(bot.spec.where)
        if is_within and bot.source and any(file.is_relative_to(out.resolve()) for file in bot.source.files.values()):
            raise BadInput(f"{out} holds files of the bot {bot.spec.name}. Choose another folder with --out.")


def _tell_broken(setup: Setup, name: str) -> None:
    store = setup.run.results.read()
    bot = next(bot for bot in store.current_bots() if bot.name == name)
    _tell_forfeit(setup, next(store.faults(bot.id)), f"faults too much to be measured: {bot.grounds}. Its first fault")
    if not store.fault_counts(bot.id)[1]:  # no limit lets through a bot that cannot start
        say("A tournament would disqualify it. To measure it anyway, use --tournament with a higher limits.forfeits.")


def _tell_forfeits(setup: Setup) -> None:
    """Show the first forfeit of each of a few bots, in the games that count."""
    faults, previous = setup.run.finish(), ""
    setup.forfeits = Counter(entry.bot for entry in faults)
    for name, games in list(setup.forfeits.items())[:_FORFEITS_SHOWN]:
        first = next(entry for entry in faults if entry.bot == name)
        previous = _tell_forfeit(setup, first, f"forfeited {games:,} of its games. The first time", previous)
    if (others := len(setup.forfeits) - _FORFEITS_SHOWN) > 0:
        folder = shell.quote(setup.run.results.folder)
        say(f"{count(others, 'other')} forfeited too. To see them all: elevators faults {folder}")


def _tell_forfeit(setup: Setup, entry: FaultEntry, what: str, previous: str = "") -> str:
    """Show a forfeit and how to debug it, and return its account, which is not given twice running."""
    game, name, fault = entry
    program = next((program for program in setup.programs if program.name == name), setup.programs[0])
    say(f"{name} {what}: {fault.reason}")
    account = describe(fault.detail, fault.log, fault.causes, program.own_paths)
    say("    (as above)" if account == previous else account)
    words = [str(setup.run.results.folder), game, "--bot", setup.as_typed(name), "--seat", str(fault.seat)]
    words += ["--entry", file] if (file := setup.entries[program.name]) else []
    say(f"To see it again: elevators debug {shell.join(words)}")
    return account


def _so_far(setup: Setup) -> str:
    return f"So far: {so_far}." if (so_far := setup.so_far()) else "There is no result yet."


def whole_deals(games: int, players: int, opponents: int = 1, called: str = "") -> int:
    """The fewest deals that hold so many games and balance the seats. With `called`, say if that is more games."""
    deals = opponents * -(-games // (players * opponents))
    if called and deals * players != games:
        say(f"{called} {games} is rounded up to {deals * players}, so that every bot has every seat equally often.")
    return deals


def interval(estimate: Estimate) -> str:
    low, high = estimate.low, estimate.high
    return f"{-math.inf if low is None else low:+.0f} to {math.inf if high is None else high:+.0f}"


def elo_in_words(estimate: Estimate) -> str:
    return f"{estimate.elo:+z.0f} Elo (95%: {interval(estimate)})"


def elo_as_json(estimate: Estimate) -> dict[str, float | None]:
    keys = ("elo", "elo_low", "elo_high")
    return {key: None if value is None else round(value, 1) for key, value in zip(keys, estimate, strict=True)}


def caption(so_far: str, in_hand: float) -> str:
    """A line of progress. Games are played side by side, so many are under way before any has a result."""
    if so_far:
        return so_far + f"; {int(in_hand):,} more under way" * (in_hand >= 1)
    return f"{in_hand:,.1f} games' worth of moves played, no result yet" if in_hand >= 0.1 else "starting the bots"
