//! The units that numbers are written with.

const SYMBOLS: [&str; 8] = ["%", "R$", "$", "€", "£", "¥", "₹", "₩"];
const CURRENCY_CODES: [&str; 14] =
    ["USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "BRL", "Rs.", "Rs", "kr"];
/// They multiply the number, so a bare number beside one is on another scale.
const SCALES: [&str; 7] = ["%", "k", "K", "M", "B", "bn", "mio"];
/// As [`split`] spells them.
const MEASURES: &str = "mm cm m km in ft mi mile m2 m3 ft2 km2 sqm sqft ha acre mg g kg t oz lb ml cl l L cc gal ms s sec \
                        min h hr hour day week month year yr kb mb gb tb hz khz mhz ghz W kw kwh hp bhp V °c °f ° km/h mph mpg";
const LONGEST: usize = 12;

/// The currency or the per cent sign that a number is written with, or nothing.
pub fn symbol(field: &str) -> &'static str {
    if field.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b'-')) {
        return "";
    }
    SYMBOLS.into_iter().find(|symbol| field.contains(symbol)).unwrap_or_default()
}

pub fn is_symbol(unit: &str) -> bool {
    SYMBOLS.contains(&unit)
}

pub fn is_scale(unit: &str) -> bool {
    SCALES.contains(&unit)
}

pub fn is_known(unit: &str) -> bool {
    let is_currency = || CURRENCY_CODES.iter().any(|code| code.eq_ignore_ascii_case(unit));
    is_symbol(unit) || is_scale(unit) || is_currency() || MEASURES.split(' ').any(|known| known == unit)
}

/// What may be a number, and the word for its unit, in one spelling for `Kg` and `kg` or `year` and `years`.
///
/// Codes such as `12A` and `3rd` have no unit.
pub fn split(field: &str) -> Option<(&str, String)> {
    if let Some((code, number)) = CURRENCY_CODES.iter().find_map(|code| Some((code, field.strip_prefix(code)?))) {
        return Some((number.trim_start(), code.to_lowercase()));
    }
    let (number, word) = field.split_at(field.find(|letter: char| letter.is_alphabetic() || letter == '°')?);
    if number.is_empty() || word.len() > LONGEST {
        return None;
    }
    let mut unit = word.replace('²', "2").replace('³', "3");
    if unit.len() > 1 {
        unit = unit.to_lowercase();
    }
    if unit.len() > 2 && unit.ends_with('s') && !unit.ends_with("/s") {
        unit.pop();
    }
    let is_unit = number.ends_with(' ') || is_known(&unit) || (number.contains('.') && unit.len() > 1);
    is_unit.then(|| (number.trim_end(), unit))
}
