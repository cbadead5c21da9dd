//! Fill in the cards that a seat cannot see.

use crate::deal::{Dealer, Hand, PileCards, is_lost};
use crate::history::{shown_cards, unpack_moves};
use crate::row::Row;
use crate::setup::{MAX_SEATS, ROUNDS};
use crate::{Card, Family, Rng, State, View};

const TRIES: usize = 200;

impl View {
    /// A full game that agrees with all you know, its hidden cards drawn by `rng`.
    ///
    /// It respects the backs of hands and piles, the cards that earlier rounds showed were not boxed,
    /// and that nobody is dealt two lost children. It draws no conclusions from how the others played.
    /// Later rounds get random deals. It may panic on a view whose fields were set to what no game reaches.
    pub fn sample_state(&self, rng: &mut Rng) -> State {
        let unseen = self.unseen();
        let boxed = self.guess_boxed(&unseen, rng);
        let unboxed = unseen.into_iter().filter(|&card| Some(card) != boxed);
        let (hands, mut stock) = self.guess_hands(&Vec::from_iter(unboxed), rng);
        let piles = self.guess_piles(&mut stock, rng);
        State {
            setup: self.setup.clone(),
            dealer: Dealer::Shuffling {
                rng: Rng::new(rng.next_u64()),
                boxed,
            },
            round: self.round,
            seat: self.seat,
            turns_left: self.turns_left,
            hands,
            queues: self.queues.each_ref().map(|queue| Row::of(queue)),
            piles,
            sets: Row::of(&self.sets),
            scores: std::array::from_fn(|seat| self.scores.get(seat).copied().unwrap_or(0)),
            logs: std::array::from_fn(|round| Row::of(self.log(round))),
            kept: self.guess_kept(boxed, rng),
        }
    }

    fn log(&self, round: usize) -> &[u8] {
        self.history.get(round).map_or(&[], Vec::as_slice)
    }

    /// A card that turned up in any round is not in the box.
    fn guess_boxed(&self, unseen: &[Card], rng: &mut Rng) -> Option<Card> {
        let family = self.setup.boxed_family()?;
        let mut boxable =
            Vec::from_iter(unseen.iter().copied().filter(|card| card.family == family));
        let shown = self.history.iter().flat_map(|log| shown_cards(log));
        for seen in shown.chain(self.kept.iter().copied()) {
            boxable.retain(|&card| card != seen);
        }
        assert!(
            !boxable.is_empty(),
            "the position leaves no green card for the box"
        );
        Some(boxable[rng.below(boxable.len())])
    }

    /// Every hand, and the cards that are left.
    fn guess_hands(&self, unseen: &[Card], rng: &mut Rng) -> ([Hand; MAX_SEATS], Vec<Card>) {
        for _ in 0..TRIES {
            let (mut hands, mut stock) = ([Hand::EMPTY; MAX_SEATS], unseen.to_vec());
            hands[self.seat] = Row::of(&self.hand);
            for (seat, backs) in self.hand_backs.iter().enumerate() {
                if seat != self.seat {
                    hands[seat] = backs
                        .iter()
                        .map(|&back| take(&mut stock, back, rng))
                        .collect();
                    hands[seat].sort();
                }
            }
            // Only a seat with two families could have been dealt two lost children.
            if self.setup.players != 2
                || self.could_be_dealt(1 - self.seat, &hands[1 - self.seat], rng)
            {
                return (hands, stock);
            }
        }
        panic!("no deal agrees with this position's history")
    }

    /// Undo the seat's moves, and look at the hand that it would have begun with.
    fn could_be_dealt(&self, seat: usize, hand: &[Card], rng: &mut Rng) -> bool {
        let log = self.log(self.round);
        if log.is_empty() || !hand.iter().any(is_lost) {
            return true;
        }
        let mut held = hand.to_vec();
        let moves = unpack_moves(log, self.setup.players).rev();
        for played in moves.filter(|played| played.seat == seat) {
            if let Some(back) = played.drew {
                take(&mut held, back, rng);
            }
            held.push(played.chosen.card);
        }
        !held.iter().all(is_lost)
    }

    fn guess_piles(&self, stock: &mut Vec<Card>, rng: &mut Rng) -> [PileCards; 3] {
        let mut piles: [PileCards; 3] = self.piles.map(|pile| {
            pile.back
                .map(|back| take(stock, back, rng))
                .into_iter()
                .collect()
        });
        rng.shuffle(stock);
        for (cards, pile) in piles.iter_mut().zip(self.piles) {
            while cards.len() < pile.size {
                cards.push(
                    stock
                        .pop()
                        .expect("the piles hold no more cards than are unseen"),
                );
            }
        }
        piles
    }

    /// What each seat had left after the earlier rounds: the cards nobody showed, matched to the backs.
    fn guess_kept(
        &self,
        boxed: Option<Card>,
        rng: &mut Rng,
    ) -> [Row<Card, { ROUNDS - 1 }>; MAX_SEATS] {
        let mut kept = [Row::EMPTY; MAX_SEATS];
        kept[self.seat] = Row::of(&self.kept);
        let rounds = self.history.iter().zip(&self.kept);
        for (log, &mine) in rounds.filter(|(log, _)| !log.is_empty()) {
            let mut is_known = [false; 36];
            for card in shown_cards(log).chain(boxed).chain([mine]) {
                is_known[usize::from(card.number())] = true;
            }
            let deck = self.setup.deck();
            let mut stock = deck
                .filter(|card| !is_known[usize::from(card.number())])
                .collect();
            // Of the families that a seat was dealt or drew, all but one were played, so sums give the last.
            let mut backs = [0; MAX_SEATS];
            for played in unpack_moves(log, self.setup.players) {
                backs[played.seat] += played.drew.map_or(0, |back| back as isize);
                backs[played.seat] -= played.chosen.card.family as isize;
            }
            for seat in (0..self.setup.players).filter(|&seat| seat != self.seat) {
                let [one, other] = self.setup.dealt_families(seat);
                let back = Family::ALL[(backs[seat] + one as isize + other as isize) as usize];
                kept[seat].push(take(&mut stock, back, rng));
            }
        }
        kept
    }
}

/// Remove a random card of this family.
fn take(stock: &mut Vec<Card>, family: Family, rng: &mut Rng) -> Card {
    let places = (0..stock.len() as u8).filter(|&place| stock[usize::from(place)].family == family);
    let places: Row<u8, 7> = places.collect();
    assert!(
        !places.is_empty(),
        "the position shows more backs of a family than it has unseen cards"
    );
    stock.swap_remove(places[rng.below(places.len())].into())
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::{Ruleset, Setup, cards};

    /// Every position of a few random games.
    fn positions(players: usize) -> Vec<State> {
        let mut positions = Vec::new();
        for seed in 0..4 {
            let mut state = State::new(Setup::new(players, &Ruleset::default()), seed);
            let mut rng = Rng::new(seed);
            while let Some(chosen) = state.random_move(&mut rng) {
                positions.push(state.clone());
                state.play(&chosen).unwrap();
            }
        }
        positions
    }

    /// The deck's cards that are not on the table or in a hand.
    fn boxed(state: &State) -> Vec<Card> {
        let mut unseen = state.view().unseen();
        let others = (0..state.players()).filter(|&seat| seat != state.seat);
        for card in others
            .map(|seat| state.hand(seat))
            .chain(state.piles())
            .flatten()
        {
            let place = unseen.iter().position(|other| other == card);
            unseen.remove(place.expect("a hidden card is unseen, and in one place"));
        }
        unseen
    }

    #[test]
    fn a_sample_looks_the_same_and_has_every_card_once() {
        let mut rng = Rng::new(1);
        for state in [2, 3, 4].into_iter().flat_map(positions) {
            let view = state.view();
            let sample = view.sample_state(&mut rng);
            assert_eq!(format!("{:?}", sample.view()), format!("{view:?}"));
            assert_eq!(boxed(&sample).len(), usize::from(state.players() == 3));
            for seat in 0..state.players() {
                assert!(sample.hand(seat).is_sorted());
                let backs =
                    |state: &State| Vec::from_iter(state.kept[seat].iter().map(|card| card.family));
                assert_eq!(backs(&sample), backs(&state));
                for (log, kept) in view.history.iter().zip(sample.kept[seat].iter()) {
                    assert!(
                        shown_cards(log)
                            .chain(boxed(&sample))
                            .all(|card| card != *kept)
                    );
                }
            }
        }
    }

    #[test]
    fn the_boxed_card_is_green_was_never_seen_and_stays_out() {
        let mut rng = Rng::new(1);
        for view in positions(3).iter().map(State::view) {
            let mut sample = view.sample_state(&mut rng);
            let card = boxed(&sample)[0];
            assert_eq!(card.family, Family::Green);
            for round in view.history() {
                assert!(!round.openers.contains(&card) && round.kept != Some(card));
                assert!(round.moves.iter().all(|played| played.chosen.card != card));
            }
            while sample.round < 2 {
                sample.play(&sample.random_move(&mut rng).unwrap()).unwrap();
            }
            assert_eq!(boxed(&sample), [card]);
        }
    }

    #[test]
    fn nobody_was_dealt_two_lost_children() {
        let (mut rng, child) = (Rng::new(1), cards("red-lost_child")[0]);
        let mut view = View::from_text(
            "yellow-girl green-girl",
            ["brown-girl", "brown-boy", "brown-father"],
        );
        view.history = vec![vec![0, 29, 30, 32]];
        let mut children_held = |view: &View| {
            let count = |state: State| {
                state
                    .hand(1 - view.seat)
                    .iter()
                    .filter(|card| is_lost(card))
                    .count()
            };
            (0..500).map(|_| count(view.sample_state(&mut rng))).max()
        };
        view.seat = 1;
        view.hand_backs = vec![
            vec![Family::Red, Family::Blue],
            vec![Family::Yellow, Family::Green],
        ];
        assert_eq!(children_held(&view), Some(1));

        // Seat 0 plays its red child and draws a brown card, so its blue card is no child.
        view.queues[0].push(child);
        view.history[0].extend([child.number(), 0, 0, 0, 5]);
        view.hand_backs[0] = vec![Family::Blue, Family::Brown];
        assert_eq!(children_held(&view), Some(1));

        // Had it drawn a blue card, that one could be.
        view.history[0][8] = 2;
        view.hand_backs[0] = vec![Family::Blue, Family::Blue];
        assert_eq!(children_held(&view), Some(1));
    }

    #[test]
    fn cards_that_look_alike_are_equally_likely_in_each_place() {
        let (view, mut rng) = (positions(4)[0].view(), Rng::new(1));
        let mut counts = HashMap::new();
        for _ in 0..3000 {
            let sample = view.sample_state(&mut rng);
            let places = [
                sample.hand(1),
                &sample.piles[0][..1],
                &sample.piles[1][1..],
                &sample.piles[2][1..],
            ];
            for (place, cards) in places.into_iter().enumerate() {
                for &card in cards {
                    *counts.entry((place, card)).or_insert(0.0) += 1.0;
                }
            }
        }
        for (&(place, card), count) in &counts {
            for other in view
                .unseen()
                .into_iter()
                .filter(|other| other.family == card.family)
            {
                let rival: f64 = counts[&(place, other)];
                assert!(
                    (count - rival).abs() < 4.0 * (count + rival).sqrt(),
                    "{card} and {other}"
                );
            }
        }
    }

    #[test]
    fn a_position_from_text_can_be_played_to_the_end() {
        let view = View::from_text("red-girl blue-boy", ["red-father", "", "green-boy"]);
        let (mut state, mut rng) = (view.sample_state(&mut Rng::new(1)), Rng::new(2));
        assert_eq!(format!("{:?}", state.view()), format!("{view:?}"));
        while let Some(chosen) = state.random_move(&mut rng) {
            assert_eq!(state.view().history().len(), state.round);
            state.view().sample_state(&mut rng);
            state.play(&chosen).unwrap();
        }
        assert_eq!(state.round, 2);
    }
}
