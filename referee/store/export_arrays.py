"""`elevators export --arrays`: what each seat saw and did, as a file that `numpy.load` opens."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from elevators.learning import ENCODING_VERSION
from elevators.learning.imitation import GAMES_AT_ONCE, Recorded, recorded_examples, stops_for
from elevators.learning.replays import BrokenGame
from elevators.ruleset import ROUNDS
from elevators.setups import Setup, setup_for
from referee.model.games import GameRecord
from referee.store.array_archive import ArrayArchive
from referee.store.bot_names import versions_named
from referee.store.damaged_games import damaged_game
from referee.store.reader import Reader
from referee.util.errors import BadInput
from referee.util.files import replacing_file


def write_arrays(path: Path, store: Reader, bot: str | None, superseded: bool) -> tuple[int, int]:
    """Write the moves of one bot or of all, and return how many there are, and of how many games."""
    if path.suffix != ".npz":
        raise BadInput(f"--arrays writes a numpy archive, so give it a name that ends in .npz, not {path}.")
    name = None if bot is None else versions_named(store, bot)[0].name
    try:
        with replacing_file(path) as draft:
            return _write(draft, store, name, superseded)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise BadInput(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that exists and can be written to."
        ) from None


def _write(path: Path, store: Reader, bot: str | None, superseded: bool) -> tuple[int, int]:
    settings, moves, games = store.settings.game_settings, 0, 0
    setup = setup_for(settings.players, settings.ruleset)
    wanted = (game for game in store.without_notes().games(superseded) if bot is None or bot in game.seats)
    with ArrayArchive(path, flags=("observations", "masks")) as archive:
        while batch := list(itertools.islice(wanted, GAMES_AT_ONCE)):
            try:
                for part in recorded_examples(setup, _recorded(setup, batch, bot)):
                    indices, numbers = np.unique(part.games, return_inverse=True)  # a game may have no row
                    archive.extend(
                        ids=np.array([batch[index].id for index in indices]),
                        bots=np.array([batch[index].seats for index in indices]),
                        **part._replace(games=games + numbers)._asdict(),
                    )
                    moves, games = moves + len(numbers), games + len(indices)
            except BrokenGame as broken:
                raise damaged_game(batch[broken.index].id) from None
        if not moves:
            raise BadInput(f"These results hold no move by {bot or 'any bot'}, so nothing was written.")
        archive.write(version=np.array(ENCODING_VERSION))
    return moves, games


def _recorded(setup: Setup, games: Sequence[GameRecord], bot: str | None) -> Recorded:
    for game in games:
        if len(game.seats) != setup.players:
            raise damaged_game(game.id)
    deals = np.frombuffer(b"".join([game.deals for game in games]), np.uint8).reshape(len(games), ROUNDS, -1)
    moves = np.frombuffer(b"".join([game.moves for game in games]), np.uint8)
    return Recorded(
        deals[:, :, 1:],  # the starters follow from the scores
        np.stack(np.divmod(moves, 4), axis=1).reshape(len(games), -1, 4),  # see `pack_moves`
        np.array([game.scores for game in games]),
        np.array([game.ranks for game in games]),
        np.array([stops_for(setup, game.seats, {f.seat: f.turn for f in game.faults}, bot) for game in games]),
    )
