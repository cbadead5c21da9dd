//! The strategy: take the move after which the lead is largest.

use elevators::{Bot, Move, Rng, View};

/// One is made for each game, so fields added here last from turn to turn.
#[derive(Default)]
pub struct MyBot {}

impl Bot for MyBot {
    fn play(&mut self, view: &View, rng: &mut Rng) -> Move {
        let mut moves = view.legal_moves();
        rng.shuffle(&mut moves); // so that ties fall at random
        let (best, scores) = moves
            .into_iter()
            .map(|candidate| {
                let scores = view.preview(&candidate).scores;
                (candidate, scores)
            })
            .max_by_key(|(_, scores)| lead(view.seat, scores))
            .expect("there is always a legal move");
        best.with_note(format!("projected scores {scores:?}"))
    }
}

/// Counting the rivals' points too makes it worth pushing them out of an elevator.
fn lead(seat: usize, scores: &[i32]) -> i32 {
    scores.iter().map(|score| scores[seat] - score).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use elevators::cards;

    #[test]
    fn cuts_in_where_it_scores_double_and_pushes_a_rival_out() {
        // You are red and blue. The middle elevator has three places, and doubles mothers.
        let queues = [
            "brown-girl",
            "brown-father brown-grandma green-grandma",
            "brown-boy",
        ];
        let view = View::from_text("red-mother blue-grandpa", queues);

        let chosen = MyBot::default().play(&view, &mut Rng::new(1));

        assert_eq!(
            view.preview(&chosen).queues[1],
            cards("red-mother brown-father brown-grandma green-grandma")
        );
    }
}
