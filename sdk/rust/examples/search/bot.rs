//! Monte Carlo search: guess the hidden cards, try each move, and play on at random.
//!
//! It does a fixed amount of work, so that its games can be repeated exactly, unless the clock is too
//! short for that. To think for as long as the clock allows, raise `GUESSES`.

use elevators::{Bot, Move, Rng, State, Stopwatch, View};

/// Sampled states at each stage.
const GUESSES: usize = 100;
/// Random moves after its own. Further on, random play says little.
const DEPTH: usize = 8;

#[derive(Default)]
pub struct MyBot {}

impl Bot for MyBot {
    fn play(&mut self, view: &View, rng: &mut Rng) -> Move {
        let stopwatch = Stopwatch::start();

        // Search only where to put a card. For the draw, a card of its own family is worth most.
        let is_ours = |family| view.setup.owner(family) == Some(view.seat);
        let piles = (0..3).filter(|&pile| view.piles[pile].size > 0);
        let pile = piles.max_by_key(|&pile| view.piles[pile].back.is_some_and(is_ours));
        let moves = view
            .legal_moves()
            .into_iter()
            .filter(|each| each.pile == pile);
        let mut totals: Vec<(Move, f64)> = moves.map(|each| (each, 0.0)).collect();

        // Successive halving: the worse half of the moves drops out at each stage. All moves meet the
        // same guesses and the same dice, so that luck cancels out when they are compared.
        let mut tries = 0;
        while totals.len() > 1 {
            let stop = (stopwatch.read() + view.cpu_budget) / 2; // half of the time that is left
            for _ in 0..GUESSES {
                let (guess, dice) = (view.sample_state(rng), rng.next_u64());
                for (candidate, total) in &mut totals {
                    *total += lead_after(candidate, &guess, Rng::new(dice));
                }
                tries += 1;
                if stopwatch.read() >= stop {
                    break;
                }
            }
            totals.sort_by(|(_, a), (_, b)| b.total_cmp(a));
            totals.truncate(totals.len().div_ceil(2));
        }
        let (best, total) = totals.remove(0);
        best.with_note(format!("expects a lead of {:+.1}", total / tries as f64))
    }
}

/// How far the mover is ahead of its rivals' mean, after this move and a few random ones.
fn lead_after(candidate: &Move, guess: &State, mut dice: Rng) -> f64 {
    let mut state = guess.clone();
    state
        .play(candidate)
        .expect("a guess allows the view's moves");
    for _ in 0..DEPTH.min(guess.turns_left() - 1) {
        let reply = state
            .random_move(&mut dice)
            .expect("the round has turns left");
        state.play(&reply).expect("a random move is legal");
    }
    // After a round's last move the next is dealt, and its openers are no merit of this move.
    let scores = if state.round() == guess.round() {
        state.projected_scores()
    } else {
        state.scores().to_vec()
    };
    let own = scores[guess.seat()];
    let rivals = scores.iter().sum::<i32>() - own;
    f64::from(own) - f64::from(rivals) / (scores.len() - 1) as f64
}
