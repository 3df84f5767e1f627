//! Numbers and lists as they read in a sentence.

use coppice_study::Value;
pub use coppice_words::text::{counted, human_count};

/// The most characters on a line of plain text.
pub(crate) const WIDTH: usize = 100;

/// Three significant digits, and whole numbers in full.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if value == 0.0 {
        "0".to_owned()
    } else if !(1e-4..1e12).contains(&size) {
        format!("{value:.1e}")
    } else if size >= 100.0 {
        format!("{}{}", if value < 0.0 { "-" } else { "" }, human_count(size.round() as u64))
    } else {
        let digits = format!("{value:.*}", (2.0 - size.log10().floor()) as usize);
        digits.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

/// Two significant digits, without an exponent down to a millionth.
pub fn rough(value: f64) -> String {
    let rounded: f64 = format!("{value:.1e}").parse().unwrap_or(value);
    if (1e-6..1e-4).contains(&rounded.abs()) { rounded.to_string() } else { number(rounded) }
}

pub fn percent(share: f64) -> String {
    format!("{}%", number(share * 100.0))
}

/// A parameter's value, to six significant digits.
pub fn value(value: &Value) -> String {
    match value {
        Value::Float(number) => format!("{:?}", format!("{number:.5e}").parse().unwrap_or(*number)),
        other => other.to_string(),
    }
}

/// A parameter's value where it is read and not pasted: to three significant digits.
pub fn short_value(value: &Value) -> String {
    if let Value::Float(float) = *value { number(float).replace(',', "") } else { value.to_string() }
}

/// A share of a whole, to the percent.
pub fn share(share: f64) -> String {
    if (1e-9..0.005).contains(&share) { "<1%".to_owned() } else { format!("{:.0}%", 100.0 * share.max(0.0)) }
}

/// A score, with at least four digits that count and enough to tell it from `other`.
pub fn score(score: f64, other: Option<f64>) -> String {
    let decimals_for = |size: f64, digits: f64| if size > 0.0 { digits - 1.0 - size.log10().floor() } else { 0.0 };
    let size = score.abs().max(other.unwrap_or(0.0).abs());
    // A perfect AUC has as many decimals as any other.
    let usual = decimals_for(if size == 1.0 { 0.5 } else { size }, 4.0);
    let apart = other.map_or(0.0, |other| decimals_for((score - other).abs(), 1.0));
    match usual.max(apart.min(usual + 3.0)) {
        decimals @ ..=12.0 if size < 1e12 => format!("{score:.*}", decimals.max(0.0) as usize),
        _ => format!("{score:.3e}"),
    }
}

/// "a", "a and b", "a, b and c". A long list ends in "and 12 more".
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    const MOST: usize = 8;
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST {
        let more = items.split_off(MOST - 1).len();
        items.push(format!("{more} more"));
    }
    list_all(items)
}

/// [`list`], however long.
pub fn list_all(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Breaks between words. The first line starts with `first`, and the others with as many spaces.
pub fn wrap(text: &str, first: &str) -> String {
    let indent = first.chars().count();
    let (mut lines, mut width) = (first.to_owned(), indent);
    for word in text.split_whitespace() {
        let length = word.chars().count();
        if width > indent && width + 1 + length > WIDTH {
            lines += &format!("\n{:indent$}", "");
            width = indent;
        } else if width > indent {
            lines.push(' ');
            width += 1;
        }
        lines += word;
        width += length;
    }
    lines
}
