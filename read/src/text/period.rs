//! Half-years, quarters, months and weeks, each as the moment at which it starts.

use chrono::{NaiveDate, Weekday};

use super::date::{self, Calendar, digits, full_year, midnight, month_named};

const WEEK: f64 = 7.0 * 86_400.0;

/// Reads `2022Q1`, `Q1 2022`, `2022m6`, `2022-W05`, `2022-06`, `6/2022`, `Jun-22`, `JUN2022` and their like.
pub fn parse(field: &str, calendar: Calendar) -> Option<f64> {
    if let Some(start) = start_of_range(field, calendar) {
        return Some(start);
    }
    let long_year = |text: &str| digits(text).filter(|year| (1000..3000).contains(year)).map(|year| year as i32);
    let is_joint = |text: &str| matches!(text, "-" | "/");
    let pieces = date::runs(field);
    let words: Vec<&str> = pieces.iter().copied().filter(|run| !matches!(*run, "-" | "/" | " " | "'")).collect();
    match (pieces.as_slice(), words.as_slice()) {
        // 2022-6 could be a serial number.
        (&[year, joint, month], _) if is_joint(joint) && month.len() == 2 && long_year(year).is_some() => {
            midnight(long_year(year)?, digits(month)?, 1)
        }
        (&[month, joint, year], _) if is_joint(joint) && digits(month).is_some() => {
            midnight(long_year(year)?, digits(month)?, 1)
        }
        (_, &[year, month]) if long_year(year).is_some() => midnight(long_year(year)?, month_named(month)?, 1),
        // "Jun 22" is a day, more often than not.
        (_, &[month, year]) if year.len() == 4 || !pieces.contains(&" ") => {
            midnight(full_year(year, calendar.latest_year)?, month_named(month)?, 1)
        }
        (&[year, "-", "W", week, ..], &[_, _, _, ref day @ ..]) if day.len() <= 1 => {
            let day = day.first().map_or(Some(1), |day| digits(day).filter(|day| (1..=7).contains(day)))?;
            let monday = NaiveDate::from_isoywd_opt(long_year(year)?, digits(week)?, Weekday::Mon)?;
            Some(date::start_of(monday) + f64::from(day - 1) * 86_400.0)
        }
        (_, &[year, unit, number]) if long_year(year).is_some() => part_of_year(long_year(year)?, unit, number),
        (_, &[unit, number, year]) if unit.eq_ignore_ascii_case("q") || unit.eq_ignore_ascii_case("h") => {
            part_of_year(long_year(year)?, unit, number)
        }
        _ => None,
    }
}

/// pandas writes a week as its first and last days.
fn start_of_range(field: &str, calendar: Calendar) -> Option<f64> {
    let (first, last) = field.split_once('/').filter(|(first, last)| first.len() == 10 && last.len() == 10)?;
    date::parse(last, calendar).and(date::parse(first, calendar))
}

fn part_of_year(year: i32, unit: &str, number: &str) -> Option<f64> {
    let earlier = digits(number).filter(|_| number.len() <= 2)?.checked_sub(1)?;
    let months = match unit {
        "m" | "M" => 1,
        "q" | "Q" => 3,
        "h" | "H" => 6,
        // Stata's first week starts on 1 January.
        "w" | "W" if earlier < 53 => return Some(midnight(year, 1, 1)? + f64::from(earlier) * WEEK),
        _ => return None,
    };
    midnight(year, earlier * months + 1, 1)
}
