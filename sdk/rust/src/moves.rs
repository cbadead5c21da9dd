//! A move, and which moves a position allows.

use std::error::Error;
use std::fmt;
use std::ops::Deref;

use crate::deal::is_lost;
use crate::row::{Blank, Row};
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

/// As the referee writes it: `red-lost_child to 0 drag red-boy draw 2`.
impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} to {}", self.card, self.queue)?;
        if let Some(drag) = self.drag {
            write!(f, " drag {drag}")?;
        }
        self.pile.map_or(Ok(()), |pile| write!(f, " draw {pile}"))
    }
}

/// The rules forbid this move here. The message says why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IllegalMove(pub(crate) String);

impl fmt::Display for IllegalMove {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for IllegalMove {}

impl View {
    /// Never empty, and always in the same order: by card, queue, drag and pile.
    pub fn legal_moves(&self) -> Vec<Move> {
        let position = Position {
            hand: &self.hand,
            queues: &self.queues,
            has_cards: self.piles.map(|pile| pile.size > 0),
        };
        position.legal_moves()
    }
}

/// A move without its draw.
#[derive(Clone, Copy)]
struct Placing {
    card: Card,
    queue: u8,
    drag: Option<Card>,
}

impl Placing {
    fn drawing(self, pile: Option<usize>) -> Move {
        Move {
            card: self.card,
            queue: self.queue.into(),
            drag: self.drag,
            pile,
            note: String::new(),
        }
    }
}

impl Blank for Placing {
    const BLANK: Self = Self {
        card: Card::BLANK,
        queue: 0,
        drag: None,
    };
}

/// As much of a view or a state as decides which moves are legal.
pub(crate) struct Position<'a, Queue> {
    pub(crate) hand: &'a [Card],
    pub(crate) queues: &'a [Queue; 3],
    /// For each pile.
    pub(crate) has_cards: [bool; 3],
}

impl<Queue: Deref<Target = [Card]>> Position<'_, Queue> {
    pub(crate) fn legal_moves(&self) -> Vec<Move> {
        let draws = self.draws();
        let mut moves = Vec::with_capacity(8 * draws.len());
        self.each_placing(|placing| moves.extend(draws.iter().map(|&pile| placing.drawing(pile))));
        moves
    }

    /// The entry of `legal_moves` whose index `pick` gives for their number, without making the others.
    pub(crate) fn one_move(&self, pick: impl FnOnce(usize) -> usize) -> Move {
        let draws = self.draws();
        let split = |index: usize| (index / draws.len(), draws[index % draws.len()]);
        if !self.hand.iter().any(is_lost) {
            // Each card goes to each queue in just one way. Not listing them makes playouts 9% faster.
            let (placing, pile) = split(pick(3 * self.hand.len() * draws.len()));
            let (card, queue) = (self.hand[placing / 3], (placing % 3) as u8);
            return Placing {
                card,
                queue,
                drag: None,
            }
            .drawing(pile);
        }
        // At most two lost children, each with six relatives in one queue and none in the other two.
        let mut placings = Row::<Placing, 16>::EMPTY;
        self.each_placing(|placing| placings.push(placing));
        let (placing, pile) = split(pick(placings.len() * draws.len()));
        placings[placing].drawing(pile)
    }

    /// An error unless `chosen` is one of `legal_moves`.
    pub(crate) fn check(&self, chosen: &Move) -> Result<(), IllegalMove> {
        let (card, queue, hand) = (chosen.card, chosen.queue, self.hand);
        let refuse = |reason| Err(IllegalMove(reason));
        if !hand.iter().fold(false, |held, &each| held | (each == card)) {
            return refuse(format!("{card} is not in the hand {hand:?}"));
        }
        let Some(waiting) = self.queues.get(queue) else {
            return refuse(format!("there is no queue {queue}: choose 0, 1 or 2"));
        };
        match chosen.drag {
            None if draggable(card, waiting).next().is_some() => {
                return refuse(format!(
                    "{card} must drag one of its family in queue {queue}"
                ));
            }
            Some(drag) if !draggable(card, waiting).any(|other| other == drag) => {
                let rule = "only a lost child drags, from its own family and queue";
                return refuse(format!("{card} cannot drag {drag}: {rule}"));
            }
            _ => {}
        }
        match chosen.pile {
            None if self.has_cards.contains(&true) => {
                refuse("the move must name a pile to draw from while any has cards".into())
            }
            Some(pile @ 3..) => refuse(format!("there is no pile {pile}: choose 0, 1 or 2")),
            Some(pile) if !self.has_cards[pile] => refuse(format!("pile {pile} is empty")),
            _ => Ok(()),
        }
    }

    fn each_placing(&self, mut visit: impl FnMut(Placing)) {
        for &card in self.hand {
            for (queue, waiting) in (0..).zip(self.queues) {
                let mut drags = draggable(card, waiting);
                // A drag may be left out only when there is nobody to drag.
                let drag = drags.next();
                visit(Placing { card, queue, drag });
                for drag in drags.map(Some) {
                    visit(Placing { card, queue, drag });
                }
            }
        }
    }

    fn draws(&self) -> &'static [Option<usize>] {
        const BY_OPEN_PILES: [&[Option<usize>]; 8] = [
            &[None],
            &[Some(0)],
            &[Some(1)],
            &[Some(0), Some(1)],
            &[Some(2)],
            &[Some(0), Some(2)],
            &[Some(1), Some(2)],
            &[Some(0), Some(1), Some(2)],
        ];
        let [first, second, third] = self.has_cards;
        BY_OPEN_PILES[usize::from(first) + 2 * usize::from(second) + 4 * usize::from(third)]
    }
}

/// Those in a queue whom `card` could drag, door first.
fn draggable(card: Card, waiting: &[Card]) -> impl Iterator<Item = Card> {
    let waiting = if card.person == Person::LostChild {
        waiting
    } else {
        &[]
    };
    waiting
        .iter()
        .copied()
        .filter(move |other| other.family == card.family)
}
