//! The parts of a date. Trees cannot find a weekly or yearly pattern in a count of seconds.

use chrono::{DateTime, Datelike, Timelike};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DatePart {
    /// With its fraction.
    Hour,
    /// Monday is 0.
    Weekday,
    DayOfMonth,
    /// 1225 for the 25th of December, in leap years too.
    MonthAndDay,
}

impl DatePart {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Weekday => "weekday",
            Self::DayOfMonth => "day_of_month",
            Self::MonthAndDay => "month_and_day",
        }
    }

    /// NaN for what is no date.
    pub fn of(self, seconds: f64) -> f64 {
        let time = DateTime::from_timestamp(seconds.floor() as i64, 0).filter(|_| seconds.is_finite());
        time.map_or(f64::NAN, |time| match self {
            Self::Hour => f64::from(time.num_seconds_from_midnight()) / 3600.0,
            Self::Weekday => time.weekday().num_days_from_monday().into(),
            Self::DayOfMonth => time.day().into(),
            Self::MonthAndDay => (100 * time.month() + time.day()).into(),
        })
    }

    pub fn varies_in(self, dates: &[f64]) -> bool {
        let mut parts = dates.iter().map(|&date| self.of(date)).filter(|part| !part.is_nan());
        parts.next().is_some_and(|first| parts.any(|part| part != first))
    }
}
