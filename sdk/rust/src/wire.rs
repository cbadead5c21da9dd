//! From the protocol's messages to the game's values.

use std::sync::Arc;
use std::time::Duration;

use crate::history::card;
use crate::{CardSet, ElevatorRules, Family, Person, Pile, Ruleset, Setup, View, pb};

impl Setup {
    pub(crate) fn read(welcome: pb::Welcome) -> Self {
        let sent = welcome.ruleset.expect("a Welcome has a ruleset");
        let table = |rounds: &[pb::Points]| {
            [0, 1, 2].map(|round| rounds[round].places.iter().map(|&n| n as i32).collect())
        };
        let rules = |elevator: &pb::Elevator| ElevatorRules {
            doubles: elevator
                .doubles
                .iter()
                .copied()
                .filter_map(Person::from_number)
                .collect(),
            two_or_four: table(&elevator.two_or_four),
            three: table(&elevator.three),
        };
        let ruleset = Ruleset {
            lost_child_may_start_queue: sent.lost_child_may_start_queue,
            family_set_points: sent.family_set_points as i32,
            lost_child_set_points: sent.lost_child_set_points as i32,
            elevators: [0, 1, 2].map(|queue| rules(&sent.elevators[queue])),
        };
        Self::new(welcome.players as usize, &ruleset)
    }
}

impl View {
    pub(crate) fn read(setup: Arc<Setup>, turn: pb::Turn, cpu_budget: Duration) -> Self {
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
}
