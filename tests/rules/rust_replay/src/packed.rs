//! A game in the bytes of `packed_turn` in test_rust_rules.py, which Python can write for thousands of games.

use elevators::{Card, Family, IllegalMove, Move, State};

use crate::Game;

const END_OF_FIELD: u8 = 255;
const END_OF_TURN: u8 = 254;
const END_OF_GAME: u8 = 253;

pub fn record(
    Game {
        mut state, moves, ..
    }: Game,
) -> Result<Vec<u8>, IllegalMove> {
    let mut out = Vec::new();
    for chosen in &moves {
        turn(&state, &mut out);
        state.play(chosen)?;
    }
    let outcome = state.outcome().expect("the moves end the game");
    out.extend(format!("{:?} {:?}", outcome.scores, outcome.ranks).bytes());
    out.push(END_OF_GAME);
    Ok(out)
}

fn turn(state: &State, out: &mut Vec<u8>) {
    let view = state.view();
    let legal_moves = state.legal_moves();
    assert_eq!(view.legal_moves(), legal_moves);
    assert_eq!(view.projected_scores(), state.projected_scores());

    let mut field = |bytes: &[u8]| {
        out.extend(bytes);
        out.push(END_OF_FIELD);
    };
    let numbers = |cards: &[Card]| Vec::from_iter(cards.iter().map(|card| card.number()));
    let back = |family: &Family| *family as u8 + 1;
    field(&[view.seat, view.round, view.turns_left].map(|n| n as u8));
    field(&numbers(&view.hand));
    for queue in &view.queues {
        field(&numbers(queue));
    }
    field(&view.piles.map(|pile| pile.size as u8));
    field(&view.piles.map(|pile| pile.back.as_ref().map_or(0, back)));
    for backs in &view.hand_backs {
        field(&Vec::from_iter(backs.iter().map(back)));
    }
    let sets = view
        .sets
        .iter()
        .map(|set| [vec![set.seat as u8], numbers(&set.cards)].concat());
    field(&Vec::from_iter(sets).concat());
    for log in &view.history {
        field(log);
    }
    field(&numbers(&view.kept));
    field(Vec::from_iter(legal_moves.iter().map(move_numbers)).as_flattened());
    out.extend(format!("{:?} {:?}", view.scores, view.projected_scores()).bytes());
    out.push(END_OF_TURN);
}

fn move_numbers(each: &Move) -> [u8; 4] {
    let (drag, pile) = (each.drag.map_or(0, Card::number), each.pile.unwrap_or(3));
    [each.card.number(), each.queue as u8, drag, pile as u8]
}
