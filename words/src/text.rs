//! Counts as people read them.

/// With commas between the thousands: `31,752`.
pub fn human_count(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", human_count(count / 1000), count % 1000) }
}

/// "1 dataset", "12 datasets".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", human_count(count), if count == 1 { "" } else { "s" })
}
