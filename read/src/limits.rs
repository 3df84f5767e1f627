//! The most that one dataset may hold. A reader checks these before it sets memory aside.

use crate::error::{Problem, Result};

pub const ROWS: usize = 50_000_000;
pub const COLUMNS: usize = 200_000;
/// Rows times columns. A sparse file counts as dense, because that is how it is held.
pub const CELLS: usize = 2_000_000_000;
/// One line, or one row whose quoted values span lines.
pub const LINE_BYTES: usize = 16 << 20;
/// A file after gzip is undone, and a download.
pub const UNPACKED_BYTES: u64 = 32 << 30;
/// The parts of an xlsx file, unpacked.
pub const WORKBOOK_BYTES: u64 = 2 << 30;
pub const CLASSES: usize = 1000;

pub(crate) fn check_shape(rows: usize, columns: usize) -> Result<()> {
    let (what, limit, cure) = match () {
        () if columns > COLUMNS => ("columns", COLUMNS, "keep fewer columns"),
        () if rows > ROWS => ("rows", ROWS, "use a sample"),
        () if rows.saturating_mul(columns) > CELLS => ("cells (rows x columns)", CELLS, "use a sample"),
        () => return Ok(()),
    };
    Err(Problem::new(format!("the file has more than {limit} {what}, which is the limit; {cure}")))
}

/// Room for one column, or an error where `Vec::with_capacity` would abort.
pub fn room_for<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let refused = |_| Problem::environment("the dataset does not fit in memory; use a sample or a larger machine");
    items.try_reserve_exact(count).map_err(refused)?;
    Ok(items)
}
