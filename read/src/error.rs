//! Why a dataset cannot be used.

use std::fmt;

pub use coppice_words::text::counted;

/// One cause, worded for the person who has to mend it.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The line of a text file or the row of a sheet, from 1.
    pub line: Option<u64>,
    pub message: String,
    pub blame: Blame,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blame {
    /// The file, or what the study says about it.
    Input,
    /// Nothing is wrong, but the dataset does not pass its filter.
    Filter,
    /// OpenML answers, but cannot deliver this one dataset.
    Service,
    /// The disk, the memory or the network. Skipping such a dataset would make the study depend on luck.
    Environment,
}

pub type Result<T, E = Problem> = std::result::Result<T, E>;

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), blame: Blame::Input }
    }

    pub fn at(line: u64, message: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(message) }
    }

    pub fn environment(message: impl Into<String>) -> Self {
        Self { blame: Blame::Environment, ..Self::new(message) }
    }

    /// Names the file or the service that has the problem.
    pub fn of(self, source: impl fmt::Display) -> DataError {
        DataError { problems: vec![(source.to_string(), self)] }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Problem {}

/// Every problem that stops a study, each with the file or the OpenML id that has it.
#[derive(Debug)]
pub struct DataError {
    pub problems: Vec<(String, Problem)>,
}

impl DataError {
    /// Whether the cure lies in the files and settings, and not in the machine or the network.
    pub fn is_bad_input(&self) -> bool {
        self.problems.iter().all(|(_, problem)| matches!(problem.blame, Blame::Input | Blame::Filter))
    }
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [(source, problem)] = self.problems.as_slice() {
            return write!(f, "{source}: {problem}");
        }
        write!(f, "{} datasets cannot be used:", self.problems.len())?;
        self.problems.iter().try_for_each(|(source, problem)| write!(f, "\n  {source}: {problem}"))
    }
}

impl std::error::Error for DataError {}

/// A user's text in quotes, cut short and with its control characters spelt out.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of some names or values.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first = items.by_ref().take(8).map(|item| quoted(item.as_ref())).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
