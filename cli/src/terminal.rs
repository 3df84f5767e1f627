//! Writing to stdout and stderr. Unlike `println!`, nothing here panics when the reader has gone away, and control
//! characters in users' text cannot steer the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use crate::failure::Outcome;

/// Prints a result, and a line end, to stdout.
pub fn print(text: impl Display) -> Outcome {
    match writeln!(io::stdout(), "{}", printable(text)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints progress, a notice or an error to stderr.
pub fn note(text: impl Display) {
    // With stderr gone there is nowhere left to report to.
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}
