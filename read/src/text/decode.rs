//! Bytes as text. The encoding is settled once for a file: by its byte-order mark, by `encoding`, or by `chardetng`.

use std::io::{self, BufRead, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding};

/// The detector is slow, and this much text from the first byte that is not ASCII is plenty for it.
const EVIDENCE_BYTES: usize = 1 << 20;

pub fn detect(mut bytes: impl BufRead) -> io::Result<&'static Encoding> {
    let (mut detector, mut evidence) = (EncodingDetector::new(Iso2022JpDetection::Deny), 0);
    while evidence < EVIDENCE_BYTES {
        let block = bytes.fill_buf()?;
        let length = block.len();
        if detector.feed(block, length == 0) {
            evidence += length;
        }
        if length == 0 {
            break;
        }
        bytes.consume(length);
    }
    Ok(detector.guess(None, Utf8Detection::Allow))
}

/// Reads any encoding as UTF-8, and fails at the first byte that does not belong to it.
pub struct Decoded<R> {
    bytes: R,
    decoder: Decoder,
    state: State,
}

enum State {
    Decoding,
    Malformed,
    Ended,
}

impl<R> Decoded<R> {
    pub fn new(bytes: R, encoding: &'static Encoding) -> Self {
        Self { bytes, decoder: encoding.new_decoder_with_bom_removal(), state: State::Decoding }
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.state {
                State::Decoding => {}
                State::Ended => return Ok(0),
                State::Malformed => {
                    let name = self.decoder.encoding().name();
                    return Err(io::Error::other(format!("the text is not {name}; set `encoding`")));
                }
            }
            let block = self.bytes.fill_buf()?;
            let is_last = block.is_empty();
            let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(block, out, is_last);
            self.bytes.consume(read);
            match result {
                DecoderResult::Malformed(..) => self.state = State::Malformed,
                DecoderResult::InputEmpty if is_last => self.state = State::Ended,
                _ => {}
            }
            // The sound text comes first, so that the error has the right line.
            if written > 0 {
                return Ok(written);
            }
        }
    }
}
