//! The secret that guards a coordinator.

use std::fmt;
use std::str::FromStr;

/// It has no `Display`, and `Debug` hides it, so that it cannot reach a log by accident.
#[derive(Clone)]
pub struct Token(String);

#[derive(Debug, thiserror::Error)]
#[error("a token must be 1 to 512 printable ASCII characters, without spaces")]
pub struct BadToken;

impl Token {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl FromStr for Token {
    type Err = BadToken;

    /// White space around the token, such as a file's last line end, is ignored.
    fn from_str(text: &str) -> Result<Self, BadToken> {
        let text = text.trim();
        let fits = (1..=512).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic());
        if fits { Ok(Self(text.to_owned())) } else { Err(BadToken) }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}
