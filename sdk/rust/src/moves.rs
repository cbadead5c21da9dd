//! A move, and which moves a position allows.

use crate::{Card, Person, View};

/// A whole turn: put `card` in `queue`, drag `drag` behind it, and draw from `pile`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub card: Card,
    pub queue: usize,
    /// Only a lost child drags, and it must if the queue holds a card of its family.
    pub drag: Option<Card>,
    /// `None` only when all the piles are empty.
    pub pile: Option<usize>,
    /// Shown in the replay, never to an opponent.
    pub note: String,
}

impl Move {
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self {
            note: note.into(),
            ..self
        }
    }
}

impl View {
    /// Never empty, and always in the same order: by card, queue, drag and pile.
    pub fn legal_moves(&self) -> Vec<Move> {
        let piles = choices((0..self.piles.len()).filter(|&pile| self.piles[pile].size > 0));
        let mut moves = Vec::new();
        for &card in &self.hand {
            let can_drag =
                |other: &Card| card.person == Person::LostChild && other.family == card.family;
            for (queue, waiting) in self.queues.iter().enumerate() {
                for drag in choices(waiting.iter().copied().filter(can_drag)) {
                    moves.extend(piles.iter().map(|&pile| Move {
                        card,
                        queue,
                        drag,
                        pile,
                        note: String::new(),
                    }));
                }
            }
        }
        moves
    }
}

/// A drag or a draw may be left out only when there is nothing to choose from.
fn choices<T>(options: impl Iterator<Item = T>) -> Vec<Option<T>> {
    let mut choices: Vec<_> = options.map(Some).collect();
    if choices.is_empty() {
        choices.push(None);
    }
    choices
}
