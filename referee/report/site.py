"""Write a tournament's static site."""

from pathlib import Path

from referee.report import replay_selection
from referee.report.analysis import Analysis, analyse
from referee.report.folder import replacing
from referee.report.pages import Pages
from referee.report.rendering import BUNDLES, bundle, render
from referee.report.replay_page import replay_page
from referee.report.rules_page import rules_values
from referee.standings.compute import Standings
from referee.store.damaged_games import replaying
from referee.store.reader import Reader


def write_report(store: Reader, standings: Standings, out: Path, analysis: Analysis | None = None) -> Path:
    """Write the site, and return its front page."""
    store, game_settings = store.without_notes().public(), store.settings.game_settings
    with replacing(out / "report") as draft:
        for part in ("assets", "bots", "games"):
            (draft / part).mkdir()
        for name in BUNDLES:
            if not name.startswith("play."):  # those are for a person's own game
                _write(draft / "assets" / name, bundle(name))
        analysis = analysis or analyse(store, standings)
        pages = Pages(standings, analysis, game_settings)
        _write(draft / "index.html", render("index.html", **pages.front()))
        _write(draft / "rules.html", render("rules.html", standings=standings, **rules_values(game_settings)))
        for place, label in enumerate(pages.labels):
            _write(draft / "bots" / label.page, render("bot.html", **pages.bot(place)))
        replayed = [key for key, listed in analysis.games.items() if listed.has_page]
        for _, game in replay_selection.load_games(store, replayed):
            with replaying(game):
                page = replay_page(game, game_settings.ruleset, standings.name, standings.final)
            _write(draft / "games" / f"{game.id}.html", page)
    return out / "report" / "index.html"


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")
