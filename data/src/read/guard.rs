//! Turns a library's panic on a damaged file into an error.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Problem, Result};

static GUARDED_READS: AtomicUsize = AtomicUsize::new(0);

pub fn without_panic<T>(format: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    // polars panics on threads of its own, so the silence cannot be kept to this one.
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if GUARDED_READS.load(Ordering::SeqCst) == 0 {
                usual(panic);
            }
        }));
    });
    GUARDED_READS.fetch_add(1, Ordering::SeqCst);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED_READS.fetch_sub(1, Ordering::SeqCst);
    outcome.unwrap_or_else(|_| Err(damaged(format, "its contents are inconsistent")))
}

pub fn damaged(format: &str, cause: impl std::fmt::Display) -> Problem {
    let cause = cause.to_string();
    let cause = cause.lines().next().unwrap_or_default();
    Problem::new(format!("this {format} file is damaged or of a kind that cannot be read ({cause}); save it again"))
}
