//! The fast path gives plain LightGBM's results.

mod parameters;
mod property;
mod reference;
mod savings;
mod support;
mod traps;
