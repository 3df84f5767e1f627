//! ARFF's date formats, which are those of Java's `SimpleDateFormat`.

use crate::error::quoted;
use crate::text::date::{self, Calendar};

pub enum DateFormat {
    /// The default, which writers stretch to any ISO 8601 date.
    Iso,
    Pattern(Vec<Piece>),
}

pub enum Piece {
    Literal(char),
    /// A letter, and how often it is repeated.
    Field(char, usize),
}

impl DateFormat {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let (mut pieces, mut is_literal) = (Vec::new(), false);
        let mut letters = pattern.chars().peekable();
        while let Some(letter) = letters.next() {
            match (letter, pieces.last_mut()) {
                ('\'', _) if letters.next_if_eq(&'\'').is_some() => pieces.push(Piece::Literal('\'')),
                ('\'', _) => is_literal = !is_literal,
                _ if is_literal || !letter.is_ascii_alphabetic() => pieces.push(Piece::Literal(letter)),
                (_, Some(Piece::Field(last, count))) if *last == letter => *count += 1,
                _ if "yMdDHkhKmsSaEzZX".contains(letter) => pieces.push(Piece::Field(letter, 1)),
                _ => {
                    return Err(format!(
                        "the date format {} has the letter {letter}, which is not supported",
                        quoted(pattern)
                    ));
                }
            }
        }
        Ok(Self::Pattern(pieces))
    }

    pub fn parse(&self, mut text: &str, calendar: Calendar) -> Option<f64> {
        let Self::Pattern(pieces) = self else { return date::parse(text, calendar) };
        let (mut year, mut month, mut day, mut seconds, mut fraction) = (1970, 1, 1, 0.0, 0.0);
        for (index, piece) in pieces.iter().enumerate() {
            let (letter, count) = match *piece {
                Piece::Field(letter, count) => (letter, count),
                Piece::Literal(literal) => {
                    text = text.strip_prefix(literal)?;
                    continue;
                }
            };
            let is_word = "aE".contains(letter) || (letter == 'M' && count > 2);
            let belongs = |byte: &u8| match letter {
                'z' | 'Z' | 'X' => byte.is_ascii_alphanumeric() || b"+-:".contains(byte),
                _ if is_word => byte.is_ascii_alphabetic(),
                _ => byte.is_ascii_digit(),
            };
            // Only the count can tell where yyyy ends in yyyyMMdd.
            let abuts = matches!(pieces.get(index + 1), Some(Piece::Field(next, _)) if !"azZX".contains(*next));
            let most = if abuts && !is_word { count } else { usize::MAX };
            let field;
            (field, text) = text.split_at(text.bytes().take(most).take_while(belongs).count());
            let within = |low: u32, high: u32| field.parse().ok().filter(|number| (low..=high).contains(number));
            match letter {
                'y' if count <= 2 => year = date::full_year(field, calendar.latest_year)?,
                'y' => year = within(0, 9999)? as i32,
                'M' if is_word => month = date::month_named(field)?,
                'M' => month = within(1, 12)?,
                'd' => day = within(1, 31)?,
                'D' => seconds += f64::from(within(1, 366)? - 1) * 86_400.0,
                'H' | 'K' => seconds += f64::from(within(0, 23)? * 3600),
                'k' => seconds += f64::from(within(1, 24)? % 24 * 3600),
                'h' => seconds += f64::from(within(1, 12)? % 12 * 3600),
                'm' => seconds += f64::from(within(0, 59)? * 60),
                's' => seconds += f64::from(within(0, 59)?),
                'S' => fraction = f64::from(within(0, 999)?) / 1000.0,
                'a' => {
                    seconds += 43_200.0 * ["am", "pm"].iter().position(|half| half.eq_ignore_ascii_case(field))? as f64
                }
                'E' => {}
                _ => seconds -= date::zone_offset(field)?,
            }
        }
        text.is_empty().then_some(date::midnight(year, month, day)? + seconds + fraction)
    }
}
