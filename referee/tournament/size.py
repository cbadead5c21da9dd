"""Judge whether a field can be scheduled: too few bots, too many tables, and what to set then."""

from referee.model.programs import BotVersion
from referee.model.settings import Tournament
from referee.schedule.games import balanced_games
from referee.schedule.tables import MAX_TABLES, count_tables, teams
from referee.util.errors import BadInput
from referee.util.text import count

MAX_TOTAL_GAMES = 100_000_000
MAX_LIVE_TABLES = 50_000  # a live league saves its schedule again for every submission, which then takes a second
TABLES_PER_BOT = 12  # what is advised, and taken where submissions outgrow a file that sets none
_ADVISED_FROM_GAMES, _ADVISED_SAVING = 50_000, 10


def full_tables(tournament: Tournament) -> int:
    """The number of tables if every set of bots is one."""
    owners = {BotVersion(bot.name, ""): bot.owner for bot in tournament.bots}
    return count_tables(owners, tournament.game_settings.players)


def tables_for(tournament: Tournament, tables_per_bot: int | None) -> int:
    """About how many tables a fresh schedule has."""
    if tables_per_bot is None:
        return full_tables(tournament)
    return min(full_tables(tournament), -(-len(tournament.bots) * tables_per_bot // tournament.game_settings.players))


def check_field(tournament: Tournament) -> None:
    """Refuse a field with no table, or a file that itself lists more bots than can be played."""
    players, bots = tournament.game_settings.players, tournament.bots
    where = f"{tournament.file}, line {tournament.bots_line}"
    if len(bots) < players:
        raise BadInput(
            f"{where}: too few bots: a table seats {players}, and there are {len(bots)}. Add bots or lower `players`."
        )
    if not full_tables(tournament):
        owners = set(teams({BotVersion(bot.name, ""): bot.owner for bot in bots}).values())
        raise BadInput(
            f"{where}: too few owners: a table seats {players} bots of different owners, and there are "
            f"{len(owners)}. Add bots or lower `players`."
        )
    if not any(bot.submitted for bot in bots) and (excess := _excess(tournament)):
        raise BadInput(f"{where}: {excess}")


def must_go_sparse(tournament: Tournament, is_live: bool) -> bool:
    """Whether a file that sets no `tables_per_bot` has too many tables. In a live league fewer are too many."""
    if tournament.tables_per_bot is not None:
        return False
    return bool(_excess(tournament)) or (is_live and full_tables(tournament) > MAX_LIVE_TABLES)


def size_advice(tournament: Tournament, tables: int) -> str | None:
    """What to set, if a schedule of so many tables is far larger than a ranking needs."""
    fewer = tables_for(tournament, TABLES_PER_BOT)
    if tables < _ADVISED_SAVING * fewer or tables * tournament.games < _ADVISED_FROM_GAMES:
        return None
    games = min(balanced_games(tournament.games), Tournament.games)
    keys = f"`tables_per_bot: {TABLES_PER_BOT}`" + (f" and `games: {games}`" if games != tournament.games else "")
    advice = (
        f"This is far more games than a ranking needs. With {keys} in {tournament.file.name}, "
        f"a fresh schedule has {count(fewer, 'table')} and {count(fewer * games, 'game')}."
    )
    return advice if tournament.settle else f"{advice} `settle: {{top: 3}}` then plays on among the leaders alone."


def _excess(tournament: Tournament) -> str | None:
    tables, advice = tables_for(tournament, tournament.tables_per_bot), f"`tables_per_bot: {TABLES_PER_BOT}`"
    if tables > MAX_TABLES:
        return f"{tables:,} tables are over the limit of {MAX_TABLES:,}. Set {advice}."
    if tables * tournament.games > MAX_TOTAL_GAMES:
        fewer = f", or set {advice}" if tables_for(tournament, TABLES_PER_BOT) < tables else ""
        return (
            f"{count(tables, 'table')} of {tournament.games:,} games are over the limit of "
            f"{MAX_TOTAL_GAMES:,} games. Lower `games`{fewer}."
        )
    return None
