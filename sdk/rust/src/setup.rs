//! What the number of players and the ruleset fix: who owns which family, the deck, and what scores.

use std::ops::Deref;

use crate::{Card, CardSet, ElevatorRules, Family, Person, Ruleset};

pub(crate) const ROUNDS: usize = 3;
pub(crate) const MAX_SEATS: usize = 4;

#[derive(Clone, Debug)]
pub struct Elevator {
    /// For each place, door first. Its length is the capacity.
    pub points: Vec<i32>,
    pub doubles: Vec<Person>,
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub players: usize,
    /// By round, then by queue.
    pub elevators: [Vec<Elevator>; 3],
    pub family_set_points: i32,
    pub lost_child_set_points: i32,
    pub lost_child_may_start_queue: bool,
    owners: [Option<usize>; 5],
}

impl Setup {
    /// Panics unless there are 2, 3 or 4 players.
    pub fn new(players: usize, ruleset: &Ruleset) -> Self {
        let owners = match players {
            2 => [Some(0), Some(0), Some(1), Some(1), None],
            3 => [Some(0), Some(1), Some(2), None, None],
            4 => [Some(0), Some(1), Some(2), Some(3), None],
            _ => panic!("the game is for 2, 3 or 4 players, not {players}"),
        };
        let in_round = |round: usize| {
            let elevator = |rules: &ElevatorRules| Elevator {
                points: match players {
                    3 => rules.three[round].clone(),
                    _ => rules.two_or_four[round].clone(),
                },
                doubles: rules.doubles.clone(),
            };
            ruleset.elevators.iter().map(elevator).collect()
        };
        Self {
            players,
            elevators: [0, 1, 2].map(in_round),
            family_set_points: ruleset.family_set_points,
            lost_child_set_points: ruleset.lost_child_set_points,
            lost_child_may_start_queue: ruleset.lost_child_may_start_queue,
            owners,
        }
    }

    /// Two players, with the first round's elevators throughout. Real games use what the referee sends.
    pub(crate) fn example() -> Self {
        let mut setup = Self::new(2, &Ruleset::default());
        let first = setup.elevators[0].clone();
        setup.elevators.fill(first);
        setup
    }

    /// The seat that a family scores for, or `None` if it is nobody's.
    pub fn owner(&self, family: Family) -> Option<usize> {
        self.owners[family as usize]
    }

    /// What a set is worth to the seat that took it.
    pub fn set_points(&self, set: &CardSet) -> i32 {
        match set.cards[0].person {
            Person::LostChild => self.lost_child_set_points,
            _ => self.family_set_points,
        }
    }

    /// Each seat's points if the round ended with these queues and sets.
    pub fn round_scores(
        &self,
        round: usize,
        queues: &[Vec<Card>],
        sets: impl IntoIterator<Item = CardSet>,
    ) -> Vec<i32> {
        self.score(round, queues, sets)[..self.players].into()
    }

    /// The same with no allocation. Seats that are not in the game have 0.
    pub(crate) fn score(
        &self,
        round: usize,
        queues: &[impl Deref<Target = [Card]>],
        sets: impl IntoIterator<Item = CardSet>,
    ) -> [i32; MAX_SEATS] {
        let mut scores = [0; MAX_SEATS];
        for (queue, elevator) in queues.iter().zip(&self.elevators[round]) {
            for (card, points) in queue.iter().zip(&elevator.points) {
                if card.person != Person::LostChild
                    && let Some(seat) = self.owner(card.family)
                {
                    let doubled = elevator.doubles.contains(&card.person);
                    scores[seat] += if doubled { 2 * points } else { *points };
                }
            }
        }
        for set in sets {
            scores[set.seat] += self.set_points(&set);
        }
        scores
    }

    /// The families of the two cards that a seat is dealt.
    pub(crate) fn dealt_families(&self, seat: usize) -> [Family; 2] {
        match self.players {
            2 => [Family::ALL[2 * seat], Family::ALL[2 * seat + 1]],
            _ => [Family::ALL[seat]; 2],
        }
    }

    /// The cards in the game, with the one that is boxed.
    pub(crate) fn deck(&self) -> impl Iterator<Item = Card> + use<> {
        Card::all().take(if self.players == 3 { 28 } else { 35 })
    }

    /// The family of which one card stays in the box, if any does.
    pub(crate) fn boxed_family(&self) -> Option<Family> {
        (self.players == 3).then_some(Family::Green)
    }

    pub(crate) fn pile_sizes(&self) -> [usize; 3] {
        match self.players {
            2 => [10, 9, 9],
            3 => [6; 3],
            _ => [8; 3],
        }
    }

    /// In a round: one for each card to draw, and one more for each seat.
    pub(crate) fn turns(&self) -> usize {
        self.pile_sizes().iter().sum::<usize>() + self.players
    }
}
