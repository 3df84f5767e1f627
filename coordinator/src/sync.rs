//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No update under these locks can be left half done, so a poisoned one is still good.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
