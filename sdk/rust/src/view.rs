//! What a player knows on its turn.

use std::sync::Arc;
use std::time::Duration;

use crate::{Card, Elevator, Family, Move, Setup, cards, play_card};

/// Of a view that no referee sent.
pub(crate) const DEFAULT_CPU_BUDGET: Duration = Duration::from_millis(45);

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

/// One seat's knowledge when it is to move. Seats, rounds, queues and piles count from 0.
// Bots may build this and the structs above with literals, so a new field would break them.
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
    /// Every move of each round so far, packed as the protocol's `Turn.history`. `history()` decodes it.
    pub history: Vec<Vec<u8>>,
    /// This turn's fair share of CPU time.
    pub cpu_budget: Duration,
}

impl View {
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
            cpu_budget: DEFAULT_CPU_BUDGET,
        }
    }

    /// This round's, one for each queue.
    pub fn elevators(&self) -> &[Elevator] {
        &self.setup.elevators[self.round]
    }

    /// The cards that you have not seen in this round: in piles, in other hands, or boxed.
    pub fn unseen(&self) -> Vec<Card> {
        self.setup
            .deck()
            .filter(|card| !self.hand.contains(card))
            .filter(|card| !self.queues.iter().any(|queue| queue.contains(card)))
            .filter(|card| !self.sets.iter().any(|set| set.cards.contains(card)))
            .collect()
    }

    /// Each seat's total if the elevators left now.
    pub fn projected_scores(&self) -> Vec<i32> {
        self.project(&self.queues, None)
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
        Preview {
            scores: self.project(&queues, took),
            queues,
            took,
        }
    }

    fn project(&self, queues: &[Vec<Card>], took: Option<CardSet>) -> Vec<i32> {
        let sets = self.sets.iter().copied().chain(took);
        let mut scores = self.setup.round_scores(self.round, queues, sets);
        for (score, earlier) in scores.iter_mut().zip(&self.scores) {
            *score += earlier;
        }
        scores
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
