import random

import pytest

from elevators import Bot, Ruleset, State, View
from elevators._proto import arena_pb2 as pb
from elevators.client import Answerer
from elevators.packed_turn import legal_moves_of, pack_turn, read_numbers, unpack_view
from elevators.state import pack_view
from referee.model.games import ScheduledGame
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import GameSettings
from referee.model.units import Unit
from referee.play import running_bot
from referee.play.bot_pool import BotPool
from referee.play.game import Game
from referee.play.messages import turn_request, welcome
from referee.play.play_unit import play_unit
from referee.play.player import RandomPlayer
from tests.helpers import write_bot
from tests.play.faulty_bots import RAW


def each_turn(players):
    game = Game(ScheduledGame("id", b"seed", tuple(range(players))), GameSettings(players))
    while game.mover is not None:
        yield game
        game.play(game.stand_in_move())


def as_the_proto_says(turn):
    """A Turn packed by the comment in arena.proto."""
    numbers = [(turn.id, 8), (turn.game, 8), (turn.seed, 8), (turn.seat, 1), (turn.round, 1), (turn.turns_left, 1)]
    numbers += [(len(turn.scores), 1), *((score, 4) for score in [*turn.scores, 0, 0][:4])]
    lists = [turn.hand, *turn.queues, turn.pile_sizes, turn.pile_backs, turn.sets, turn.kept]
    head = b"".join(number.to_bytes(size, "little") for number, size in numbers)
    return head + b"\xff".join([*lists, *turn.hand_backs, *turn.history])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_packed_turn_is_the_plain_one_in_the_documented_layout(players):
    for game in each_turn(players):
        plain, packed = (turn_request([game], [7], 1, 1, form).request for form in (False, True))
        assert (plain.packed_turns, len(packed.turns)) == ([], 0)
        (turn,) = packed.packed_turns
        assert turn == as_the_proto_says(plain.turns[0])
        assert read_numbers(turn) == (7, game.handle, game.seeds[game.turn])
        assert (unpack_view(turn), legal_moves_of(turn)) == (pack_view(game.state), game.state.legal_moves)


def test_numbers_may_hold_the_byte_that_parts_the_lists():
    view, most = pack_view(State(3, seed=1))._replace(scores=(255, 2**32 - 1, 0)), 2**64 - 1
    turn = pack_turn(most, most, view, most)
    assert (read_numbers(turn), unpack_view(turn)) == ((most, most, most), view)


def test_a_position_without_its_history_comes_through():
    view = View.from_text("round: 2\nhand: red-girl blue-boy", Ruleset())._packed
    assert unpack_view(pack_turn(1, 1, view, 0)) == view


def test_the_sdk_sees_and_answers_the_same_in_either_form():
    seen = []

    class Looks(Bot):
        def play(self, view):
            seen.append(str(view))
            return random.Random(str(view)).choice(view.legal_moves)

    answerer = Answerer(Looks, welcome(GameSettings(3)).welcome)
    for game in each_turn(3):
        answers = [
            answerer.reply(turn_request([game], [7], 1, 1, form).request).reply.answers for form in (False, True)
        ]
        (plain,), (packed,) = answers
        plain.cpu_us = packed.cpu_us
        assert plain == packed != pb.Answer(turn=7, cpu_us=packed.cpu_us, error=packed.error)
        assert seen[-2:] == [str(game.state.view(game.seeds[game.turn]))] * 2


@pytest.mark.parametrize("asks", [True, False])
def test_only_a_bot_that_asks_gets_packed_turns(tmp_path, monkeypatch, asks):
    sent = []
    monkeypatch.setattr(running_bot, "turn_request", lambda *given: sent.append(turn_request(*given)) or sent[-1])
    write_bot(tmp_path, "bot") if asks else (tmp_path / "bot.py").write_text(RAW.format("pass"))
    programs = (Program("bot", "", folder=tmp_path), Program("random", ""))
    with BotPool(SandboxSpec("process")) as bot_pool:
        unit = Unit(GameSettings(2), programs, (ScheduledGame("id", b"seed", (0, 1)),))
        assert play_unit(unit, bot_pool, local_players={1: RandomPlayer()}).games[0].faults == ()
    assert {(len(each.request.packed_turns), len(each.request.turns)) for each in sent} == {(1, 0) if asks else (0, 1)}
