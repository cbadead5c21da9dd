//! The values that a tournament may replace: elevator points, doubles and set points.

use crate::Person;

/// An elevator over the game. Each table has a row of points a round, door first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElevatorRules {
    pub doubles: Vec<Person>,
    pub two_or_four: [Vec<i32>; 3],
    pub three: [Vec<i32>; 3],
}

/// A tournament's points and options. The default is the referee's.
///
/// Later releases may add fields, so start from `Ruleset::default()` and set those that differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ruleset {
    pub lost_child_may_start_queue: bool,
    pub family_set_points: i32,
    pub lost_child_set_points: i32,
    pub elevators: [ElevatorRules; 3],
}

impl Default for Ruleset {
    fn default() -> Self {
        let large = [[2, 2, 3, 4], [3, 3, 4, 5], [4, 4, 5, 6]].map(Vec::from);
        let small = [[2, 2, 4], [3, 3, 5], [4, 4, 6]].map(Vec::from);
        let elevator = |doubles: [Person; 2], two_or_four: &[Vec<i32>; 3]| ElevatorRules {
            doubles: doubles.into(),
            two_or_four: two_or_four.clone(),
            three: small.clone(),
        };
        Self {
            lost_child_may_start_queue: true,
            family_set_points: 1,
            lost_child_set_points: 2,
            elevators: [
                elevator([Person::Girl, Person::Boy], &large),
                elevator([Person::Mother, Person::Grandma], &small),
                elevator([Person::Father, Person::Grandpa], &large),
            ],
        }
    }
}
