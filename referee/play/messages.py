"""Build the referee's messages. This is the only place where a game's cards become bytes for a bot."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from elevators import wire
from elevators._proto import arena_pb2 as pb
from elevators.cards import FAMILIES
from elevators.packed_turn import pack_turn
from elevators.packed_view import PackedView
from elevators.setups import setup_for
from referee.model.settings import GameSettings
from referee.play.game import Game


class Position(Protocol):
    """A turn that a bot can be asked about: that of a game in progress, or a recorded one."""

    @property
    def handle(self) -> int: ...

    def view_and_seed(self) -> tuple[PackedView, int]: ...


def welcome(game_settings: GameSettings) -> pb.RefereeMessage:
    limits, owners = game_settings.limits, setup_for(game_settings.players, game_settings.ruleset).owners
    message = pb.Welcome(
        protocol=wire.PROTOCOL,
        players=game_settings.players,
        ruleset=wire.ruleset_message(game_settings.ruleset),
        owners=[owners.get(family, -1) for family in FAMILIES],
        limits=pb.Limits(
            move_ms=limits.move_ms,
            reserve_ms=limits.reserve_ms,
            startup_s=limits.startup_s,
            memory_mb=limits.memory_mb,
            wall_s=limits.wall_s,
            warmup_ms=limits.warmup_ms,
        ),
    )
    return pb.RefereeMessage(welcome=message)


def turn_request(
    games: Sequence[Position], ids: Sequence[int], allowed: float, share: float, packed: bool = False
) -> pb.RefereeMessage:
    """Asks for a move in each game. Turns are `packed` only for a bot that has asked for that."""
    message = pb.RefereeMessage(request=pb.Request(allowed_ms=allowed * 1000, share_ms=share * 1000))
    add_turn, add_packed_turn = message.request.turns.add, message.request.packed_turns.append
    for turn_id, game in zip(ids, games, strict=True):
        view, seed = game.view_and_seed()
        if packed:
            add_packed_turn(pack_turn(turn_id, game.handle, view, seed))
        else:
            turn = add_turn()
            turn.id, turn.game, turn.seed = turn_id, game.handle, seed
            wire.write_view(view, turn)
    return message


def games_over(seats: Mapping[Game, int], allowed: float) -> pb.RefereeMessage:
    """Tells a bot how these games ended for its seat in each."""
    request = pb.Request(allowed_ms=allowed * 1000)
    for game, seat in seats.items():
        forfeit = game.faults[seat].reason if seat in game.faults else ""
        request.ended.add(game=game.handle, seat=seat, scores=game.state.scores, ranks=game.ranks, forfeit=forfeit)
    return pb.RefereeMessage(request=request)
