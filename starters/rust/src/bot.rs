//! The strategy: take the move after which the lead is largest.

use std::sync::LazyLock;

use elevators::{Bot, Move, Rng, View, options};

/// What the rivals' mean score costs, where our own is worth 1. Try `elevators duel .:spite=0.5 .`
static SPITE: LazyLock<f64> = LazyLock::new(|| options().get("spite").unwrap_or(1.0));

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
            .max_by(|(_, a), (_, b)| lead(view.seat, a).total_cmp(&lead(view.seat, b)))
            .expect("there is always a legal move");
        best.with_note(format!("projected scores {scores:?}"))
    }
}

/// Counting the rivals' points too makes it worth pushing them out of an elevator.
fn lead(seat: usize, scores: &[i32]) -> f64 {
    let rivals = scores.iter().sum::<i32>() - scores[seat];
    f64::from(scores[seat]) * (scores.len() - 1) as f64 - *SPITE * f64::from(rivals)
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
