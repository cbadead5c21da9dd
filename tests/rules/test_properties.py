import itertools
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from elevators import Card, Family, IllegalMove, Move, Person, Ruleset, State
from elevators._proto import arena_pb2 as pb
from elevators.cards import CARDS, FAMILY_OF
from elevators.state import pack_view
from elevators.wire import read_view
from referee.model.deals import pack_deal
from referee.model.games import ScheduledGame
from referee.model.settings import GameSettings
from referee.play.game import Game
from referee.play.messages import turn_request

pytestmark = pytest.mark.parametrize("players", [2, 3, 4])
seeds = st.integers(0, 2**32)


def playthrough(state, seed):
    """The state before each move of a random game, which it plays to the end."""
    rng = random.Random(seed)
    while not state.is_over:
        yield state
        state.play(rng.choice(state.legal_moves))


def contents(state):
    return repr([getattr(state, name) for name in State.__slots__])


def cards_in(state):
    return sorted(itertools.chain(*state.hands, *state.queues, *state.piles, *(taken.cards for taken in state.sets)))


@given(seed=seeds)
def test_cards_are_conserved(players, seed):
    state = State(players, seed=seed)
    deck = cards_in(state)
    expected = {"red": 7, "blue": 7, "yellow": 7} | ({"green": 6} if players == 3 else {"green": 7, "brown": 7})
    assert Counter(card.family for card in set(deck)) == expected
    for _ in playthrough(state, seed):
        assert cards_in(state) == deck


@given(seed=seeds)
def test_turns_are_equal_and_one_card_stays_in_each_hand(players, seed):
    state = State(players, seed=seed)
    turns = Counter((state.round, state.seat) for _ in playthrough(state, seed))
    assert turns == dict.fromkeys(itertools.product(range(3), range(players)), {2: 15, 3: 7, 4: 7}[players])
    assert [len(hand) for hand in state.hands] == [1] * players
    assert state.legal_moves == []


@given(seed=seeds)
def test_the_earliest_top_scorer_starts_the_next_round(players, seed):
    *_, last = (state.view() for state in playthrough(State(players, seed=seed), seed))
    assert last.history[0].starter == 0
    for before, after in itertools.pairwise(last.history):
        order = [played.seat for played in before.moves[:players]]
        assert after.starter == next(seat for seat in order if before.scores[seat] == max(before.scores))
    assert last.scores == tuple(map(sum, zip(*(round.scores for round in last.history[:2]), strict=True)))


@given(seed=seeds, stop=st.integers(0, 62))
def test_only_legal_moves_are_taken_and_an_illegal_one_changes_nothing(players, seed, stop):
    state = next(itertools.islice(playthrough(State(players, seed=seed), seed), stop, None))
    before, legal = contents(state), set(state.legal_moves)
    cards = [*state.hands[state.seat], state.hands[state.seat - 1][0]]
    drags = [None, cards[0], *itertools.chain(*state.queues)]
    tried = {Move(*parts) for parts in itertools.product(cards, range(-1, 4), drags, [None, -1, 0, 1, 2, 3])}
    assert legal < tried
    for move in tried - legal:
        with pytest.raises(IllegalMove):
            state.play(move)
    assert contents(state) == before
    for move in legal:
        state.copy().play(move)
    assert contents(state) == before


def redealt(state, rng):
    """Independent of the SDK's sampler: shuffle every hidden card, keeping only the backs that show."""
    twin = state.copy()
    others = [seat for seat in range(state.players) if seat != state.seat]
    hidden = list(b"".join([*(twin._hands[seat] for seat in others), *twin._piles, twin._boxed]))
    rng.shuffle(hidden)

    def alike(card):
        hidden.remove(match := next(other for other in hidden if FAMILY_OF[other] == FAMILY_OF[card]))
        return match

    for seat in others:
        twin._hands[seat] = bytes(sorted(map(alike, twin._hands[seat])))
    twin._boxed = bytes(map(alike, twin._boxed))
    tops = [bytes(map(alike, pile[:1])) for pile in twin._piles]
    twin._piles = [top + bytes(hidden.pop() for _ in pile[1:]) for top, pile in zip(tops, twin._piles, strict=True)]
    twin._kept = tuple(kept if seat == state.seat else bytes(len(kept)) for seat, kept in enumerate(twin._kept))
    twin._seed = rng.randbytes(16)
    return twin


@given(seed=seeds)
def test_redealing_the_hidden_cards_leaves_the_bytes_sent_unchanged(players, seed):
    rng = random.Random(seed)
    game = Game(ScheduledGame("id", rng.randbytes(32), tuple(range(players))), GameSettings(players))
    changed = 0
    while game.mover is not None:
        real, sent = game.state, turn_request([game], [1], 1, 1).SerializeToString()
        packed = turn_request([game], [1], 1, 1, packed=True)
        game.state = redealt(real, rng)
        changed += game.state.hands != real.hands
        assert turn_request([game], [1], 1, 1).SerializeToString() == sent
        assert turn_request([game], [1], 1, 1, packed=True) == packed
        assert game.scheduled.seed[:8] not in sent + packed.SerializeToString()
        game.state = real
        (turn,) = pb.RefereeMessage.FromString(sent).request.turns
        assert (turn.id, turn.game, turn.seed, read_view(turn)) == (
            1,
            game.handle,
            game.seeds[game.turn],
            pack_view(real),
        )
        game.play(rng.choice(real.legal_moves))
    assert changed > 10


def test_the_deal(players):
    families = {2: [["red", "blue"], ["yellow", "green"]]}.get(players) or [[f, f] for f in list(Family)[:players]]
    openers = Counter()
    for seed in range(600):
        state = State(players, seed=seed)
        assert [[card.family for card in hand] for hand in state.hands] == families
        assert all({card.person for card in hand} != {Person.LOST_CHILD} for hand in state.hands)
        assert [len(pile) for pile in state.piles] == {2: [10, 9, 9], 3: [6, 6, 6], 4: [8, 8, 8]}[players]
        openers.update(card.person for (card,) in state.queues)
        strict = State(players, seed=seed, ruleset=Ruleset(lost_child_may_start_queue=False))
        assert all(card.person != Person.LOST_CHILD for (card,) in strict.queues)
    assert all(200 < openers[person] < 315 for person in Person)  # 257 expected, with a deviation of 15


KNOWN_DEALS = {
    2: ("0001081417021b15220d231d1a0321111e0a0612160c181c05190920101f130b0f070e04", (35, 46)),
    3: ("000103080d1115021b171a0a0612160c180519091410130b0f070e04", (23, 16, 11)),
    4: ("000103080d1115171a021b22231d211e0a0612160c181c0519091420101f130b0f070e04", (18, 34, 13, 32)),
}


def test_a_seed_deals_the_same_cards_for_ever(players):
    """Stored games are replayed from their seeds, so a change here breaks every results folder."""
    state = State(players, seed="known")
    assert pack_deal(state).hex() == KNOWN_DEALS[players][0]
    while not state.is_over:
        state.play(state.legal_moves[-1])
    assert state.scores == KNOWN_DEALS[players][1]


def test_reprs_rebuild_their_values(players):
    moves = State(players, seed=1).legal_moves
    for value in [*moves, moves[0].with_note("it's"), *CARDS.values()]:
        assert eval(repr(value), {"Move": Move, "Card": Card}) == value
    assert [Move.from_text(str(move)) for move in moves] == moves
