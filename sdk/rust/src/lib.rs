//! The rules of In Front of the Elevators, and a bot's connection to the referee.
//!
//! A bot is given a [`View`] and returns a [`Move`]. To search, it turns the view into a [`State`].
//! Seats, rounds, queues and piles count from 0.

mod cards;
mod deal;
mod history;
mod moves;
mod queues;
mod rng;
mod row;
mod ruleset;
mod sampling;
mod setup;
mod state;
mod view;

pub use cards::{Card, Family, Person, cards};
pub use deal::{Deal, IllegalDeal};
pub use history::{Played, RoundHistory};
pub use moves::{IllegalMove, Move};
pub use queues::play_card;
pub use rng::Rng;
pub use ruleset::{ElevatorRules, Ruleset};
pub use setup::{Elevator, Setup};
pub use state::{Outcome, State};
pub use view::{CardSet, Pile, Preview, View};

#[cfg(feature = "grpc")]
mod client;
#[cfg(feature = "grpc")]
mod clock;
#[cfg(feature = "grpc")]
mod options;
#[cfg(feature = "grpc")]
mod output;
#[cfg(feature = "grpc")]
pub mod pb;
#[cfg(feature = "grpc")]
mod wire;

#[cfg(feature = "grpc")]
pub use client::{Bot, run};
#[cfg(feature = "grpc")]
pub use clock::Stopwatch;
#[cfg(feature = "grpc")]
pub use options::{Options, options};
#[cfg(feature = "grpc")]
#[doc(hidden)]
pub use output::log_line;
