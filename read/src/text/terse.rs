//! Spellings of time that could also be codes.

use super::date::{Calendar, LONGEST, digits, full_year, midnight, month_named, runs, time_of_day};
use super::{duration, period};

/// A period, a duration, or a date without separators. Codes can look like these, so one alone proves nothing.
pub fn parse(field: &str, calendar: Calendar) -> Option<f64> {
    if field.len() > LONGEST || !field.is_ascii() || !field.contains(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    packed(field, calendar).or_else(|| period::parse(field, calendar)).or_else(|| duration::parse(field))
}

/// Stata's `18feb2022 10:30:00` and SAS's `18FEB22:10:30:00`.
fn packed(field: &str, calendar: Calendar) -> Option<f64> {
    let (date, time) = field.split_once([' ', ':']).unwrap_or((field, "0:00"));
    let &[day, month, year] = runs(date).as_slice() else { return None };
    let day = digits(day).filter(|_| day.len() <= 2)?;
    let (seconds, fraction) = time_of_day(time)?;
    Some(midnight(full_year(year, calendar.latest_year)?, month_named(month)?, day)? + seconds + fraction)
}
