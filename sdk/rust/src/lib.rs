//! The game's words and the connection to the referee. The strategy is in `bot.rs`.

mod cards;
mod client;
mod moves;
mod output;
mod queues;
mod rng;
mod setup;
mod view;

pub use cards::{Card, Family, Person, cards};
pub use client::{Bot, run};
pub use moves::Move;
#[doc(hidden)]
pub use output::log_line;
pub use queues::play_card;
pub use rng::Rng;
pub use setup::{Elevator, Setup};
pub use view::{CardSet, Pile, Preview, View};

/// The messages of `proto/arena.proto`.
pub mod pb {
    tonic::include_proto!("elevators.v1");
}
