//! A whole game, hidden cards included.

use std::sync::Arc;

use crate::deal::{Dealer, Hand, PileCards};
use crate::history::{Log, pack_move, pack_opening};
use crate::moves::Position;
use crate::queues::place_last;
use crate::row::Row;
use crate::setup::{MAX_SEATS, ROUNDS};
use crate::view::DEFAULT_CPU_BUDGET;
use crate::{
    Card, CardSet, Deal, Elevator, IllegalDeal, IllegalMove, Move, Pile, Rng, Setup, View,
};

/// A third of a kind leaves at once, so a queue holds two of each and the card just played.
pub(crate) type Queue = Row<Card, 15>;

/// How a game ended, by seat. Ranks run 1, 1, 3.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    pub scores: Vec<i32>,
    pub ranks: Vec<usize>,
}

/// A whole game. A clone allocates nothing, and has the same hidden cards and the same deals to come.
#[derive(Clone, Debug)]
pub struct State {
    pub(crate) setup: Arc<Setup>,
    pub(crate) dealer: Dealer,
    pub(crate) round: usize,
    pub(crate) seat: usize,
    pub(crate) turns_left: usize,
    /// Sorted, or their backs would tell which card is the older.
    pub(crate) hands: [Hand; MAX_SEATS],
    pub(crate) queues: [Queue; 3],
    pub(crate) piles: [PileCards; 3],
    /// Five cards of a kind make one set at most.
    pub(crate) sets: Row<CardSet, 7>,
    /// Of the finished rounds.
    pub(crate) scores: [i32; MAX_SEATS],
    pub(crate) logs: [Log; ROUNDS],
    /// By seat, the card left over from each finished round.
    pub(crate) kept: [Row<Card, { ROUNDS - 1 }>; MAX_SEATS],
}

impl State {
    /// A new game. The same `seed` gives the same deals on every machine, but not those that Python deals.
    pub fn new(setup: impl Into<Arc<Setup>>, seed: u64) -> Self {
        let setup = setup.into();
        let dealer = Dealer::seeded(&setup, seed);
        Self::dealt_by(setup, dealer)
    }

    /// A new game with a given deal for each round, such as those of a recorded game.
    pub fn from_deals(setup: impl Into<Arc<Setup>>, deals: [Deal; 3]) -> Result<Self, IllegalDeal> {
        let setup = setup.into();
        let dealer = Dealer::given(&setup, deals)?;
        Ok(Self::dealt_by(setup, dealer))
    }

    fn dealt_by(setup: Arc<Setup>, dealer: Dealer) -> Self {
        let mut state = Self {
            setup,
            dealer,
            round: 0,
            seat: 0,
            turns_left: 0,
            hands: [Row::EMPTY; MAX_SEATS],
            queues: [Row::EMPTY; 3],
            piles: [Row::EMPTY; 3],
            sets: Row::EMPTY,
            scores: [0; MAX_SEATS],
            logs: [Row::EMPTY; ROUNDS],
            kept: [Row::EMPTY; MAX_SEATS],
        };
        state.begin_round(0, 0);
        state
    }

    pub fn players(&self) -> usize {
        self.setup.players
    }

    /// 0, 1 or 2.
    pub fn round(&self) -> usize {
        self.round
    }

    /// The seat to move.
    pub fn seat(&self) -> usize {
        self.seat
    }

    /// In this round, for all seats. After the last, the round is scored and the next is dealt.
    pub fn turns_left(&self) -> usize {
        self.turns_left
    }

    pub fn is_over(&self) -> bool {
        self.turns_left == 0
    }

    /// Panics if there is no such seat.
    pub fn hand(&self, seat: usize) -> &[Card] {
        &self.hands[..self.players()][seat]
    }

    /// Door first.
    pub fn queues(&self) -> [&[Card]; 3] {
        self.queues.each_ref().map(|queue| &queue[..])
    }

    /// Top first.
    pub fn piles(&self) -> [&[Card]; 3] {
        self.piles.each_ref().map(|pile| &pile[..])
    }

    /// This round's, one for each queue.
    pub fn elevators(&self) -> &[Elevator] {
        &self.setup.elevators[self.round]
    }

    /// Those taken in this round.
    pub fn sets(&self) -> &[CardSet] {
        &self.sets
    }

    /// Each seat's total from the finished rounds.
    pub fn scores(&self) -> &[i32] {
        &self.scores[..self.players()]
    }

    /// Each seat's total if the elevators left now.
    pub fn projected_scores(&self) -> Vec<i32> {
        if self.is_over() {
            return self.scores().into();
        }
        let totals = self.scores().iter().zip(self.round_scores());
        totals.map(|(earlier, now)| earlier + now).collect()
    }

    /// `None` until the end.
    pub fn outcome(&self) -> Option<Outcome> {
        let scores = self.scores();
        let rank = |own| 1 + scores.iter().filter(|&other| other > own).count();
        self.is_over().then(|| Outcome {
            scores: scores.into(),
            ranks: scores.iter().map(rank).collect(),
        })
    }

    /// As in a view, for the seat to move. Empty once the game is over.
    pub fn legal_moves(&self) -> Vec<Move> {
        if self.is_over() {
            return Vec::new();
        }
        self.position().legal_moves()
    }

    /// `legal_moves()[rng.below(len)]` without making the list, or `None` once the game is over.
    pub fn random_move(&self, rng: &mut Rng) -> Option<Move> {
        (!self.is_over()).then(|| self.position().one_move(|count| rng.below(count)))
    }

    /// What the seat to move knows. Panics once the game is over.
    pub fn view(&self) -> View {
        assert!(!self.is_over(), "the game is over, so no seat is to move");
        let backs = |hand: &Hand| hand.iter().map(|card| card.family).collect();
        let logs = &self.logs[..=self.round];
        let has_history = logs.iter().any(|log| !log.is_empty());
        View {
            setup: self.setup.clone(),
            seat: self.seat,
            round: self.round,
            turns_left: self.turns_left,
            hand: self.hands[self.seat].to_vec(),
            hand_backs: self.hands[..self.players()].iter().map(backs).collect(),
            queues: self.queues().map(Vec::from),
            piles: self.piles().map(|pile| Pile {
                size: pile.len(),
                back: pile.first().map(|card| card.family),
            }),
            sets: self.sets.to_vec(),
            scores: self.scores().into(),
            kept: self.kept[self.seat].to_vec(),
            history: logs
                .iter()
                .filter(|_| has_history)
                .map(|log| log.to_vec())
                .collect(),
            cpu_budget: DEFAULT_CPU_BUDGET,
        }
    }

    /// Make the move for the seat whose turn it is. An illegal move changes nothing.
    pub fn play(&mut self, chosen: &Move) -> Result<(), IllegalMove> {
        if self.is_over() {
            return Err(IllegalMove("the game is over".into()));
        }
        self.position().check(chosen)?;
        let seat = self.seat;

        // Cut in or drag, and take a set.
        let queue = &mut self.queues[chosen.queue];
        queue.push(chosen.card);
        if let Some(cards) = place_last(queue, chosen.drag) {
            queue.drop_last(3);
            self.sets.push(CardSet { seat, cards });
        }

        // Draw.
        let hand = &mut self.hands[seat];
        let other = hand[usize::from(hand[0] == chosen.card)];
        let drawn = chosen.pile.map(|pile| self.piles[pile].take_first());
        *hand = match drawn {
            Some(drawn) => {
                let (pair, first) = ([other, drawn], usize::from(drawn.number() < other.number()));
                Row::of(&[pair[first], pair[1 - first]])
            }
            None => Row::of(&[other]),
        };

        // Pass the turn.
        if !self.logs[self.round].is_empty() {
            self.logs[self.round].extend(&pack_move(chosen, drawn));
        }
        self.seat = if seat + 1 == self.players() {
            0
        } else {
            seat + 1
        };
        self.turns_left -= 1;
        if self.turns_left == 0 {
            self.end_round();
        }
        Ok(())
    }

    fn position(&self) -> Position<'_, Queue> {
        let [first, second, third] = &self.piles;
        Position {
            hand: &self.hands[self.seat],
            queues: &self.queues,
            has_cards: [!first.is_empty(), !second.is_empty(), !third.is_empty()],
        }
    }

    fn round_scores(&self) -> [i32; MAX_SEATS] {
        self.setup
            .score(self.round, &self.queues, self.sets.iter().copied())
    }

    fn begin_round(&mut self, round: usize, starter: usize) {
        let dealt = self.dealer.deal(&self.setup, round);
        (self.round, self.seat, self.turns_left) = (round, starter, self.setup.turns());
        (self.hands, self.piles) = (dealt.hands, dealt.piles);
        self.queues = dealt.openers.map(|card| Row::of(&[card]));
        self.sets = Row::EMPTY;
        self.logs[round] = Row::of(&pack_opening(starter, dealt.openers));
    }

    fn end_round(&mut self) {
        let earned = self.round_scores();
        for (total, earned) in self.scores.iter_mut().zip(earned) {
            *total += earned;
        }
        if self.round + 1 == ROUNDS {
            return;
        }
        for (kept, hand) in self.kept.iter_mut().zip(&self.hands) {
            kept.extend(hand.get(..1).unwrap_or_default());
        }
        // Turns are equal, so play has come back to the starter; min_by_key keeps the earliest of tied seats.
        let order = (0..self.players()).map(|step| (self.seat + step) % self.players());
        let leader = order.min_by_key(|&seat| -earned[seat]);
        self.begin_round(self.round + 1, leader.expect("a game has seats"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ruleset;

    fn new_game(players: usize, seed: u64) -> State {
        State::new(Setup::new(players, &Ruleset::default()), seed)
    }

    /// With the hand and one other card, in any queue, dragging anybody and drawing from any pile, or from none.
    fn near_misses(state: &State) -> Vec<Move> {
        let (hand, stranger) = (
            state.hand(state.seat),
            state.hand((state.seat + 1) % state.players())[0],
        );
        let mut moves = Vec::new();
        for card in [hand[0], hand[1], stranger] {
            let relatives = Card::all().filter(|other| other.family == card.family);
            let drags = relatives.chain(state.queues[0].first().copied()).map(Some);
            for drag in drags.chain([None]) {
                for queue in 0..4 {
                    let piles = [None, Some(0), Some(1), Some(2), Some(3)];
                    moves.extend(piles.map(|pile| Move {
                        card,
                        queue,
                        drag,
                        pile,
                        note: String::new(),
                    }));
                }
            }
        }
        moves
    }

    #[test]
    fn just_the_legal_moves_can_be_played_and_the_others_change_nothing() {
        let (mut state, mut rng) = (new_game(2, 1), Rng::new(1));
        while let Some(chosen) = state.random_move(&mut rng) {
            let (legal, mut refuser) = (state.legal_moves(), state.clone());
            for candidate in near_misses(&state) {
                if legal.contains(&candidate) {
                    state.clone().play(&candidate).unwrap();
                } else {
                    assert!(refuser.play(&candidate).is_err(), "{candidate}");
                }
            }
            assert_eq!(format!("{refuser:?}"), format!("{state:?}"));
            state.play(&chosen).unwrap();
            if state.is_over() {
                assert_eq!(
                    state.play(&chosen).unwrap_err().to_string(),
                    "the game is over"
                );
            }
        }
        assert_eq!(state.legal_moves(), []);
        assert_eq!(state.projected_scores(), state.outcome().unwrap().scores);
    }

    #[test]
    fn a_random_move_is_a_random_entry_of_the_legal_moves() {
        for seed in 0..30 {
            let (mut state, mut rng) = (new_game(2 + seed as usize % 3, seed), Rng::new(seed));
            while state.outcome().is_none() {
                let moves = state.legal_moves();
                let chosen = &moves[rng.clone().below(moves.len())];
                assert_eq!(state.random_move(&mut rng).as_ref(), Some(chosen));
                state.play(chosen).unwrap();
            }
        }
    }

    #[test]
    fn a_clone_has_the_same_deals_to_come_and_another_seed_has_not() {
        let end = |mut state: State| {
            while let Some(chosen) = state.random_move(&mut Rng::new(0)) {
                state.play(&chosen).unwrap();
            }
            state.logs.map(|log| log.to_vec())
        };
        let state = new_game(4, 1);
        assert_eq!(end(state.clone()), end(state));
        assert_ne!(end(new_game(4, 1)), end(new_game(4, 2)));
    }
}
