//! Turns a library's panic on a damaged file into an error.

use std::panic::{self, AssertUnwindSafe};

use crate::error::{Problem, Result};

pub fn without_panic<T>(format: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(damaged(format, "its contents are inconsistent")))
}

pub fn damaged(format: &str, cause: impl std::fmt::Display) -> Problem {
    let cause = cause.to_string();
    let cause = cause.lines().next().unwrap_or_default();
    Problem::new(format!("this {format} file is damaged or of a kind that cannot be read ({cause}); save it again"))
}
