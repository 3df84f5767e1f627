//! What LightGBM's parameters mean.

mod conflicts;
pub(crate) mod cost;
mod idle;
mod losses;
mod savings;
mod table;
mod unsettable;
mod values;

pub(crate) use self::conflicts::{check_on, may_conflict};
pub(crate) use self::idle::idleness;
pub(crate) use self::losses::{loss, losses};
pub(crate) use self::savings::placement;
pub use self::savings::{Limits, Savings, binning, family, grower_obstacle, limits, savings};
pub(crate) use self::table::CATALOGUE;
pub use self::table::{EARLY_STOPPING_ROUND, LEARNING_RATE, MAX_DEPTH, NUM_ESTIMATORS, NUM_LEAVES};
pub use self::values::{complete, number, with_histogram_pool, with_leaves_for_depth};

/// The LightGBM that this release links. It is part of every result's key.
pub const VERSION: &str = "4.7.0";
