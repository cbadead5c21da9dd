"""Turn the bot ids in stored outcomes into places in a list of bots."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from referee.store.reader import Reader, StoredBot


def index_by_id(store: Reader, bots: Sequence[StoredBot]) -> NDArray[np.int16]:
    """An array with each bot's place in `bots` at its id, and -1 at that of any other."""
    index = np.full(max(store.bots, default=0) + 1, -1, np.int16)
    index[[bot.id for bot in bots]] = range(len(bots))
    return index
