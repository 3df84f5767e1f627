//! Numbers and names as a reader sees them. No function here can write NaN or an infinity.

use std::collections::HashSet;

use coppice_analysis::Step;
pub use coppice_analysis::text::{counted, human_count};
use coppice_study::Value;

/// Stands for a number that could not be computed.
pub const MISSING: &str = "–";

/// A true minus sign, which is as wide as a plus and is never taken for a hyphen.
pub fn with_minus(text: String) -> String {
    let zero = !text.contains(|digit: char| matches!(digit, '1'..='9'));
    text.replace('-', if zero { "" } else { "−" })
}

/// As the analysis's sentences write it, but with a true minus sign.
pub fn number(value: f64) -> String {
    if value.is_finite() { with_minus(coppice_analysis::text::number(value)) } else { MISSING.to_owned() }
}

/// With as many decimals as it takes to tell a hundredth of `spread`, so that the numbers of a column line up.
pub fn resolved(value: f64, spread: f64) -> String {
    let decimals = 2.0 - spread.log10().floor();
    match value.is_finite() && value.abs() < 1e9 && (0.0..=9.0).contains(&decimals) {
        true => with_minus(format!("{value:.*}", decimals as usize)),
        false => number(value),
    }
}

/// The label of a tick on an axis whose ticks are `step` apart.
pub fn tick(value: f64, step: f64) -> String {
    let size = value.abs();
    match -(step.log10() + 1e-9).floor() {
        _ if size < 1e-3 * step => "0".to_owned(),
        ..=-5.0 if (1e6..1e12).contains(&size) => format!("{}M", number(value / 1e6)),
        ..=-3.0 if (1e3..1e6).contains(&size) => format!("{}k", number(value / 1e3)),
        decimals @ 1.0..=6.0 => with_minus(format!("{value:.*}", decimals as usize)),
        decimals @ 7.0..=12.0 if size > 1e-4 => with_minus(format!("{value:.*}", decimals as usize)),
        _ => number(value),
    }
}

pub fn p_value(p: f64) -> String {
    match p {
        0.001..=1.0 => format!("{p:.3}"),
        1e-300..0.001 => with_minus(format!("{p:.1e}")),
        0.0..1e-300 => "<1e−300".to_owned(),
        _ => number(p),
    }
}

/// "p = 0.012", or "p < 1e−300".
pub fn p_equals(p: f64) -> String {
    format!("p = {}", p_value(p)).replace("= <", "< ")
}

pub fn percent(share: f64) -> String {
    if share.is_finite() { with_minus(format!("{:.1}%", 100.0 * share)) } else { MISSING.to_owned() }
}

pub fn optional(value: Option<f64>, write: impl FnOnce(f64) -> String) -> String {
    value.map_or_else(|| MISSING.to_owned(), write)
}

/// Short enough for a tick.
pub fn value(value: &Value) -> String {
    if let Value::Float(float) = *value { number(float) } else { value.to_string() }
}

/// The values that a step stands for, where they differ between datasets.
pub fn step_range(step: &Step) -> Option<String> {
    (step.low != step.high && step.label != step.short).then(|| format!("{}–{}", value(&step.low), value(&step.high)))
}

/// "8" or "3 psi", for a tick.
pub fn short_step(step: &Step) -> String {
    if step.low == step.high { value(&step.low) } else { step.short.clone() }
}

/// "8", or "3 psi (0.03–0.3)".
pub fn step(step: &Step) -> String {
    step_range(step).map_or_else(|| step.label.clone(), |range| format!("{} ({range})", step.short))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A short, lower-case, ASCII word for each name, for file names and links. No two are the same, so none collide on a
/// file system that ignores case. None holds a dot, a slash or a hyphen, which is kept for joining them.
pub fn slugs<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let slug = |name: &str| {
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("_").to_ascii_lowercase();
        stem.truncate(40);
        let stem = if stem.is_empty() { "x".to_owned() } else { stem };
        let (mut slug, mut copy) = (stem.clone(), 1);
        while !taken.insert(slug.clone()) {
            copy += 1;
            slug = format!("{stem}_{copy}");
        }
        slug
    };
    names.into_iter().map(slug).collect()
}
