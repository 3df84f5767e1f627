//! Lines of text with any line ending and a bound on their length.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::Encoding;

use super::decode::Decoded;
use crate::error::{Problem, Result};
use crate::limits;

pub const BLOCK: usize = 1 << 16;

pub struct Lines<'a> {
    reader: Box<dyn BufRead + 'a>,
    line: String,
    number: u64,
    follows_return: bool,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: Box<dyn Read + 'a>, encoding: &'static Encoding) -> Self {
        let text = Decoded::new(BufReader::with_capacity(BLOCK, bytes), encoding);
        let reader = Box::new(BufReader::with_capacity(BLOCK, text));
        Self { reader, line: String::new(), number: 0, follows_return: false }
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    /// Of the current line, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let mut bytes = std::mem::take(&mut self.line).into_bytes();
        bytes.clear();
        if !self.read_line(&mut bytes)? {
            return Ok(false);
        }
        self.number += 1;
        // Empty lines are not rows, so the limit on rows would not stop a file of nothing else.
        limits::check_shape(self.number as usize / 3, 1)?;
        self.line = String::from_utf8(bytes).map_err(|error| Problem::at(self.number, error.to_string()))?;
        // The end-of-file mark of DOS.
        if self.line == "\u{1a}" {
            self.line.clear();
        }
        Ok(true)
    }

    fn read_line(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        let problem = |message| Problem::at(self.number + 1, message);
        loop {
            let block = self.reader.fill_buf().map_err(|error| problem(unreadable(error).message))?;
            if block.is_empty() {
                return Ok(!line.is_empty());
            }
            if std::mem::take(&mut self.follows_return) && block[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, block);
            let length = end.unwrap_or(block.len());
            if line.len() + length > limits::LINE_BYTES {
                return Err(too_long(self.number + 1));
            }
            line.extend_from_slice(&block[..length]);
            let ending = end.map(|end| block[end]);
            self.reader.consume(length + usize::from(end.is_some()));
            match ending {
                Some(0) => {
                    return Err(problem(
                        "this is not text: it has a NUL byte. Save it as CSV, ARFF, Parquet or xlsx; \
                         or, if it is UTF-16 without a byte-order mark, set `encoding` to \"utf-16le\" or \"utf-16be\""
                            .into(),
                    ));
                }
                Some(ending) => {
                    self.follows_return = ending == b'\r';
                    return Ok(true);
                }
                None => {}
            }
        }
    }
}

pub fn too_long(line: u64) -> Problem {
    Problem::at(line, format!("the row is longer than the limit of {} MiB", limits::LINE_BYTES >> 20))
}

pub fn unreadable(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::NotFound => Problem::new("there is no such file"),
        io::ErrorKind::UnexpectedEof => Problem::new("the file ends too soon; copy or download it again"),
        _ => Problem::new(format!("the file cannot be read: {error}")),
    }
}
