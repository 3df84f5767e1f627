//! The state of unfinished runs, as bytes that check themselves.
//!
//! The bytes are a SHA-256 and then the postcard form of the saved branches. The hash also covers this release's
//! version and the caller's key, so a checkpoint that is damaged, or from another release or split, is simply not read.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

const DIGEST_BYTES: usize = 32;

fn digest(key: &str, body: &[u8]) -> [u8; DIGEST_BYTES] {
    Sha256::new().chain_update(env!("CARGO_PKG_VERSION")).chain_update(key).chain_update(body).finalize().into()
}

pub fn seal(key: &str, contents: &impl Serialize) -> Option<Vec<u8>> {
    let mut bytes = postcard::to_extend(contents, vec![0; DIGEST_BYTES]).ok()?;
    let (head, body) = bytes.split_at_mut(DIGEST_BYTES);
    head.copy_from_slice(&digest(key, body));
    Some(bytes)
}

pub fn open<T: DeserializeOwned>(key: &str, bytes: &[u8]) -> Option<T> {
    let (head, body) = bytes.split_first_chunk::<DIGEST_BYTES>()?;
    (*head == digest(key, body)).then(|| postcard::from_bytes(body).ok())?
}
