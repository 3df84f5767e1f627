//! The words of one line of an ARFF file.

use std::borrow::Cow;

use crate::error::quoted;

pub struct Word<'a> {
    pub text: Cow<'a, str>,
    is_quoted: bool,
}

impl Word<'_> {
    /// Only a bare question mark is missing: `'?'` is a value.
    pub fn is_missing(&self) -> bool {
        !self.is_quoted && self.text == "?"
    }
}

/// What is left of the line. Errors are messages, to which the caller adds the line's number.
pub struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Self(line)
    }

    /// Whether nothing is left but spaces or a comment.
    pub fn is_done(&mut self) -> bool {
        self.peek().is_none_or(|next| next == '%')
    }

    pub fn peek(&mut self) -> Option<char> {
        self.0 = self.0.trim_start();
        self.0.chars().next()
    }

    /// Takes `mark` if it is next.
    pub fn take(&mut self, mark: char) -> bool {
        let found = self.peek() == Some(mark);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    pub fn expect_end(&mut self) -> Result<(), String> {
        if self.is_done() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    pub fn unexpected(&mut self, expected: &str) -> String {
        let found = if self.is_done() { "the end of the line".to_owned() } else { quoted(self.0) };
        format!("expected {expected}, and found {found}")
    }

    /// A quoted value, or a bare one up to a space or a mark.
    pub fn word(&mut self, expected: &str) -> Result<Word<'a>, String> {
        if let Some(quote @ ('\'' | '"')) = self.peek() {
            return self.in_quotes(quote).map(|text| Word { text, is_quoted: true });
        }
        let is_end = |byte: u8| byte <= b' ' || matches!(byte, b',' | b'{' | b'}' | b'%');
        let (text, rest) = self.0.split_at(self.0.bytes().position(is_end).unwrap_or(self.0.len()));
        if text.is_empty() {
            return Err(self.unexpected(expected));
        }
        self.0 = rest;
        Ok(Word { text: text.into(), is_quoted: false })
    }

    /// Takes a bare value with spaces in it, up to the next mark, if it `is_wanted`.
    pub fn phrase(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<Word<'a>> {
        self.peek();
        let (text, rest) = self.0.split_at(self.0.find([',', '{', '}', '%', '\'', '"']).unwrap_or(self.0.len()));
        let text = text.trim_end();
        (text.contains(' ') && is_wanted(text)).then(|| {
            self.0 = rest;
            Word { text: text.into(), is_quoted: false }
        })
    }

    pub fn has_comma(&self) -> bool {
        self.0.contains(',')
    }

    fn in_quotes(&mut self, quote: char) -> Result<Cow<'a, str>, String> {
        let (mut rest, mut text) = (&self.0[1..], Cow::Borrowed(""));
        loop {
            let stop = rest.find([quote, '\\']).ok_or("a quote opens here and is not closed on this line")?;
            text += &rest[..stop];
            if rest[stop..].starts_with(quote) {
                self.0 = &rest[stop + 1..];
                return Ok(text);
            }
            let (escaped, length) = unescape(&rest[stop + 1..]);
            text.to_mut().push(escaped);
            rest = &rest[stop + 1 + length..];
        }
    }
}

/// The character that follows a backslash, and the bytes that it takes. An unknown escape keeps its backslash.
fn unescape(rest: &str) -> (char, usize) {
    let coded = |digits: &str, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
    let known = match rest.chars().next() {
        Some('n') => Some(('\n', 1)),
        Some('r') => Some(('\r', 1)),
        Some('t') => Some(('\t', 1)),
        Some('b') => Some(('\u{8}', 1)),
        Some('f') => Some(('\u{c}', 1)),
        Some(escaped @ ('\\' | '\'' | '"' | '%')) => Some((escaped, 1)),
        Some('u') => rest.get(1..5).and_then(|digits| coded(digits, 16)).map(|character| (character, 5)),
        _ => {
            let length = rest.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
            coded(&rest[..length], 8).map(|character| (character, length))
        }
    };
    known.unwrap_or(('\\', 0))
}
