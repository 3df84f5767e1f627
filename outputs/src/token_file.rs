//! A file with a token that `serve` writes.

use std::path::Path;

use crate::error::{OutputError, Result};
use crate::ledger::{Hasher, Ledger};
use crate::scratch::{Partial, parent};

const LEDGER: &str = ".coppice-tokens";

/// Only its owner can read the file. It replaces none that Coppice did not write, unless that holds just `secret`: a
/// member's token, for one, could not be had again.
pub fn write_token(path: &Path, token: &str, secret: &str) -> Result<()> {
    let name = path.file_name().and_then(|name| name.to_str());
    let name = name.ok_or_else(|| OutputError::writing(path)(std::io::ErrorKind::InvalidFilename.into()))?;
    let (mut ledger, line) = (Ledger::open(parent(path), LEDGER, |_| Vec::new())?, format!("{token}\n"));
    let holds_the_same = |text: String| [token, secret].contains(&text.trim());
    if !(path.is_file() && std::fs::read_to_string(path).is_ok_and(holds_the_same)) {
        ledger.check_free([(name, None)])?;
    }
    let mut file = Partial::private(path)?;
    file.add(line.as_bytes())?;
    ledger.record([(name, Hasher::of(line.as_bytes()))])?;
    file.put_in_place()?;
    ledger.close([name])
}
