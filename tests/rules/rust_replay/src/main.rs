//! Reads a game a line, as `game_text` in test_rust_rules.py writes it, and prints all that the SDK says of it.

mod packed;
mod playthrough;

use std::error::Error;
use std::io::{BufWriter, Write};

use elevators::{Card, Deal, Move, Person, Ruleset, Setup, State};

struct Game {
    ruleset: Ruleset,
    state: State,
    moves: Vec<Move>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let form = std::env::args().nth(1);
    for line in std::io::stdin().lines() {
        let game = read_game(&line?)?;
        match form.as_deref() {
            Some("packed") => out.write_all(&packed::record(game)?)?,
            _ => writeln!(out, "{}", playthrough::record(game)?.join("\n"))?,
        }
    }
    Ok(out.flush()?)
}

fn read_game(line: &str) -> Result<Game, Box<dyn Error>> {
    let numbers = |row: &str| row.split_whitespace().map(str::parse).collect();
    let rows: Result<Vec<Vec<i32>>, _> = line.split(',').map(numbers).collect();
    let mut rows = rows?.into_iter();
    let mut row = || rows.next().expect("another row");
    let card = |number: i32| Card::from_number(number as u8);
    let cards = |row: Vec<i32>| Vec::from_iter(row.into_iter().filter_map(card));

    let players = row()[0] as usize;
    let mut ruleset = Ruleset::default();
    if let [may_start, family, lost_child] = row()[..] {
        ruleset.lost_child_may_start_queue = may_start == 1;
        (ruleset.family_set_points, ruleset.lost_child_set_points) = (family, lost_child);
        for elevator in &mut ruleset.elevators {
            elevator.doubles = row()
                .iter()
                .filter_map(|&n| Person::from_number(n as u8))
                .collect();
            elevator.two_or_four = [row(), row(), row()];
            elevator.three = [row(), row(), row()];
        }
    }
    let deals = [(); 3].map(|()| Deal {
        hands: (0..players).map(|_| cards(row())).collect(),
        openers: cards(row()).try_into().expect("three openers"),
        piles: [row(), row(), row()].map(cards),
    });
    let read_move = |numbers: &[i32]| Move {
        card: card(numbers[0]).expect("a card"),
        queue: numbers[1] as usize,
        drag: card(numbers[2]),
        pile: (numbers[3] != 3).then_some(numbers[3] as usize),
        note: String::new(),
    };
    Ok(Game {
        state: State::from_deals(Setup::new(players, &ruleset), deals)?,
        moves: row().chunks(4).map(read_move).collect(),
        ruleset,
    })
}
