//! Pens and fonts.

use super::palette::{Colour, INK, MUTED};

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: Colour,
    pub(super) width: f64,
    pub(super) opacity: Option<f64>,
    pub(super) dashed: bool,
    pub(super) round: bool,
}

impl Pen {
    pub const fn new(colour: Colour, width: f64) -> Self {
        Self { colour, width, opacity: None, dashed: false, round: false }
    }

    pub const fn round(self) -> Self {
        Self { round: true, ..self }
    }

    pub const fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    pub const fn faded(self, opacity: f64) -> Self {
        Self { opacity: Some(opacity), ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy)]
pub struct Font {
    pub(super) size: f64,
    pub(super) colour: Colour,
    pub(super) anchor: Anchor,
    pub(super) bold: bool,
    pub(super) degrees: f64,
}

impl Font {
    pub const TICK: Self = Self { size: 11.0, colour: MUTED, anchor: Anchor::Middle, bold: false, degrees: 0.0 };
    pub const TITLE: Self = Self { size: 12.0, colour: INK, ..Self::TICK };
    pub const LABEL: Self = Self { colour: INK, anchor: Anchor::Start, ..Self::TICK };

    pub const fn anchored(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    pub const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub const fn turned(self, degrees: f64) -> Self {
        Self { degrees, ..self }
    }

    /// How far the letters' feet are below their middle.
    pub(super) fn baseline(self) -> f64 {
        0.35 * self.size
    }

    /// An estimate from the letter widths of DejaVu Sans. PDFs are set in it, Linux falls back on it where it has
    /// nothing like Helvetica, and it is the wider of the two.
    pub fn width(self, text: &str) -> f64 {
        let em = |letter: char| match letter {
            'i' | 'j' | 'l' | 'I' | 'J' | ' ' | '.' | ',' | ':' | '/' => 0.31,
            'f' | 't' | 'r' | '-' | '(' | ')' => 0.39,
            'c' | 's' | 'z' | '_' => 0.53,
            'w' | 'M' | '+' | '−' | '=' | '<' | '>' | '≤' | '≥' => 0.84,
            'm' | 'W' | '%' | '…' | '\u{2e80}'.. => 1.0,
            'A'..='Z' => 0.72,
            _ => 0.635,
        };
        text.chars().map(em).sum::<f64>() * self.size * if self.bold { 1.13 } else { 1.0 }
    }

    /// [`shorten`], as far as it takes to fit in `room`.
    pub fn shorten(self, text: &str, room: f64) -> String {
        let mut forms = (2..=text.chars().count()).rev().map(|most| shorten(text, most));
        forms.find(|form| self.width(form) <= room).unwrap_or_else(|| shorten(text, 2))
    }
}

/// Cuts the middle out of a long label: names of related datasets often differ only at one end.
pub fn shorten(text: &str, most: usize) -> String {
    let letters: Vec<char> = text.chars().collect();
    if letters.len() <= most {
        return text.to_owned();
    }
    let tail = most / 3;
    letters[..most - tail - 1].iter().chain(&['…']).chain(&letters[letters.len() - tail..]).collect()
}
