//! Numbers and lists as they read in a sentence.

use coppice_study::Value;
pub use coppice_study::text::human_count as whole;

/// Three significant digits, and whole numbers in full.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if value == 0.0 {
        "0".to_owned()
    } else if !(1e-4..1e12).contains(&size) {
        format!("{value:.1e}")
    } else if size >= 100.0 {
        format!("{}{}", if value < 0.0 { "-" } else { "" }, whole(size.round() as u64))
    } else {
        let digits = format!("{value:.*}", (2.0 - size.log10().floor()) as usize);
        digits.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", number(share * 100.0))
}

/// "1 dataset", "12 datasets".
pub fn count(count: usize, noun: &str) -> String {
    coppice_study::text::counted(count as u64, noun)
}

/// A parameter's value, to six significant digits.
pub fn value(value: &Value) -> String {
    match value {
        Value::Float(number) => format!("{:?}", format!("{number:.5e}").parse().unwrap_or(*number)),
        other => other.to_string(),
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
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Breaks between words. The first line starts with `first`, and the others with as many spaces.
pub fn wrap(text: &str, first: &str) -> String {
    const WIDTH: usize = 100;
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
