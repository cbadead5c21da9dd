//! The deck: five families of seven people.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Red,
    Blue,
    Yellow,
    Green,
    Brown,
}

impl Family {
    pub const ALL: [Self; 5] = [
        Self::Red,
        Self::Blue,
        Self::Yellow,
        Self::Green,
        Self::Brown,
    ];

    /// From its number on the wire, where 0 is none.
    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number.checked_sub(1)?)).copied()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Red => "red",
            Self::Blue => "blue",
            Self::Yellow => "yellow",
            Self::Green => "green",
            Self::Brown => "brown",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Person {
    Girl,
    Boy,
    Mother,
    Father,
    Grandma,
    Grandpa,
    LostChild,
}

impl Person {
    pub const ALL: [Self; 7] = [
        Self::Girl,
        Self::Boy,
        Self::Mother,
        Self::Father,
        Self::Grandma,
        Self::Grandpa,
        Self::LostChild,
    ];

    /// From its number on the wire, where 0 is none.
    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number.checked_sub(1)?)).copied()
    }

    /// Each cuts in before the next of `ALL`, a grandpa before a girl, and a lost child never.
    pub fn cuts_in_before(self) -> Option<Self> {
        (self != Self::LostChild).then_some(Self::ALL[(self as usize + 1) % 6])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Girl => "girl",
            Self::Boy => "boy",
            Self::Mother => "mother",
            Self::Father => "father",
            Self::Grandma => "grandma",
            Self::Grandpa => "grandpa",
            Self::LostChild => "lost_child",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card {
    pub family: Family,
    pub person: Person,
}

impl Card {
    /// All 35, in the order of their numbers.
    pub fn all() -> impl Iterator<Item = Self> {
        (1..).map_while(Self::from_number)
    }

    /// From its number on the wire, where 0 is none.
    pub fn from_number(number: u8) -> Option<Self> {
        let index = usize::from(number.checked_sub(1)?);
        Some(Self {
            family: *Family::ALL.get(index / 7)?,
            person: Person::ALL[index % 7],
        })
    }

    pub fn number(self) -> u8 {
        7 * self.family as u8 + self.person as u8 + 1
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.family.name(), self.person.name())
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Cards from text such as `red-girl blue-lost_child`, for tests. Panics on any other word.
pub fn cards(text: &str) -> Vec<Card> {
    text.split_whitespace()
        .map(|name| {
            Card::all()
                .find(|card| card.to_string() == name)
                .unwrap_or_else(|| panic!("{name:?} is not a card: write family-person"))
        })
        .collect()
}
