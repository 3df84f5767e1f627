//! Durations, in seconds. Months and years have no one length, so they are not read.

use super::date::runs;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
const DAY: f64 = 86_400.0;
const WEEK: f64 = 7.0 * DAY;

/// Reads `2 days 07:45:01`, `-1 days +23:00:00`, `1 day, 3:00:00`, `1.5 hours`, `55:45:01` and `P2DT7H`.
pub fn parse(field: &str) -> Option<f64> {
    if let Some(designators) = field.strip_prefix('P') {
        return iso_8601(designators);
    }
    let mut words = field.split([' ', ',']).filter(|word| !word.is_empty());
    let mut seconds = None;
    while let Some(word) = words.next() {
        let term = if word.contains(':') { clock(word)? } else { amount(word)? * unit_named(words.next()?)? };
        seconds = Some(seconds.unwrap_or(0.0) + term);
    }
    seconds
}

fn amount(text: &str) -> Option<f64> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite())
}

fn unit_named(word: &str) -> Option<f64> {
    let word = word.to_ascii_lowercase();
    match word.strip_suffix('s').unwrap_or(&word) {
        "week" => Some(WEEK),
        "day" => Some(DAY),
        "hour" | "hr" => Some(HOUR),
        "minute" | "min" => Some(MINUTE),
        "second" | "sec" => Some(1.0),
        _ => None,
    }
}

/// Hours, of any number, with minutes and perhaps seconds.
fn clock(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |unsigned| (-1.0, unsigned));
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let mut parts = whole.split(':');
    let sixtieths = |part: &str| part.parse::<u32>().ok().filter(|&count| part.len() == 2 && count < 60);
    let (hours, minutes) = (parts.next()?.parse::<u32>().ok()?, sixtieths(parts.next()?)?);
    let seconds = parts.next().map_or(Some(0), sixtieths)?;
    let whole = f64::from(hours) * HOUR + f64::from(minutes * 60 + seconds);
    let fraction = amount(&format!("0.{fraction}"))?;
    parts.next().is_none().then_some(sign * (whole + fraction))
}

fn iso_8601(designators: &str) -> Option<f64> {
    let (days, time) = designators.split_once('T').unwrap_or((designators, ""));
    let sum = |text: &str, units: &[(&str, f64)]| {
        let terms = text.split_inclusive(|letter: char| letter.is_ascii_alphabetic()).map(|term| {
            let (_, unit) = units.iter().find(|(letter, _)| runs(term).last() == Some(letter))?;
            Some(amount(&term[..term.len() - 1])? * unit)
        });
        terms.sum::<Option<f64>>()
    };
    let seconds = sum(days, &[("W", WEEK), ("D", DAY)])? + sum(time, &[("H", HOUR), ("M", MINUTE), ("S", 1.0)])?;
    (!days.is_empty() || !time.is_empty()).then_some(seconds)
}
