//! The cards as they lie at the start of a round: shuffled, or given and checked.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use crate::row::Row;
use crate::setup::{MAX_SEATS, ROUNDS};
use crate::{Card, Person, Rng, Setup};

pub(crate) type Hand = Row<Card, 2>;
/// Top first.
pub(crate) type PileCards = Row<Card, 10>;

/// The cards at the start of a round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deal {
    /// By seat.
    pub hands: Vec<Vec<Card>>,
    /// The card that starts each queue.
    pub openers: [Card; 3],
    /// Top first.
    pub piles: [Vec<Card>; 3],
}

/// The rules could not have dealt these cards. The message says why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IllegalDeal(String);

impl fmt::Display for IllegalDeal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for IllegalDeal {}

/// A `Deal` as a `State` holds it, with its hands sorted.
pub(crate) struct Dealt {
    pub(crate) hands: [Hand; MAX_SEATS],
    pub(crate) openers: [Card; 3],
    pub(crate) piles: [PileCards; 3],
}

/// Where a game's deals come from.
#[derive(Clone, Debug)]
pub(crate) enum Dealer {
    Shuffling { rng: Rng, boxed: Option<Card> },
    Given(Arc<[Deal; ROUNDS]>),
}

impl Dealer {
    pub(crate) fn seeded(setup: &Setup, seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let boxed = setup.boxed_family().map(|family| Card {
            family,
            person: Person::ALL[rng.below(7)],
        });
        Self::Shuffling { rng, boxed }
    }

    pub(crate) fn given(setup: &Setup, deals: [Deal; ROUNDS]) -> Result<Self, IllegalDeal> {
        for (round, deal) in deals.iter().enumerate() {
            if let Some(flaw) = flaw(setup, deal, &deals[0]) {
                return Err(IllegalDeal(format!("in round {round}, {flaw}")));
            }
        }
        Ok(Self::Given(Arc::new(deals)))
    }

    pub(crate) fn deal(&mut self, setup: &Setup, round: usize) -> Dealt {
        let mut dealt = match self {
            Self::Shuffling { rng, boxed } => shuffle(setup, *boxed, rng),
            Self::Given(deals) => {
                let deal = &deals[round];
                Dealt {
                    hands: std::array::from_fn(|seat| {
                        deal.hands
                            .get(seat)
                            .map_or(Row::EMPTY, |hand| Row::of(hand))
                    }),
                    openers: deal.openers,
                    piles: deal.piles.each_ref().map(|pile| Row::of(pile)),
                }
            }
        };
        dealt.hands.iter_mut().for_each(|hand| hand.sort());
        dealt
    }
}

fn shuffle(setup: &Setup, boxed: Option<Card>, rng: &mut Rng) -> Dealt {
    let mut hands = [Hand::EMPTY; MAX_SEATS];
    let mut is_out = [false; 36];
    is_out[usize::from(boxed.map_or(0, Card::number))] = true;
    for (seat, hand) in hands[..setup.players].iter_mut().enumerate() {
        *hand = deal_hand(setup, seat, rng);
        for card in hand.iter() {
            is_out[usize::from(card.number())] = true;
        }
    }
    let is_in = |card: &Card| !is_out[usize::from(card.number())];
    let mut stock: Row<Card, 35> = setup.deck().filter(is_in).collect();
    rng.shuffle(&mut stock);
    while !setup.lost_child_may_start_queue && stock[..3].iter().any(is_lost) {
        rng.shuffle(&mut stock);
    }
    let [first, second, _] = setup.pile_sizes();
    let (openers, rest) = stock.split_first_chunk().expect("the deck is not empty");
    let (first, rest) = rest.split_at(first);
    let (second, third) = rest.split_at(second);
    Dealt {
        hands,
        openers: *openers,
        piles: [first, second, third].map(Row::of),
    }
}

fn deal_hand(setup: &Setup, seat: usize, rng: &mut Rng) -> Hand {
    let mut hand = setup.dealt_families(seat).map(|family| Card {
        family,
        person: Person::ALL[rng.below(7)],
    });
    while hand[0] == hand[1] {
        hand[1].person = Person::ALL[rng.below(7)];
    }
    if hand.iter().all(is_lost) {
        let returned = rng.below(2);
        hand[returned].person = Person::ALL[rng.below(6)];
    }
    Row::of(&hand)
}

pub(crate) fn is_lost(card: &Card) -> bool {
    card.person == Person::LostChild
}

fn flaw(setup: &Setup, deal: &Deal, first: &Deal) -> Option<String> {
    if deal.hands.len() != setup.players {
        return Some(format!("there must be {} hands", setup.players));
    }
    for (seat, hand) in deal.hands.iter().enumerate() {
        let [one, other] = setup.dealt_families(seat);
        let backs = Vec::from_iter(hand.iter().map(|card| card.family));
        if backs != [one, other] && backs != [other, one] {
            let (one, other) = (one.name(), other.name());
            return Some(format!(
                "seat {seat} must hold one {one} card and one {other}"
            ));
        }
        if hand.iter().all(is_lost) {
            return Some(format!("seat {seat} holds two lost children"));
        }
    }
    if !setup.lost_child_may_start_queue && deal.openers.iter().any(is_lost) {
        return Some("a lost child starts a queue, which the ruleset forbids".into());
    }
    if deal.piles.each_ref().map(Vec::len) != setup.pile_sizes() {
        return Some(format!("the piles' sizes must be {:?}", setup.pile_sizes()));
    }
    // The count is right, so a card that is there twice, or is not of this deck, leaves another missing.
    let boxed = missing(setup, first).into_iter();
    let boxed = boxed.filter(|card| Some(card.family) == setup.boxed_family());
    let (boxed, mut missing) = (boxed.min(), missing(setup, deal));
    missing.retain(|&card| Some(card) != boxed);
    Some(format!("{} is missing", missing.first()?))
}

fn missing(setup: &Setup, deal: &Deal) -> Vec<Card> {
    let dealt = [
        deal.hands.concat(),
        deal.openers.into(),
        deal.piles.concat(),
    ]
    .concat();
    setup.deck().filter(|card| !dealt.contains(card)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{Ruleset, cards};

    fn deals(setup: &Setup, seed: u64) -> [Deal; ROUNDS] {
        let mut dealer = Dealer::seeded(setup, seed);
        [0, 1, 2].map(|round| {
            let dealt = dealer.deal(setup, round);
            let hands = dealt.hands[..setup.players].iter();
            Deal {
                hands: hands.map(|hand| hand.to_vec()).collect(),
                openers: dealt.openers,
                piles: dealt.piles.map(|pile| pile.to_vec()),
            }
        })
    }

    #[test]
    fn shuffled_deals_are_legal_and_any_card_may_come_anywhere() {
        for (players, may_open) in [(2, false), (2, true), (3, false), (3, true), (4, true)] {
            let mut setup = Setup::new(players, &Ruleset::default());
            setup.lost_child_may_start_queue = may_open;
            let (mut held, mut opened, mut last) = (HashSet::new(), HashSet::new(), HashSet::new());
            for seed in 0..200 {
                let deals = deals(&setup, seed);
                assert!(deals[0] != deals[1] && deals[1] != deals[2]);
                for deal in &deals {
                    held.extend(deal.hands.concat());
                    opened.insert(deal.openers[0]);
                    last.extend(deal.piles[2].last().copied());
                }
                Dealer::given(&setup, deals).unwrap();
            }
            let may_start = |card: &Card| may_open || !is_lost(card);
            let is_owned = |card: &Card| setup.owner(card.family).is_some();
            assert_eq!(held, setup.deck().filter(is_owned).collect());
            assert_eq!(opened, setup.deck().filter(may_start).collect());
            assert_eq!(last, setup.deck().collect());
        }
    }

    #[test]
    fn an_impossible_deal_is_refused_with_its_reason() {
        let check = |players, spoil: fn(&mut Deal), reason: &str| {
            let mut setup = Setup::new(players, &Ruleset::default());
            setup.lost_child_may_start_queue = false;
            let mut deals = deals(&setup, 1);
            spoil(&mut deals[1]);
            let said = Dealer::given(&setup, deals).unwrap_err().to_string();
            assert!(
                said.starts_with("in round 1, ") && said.contains(reason),
                "{said}"
            );
        };
        let children = |deal: &mut Deal| deal.hands[0] = cards("red-lost_child blue-lost_child");
        let opener = |deal: &mut Deal| deal.openers[2] = cards("red-lost_child")[0];
        check(2, children, "two lost children");
        check(2, opener, "starts a queue");
        check(4, |deal| deal.hands.truncate(3), "4 hands");
        check(4, |deal| deal.hands.swap(0, 1), "one red card");
        check(4, |deal| deal.piles[0].clear(), "[8, 8, 8]");
        check(3, |deal| deal.piles[0][0] = deal.piles[0][1], "is missing");
    }

    #[test]
    fn the_same_card_must_stay_in_the_box() {
        let setup = Setup::new(3, &Ruleset::default());
        let is_refused = |seed| {
            let mut mixed = deals(&setup, 0);
            mixed[2] = deals(&setup, seed)[2].clone();
            let differs = missing(&setup, &mixed[0]) != missing(&setup, &mixed[2]);
            assert_eq!(Dealer::given(&setup, mixed).is_err(), differs);
            differs
        };
        assert!((0..10).filter(|&seed| is_refused(seed)).count() > 5);
    }
}
