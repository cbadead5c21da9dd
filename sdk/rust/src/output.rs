//! Printing that the referee can tie to a game and a turn.

use std::cell::RefCell;

/// The referee keeps no more than this of one turn's output.
const MAX_BYTES: usize = 2000;

thread_local! {
    static PRINTED: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Like `eprintln!`, and `elevators replay --log` also shows the line under the move that printed it.
#[macro_export]
macro_rules! log {
    ($($argument:tt)*) => { $crate::log_line(&format!($($argument)*)) };
}

#[doc(hidden)]
pub fn log_line(line: &str) {
    eprintln!("{line}");
    PRINTED.with_borrow_mut(|printed| {
        if printed.len() < MAX_BYTES {
            printed.push_str(line);
            printed.push('\n');
        }
    });
}

/// What was printed since the last call, in at most `room` bytes.
pub(crate) fn take(room: usize) -> String {
    crate::client::clip(&PRINTED.take(), room.min(MAX_BYTES)).into()
}
