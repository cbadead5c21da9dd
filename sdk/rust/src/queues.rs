//! What a played card does to a queue: it cuts in or drags, and then three of a kind leave.

use crate::{Card, Person};

/// Changes `queue`, and returns the set that left it, if any.
pub fn play_card(queue: &mut Vec<Card>, card: Card, drag: Option<Card>) -> Option<[Card; 3]> {
    queue.push(card);
    let set = place_last(queue, drag)?;
    queue.truncate(queue.len() - set.len());
    Some(set)
}

/// Play the card that has just joined the back of `queue`. After a set, the last three places are spare.
#[inline]
pub(crate) fn place_last(queue: &mut [Card], drag: Option<Card>) -> Option<[Card; 3]> {
    let card = queue[queue.len() - 1];
    let target = card.person.cuts_in_before();

    // From where the card cuts in, everybody steps back a place.
    let (mut displaced, mut has_cut_in, mut alike) = (card, false, 0);
    for waiting in queue.iter_mut() {
        alike += usize::from(waiting.person == card.person);
        has_cut_in |= Some(waiting.person) == target;
        if has_cut_in {
            std::mem::swap(waiting, &mut displaced);
        }
    }
    if drag.is_some()
        && let Some(place) = queue.iter().position(|&other| Some(other) == drag)
    {
        queue[place..].rotate_left(1);
    }
    (alike >= 3).then(|| take_set(queue, card.person))
}

fn take_set(queue: &mut [Card], person: Person) -> [Card; 3] {
    let (mut set, mut taken) = ([queue[0]; 3], 0);
    for place in 0..queue.len() {
        if queue[place].person == person && taken < set.len() {
            set[taken] = queue[place];
            taken += 1;
        } else {
            queue[place - taken] = queue[place];
        }
    }
    set
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cards;

    /// `played` is the card, and then the card that it drags, if any.
    #[track_caller]
    fn check(before: &str, played: &str, after: &str) -> Option<Vec<Card>> {
        let (mut queue, played) = (cards(before), cards(played));
        let set = play_card(&mut queue, played[0], played.get(1).copied());
        assert_eq!(queue, cards(after));
        set.map(Vec::from)
    }

    #[test]
    fn a_card_cuts_in_before_the_match_nearest_the_door() {
        check("red-girl", "green-boy", "red-girl green-boy");
        check("red-girl", "brown-grandpa", "brown-grandpa red-girl");
        check(
            "red-boy blue-grandma green-grandma",
            "red-father",
            "red-boy red-father blue-grandma green-grandma",
        );
    }

    #[test]
    fn a_lost_child_drags_before_a_set_leaves() {
        let set = check(
            "red-father blue-lost_child green-lost_child yellow-girl",
            "red-lost_child red-father",
            "yellow-girl red-father",
        );
        let children = cards("blue-lost_child green-lost_child red-lost_child");
        assert_eq!(set, Some(children));
    }
}
