//! Numbers with either decimal mark, with thousands separators, and as spreadsheets display them.

use coppice_study::file::DecimalMark;

const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₹', '₩'];

pub fn parse(field: &str, mark: DecimalMark) -> Option<f64> {
    if (mark == DecimalMark::Point || !field.contains('.'))
        && let Ok(number) = field.parse::<f64>()
    {
        return Some(number).filter(|number| !number.is_nan());
    }
    let (is_negative, unsigned) = match field.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        Some(inner) => (true, inner),
        // As SAP and mainframes write it.
        None => field.strip_suffix('-').map_or_else(|| split_sign(field), |unsigned| (true, unsigned)),
    };
    let bare = unsigned.strip_prefix("R$").or_else(|| unsigned.strip_prefix(CURRENCIES));
    let bare = bare.or_else(|| unsigned.strip_suffix(CURRENCIES)).unwrap_or(unsigned).trim();
    let (is_negative, bare) = if is_negative { (true, bare) } else { split_sign(bare) };
    let magnitude = match bare.strip_suffix('%') {
        // Dividing by 100 would round twice, and 7% would not be 0.07.
        Some(percent) => format!("{}e-2", plain_digits(percent.trim_end(), mark)?).parse().ok()?,
        None if bare == "∞" => f64::INFINITY,
        None => plain_digits(bare, mark)?.parse().ok()?,
    };
    Some(if is_negative { -magnitude } else { magnitude })
}

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// The number with a decimal point and no separators, if its separators stand where thousands would.
fn plain_digits(text: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
        return None;
    }
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let separator = whole.chars().find(|c| [thousands, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'].contains(c));
    let mut plain = match separator {
        Some(separator) => {
            let groups: Vec<&str> = whole.split(separator).collect();
            let (first, middle, last) = (groups[0], &groups[1..groups.len() - 1], groups[groups.len() - 1]);
            let is_indian = separator == ',' && first.len() <= 2 && middle.iter().all(|group| group.len() == 2);
            let fits = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && (is_indian || middle.iter().all(|group| group.len() == 3));
            Some(groups.concat()).filter(|digits| fits && digits.bytes().all(|byte| byte.is_ascii_digit()))?
        }
        None => whole.to_owned(),
    };
    if let Some(fraction) = fraction {
        plain.push('.');
        plain.push_str(fraction);
    }
    Some(plain)
}

/// What a field is with a decimal point, and with a decimal comma.
pub fn readings(field: &str) -> [Option<f64>; 2] {
    match field.parse::<f64>() {
        Ok(number) if !number.is_nan() => match field.bytes().position(|byte| byte == b'.') {
            None => [Some(number); 2],
            Some(point) if field.len() - point != 4 => [Some(number), None],
            Some(_) => [Some(number), parse(field, DecimalMark::Comma)],
        },
        _ => [DecimalMark::Point, DecimalMark::Comma].map(|mark| parse(field, mark)),
    }
}
