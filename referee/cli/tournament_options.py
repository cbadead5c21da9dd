"""Read the tournament file that a command was given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import typer

from referee.config.tournament_file import clean_name, load_tournament
from referee.handin.source_files import known_languages
from referee.model.languages import Language
from referee.model.settings import MOVE_MS_RANGE, GameSettings, Limits, Tournament
from referee.submissions.registry import Registry, open_registry, orphaned_folder
from referee.util.errors import BadInput
from referee.util.news import say


def settings_to_play(
    file: Path | None, players: int | None, move_ms: float | None, *, default_players: int, named: int = 0
) -> GameSettings:
    """Take the seats and the clock from their flags, else from the file, else by default, and say which.

    A table grows to hold the players that are `named` for a seat each, unless --players forbids it.
    """
    found = load_tournament(file).game_settings if file else GameSettings(default_players)
    seats, origin = (players, "from --players") if players else (found.players, _origin(file))
    if players and players < named:
        raise BadInput(f"--players {players} is too few seats for {named} players. Leave it out, or name fewer bots.")
    if seats < named or (seats == named and not (players or file)):
        seats, origin = named, "one for each player"
    if file and seats != found.players:
        origin += f", though {file} has {found.players}"
    limits, clock = _clock(found.limits, _origin(file), move_ms)
    say(f"Playing at {seats} seats ({origin}), with {clock}.")
    return replace(found, players=seats, limits=limits)


def limits_to_play(file: Path | None, move_ms: float | None, recorded: Limits | None = None) -> Limits:
    """The same for a command that does not choose its seats. The limits `recorded` with a game replace the defaults."""
    found = load_tournament(file).game_settings.limits if file else recorded or Limits()
    limits, clock = _clock(found, "as in that game" if recorded and not file else _origin(file), move_ms)
    say(f"Playing with {clock}.")
    return limits


def _clock(limits: Limits, origin: str, move_ms: float | None) -> tuple[Limits, str]:
    reserve = f"{limits.reserve_ms:,g} ms in reserve ({origin})"
    if move_ms is None:
        return limits, f"{limits.move_ms:,g} ms a move and {reserve}"
    least, most = MOVE_MS_RANGE
    if not least <= move_ms <= most:
        raise BadInput(f"--move-ms must be from {least} to {most}, not {move_ms:g}.")
    return replace(limits, move_ms=move_ms), f"{move_ms:,g} ms a move (from --move-ms) and {reserve}"


def _origin(file: Path | None) -> str:
    return f"from {file}" if file else "by default"


def languages_from(file: Path | None) -> Sequence[Language]:
    """For an author's own games, where an opponent may be in a language that the tournament does not offer."""
    return known_languages(load_tournament(file).languages if file else ())


def load_contest(file: Path | None) -> Tournament:
    """Read a tournament file whose entries matter, and warn if they seem to have been left behind by a new name."""
    tournament = load_tournament(file or Path("tournament.yaml"))
    if warning := orphaned_folder(tournament):
        say(warning)
    return tournament


def contest_of(context: typer.Context, file: Path | None) -> Tournament:
    """--tournament may stand before or after a subcommand."""
    return load_contest(file or context.obj)


@contextmanager
def registry_of(context: typer.Context, file: Path | None, create: bool = False) -> Iterator[Registry]:
    with open_registry(contest_of(context, file), create) as registry:
        yield registry


def checked_name(name: str) -> str:
    try:
        return clean_name(name)
    except ValueError as error:
        raise BadInput(f"That name will not do: {error}.") from None
