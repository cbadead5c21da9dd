"""Seeds that follow from other seeds. Stored games are re-derived from these, so none may ever change."""

import hashlib
import struct

from elevators.ruleset import ROUNDS
from elevators.setups import turns_a_round


def turn_seeds(game_seed: bytes, players: int, purpose: bytes = b"turns") -> tuple[int, ...]:
    """A number for each turn. Knowing any of them tells nothing of the others or of the deal."""
    turns = ROUNDS * turns_a_round(players)
    return struct.unpack(f">{turns}Q", hashlib.shake_256(purpose + b"\0" + game_seed).digest(8 * turns))


def game_seed(seed: str, number: int = 0) -> bytes:
    return hashlib.sha256(f"{number}\0{seed}".encode(errors="replace")).digest()


def seed_hash(secret: str) -> str:
    """The hash that standings publish, so that an organiser can prove afterwards which seed was used."""
    return hashlib.sha256(secret.encode()).hexdigest()


def game_handle(game_seed: bytes) -> int:
    """What a bot knows a game by. It tells nothing of the schedule, the opponents or the deal."""
    return int.from_bytes(hashlib.shake_256(b"handle\0" + game_seed).digest(8)) or 1
