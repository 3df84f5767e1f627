//! The name of a user's own Python function.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub(crate) const PREFIX: &str = "python:";

/// Written `python:module:function`. Every part is an identifier, so it is safe in a shell, a key and Python code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Function {
    module: String,
    name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} does not name a Python function; write python:MODULE:FUNCTION, such as python:models:make for models.py"
)]
pub struct BadFunction(String);

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

impl Function {
    pub fn module(&self) -> &str {
        &self.module
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for Function {
    type Err = BadFunction;

    fn from_str(text: &str) -> Result<Self, BadFunction> {
        let parts = text.strip_prefix(PREFIX).and_then(|rest| rest.split_once(':'));
        let valid = parts.filter(|(module, name)| module.split('.').all(is_identifier) && is_identifier(name));
        let (module, name) = valid.ok_or_else(|| BadFunction(text.to_owned()))?;
        Ok(Self { module: module.to_owned(), name: name.to_owned() })
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}:{}", self.module, self.name)
    }
}

impl TryFrom<String> for Function {
    type Error = BadFunction;

    fn try_from(text: String) -> Result<Self, BadFunction> {
        text.parse()
    }
}

impl From<Function> for String {
    fn from(function: Function) -> Self {
        function.to_string()
    }
}
