//! Play random games of four seats, and print the moves a second.
//!
//! `cargo run --release --no-default-features --example playouts [SECONDS [list]]`
//!
//! With `list`, each move is picked from `legal_moves` rather than by `random_move`.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use elevators::{Rng, Ruleset, Setup, State};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let seconds: f64 = arguments.next().map_or(Ok(3.0), |text| text.parse())?;
    let from_list = arguments.next().as_deref() == Some("list");

    let setup = Arc::new(Setup::new(4, &Ruleset::default()));
    let (mut rng, mut moves, started) = (Rng::new(0), 0, Instant::now());
    while started.elapsed().as_secs_f64() < seconds {
        let mut state = State::new(setup.clone(), moves);
        while !state.is_over() {
            if from_list {
                let legal = state.legal_moves();
                state.play(&legal[rng.below(legal.len())])?;
            } else if let Some(chosen) = state.random_move(&mut rng) {
                state.play(&chosen)?;
            }
            moves += 1;
        }
        std::hint::black_box(state);
    }
    println!("{:.0}", moves as f64 / started.elapsed().as_secs_f64());
    Ok(())
}
