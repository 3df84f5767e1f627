//! Lines of text in any usual encoding, with any line ending and a bound on their length.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Problem, Result};
use crate::limits;

const BLOCK: usize = 1 << 16;

pub struct Lines<'a> {
    reader: Box<dyn BufRead + 'a>,
    /// `None` until something shows that the text is not plain UTF-8.
    encoding: Option<&'static Encoding>,
    is_guessing: bool,
    line: String,
    number: u64,
    follows_return: bool,
}

impl<'a> Lines<'a> {
    pub fn new(mut bytes: Box<dyn Read + 'a>, stated: Option<&'static Encoding>) -> Result<Self> {
        let mut start = Vec::new();
        bytes.by_ref().take(512).read_to_end(&mut start).map_err(unreadable)?;
        let (marked, mark_length) = Encoding::for_bom(&start).unzip();
        let encoding = marked.or(stated).or_else(|| unmarked_utf16(&start));
        start.drain(..mark_length.unwrap_or(0));
        let bytes = BufReader::with_capacity(BLOCK, io::Cursor::new(start).chain(bytes));
        let reader: Box<dyn BufRead> = match encoding {
            Some(encoding) if encoding != UTF_8 => {
                let decoder = encoding.new_decoder_without_bom_handling();
                Box::new(BufReader::with_capacity(BLOCK, Decoded { bytes, decoder: Some(decoder) }))
            }
            _ => Box::new(bytes),
        };
        Ok(Self {
            reader,
            encoding,
            is_guessing: encoding.is_none(),
            line: String::new(),
            number: 0,
            follows_return: false,
        })
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    /// Of the current line, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// What the lines so far showed about the encoding, unless it is UTF-8.
    pub fn notice(&self) -> Option<String> {
        let encoding = self.encoding.filter(|&encoding| encoding != UTF_8)?;
        Some(format!("the text is read as {} (`encoding`)", encoding.name()))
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
        self.line = match String::from_utf8(bytes) {
            Ok(line) => line,
            Err(error) if self.is_guessing => {
                self.encoding = Some(WINDOWS_1252);
                WINDOWS_1252.decode_without_bom_handling(error.as_bytes()).0.into_owned()
            }
            Err(_) => return Err(Problem::at(self.number, "the text is not UTF-8; set `encoding`")),
        };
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
                        "this is not text: it has a NUL byte. Save it as CSV, ARFF, Parquet or xlsx".into(),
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

/// Mostly-ASCII text in UTF-16 has a zero in every other byte.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |offset: usize| start.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (0, odd) if odd > start.len() / 4 => Some(UTF_16LE),
        (even, 0) if even > start.len() / 4 => Some(UTF_16BE),
        _ => None,
    }
}

/// Reads another encoding as UTF-8. The decoder is gone once it has seen the end.
struct Decoded<R> {
    bytes: R,
    decoder: Option<Decoder>,
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let block = self.bytes.fill_buf()?;
            let is_last = block.is_empty();
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(block, out, is_last);
            self.bytes.consume(read);
            if let DecoderResult::Malformed(..) = result {
                return Err(io::Error::other(format!("it is not valid {}; set `encoding`", decoder.encoding().name())));
            }
            if is_last {
                self.decoder = None;
            }
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
