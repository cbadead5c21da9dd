//! The bot's end of the protocol: one stream, an instance for each game, and batches taken apart.

use std::any::Any;
use std::collections::HashMap;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::{Endpoint, Uri};
use tonic_prost::ProstCodec;

use crate::clock::Stopwatch;
use crate::pb::{self, bot_message, referee_message};
use crate::{Move, Rng, Setup, View, output};

const PROTOCOL: u32 = 1;
const PLAY: &str = "/elevators.v1.Referee/Play";
/// Of a turn's share of the clock, the part offered to the bot. The rest covers gRPC and overshoot.
const BUDGET_SHARE: f64 = 0.85;
/// The referee keeps no more than these, and a whole batch's reply must fit in one message.
const MAX_NOTE_BYTES: usize = 4 * 120;
const MAX_ERROR_BYTES: usize = 4000;
const MAX_TEXT_BYTES: usize = 4250;

pub trait Bot {
    /// Return one of `view.legal_moves()`. A panic forfeits this game alone.
    fn play(&mut self, view: &View, rng: &mut Rng) -> Move;

    fn game_over(&mut self, _result: &pb::GameOver) {}
}

type MakeBot = Box<dyn Fn() -> Box<dyn Bot>>;

/// Play until the referee ends the stream. The clock starts here, so load models and tables first.
pub fn run(make_bot: impl Fn() -> Box<dyn Bot> + 'static) -> ExitCode {
    // Boxed so that the gRPC code is not generic, and is not compiled again with each edit of the bot.
    serve(Box::new(make_bot))
}

fn serve(make_bot: MakeBot) -> ExitCode {
    let Ok(address) = std::env::var("ELEVATORS_REFEREE") else {
        eprintln!("A referee starts this bot. To see it play, run: elevators match . greedy");
        return ExitCode::FAILURE;
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .expect("the async runtime starts");
    match runtime.block_on(converse(&address, make_bot)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("No referee answers at {address}: {error:?}");
            ExitCode::FAILURE
        }
    }
}

async fn converse(address: &str, make_bot: MakeBot) -> Result<(), Box<dyn Error>> {
    let is_port = !address.starts_with("unix:");
    let scheme = if is_port { "http://" } else { "" };
    let channel = Endpoint::from_shared(format!("{scheme}{address}"))?
        .origin(Uri::from_static("http://localhost"))
        .connect()
        .await?;
    let (outbox, outgoing) = tokio::sync::mpsc::unbounded_channel();
    let send = |kind| outbox.send(pb::BotMessage { kind: Some(kind) }).is_ok();
    let mut client = tonic::client::Grpc::new(channel);
    client.ready().await?;
    let mut request = tonic::Request::new(UnboundedReceiverStream::new(outgoing));
    if let Ok(secret) = std::env::var("ELEVATORS_SECRET") {
        let metadata = request.metadata_mut();
        metadata.insert("elevators-secret", secret.parse()?);
    }
    let codec = ProstCodec::<pb::BotMessage, pb::RefereeMessage>::default();
    let mut inbox = client
        .streaming(request, PLAY.parse()?, codec)
        .await?
        .into_inner();

    let first = inbox.message().await?.and_then(|message| message.kind);
    let Some(referee_message::Kind::Welcome(welcome)) = first else {
        return Err("the stream did not open with a Welcome".into());
    };
    let mut answerer = Answerer::new(make_bot, Setup::read(welcome));
    send(bot_message::Kind::Ready(pb::Ready {
        protocol: PROTOCOL,
        takes_packed_turns: false,
    }));

    // An error from here on means that the referee has gone, which is how a bot's life ends.
    while let Ok(Some(message)) = inbox.message().await {
        let reply = match message.kind {
            Some(referee_message::Kind::Request(request)) => answerer.reply(request),
            _ => pb::Reply::default(),
        };
        if !send(bot_message::Kind::Reply(reply)) {
            break;
        }
    }
    Ok(())
}

struct Answerer {
    make_bot: MakeBot,
    setup: Arc<Setup>,
    bots: HashMap<u64, Box<dyn Bot>>,
}

impl Answerer {
    fn new(make_bot: MakeBot, setup: Setup) -> Self {
        Self {
            make_bot,
            setup: Arc::new(setup),
            bots: HashMap::new(),
        }
    }

    fn reply(&mut self, request: pb::Request) -> pb::Reply {
        let budget = Duration::try_from_secs_f64(request.share_ms / 1000.0 * BUDGET_SHARE)
            .unwrap_or_default();
        let answers = request
            .turns
            .into_iter()
            .map(|turn| self.answer(turn, budget))
            .collect();
        let mut outputs = Vec::new();
        for result in request.ended {
            let game = result.game;
            if let Some(mut bot) = self.bots.remove(&game) {
                // The panic is in the log already, and there is no game left to forfeit.
                let _ = catch_unwind(AssertUnwindSafe(move || bot.game_over(&result)));
                let output = output::take(MAX_TEXT_BYTES);
                if !output.is_empty() {
                    outputs.push(pb::GameOutput { game, output });
                }
            }
        }
        let options = crate::options().news();
        pb::Reply {
            answers,
            outputs,
            options,
        }
    }

    fn answer(&mut self, turn: pb::Turn, budget: Duration) -> pb::Answer {
        let (id, stopwatch) = (turn.id, Stopwatch::start());
        let mut answer = match catch_unwind(AssertUnwindSafe(|| self.choose(turn, budget))) {
            Ok(chosen) => pb::Answer {
                turn: id,
                card: chosen.card.number().into(),
                queue: chosen.queue as i32,
                drag: chosen.drag.map_or(0, |card| card.number().into()),
                pile: chosen.pile.map(|pile| pile as i32),
                note: clip(&chosen.note, MAX_NOTE_BYTES).into(),
                ..Default::default()
            },
            Err(panic) => pb::Answer {
                turn: id,
                error: format!("panic: {}", clip(panic_text(&*panic), MAX_ERROR_BYTES)),
                ..Default::default()
            },
        };
        answer.cpu_us = u32::try_from(stopwatch.read().as_micros() + 1).unwrap_or(u32::MAX);
        answer.output = output::take(MAX_TEXT_BYTES - answer.error.len().max(answer.note.len()));
        answer
    }

    fn choose(&mut self, turn: pb::Turn, budget: Duration) -> Move {
        let bot = self.bots.entry(turn.game).or_insert_with(&self.make_bot);
        let mut rng = Rng::new(turn.seed);
        bot.play(&View::read(self.setup.clone(), turn, budget), &mut rng)
    }
}

fn panic_text(panic: &dyn Any) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("no message")
}

pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    (0..=bytes)
        .rev()
        .find_map(|end| text.get(..end.min(text.len())))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Notes how many turns it has played, and panics in the last round.
    struct Counter(u32);

    impl Bot for Counter {
        fn play(&mut self, view: &View, _: &mut Rng) -> Move {
            assert!(view.round < 2, "too tired for round {}", view.round);
            self.0 += 1;
            crate::log!("turn {}", self.0);
            view.legal_moves().remove(0).with_note(self.0.to_string())
        }
    }

    fn answerer() -> Answerer {
        Answerer::new(Box::new(|| Box::new(Counter(0))), Setup::example())
    }

    fn request(games_and_rounds: &[(u64, u32)]) -> pb::Request {
        let turns = games_and_rounds.iter().map(|&(game, round)| pb::Turn {
            id: 100 + game,
            game,
            round,
            hand: vec![1, 2],
            queues: vec![vec![]; 3],
            pile_sizes: vec![0; 3],
            pile_backs: vec![0; 3],
            ..Default::default()
        });
        pb::Request {
            turns: turns.collect(),
            ..Default::default()
        }
    }

    #[test]
    fn a_panic_spoils_only_its_own_answer() {
        let answers = answerer().reply(request(&[(1, 2), (2, 0)])).answers;

        assert_eq!((answers[0].turn, answers[0].card), (101, 0));
        assert_eq!(answers[0].error, "panic: too tired for round 2");
        assert_eq!((answers[1].turn, answers[1].card), (102, 1));
        assert_eq!(answers[1].error, "");
    }

    #[test]
    fn each_game_has_its_own_instance_until_it_ends() {
        let mut answerer = answerer();
        answerer.reply(request(&[(1, 0)]));
        let answers = answerer.reply(request(&[(1, 0), (2, 0)])).answers;
        assert_eq!([&answers[0].note, &answers[1].note], ["2", "1"]);
        assert_eq!(answers[0].output, "turn 2\n");
        assert_eq!(answers[1].output, "turn 1\n");

        let mut last = request(&[]);
        last.ended.push(pb::GameOver {
            game: 1,
            ..Default::default()
        });
        answerer.reply(last);
        assert_eq!(Vec::from_iter(answerer.bots.into_keys()), [2]);
    }

    #[test]
    fn text_is_clipped_between_characters() {
        assert_eq!(
            [2, 3, 9].map(|bytes| clip("aéb", bytes)),
            ["a", "aé", "aéb"]
        );
    }
}
