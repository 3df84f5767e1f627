//! Times and sizes, as every flag reads them.

use std::time::Duration;

use bytesize::ByteSize;

/// Anything longer is a slip, and could overflow a deadline.
const LONGEST: Duration = Duration::from_secs(366 * 86_400);

/// A bare number is seconds.
pub fn time(text: &str) -> Result<Duration, &'static str> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.filter(|time| *time <= LONGEST).ok_or("write a time of up to a year, such as 0.5, 90s, 10m or 2h")
}

pub fn time_above_zero(text: &str) -> Result<Duration, &'static str> {
    Some(time(text)?).filter(|time| !time.is_zero()).ok_or("write a time above zero, such as 90s, 10m or 2h")
}

/// Bytes, or a number with K, M, G or T for powers of 1000, or with Ki, Mi, Gi or Ti for powers of 1024.
pub fn size(text: &str) -> Result<u64, &'static str> {
    text.parse().map(|size: ByteSize| size.as_u64()).map_err(|_| "write a size such as 500M, 16G or 1.5GiB")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_seconds_unless_it_has_a_unit() {
        assert_eq!(["90", "90s", "1.5m", "0.025 h", "1m 30s"].map(time), [Ok(Duration::from_secs(90)); 5]);
        assert_eq!(["0.5", "0.5s", "500ms"].map(time), [Ok(Duration::from_millis(500)); 3]);
        assert!(["0", "-1", "nan", "inf", "1e18", "soon", ""].iter().all(|text| time_above_zero(text).is_err()));
    }
}
