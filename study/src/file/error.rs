//! Errors in a study file, with the line that they are on.

use coppice_words::suggest;

use toml::Spanned;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {message}\n  {line} | {text}")]
pub struct StudyFileError {
    /// From 1.
    pub line: usize,
    pub message: String,
    /// The start of that line.
    pub text: String,
}

/// An error at a byte offset.
pub(super) struct Problem {
    offset: usize,
    message: String,
}

impl Problem {
    pub(super) fn at<T>(place: &Spanned<T>, message: impl ToString) -> Self {
        Self { offset: place.span().start, message: message.to_string() }
    }

    pub(super) fn locate(self, file: &str) -> StudyFileError {
        let index = file.bytes().take(self.offset).filter(|&byte| byte == b'\n').count();
        let text = file.lines().nth(index).unwrap_or_default().chars().take(120).collect();
        StudyFileError { line: index + 1, message: self.message, text }
    }
}

impl From<toml::de::Error> for Problem {
    fn from(error: toml::de::Error) -> Self {
        Self { offset: error.span().map_or(0, |span| span.start), message: reword(error.message()) }
    }
}

/// Puts serde's messages into a user's words, and picks the nearest of the names that it lists.
pub(super) fn reword(message: &str) -> String {
    for (start, what) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((name, expected)) = message.strip_prefix(start).and_then(|rest| rest.rsplit_once("`, expected ")) {
            let valid: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
            return suggest::unknown(what, name, &valid);
        }
    }
    match message {
        "missing field `name`" => "the study needs a name: add name = \"...\" above the first table".to_owned(),
        "missing field `datasets`" => "the study needs a dataset: add [[datasets]] with a `path`".to_owned(),
        _ => [
            ("missing field", "missing key"),
            ("a sequence", "a list"),
            ("expected f64", "expected a number"),
            ("expected u32", "expected a whole number, 0 or more"),
            ("expected u64", "expected a whole number, 0 or more"),
            ("expected usize", "expected a whole number, 0 or more"),
        ]
        .into_iter()
        .fold(message.trim().to_owned(), |message, (theirs, ours)| message.replace(theirs, ours)),
    }
}
