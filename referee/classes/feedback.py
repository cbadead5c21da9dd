"""Write each person's feedback page. It holds no other entrant's name, notes, times, output or faults' details."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from referee.classes.grades import Grade
from referee.model.faults import BY_ORGANISER, Fault
from referee.model.findings import FIX_HEADING
from referee.model.games import GameRecord
from referee.report.rendering import render
from referee.report.replay_page import replay_page
from referee.report.replay_selection import load_games
from referee.report.tally import tally_games
from referee.standings.compute import Standings
from referee.standings.faults import describe
from referee.standings.fixes import ADVICE, fix_for
from referee.standings.restarts import restarts_of
from referee.store.damaged_games import replaying
from referee.store.reader import FaultEntry, Reader
from referee.util.errors import BadInput
from referee.util.files import write_atomically
from referee.util.text import file_stem, local_time

_FAULTS_SHOWN = 5


def write_feedback(folder: Path, grades: Sequence[Grade], store: Reader, standings: Standings) -> None:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise BadInput(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from None
    tally, faults = tally_games(store, standings, listed=1, sampled=1), list(store.faults())
    banned = {bot.name for bot in store.current_bots() if bot.disqualified == BY_ORGANISER}
    ids = {bot.name: bot.id for bot in store.current_bots()}
    for grade in grades:
        replays, own = [], list[FaultEntry]()
        if bot := grade.bot:
            place, own = standings.bots.index(bot), [entry for entry in faults if entry.bot == bot.name]
            lists = {
                "Its best game": tally.best,
                "Its worst game": tally.worst,
                "A game that it forfeited": tally.forfeited,
            }
            titles = {key: title for title, games in reversed(lists.items()) for key in games.of(place)}
            for key, game in sorted(load_games(store, titles), key=lambda found: list(lists).index(titles[found[0]])):
                with replaying(game):
                    seen = _as_seen_by(game, bot.name, grade.against)
                    replays.append((titles[key], game.id, replay_page(seen, store.settings.game_settings.ruleset)))
        page = render(
            "feedback.html",
            standings=standings,
            grade=grade,
            is_banned=bool(bot and bot.name in banned),
            attempts=[(local_time(attempt.time)[:16], attempt) for attempt in reversed(grade.attempts)],
            faults=_commonest(own),
            restarts=restarts_of(store, ids[bot.name]) if bot else None,
            describe=describe,
            replays=replays,
        )
        write_atomically(folder / f"{file_stem(grade.person.bot)}.html", page)


def _as_seen_by(game: GameRecord, name: str, samples: Collection[str]) -> GameRecord:
    names = (each if each == name or each in samples else f"opponent {at}" for at, each in enumerate(game.seats))
    return replace(game.private_to(game.seats.index(name)), seats=tuple(names))


def _commonest(faults: Sequence[FaultEntry]) -> list[tuple[int, FaultEntry, str]]:
    """An example of each of the commonest kinds of fault, with their number and its account."""
    kinds = [(e.fault.reason, "".join(c for c in e.fault.detail[-200:] if not c.isdigit())) for e in faults]
    examples = [(times, faults[kinds.index(kind)]) for kind, times in Counter(kinds).most_common(_FAULTS_SHOWN)]
    return [(times, entry, _account(entry.fault)) for times, entry in examples]


def _account(fault: Fault) -> str:
    text = describe(fault.detail, fault.log, fault.causes)
    has_fix = fix_for(f"{fault.detail}\n{fault.log}", fault.causes)
    return text if has_fix else f"{text}\n{FIX_HEADING}{ADVICE[fault.reason]}"
