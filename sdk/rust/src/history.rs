//! The public record of a round, and its packed form (see `Turn.history` in the protocol).

use crate::row::Row;
use crate::{Card, CardSet, Family, Move, View, play_card};

const OPENING_BYTES: usize = 4;
const MOVE_BYTES: usize = 5;
const NO_PILE: u8 = 3;

/// A round's packed record. It is empty in a position that was written without one.
pub(crate) type Log = Row<u8, { OPENING_BYTES + 30 * MOVE_BYTES }>;

/// A past move, with the back of the card that it drew and the set that it took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Played {
    pub seat: usize,
    /// Python calls it `move`, which is a keyword here.
    pub chosen: Move,
    pub drew: Option<Family>,
    pub took: Option<CardSet>,
}

/// One round's public record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoundHistory {
    /// The seat that moved first.
    pub starter: usize,
    /// The card that started each queue.
    pub openers: [Card; 3],
    pub moves: Vec<Played>,
    /// Each seat's points in this round alone, or `None` while it lasts.
    pub scores: Option<Vec<i32>>,
    /// The card that was left in your hand, or `None` while the round lasts.
    pub kept: Option<Card>,
}

impl View {
    /// The rounds so far, this one last. A position from `from_text` has none.
    ///
    /// Each call decodes the field `history` again, so keep the result for the turn.
    pub fn history(&self) -> Vec<RoundHistory> {
        let logs = self.history.iter().enumerate();
        logs.filter(|(_, log)| !log.is_empty())
            .map(|(round, log)| self.unpack_round(round, log))
            .collect()
    }

    fn unpack_round(&self, round: usize, log: &[u8]) -> RoundHistory {
        let openers = [log[1], log[2], log[3]].map(card);
        let mut queues = openers.map(|opener| vec![opener]);
        let mut moves = Vec::from_iter(unpack_moves(log, self.setup.players));
        for played in &mut moves {
            let (seat, chosen) = (played.seat, &played.chosen);
            let taken = play_card(&mut queues[chosen.queue], chosen.card, chosen.drag);
            played.took = taken.map(|cards| CardSet { seat, cards });
        }
        let kept = self.kept.get(round).copied();
        let sets = moves.iter().filter_map(|played| played.took);
        RoundHistory {
            starter: log[0].into(),
            openers,
            scores: kept.map(|_| self.setup.round_scores(round, &queues, sets)),
            moves,
            kept,
        }
    }
}

pub(crate) fn card(number: u8) -> Card {
    Card::from_number(number).expect("a card's number is from 1 to 35")
}

pub(crate) fn pack_opening(starter: usize, openers: [Card; 3]) -> [u8; OPENING_BYTES] {
    let [first, second, third] = openers.map(Card::number);
    [starter as u8, first, second, third]
}

pub(crate) fn pack_move(chosen: &Move, drawn: Option<Card>) -> [u8; MOVE_BYTES] {
    [
        chosen.card.number(),
        chosen.queue as u8,
        chosen.drag.map_or(0, Card::number),
        chosen.pile.map_or(NO_PILE, |pile| pile as u8),
        drawn.map_or(0, |card| card.family as u8 + 1),
    ]
}

/// The moves of a log, without their `took`, which only playing them again can tell.
pub(crate) fn unpack_moves(log: &[u8], players: usize) -> impl DoubleEndedIterator<Item = Played> {
    let moves = log.get(OPENING_BYTES..).unwrap_or_default();
    let moves = moves.chunks_exact(MOVE_BYTES).enumerate();
    moves.map(move |(turn, bytes)| Played {
        seat: (usize::from(log[0]) + turn) % players,
        chosen: Move {
            card: card(bytes[0]),
            queue: bytes[1].into(),
            drag: Card::from_number(bytes[2]),
            pile: (bytes[3] != NO_PILE).then_some(bytes[3].into()),
            note: String::new(),
        },
        drew: Family::from_number(bytes[4]),
        took: None,
    })
}

/// The openers, and the cards that were played.
pub(crate) fn shown_cards(log: &[u8]) -> impl Iterator<Item = Card> {
    let played = log.iter().skip(OPENING_BYTES).step_by(MOVE_BYTES);
    log.iter().skip(1).take(3).chain(played).copied().map(card)
}
