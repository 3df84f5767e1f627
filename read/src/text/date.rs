//! Dates and times, as seconds since 1970 in UTC. One with no zone is taken as UTC; a time alone counts from midnight.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};
use coppice_study::file::{DatasetEntry, DateOrder};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub(super) const LONGEST: usize = 64;

/// What a date's digits leave open.
#[derive(Clone, Copy, Debug)]
pub struct Calendar {
    /// It settles only dates that are all digits and do not start with a four-digit year.
    pub order: DateOrder,
    /// Two digits stand for one of the hundred years up to this one.
    pub latest_year: i32,
}

impl Calendar {
    /// As in POSIX.
    pub const USUAL_LATEST_YEAR: i32 = 2068;

    pub fn new(order: DateOrder, entry: &DatasetEntry) -> Self {
        Self { order, latest_year: entry.latest_year.map_or(Self::USUAL_LATEST_YEAR, i32::from) }
    }
}

/// A day, a time of day, or both, in a spelling that can hardly be anything else.
pub fn parse(field: &str, calendar: Calendar) -> Option<f64> {
    if field.len() > LONGEST || !field.is_ascii() {
        return None;
    }
    let Some(colon) = field.find(':') else { return day(field, calendar) };
    let (date, time) = field.split_at(field[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let midnight =
        if date.is_empty() { 0.0 } else { day(date.strip_suffix(['T', ' '])?.trim_end_matches([' ', ',']), calendar)? };
    let (seconds, fraction) = time_of_day(time)?;
    Some(midnight + seconds + fraction)
}

/// What a field is with the day first, and with the month first; or twice the same, if `date_order` is set.
pub fn readings(field: &str, entry: &DatasetEntry) -> [Option<f64>; 2] {
    let read = |order| parse(field, Calendar::new(order, entry));
    if let Some(order) = entry.date_order {
        return [read(order); 2];
    }
    let day_first = read(DateOrder::Dmy);
    // Nobody who writes 01.02.2024 puts the month first.
    let is_dotted = day_first.is_some() && field.get(..3).is_some_and(|start| start.contains('.'));
    [day_first, if is_dotted { None } else { read(DateOrder::Mdy) }]
}

pub fn midnight(year: i32, month: u32, day: u32) -> Option<f64> {
    NaiveDate::from_ymd_opt(year, month, day).map(start_of)
}

pub fn start_of(day: NaiveDate) -> f64 {
    day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64
}

/// The text cut into runs of digits, runs of letters, and single other characters.
pub fn runs(text: &str) -> Vec<&str> {
    let (mut runs, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let continues = |next: char| match first.is_ascii_digit() {
            true => next.is_ascii_digit(),
            false => first.is_ascii_alphabetic() && next.is_ascii_alphabetic(),
        };
        let (run, after) =
            rest.split_at(rest.find(|next| !continues(next)).unwrap_or(rest.len()).max(first.len_utf8()));
        runs.push(run);
        rest = after;
    }
    runs
}

pub fn year_of(seconds: f64) -> Option<i32> {
    DateTime::from_timestamp(seconds.floor() as i64, 0).map(|moment| moment.year())
}

/// A moment in ISO 8601, without the time if that is midnight.
pub fn spell(seconds: f64) -> String {
    match DateTime::from_timestamp_micros((seconds * 1e6).round() as i64) {
        Some(moment) if moment.time() == NaiveTime::MIN => moment.date_naive().to_string(),
        Some(moment) => moment.naive_utc().to_string(),
        None => seconds.to_string(),
    }
}

/// From 1, for an English name or its first letters.
pub fn month_named(word: &str) -> Option<u32> {
    MONTHS.iter().position(|name| abbreviates(word, name)).map(|index| index as u32 + 1)
}

pub fn full_year(text: &str, latest_year: i32) -> Option<i32> {
    let year = digits(text)? as i32;
    match text.len() {
        2 => Some(latest_year - (latest_year - year).rem_euclid(100)),
        4 => Some(year),
        _ => None,
    }
}

/// Seconds east of UTC.
pub fn zone_offset(zone: &str) -> Option<f64> {
    let offset = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    if offset.is_empty() {
        return Some(0.0);
    }
    let clock = offset.strip_prefix(['+', '-'])?.replacen(':', "", 1);
    let (hours, minutes) = match clock.len() {
        1 | 2 => (digits(&clock)?, 0),
        4 => digits(&clock).map(|both| (both / 100, both % 100))?,
        _ => return None,
    };
    let sign = if offset.starts_with('-') { -1.0 } else { 1.0 };
    (hours < 24 && minutes < 60).then(|| sign * f64::from(hours * 3600 + minutes * 60))
}

fn abbreviates(word: &str, name: &str) -> bool {
    word.len() >= 3 && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

pub fn digits(text: &str) -> Option<u32> {
    (text.len() <= 4 && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok())?
}

fn day(text: &str, calendar: Calendar) -> Option<f64> {
    let mut parts = text.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).peekable();
    parts.next_if(|word| WEEKDAYS.iter().any(|name| abbreviates(word, name)));
    let (Some(a), Some(b), Some(c), None) = (parts.next(), parts.next(), parts.next(), parts.next()) else {
        return None;
    };
    let (year, month, day) = match (month_named(a), month_named(b)) {
        (Some(month), _) => (c, month, b),
        (_, Some(month)) if a.len() == 4 && digits(a).is_some() => (a, month, c),
        (_, Some(month)) => (c, month, a),
        (None, None) => {
            let separator = ['-', '/', '.'].into_iter().find(|&separator| text.matches(separator).count() == 2)?;
            // 1.2.10 is a version, and 1-2-10 a code.
            let is_padded = a.len() >= 2 && b.len() == 2;
            if separator != '/' && !is_padded && a.len() != 4 && c.len() != 4 {
                return None;
            }
            match if a.len() == 4 { DateOrder::Ymd } else { calendar.order } {
                DateOrder::Ymd => (a, digits(b)?, c),
                DateOrder::Dmy => (c, digits(b)?, a),
                DateOrder::Mdy => (c, digits(a)?, b),
            }
        }
    };
    let day = ["st", "nd", "rd", "th"].iter().find_map(|suffix| day.strip_suffix(suffix)).unwrap_or(day);
    midnight(full_year(year, calendar.latest_year)?, month, digits(day).filter(|_| day.len() <= 2)?)
}

/// Whole seconds and the fraction apart, so that the sum is rounded once.
pub(super) fn time_of_day(text: &str) -> Option<(f64, f64)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let (clock, fraction) = text[..end].split_once(['.', ',']).unwrap_or((&text[..end], "0"));
    let mut parts = clock.split(':');
    let sixtieths = |part: &str| digits(part).filter(|&count| part.len() == 2 && count < 60);
    let (mut hours, minutes) = (digits(parts.next()?)?, sixtieths(parts.next()?)?);
    let seconds = parts.next().map_or(Some(0), sixtieths)?;
    let mut rest = text[end..].trim_start();
    if let Some(half) =
        ["am", "pm"].iter().position(|half| rest.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(half)))
    {
        hours = Some(hours).filter(|hours| (1..=12).contains(hours))? % 12 + 12 * half as u32;
        rest = rest[2..].trim_start();
    }
    let whole = f64::from(hours * 3600 + minutes * 60 + seconds) - zone_offset(rest)?;
    (hours < 24 && parts.next().is_none()).then_some((whole, format!("0.{fraction}").parse().ok()?))
}
