//! What Coppice tells a user about their data.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a warning starts when it is written as one line, which is also how studies store it.
const WARNING_MARK: &str = "warning: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// A guess that is nearly always right, or a step that loses nothing.
    Note,
    /// A guess that can lose information, or a sign that scores will mislead.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub severity: Severity,
    /// A phrase in lower case, with the names of keys in backticks. It may quote any text of the user's.
    pub text: String,
}

impl Notice {
    pub fn note(text: impl Into<String>) -> Self {
        Self { severity: Severity::Note, text: text.into() }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, text: text.into() }
    }

    /// Reads back what [`fmt::Display`] wrote.
    pub fn from_line(line: &str) -> Self {
        line.strip_prefix(WARNING_MARK).map_or_else(|| Self::note(line), Self::warning)
    }

    pub fn is_warning(&self) -> bool {
        self.severity == Severity::Warning
    }

    /// The same notice, saying which dataset it is about.
    pub fn about(&self, dataset: &str) -> Self {
        Self { severity: self.severity, text: format!("{dataset}: {}", self.text) }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.severity {
            Severity::Note => f.write_str(&self.text),
            Severity::Warning => write!(f, "{WARNING_MARK}{}", self.text),
        }
    }
}

impl crate::Dataset {
    pub fn typed_notices(&self) -> impl Iterator<Item = Notice> {
        self.notices.iter().map(|line| Notice::from_line(line))
    }

    pub fn warnings(&self) -> impl Iterator<Item = Notice> {
        self.typed_notices().filter(Notice::is_warning)
    }
}
