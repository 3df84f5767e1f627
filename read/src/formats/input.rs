//! A file's bytes, unpacked and decoded.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::error::{Problem, Result};
use crate::limits;
use crate::text::decode;
use crate::text::lines::{BLOCK, Lines, unreadable};

/// A tar archive has its mark furthest in.
const SIGNATURE_BYTES: u64 = 265;

/// Bytes that can be read more than once: the readers look before they set memory aside.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    File(&'a Path),
    Bytes(&'a [u8]),
}

/// An input whose encoding is settled.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    input: Input<'a>,
    pub encoding: &'static Encoding,
    pub is_guessed: bool,
}

impl<'a> Input<'a> {
    pub(super) fn raw(self) -> Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path).map_err(unreadable)?),
            Self::Bytes(bytes) => Box::new(bytes),
        })
    }

    fn is_gzipped(self) -> Result<bool> {
        Ok(first_bytes(self.raw()?)?.starts_with(b"\x1f\x8b"))
    }

    pub(crate) fn unpacked(self) -> Result<Box<dyn Read + 'a>> {
        let bytes = if self.is_gzipped()? { Box::new(MultiGzDecoder::new(self.raw()?)) } else { self.raw()? };
        Ok(Box::new(Bounded::new(bytes)))
    }

    /// Enough of the unpacked bytes to tell a binary format by.
    pub(super) fn signature(self) -> Result<Vec<u8>> {
        first_bytes(self.unpacked()?)
    }

    pub(crate) fn text(self, stated: Option<&'static Encoding>) -> Result<Text<'a>> {
        let known = Encoding::for_bom(&self.signature()?).map(|(marked, _)| marked).or(stated);
        let encoding = match known {
            Some(encoding) => encoding,
            None => decode::detect(BufReader::with_capacity(BLOCK, self.unpacked()?)).map_err(unreadable)?,
        };
        Ok(Text { input: self, encoding, is_guessed: known.is_none() && encoding != UTF_8 })
    }

    pub(crate) fn seekable(self) -> Result<File> {
        match (self, self.is_gzipped()?) {
            (Self::File(path), false) => File::open(path).map_err(unreadable),
            _ => self.scratch_copy(),
        }
    }

    pub(super) fn scratch_copy(self) -> Result<File> {
        let mut copy = tempfile::tempfile().map_err(no_scratch)?;
        io::copy(&mut self.unpacked()?, &mut copy).map_err(unreadable)?;
        copy.rewind().map_err(no_scratch)?;
        Ok(copy)
    }
}

impl<'a> Text<'a> {
    pub fn lines(self) -> Result<Lines<'a>> {
        Ok(Lines::new(self.input.unpacked()?, self.encoding))
    }
}

fn first_bytes(bytes: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(SIGNATURE_BYTES).read_to_end(&mut start).map_err(unreadable)?;
    Ok(start)
}

pub(super) fn no_scratch(error: io::Error) -> Problem {
    Problem::environment(format!("a temporary file cannot be written: {error}"))
}

/// Fails past [`limits::UNPACKED_BYTES`], where `Read::take` would pass for the end of the file.
pub(crate) struct Bounded<R>(io::Take<R>);

impl<R: Read> Bounded<R> {
    pub fn new(bytes: R) -> Self {
        Self(bytes.take(limits::UNPACKED_BYTES + 1))
    }
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(out)?;
        match self.0.limit() {
            0 => Err(io::Error::other(format!(
                "it unpacks to more than the limit of {} GiB",
                limits::UNPACKED_BYTES >> 30
            ))),
            _ => Ok(count),
        }
    }
}
