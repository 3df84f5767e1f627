//! The fast path gives plain LightGBM's results.

mod bits;
mod cases;
mod checkpoints;
mod models;
mod parameters;
mod property;
mod ranking;
mod reference;
mod savings;
mod settings;
mod stopping;
mod support;
mod traps;
