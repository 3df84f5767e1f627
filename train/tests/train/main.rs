//! The fast path gives plain LightGBM's results.

mod bits;
mod cases;
mod checkpoints;
mod parameters;
mod property;
mod reference;
mod savings;
mod settings;
mod stopping;
mod support;
mod traps;
