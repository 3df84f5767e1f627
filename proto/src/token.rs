//! The secret that guards a coordinator, and the fingerprint by which its holder knows that coordinator.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// Stands between a token's secret and its fingerprint.
const MARK: &str = "@sha256:";

/// The SHA-256 of a certificate, as a browser shows it. Displayed, it is the end of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of(certificate: &[u8]) -> Self {
        Self(Sha256::digest(certificate).into())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{MARK}{}", hex::encode(self.0))
    }
}

/// `SECRET` or `SECRET@sha256:FINGERPRINT`. It has no `Display`, and `Debug` hides it, so that it cannot reach a log by
/// accident.
#[derive(Clone)]
pub struct Token {
    secret: String,
    fingerprint: Option<Fingerprint>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadToken {
    #[error("a token must be 1 to 512 printable ASCII characters, without spaces")]
    Secret,
    #[error("the token is cut short or mistyped: 64 hexadecimal digits must follow its {MARK}")]
    Fingerprint,
}

impl Token {
    /// The whole token, for its holder.
    pub fn reveal(&self) -> String {
        self.fingerprint.map_or_else(|| self.secret.clone(), |fingerprint| format!("{}{fingerprint}", self.secret))
    }

    /// The part that a coordinator checks.
    pub fn secret(&self) -> &str {
        &self.secret
    }

    /// A token with one is sent only over TLS, and only to the holder of that certificate.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        self.fingerprint
    }

    pub fn with_fingerprint(&self, fingerprint: Option<Fingerprint>) -> Self {
        Self { secret: self.secret.clone(), fingerprint }
    }
}

impl FromStr for Token {
    type Err = BadToken;

    /// White space around the token, such as a file's last line end, is ignored, and so is a byte order mark.
    fn from_str(text: &str) -> Result<Self, BadToken> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let (secret, digits) = text.split_once(MARK).map_or((text, None), |(secret, digits)| (secret, Some(digits)));
        if !(1..=512).contains(&secret.len()) || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(BadToken::Secret);
        }
        let fingerprint = digits.map(hex::FromHex::from_hex).transpose().map_err(|_| BadToken::Fingerprint)?;
        Ok(Self { secret: secret.to_owned(), fingerprint: fingerprint.map(Fingerprint) })
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}
