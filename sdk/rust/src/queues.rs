//! What a played card does to a queue: it cuts in or drags, and then three of a kind leave.

use crate::Card;

/// Changes `queue`, and returns the set that left it, if any.
pub fn play_card(queue: &mut Vec<Card>, card: Card, drag: Option<Card>) -> Option<[Card; 3]> {
    let target = card.person.cuts_in_before();
    let place = queue.iter().position(|other| Some(other.person) == target);
    queue.insert(place.unwrap_or(queue.len()), card);
    if let Some(dragged) = drag {
        queue.retain(|&other| other != dragged);
        queue.push(dragged);
    }

    let mut alike = queue.iter().filter(|other| other.person == card.person);
    let set = [*alike.next()?, *alike.next()?, *alike.next()?];
    queue.retain(|other| other.person != card.person);
    Some(set)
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
