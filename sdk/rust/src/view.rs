//! What a player knows on its turn.

use std::sync::Arc;
use std::time::Duration;

use crate::{Card, Elevator, Family, Move, Setup, cards, pb, play_card};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pile {
    pub size: usize,
    /// The family of the top card, or `None` if the pile is empty.
    pub back: Option<Family>,
}

/// Three of a kind, and the seat that took them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CardSet {
    pub seat: usize,
    pub cards: [Card; 3],
}

/// The table after a move.
#[derive(Clone, Debug)]
pub struct Preview {
    pub queues: [Vec<Card>; 3],
    pub took: Option<CardSet>,
    /// Each seat's total if the elevators left then.
    pub scores: Vec<i32>,
}

/// Seats, rounds, queues and piles count from 0.
#[derive(Clone, Debug)]
pub struct View {
    pub setup: Arc<Setup>,
    pub seat: usize,
    pub round: usize,
    /// In this round, for all seats, this turn included.
    pub turns_left: usize,
    pub hand: Vec<Card>,
    /// The families in each seat's hand.
    pub hand_backs: Vec<Vec<Family>>,
    /// Door first.
    pub queues: [Vec<Card>; 3],
    pub piles: [Pile; 3],
    /// Those taken in this round.
    pub sets: Vec<CardSet>,
    /// Each seat's total from the finished rounds.
    pub scores: Vec<i32>,
    /// The card left in your hand at the end of each finished round.
    pub kept: Vec<Card>,
    /// Every move of each round so far, packed as `Turn.history` in `proto/arena.proto` describes.
    pub history: Vec<Vec<u8>>,
    /// This turn's fair share of CPU time.
    pub cpu_budget: Duration,
}

impl View {
    pub(crate) fn read(setup: Arc<Setup>, turn: pb::Turn, cpu_budget: Duration) -> Self {
        let card = |number| Card::from_number(number).expect("a card's number is from 1 to 35");
        let row = |numbers: &[u8]| numbers.iter().copied().map(card).collect();
        let families = |numbers: &Vec<u8>| {
            numbers
                .iter()
                .copied()
                .filter_map(Family::from_number)
                .collect()
        };
        let set = |bytes: &[u8]| CardSet {
            seat: bytes[0].into(),
            cards: [bytes[1], bytes[2], bytes[3]].map(card),
        };
        Self {
            setup,
            seat: turn.seat as usize,
            round: turn.round as usize,
            turns_left: turn.turns_left as usize,
            hand: row(&turn.hand),
            hand_backs: turn.hand_backs.iter().map(families).collect(),
            queues: [0, 1, 2].map(|queue| row(&turn.queues[queue])),
            piles: [0, 1, 2].map(|pile| Pile {
                size: turn.pile_sizes[pile].into(),
                back: Family::from_number(turn.pile_backs[pile]),
            }),
            sets: turn.sets.chunks(4).map(set).collect(),
            scores: turn.scores.iter().map(|&score| score as i32).collect(),
            kept: row(&turn.kept),
            history: turn.history,
            cpu_budget,
        }
    }

    /// A position for tests: your last turn of the first round, as red and blue against yellow and
    /// green, with the piles empty. Set its fields for any other.
    pub fn from_text(hand: &str, queues: [&str; 3]) -> Self {
        let hand = cards(hand);
        let backs = hand.iter().map(|card| card.family).collect();
        Self {
            setup: Arc::new(Setup::example()),
            seat: 0,
            round: 0,
            turns_left: 2,
            hand,
            hand_backs: vec![backs, vec![Family::Yellow, Family::Green]],
            queues: queues.map(cards),
            piles: [Pile {
                size: 0,
                back: None,
            }; 3],
            sets: Vec::new(),
            scores: vec![0, 0],
            kept: Vec::new(),
            history: Vec::new(),
            cpu_budget: Duration::from_millis(45),
        }
    }

    /// This round's, one for each queue.
    pub fn elevators(&self) -> &[Elevator] {
        &self.setup.elevators[self.round]
    }

    /// The cards that you have not seen in this round: in piles, in other hands, or boxed.
    pub fn unseen(&self) -> Vec<Card> {
        Card::all()
            .filter(|card| self.setup.players != 3 || card.family != Family::Brown)
            .filter(|card| !self.hand.contains(card))
            .filter(|card| !self.queues.iter().any(|queue| queue.contains(card)))
            .filter(|card| !self.sets.iter().any(|set| set.cards.contains(card)))
            .collect()
    }

    /// What one of `legal_moves` would do to the queues and the score.
    pub fn preview(&self, candidate: &Move) -> Preview {
        let mut queues = self.queues.clone();
        let took =
            play_card(&mut queues[candidate.queue], candidate.card, candidate.drag).map(|cards| {
                CardSet {
                    seat: self.seat,
                    cards,
                }
            });
        let sets = self.sets.iter().copied().chain(took);
        let mut scores = self.setup.round_scores(self.round, &queues, sets);
        for (score, earlier) in scores.iter_mut().zip(&self.scores) {
            *score += earlier;
        }
        Preview {
            queues,
            took,
            scores,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unseen_cards_are_not_in_the_hand_a_queue_or_a_set() {
        let mut view = View::from_text("red-girl red-mother", ["red-father", "", "red-grandma"]);
        let boys = cards("red-boy blue-boy green-boy").try_into().unwrap();
        view.sets.push(CardSet {
            seat: 1,
            cards: boys,
        });

        let unseen = view.unseen();

        assert_eq!(unseen[..3], cards("red-grandpa red-lost_child blue-girl"));
        assert_eq!(unseen.len(), 28);
    }
}
