//! A bot's options, and a note of which it asks for, so that the referee can point out a misspelt one.

use std::str::FromStr;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::pb;

/// The referee takes more names, or longer ones, to mean all.
const MAX_NAMES: usize = 200;
const MAX_NAME_BYTES: usize = 64;

static GIVEN: LazyLock<Options> =
    LazyLock::new(|| Options::read(std::env::var("ELEVATORS_OPTIONS").unwrap_or_default()));

/// This bot's options, from the tournament file or the command line: `options().get("depth").unwrap_or(2)`.
pub fn options() -> &'static Options {
    &GIVEN
}

pub struct Options {
    json: String,
    values: Vec<(String, String)>,
    asked: Mutex<Asked>,
}

#[derive(Default)]
struct Asked {
    report: pb::OptionsAsked,
    is_news: bool,
}

impl Options {
    /// The option as a number, a `bool` or a `String`, in which a list or an object is its JSON.
    /// It is `None` if it was not given or is `null`. Panics if it is not a `T`.
    pub fn get<T: FromStr>(&self, name: &str) -> Option<T> {
        self.note(Some(name));
        let (_, text) = self.values.iter().find(|(key, _)| key == name)?;
        let kind = std::any::type_name::<T>();
        let unfit = |_| panic!("the option {name} is {text}, which does not read as {kind}");
        Some(text.parse().unwrap_or_else(unfit))
    }

    /// All of them as a JSON object, for a crate such as serde_json.
    pub fn json(&self) -> &str {
        self.note(None);
        &self.json
    }

    /// All that has been asked for, if that is more than at the last call.
    pub(crate) fn news(&self) -> Option<pb::OptionsAsked> {
        let mut asked = self.lock();
        std::mem::take(&mut asked.is_news).then(|| asked.report.clone())
    }

    fn note(&self, name: Option<&str>) {
        let Asked { report, is_news } = &mut *self.lock();
        if report.all
            || report
                .names
                .iter()
                .any(|known| Some(known.as_str()) == name)
        {
            return;
        }
        match name.filter(|name| name.len() <= MAX_NAME_BYTES && report.names.len() < MAX_NAMES) {
            Some(name) => report.names.push(name.into()),
            None => report.all = true,
        }
        *is_news = true;
    }

    fn lock(&self) -> MutexGuard<'_, Asked> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A JSON crate would lengthen every bot's first build, for one object that the referee wrote.
    fn read(given: String) -> Self {
        let json = if given.is_empty() { "{}".into() } else { given };
        let inside = json
            .trim()
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'));
        let values = pieces(inside.expect("the options are a JSON object"))
            .chunks_exact(2)
            .filter(|pair| pair[1] != "null")
            .map(|pair| (unquoted(pair[0]), unquoted(pair[1])))
            .collect();
        let asked = Mutex::default();
        Self {
            json,
            values,
            asked,
        }
    }
}

/// The keys and values of an object's inside, by turns.
fn pieces(inside: &str) -> Vec<&str> {
    let (mut depth, mut is_text, mut is_escaped) = (0, false, false);
    let is_a_divide = |letter| {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_text = !is_text,
            _ if is_text => {}
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ => return depth == 0 && matches!(letter, ':' | ','),
        }
        false
    };
    inside.split(is_a_divide).map(str::trim).collect()
}

/// The text of a JSON string. Any other value stays as it is.
fn unquoted(value: &str) -> String {
    let Some(text) = value
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    else {
        return value.into();
    };
    let (mut letters, mut units) = (text.chars(), Vec::new());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            Some('u') => {
                let digits: String = letters.by_ref().take(4).collect();
                units.extend(u16::from_str_radix(&digits, 16));
            }
            Some('b') => units.push(8),
            Some('t') => units.push(9),
            Some('n') => units.push(10),
            Some('f') => units.push(12),
            Some('r') => units.push(13),
            other => units.extend_from_slice(other.unwrap_or(letter).encode_utf16(&mut [0; 2])),
        }
    }
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVERY_KIND: &str = r#"{"a":{"n":[1,"]"]},"n":3, "on":true,"no":null,"s":"x\\\",:\n\u00e9\ud83d\ude00é","w":1e-05}"#;

    #[test]
    fn every_kind_of_value_is_read() {
        let options = Options::read(EVERY_KIND.into());

        assert_eq!((options.get("n"), options.get("w")), (Some(3), Some(1e-5)));
        assert_eq!(options.get("on"), Some(true));
        assert_eq!([options.get::<u8>("no"), options.get("other")], [None; 2]);
        assert_eq!(options.get::<String>("s").unwrap(), "x\\\",:\né😀é");
        assert_eq!(options.get::<String>("a").unwrap(), r#"{"n":[1,"]"]}"#);
        assert_eq!(Options::read(String::new()).json(), "{}");
    }

    #[test]
    #[should_panic(expected = "the option n is 2.5, which does not read as u8")]
    fn a_value_of_another_kind_is_not_taken_for_none() {
        Options::read(r#"{"n":2.5}"#.into()).get::<u8>("n");
    }

    #[test]
    fn what_was_asked_for_is_news_once() {
        let options = Options::read(EVERY_KIND.into());
        assert_eq!(options.news(), None);

        options.get::<u8>("other");
        assert_eq!(options.news().unwrap().names, ["other"]);
        options.get::<u8>("other");
        assert_eq!(options.news(), None);

        options.json();
        assert!(options.news().unwrap().all);
    }
}
