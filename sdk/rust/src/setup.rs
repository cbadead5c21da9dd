//! What holds for every game on a stream: who owns which family, and what scores.

use crate::{Card, CardSet, Family, Person, pb};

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
    owners: [Option<usize>; 5],
}

impl Setup {
    pub(crate) fn read(welcome: pb::Welcome) -> Self {
        let ruleset = welcome.ruleset.expect("a Welcome has a ruleset");
        let read_elevator = |elevator: &pb::Elevator, round: usize| {
            let rounds = match welcome.players {
                3 => &elevator.three,
                _ => &elevator.two_or_four,
            };
            Elevator {
                points: rounds[round].places.iter().map(|&n| n as i32).collect(),
                doubles: elevator
                    .doubles
                    .iter()
                    .copied()
                    .filter_map(Person::from_number)
                    .collect(),
            }
        };
        Self {
            players: welcome.players as usize,
            elevators: [0, 1, 2].map(|round| {
                ruleset
                    .elevators
                    .iter()
                    .map(|elevator| read_elevator(elevator, round))
                    .collect()
            }),
            family_set_points: ruleset.family_set_points as i32,
            lost_child_set_points: ruleset.lost_child_set_points as i32,
            owners: Family::ALL.map(|family| welcome.owners[family as usize].try_into().ok()),
        }
    }

    /// Two players, with the first round's elevators throughout. Real games use what the referee sends.
    pub(crate) fn example() -> Self {
        let elevator = |points: &[i32], doubles: [Person; 2]| Elevator {
            points: points.into(),
            doubles: doubles.into(),
        };
        let elevators = vec![
            elevator(&[2, 2, 3, 4], [Person::Girl, Person::Boy]),
            elevator(&[2, 2, 4], [Person::Mother, Person::Grandma]),
            elevator(&[2, 2, 3, 4], [Person::Father, Person::Grandpa]),
        ];
        Self {
            players: 2,
            elevators: [elevators.clone(), elevators.clone(), elevators],
            family_set_points: 1,
            lost_child_set_points: 2,
            owners: [Some(0), Some(0), Some(1), Some(1), None],
        }
    }

    /// The seat that a family scores for, or `None` if it is nobody's.
    pub fn owner(&self, family: Family) -> Option<usize> {
        self.owners[family as usize]
    }

    /// Each seat's points if the round ended with these queues and sets.
    pub fn round_scores(
        &self,
        round: usize,
        queues: &[Vec<Card>],
        sets: impl IntoIterator<Item = CardSet>,
    ) -> Vec<i32> {
        let mut scores = vec![0; self.players];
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
            scores[set.seat] += match set.cards[0].person {
                Person::LostChild => self.lost_child_set_points,
                _ => self.family_set_points,
            };
        }
        scores
    }
}
