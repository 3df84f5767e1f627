//! What needs no coordinator. The rest is tested with real processes, in `cli/tests/faults`.

mod resources;
mod unfit;
