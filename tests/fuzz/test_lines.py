"""Whatever a lines bot writes is a move or its own failure, and whatever it is sent is JSON."""

import json
import re
from contextlib import suppress
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from elevators import Move, State
from elevators._proto import arena_pb2 as pb
from elevators.state import pack_view
from referee.model.settings import GameSettings
from referee.play import messages
from referee.play.answers import read_move
from referee.play.connection import Hangup
from referee.play.failures import Failure
from referee.play.lines_codec import LineEncoder, read_answer
from referee.play.lines_connection import LinesConnection
from tests.fuzz.damage import damaged

LINES = st.sampled_from(
    [b"ready\n", b"red-girl to 0\n", b"red-lost_child to 0 drag red-boy draw 2 # caf\xc3\xa9\r\n", b"red-boy 9 9\n"]
).flatmap(damaged) | st.binary(max_size=40)


def outcome(pieces, turns):
    """The moves that are read from these pieces of output, or the reason why none are."""
    connection = LinesConnection()
    connection.send(messages.welcome(GameSettings(2)))
    connection.hear(b"ready\n")
    assert connection.receive(0).HasField("ready")
    position = SimpleNamespace(handle=1, view_and_seed=lambda: (pack_view(State(2, seed=1)), 1))
    connection.send(messages.turn_request([position] * turns, range(turns), 1, 1, packed=True))
    for piece in filter(None, pieces):
        connection.hear(piece)
    try:
        reply = connection.receive(0) or connection.explain_silence(Failure("timeout", "too slow"))
    except Failure as failure:
        reply = failure
    if isinstance(reply, Failure):
        assert not re.search(r"[\x00-\x1f\x7f-\x9f]", reply.detail)
        return reply.reason
    assert [answer.turn for answer in reply.reply.answers] == list(range(turns))
    return [(read_move(answer), answer.note) for answer in reply.reply.answers]


@given(st.lists(LINES, max_size=4).map(b"".join), st.integers(1, 3), st.integers(1, 9))
def test_output_gives_the_same_moves_or_failure_in_any_pieces(output, turns, size):
    pieces = [output[at : at + size] for at in range(0, len(output), size)]
    assert outcome(pieces, turns) == outcome([output], turns)


@given(st.lists(LINES, max_size=3))
def test_only_the_word_ready_starts_a_bot(pieces):
    connection = LinesConnection()
    for piece in [*pieces, b""]:
        connection.hear(piece)
    with suppress(Failure, Hangup):
        assert connection.receive(0).HasField("ready")
        assert b"ready" in b"".join(pieces).lower()


@given(st.integers(2, 4), st.integers(0, 2**64 - 1), st.randoms(use_true_random=True))
def test_each_turn_is_json_whose_moves_read_back_as_the_legal_ones(players, seed, random):
    state, encoder = State(players, seed=seed), LineEncoder()
    assert json.loads(encoder.encode(messages.welcome(GameSettings(players))))["players"] == players
    position = SimpleNamespace(handle=seed, view_and_seed=lambda: (pack_view(state), seed))
    while not state.is_over:
        turn, view = json.loads(encoder.encode(messages.turn_request([position], [1], 1, 1))), state.view()
        assert (turn["hand"], turn["scores"]) == (list(map(str, view.hand)), list(view.scores))
        assert list(map(Move.from_text, turn["legal_moves"])) == list(view.legal_moves)
        move = random.choice(view.legal_moves)
        assert read_answer(str(move).encode(), answer := pb.Answer())
        assert read_move(answer) == move
        state.play(move)
