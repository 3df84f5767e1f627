//! What Coppice tells a user about their data.

use std::fmt;

/// How a warning starts when it is written as one line.
const WARNING_MARK: &str = "warning: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// A guess that is nearly always right, or a step that loses nothing.
    Note,
    /// A guess that can lose information, or a sign that scores will mislead.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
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

/// Notices in JSON: all of them as lines under `notices`, and the texts of the warnings under `warnings`.
pub mod as_lists {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Notice, WARNING_MARK};

    #[derive(Serialize, Deserialize)]
    struct Lists {
        notices: Vec<String>,
        /// Releases 0.1.0 and 0.2.0 stored none, and told a warning by its mark alone.
        warnings: Option<Vec<String>>,
    }

    pub fn serialize<S: Serializer>(notices: &[Notice], out: S) -> Result<S::Ok, S::Error> {
        let warnings = notices.iter().filter(|notice| notice.is_warning()).map(|warning| warning.text.clone());
        Lists { notices: notices.iter().map(Notice::to_string).collect(), warnings: Some(warnings.collect()) }
            .serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Notice>, D::Error> {
        let Lists { notices, warnings } = Lists::deserialize(input)?;
        let typed = |line: String| {
            let warning = match &warnings {
                Some(warnings) => warnings.iter().map(Notice::warning).find(|warning| warning.to_string() == line),
                None => line.strip_prefix(WARNING_MARK).map(Notice::warning),
            };
            warning.unwrap_or_else(|| Notice::note(line))
        };
        Ok(notices.into_iter().map(typed).collect())
    }
}
