"""Write a tournament's site."""

from pathlib import Path
from typing import Any, NamedTuple

from referee.model.faults import Reason
from referee.report import head_to_head, rank_confidence, replay_selection
from referee.report.elo_axis import EloAxis
from referee.report.folder import replacing
from referee.report.point_sources import Sources
from referee.report.rendering import BUNDLES, bundle, render
from referee.report.replay_page import replay_page
from referee.report.tally import GameKey, Tally, tally_games
from referee.schedule.games import balanced_games
from referee.standings.compute import Standings
from referee.standings.formats import footnotes, settle_notes, summary
from referee.standings.move_times import move_times_by_bot
from referee.store.reader import Reader
from referee.util.text import file_stem, one_line


class Label(NamedTuple):
    """How other pages name a bot and link to it."""

    rank: int
    name: str
    page: str


class Listed(NamedTuple):
    """What a bot's page tells of a game."""

    id: str
    seats: tuple[str, ...]
    scores: tuple[int, ...]
    ranks: tuple[int, ...]
    faults: dict[int, tuple[Reason, int | None]]  # by seat, with the turn
    has_page: bool


def write_report(store: Reader, standings: Standings, out: Path) -> Path:
    """Write the site, and return its front page."""
    store, bots = store.public(), len(standings.bots)
    with replacing(out / "report") as draft:
        for part in ("assets", "bots", "games"):
            (draft / part).mkdir()
        for name in BUNDLES:
            _write(draft / "assets" / name, bundle(name))
        tally = tally_games(store, standings, replay_selection.games_listed(bots), replay_selection.games_sampled(bots))
        shared = {
            "standings": standings,
            "labels": [Label(bot.rank, one_line(bot.name), f"{file_stem(bot.name)}.html") for bot in standings.bots],
            "gaps": rank_confidence.gaps(standings),
        }
        _write(draft / "index.html", _front_page(store, standings, tally, shared))
        games = _write_replays(store, standings, tally, draft / "games")
        sources = replay_selection.sample_sources(store, standings, tally)
        field = Sources()
        for sampled in sources.values():
            field.add(sampled)
        shared |= {
            "field": field,
            "move_times": move_times_by_bot(store),
            "game_settings": store.settings.game_settings,
        }
        for place, bot in enumerate(standings.bots):
            page = render("bot.html", **shared, **_about(tally, place, games), bot=bot, sources=sources[bot.name])
            _write(draft / "bots" / f"{file_stem(bot.name)}.html", page)
    return out / "report" / "index.html"


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")


def _front_page(store: Reader, standings: Standings, tally: Tally, shared: dict[str, Any]) -> str:
    mapped = min(len(standings.bots), head_to_head.MOST_BOTS)
    grid = picture = None
    if mapped <= head_to_head.TABLE_BOTS:
        grid = [{row.opponent: row for row in head_to_head.meetings(tally, bot)} for bot in range(mapped)]
    else:
        picture = {name: getattr(tally, name)[:mapped, :mapped].tolist() for name in ("ahead", "level")}
    return render(
        "index.html",
        **shared,
        summary=summary(standings),
        footnotes=footnotes(standings),
        axis=EloAxis(standings.bots),
        games_a_table=store.settings.games,
        balanced_games=balanced_games,
        settle_notes=settle_notes(standings),
        mapped=mapped,
        grid=grid,
        picture=picture,
    )


def _write_replays(store: Reader, standings: Standings, tally: Tally, folder: Path) -> dict[GameKey, Listed]:
    keys = replay_selection.listed_games(tally, len(standings.bots))
    replayed, games = set(keys[: replay_selection.MAX_REPLAYS]), {}
    for key, game in replay_selection.load_games(store, keys):
        if key in replayed:
            with replay_selection.replaying(game):
                _write(
                    folder / f"{game.id}.html", replay_page(game, store.settings.game_settings.ruleset, standings.name)
                )
        faults = {fault.seat: (fault.reason, fault.turn) for fault in game.faults}
        games[key] = Listed(game.id, game.seats, game.scores, game.ranks, faults, key in replayed)
    return games


def _about(tally: Tally, place: int, games: dict[GameKey, Listed]) -> dict[str, Any]:
    met = head_to_head.meetings(tally, place)
    by_seat = (tally.seated, tally.wins, tally.points, tally.ranks)
    return {
        "place": place,
        "opponents": len(met),
        "meetings": head_to_head.nearest_meetings(met, place),
        "by_seat": zip(*(totals[place].tolist() for totals in by_seat), strict=True),
        "best": [games[key] for key in tally.best.of(place)],
        "worst": [games[key] for key in tally.worst.of(place)],
        "forfeited": [games[key] for key in tally.forfeited.of(place)],
    }
