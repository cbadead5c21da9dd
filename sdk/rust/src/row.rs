//! A short list with no allocation, which is what makes a `State` cheap to clone.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::{Card, CardSet, Family, Person};

/// What fills a row's unused slots.
pub(crate) trait Blank: Copy {
    const BLANK: Self;
}

impl Blank for u8 {
    const BLANK: Self = 0;
}

impl Blank for Card {
    const BLANK: Self = Self {
        family: Family::Red,
        person: Person::Girl,
    };
}

impl Blank for CardSet {
    const BLANK: Self = Self {
        seat: 0,
        cards: [Card::BLANK; 3],
    };
}

/// Up to `N` items, and `N` is under 256. It panics if it is given more.
#[derive(Clone, Copy)]
pub(crate) struct Row<T, const N: usize> {
    len: u8,
    items: [T; N],
}

impl<T: Blank, const N: usize> Row<T, N> {
    pub(crate) const EMPTY: Self = Self {
        len: 0,
        items: [T::BLANK; N],
    };

    pub(crate) fn of(items: &[T]) -> Self {
        let mut row = Self::EMPTY;
        row.extend(items);
        row
    }

    pub(crate) fn extend(&mut self, items: &[T]) {
        self.items[usize::from(self.len)..][..items.len()].copy_from_slice(items);
        self.len += items.len() as u8;
    }

    pub(crate) fn push(&mut self, item: T) {
        self.items[usize::from(self.len)] = item;
        self.len += 1;
    }

    pub(crate) fn drop_last(&mut self, count: u8) {
        self.len -= count;
    }

    pub(crate) fn take_first(&mut self) -> T {
        let first = self[0];
        self.items.copy_within(1.., 0);
        self.len -= 1;
        first
    }
}

impl<T: Blank, const N: usize> FromIterator<T> for Row<T, N> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut row = Self::EMPTY;
        items.into_iter().for_each(|item| row.push(item));
        row
    }
}

impl<T, const N: usize> Deref for Row<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len.into()]
    }
}

impl<T, const N: usize> DerefMut for Row<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len.into()]
    }
}

impl<T: fmt::Debug, const N: usize> fmt::Debug for Row<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self[..].fmt(f)
    }
}
