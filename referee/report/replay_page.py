"""One game as a page."""

from pathlib import Path

from elevators import Ruleset
from referee.model.games import GameRecord
from referee.report.rendering import render
from referee.report.replay_data import replay_data
from referee.util.errors import BadInput


def replay_page(game: GameRecord, ruleset: Ruleset, tournament: str | None = None, final: bool = False) -> str:
    """Render a game's page.

    With a tournament's name, a page of its site, which shares the site's assets. Without, it stands alone.
    """
    data = replay_data(game, ruleset)
    return render(
        "replay.html", game_id=game.id, names=game.seats, replay_data=data, tournament=tournament, final=final
    )


def write_replay_page(path: Path, game: GameRecord, ruleset: Ruleset) -> None:
    page = replay_page(game, ruleset)
    try:
        path.write_text(page, encoding="utf-8")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise BadInput(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that exists and can be written to."
        ) from None
