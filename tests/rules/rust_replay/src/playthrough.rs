//! A game as the lines of playthroughs/README.md.

use std::fmt::Display;

use elevators::{
    Card, Family, IllegalMove, Move, Person, RoundHistory, Ruleset, Setup, State, View,
};

use crate::Game;

macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        format!("{{{}}}", [$(format!("{:?}:{}", $key, $value)),*].join(","))
    };
}

pub fn record(
    Game {
        ruleset,
        mut state,
        moves,
    }: Game,
) -> Result<Vec<String>, IllegalMove> {
    let mut lines = vec![welcome(&ruleset, &state.view().setup)];
    let mut earned = Vec::new();
    for round in moves.chunks(state.turns_left()) {
        lines.push(deal(&state));
        let before = state.scores().to_vec();
        for chosen in round {
            let view = state.view();
            check_history(&view, &earned);
            lines.push(turn(&view, chosen));
            state.play(chosen)?;
        }
        let scores = Vec::from_iter(
            state
                .scores()
                .iter()
                .zip(before)
                .map(|(now, then)| now - then),
        );
        lines.push(object! {"type": text("round_over"), "scores": numbers(&scores)});
        earned.push(scores);
    }
    let outcome = state.outcome().expect("the moves end the game");
    let (scores, ranks) = (numbers(&outcome.scores), numbers(&outcome.ranks));
    lines.push(object! {"type": text("game_over"), "scores": scores, "ranks": ranks});
    Ok(lines)
}

/// What a playthrough's history leaves out must agree with the lines that do have it.
fn check_history(view: &View, earned: &[Vec<i32>]) {
    let history = view.history();
    let scores = history.iter().map(|round| round.scores.as_ref());
    assert!(scores.eq(earned.iter().map(Some).chain([None])));
    let moves = &history[view.round].moves;
    assert!(
        moves
            .iter()
            .filter_map(|played| played.took)
            .eq(view.sets.clone())
    );
    if let Some(last) = moves.last() {
        assert_eq!((last.seat + 1) % view.setup.players, view.seat);
    }
}

fn welcome(ruleset: &Ruleset, setup: &Setup) -> String {
    object! {
        "type": text("welcome"),
        "format": 1,
        "players": setup.players,
        "families": list(0..setup.players, |seat| families(setup, seat)),
        "ruleset": object! {
            "lost_child_may_start_queue": ruleset.lost_child_may_start_queue,
            "family_set_points": ruleset.family_set_points,
            "lost_child_set_points": ruleset.lost_child_set_points,
            "elevators": list(&ruleset.elevators, |each| object! {
                "doubles": people(&each.doubles),
                "two_or_four": list(&each.two_or_four, |row| numbers(row)),
                "three": list(&each.three, |row| numbers(row)),
            }),
        },
    }
}

fn deal(state: &State) -> String {
    object! {
        "type": text("deal"),
        "starter": state.seat(),
        "hands": list(0..state.players(), |seat| cards(state.hand(seat))),
        "queues": list(state.queues(), cards),
        "piles": list(state.piles(), cards),
    }
}

fn turn(view: &View, chosen: &Move) -> String {
    object! {
        "type": text("turn"),
        "legal_moves": list(view.legal_moves(), text),
        "seat": view.seat,
        "families": families(&view.setup, view.seat),
        "round": view.round,
        "turns_left": view.turns_left,
        "hand": cards(&view.hand),
        "queues": list(&view.queues, |queue| cards(queue)),
        "elevators": list(view.elevators(), |each| object! {
            "points": numbers(&each.points),
            "doubles": people(&each.doubles),
        }),
        "piles": list(view.piles, |pile| object! {"size": pile.size, "back": back(pile.back)}),
        "hand_backs": list(&view.hand_backs, |backs| list(backs, |each| text(each.name()))),
        "sets": list(&view.sets, |set| object! {
            "seat": set.seat,
            "cards": cards(&set.cards),
            "points": view.setup.set_points(set),
        }),
        "unseen": cards(&view.unseen()),
        "scores": numbers(&view.scores),
        "history": list(view.history(), past_round),
        "scores_after": list(view.legal_moves(), |each| numbers(&view.preview(&each).scores)),
        "move": text(chosen),
    }
}

fn past_round(round: RoundHistory) -> String {
    object! {
        "starter": round.starter,
        "openers": cards(&round.openers),
        "moves": list(&round.moves, |played| text(&played.chosen)),
        "drew": list(&round.moves, |played| back(played.drew)),
        "kept": round.kept.map_or("null".into(), text),
    }
}

fn families(setup: &Setup, seat: usize) -> String {
    let own = Family::ALL
        .into_iter()
        .filter(|&family| setup.owner(family) == Some(seat));
    list(own, |family| text(family.name()))
}

fn back(family: Option<Family>) -> String {
    family.map_or("null".into(), |family| text(family.name()))
}

fn people(people: &[Person]) -> String {
    list(people, |person| text(person.name()))
}

fn cards(cards: &[Card]) -> String {
    list(cards, text)
}

fn numbers(numbers: &[impl Display]) -> String {
    list(numbers, ToString::to_string)
}

fn text(value: impl Display) -> String {
    format!("\"{value}\"")
}

fn list<T>(items: impl IntoIterator<Item = T>, write: impl Fn(T) -> String) -> String {
    let mut written = Vec::new();
    for item in items {
        written.push(write(item));
    }
    format!("[{}]", written.join(","))
}
