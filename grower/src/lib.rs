//! Gradient-boosted trees from binned rows, with the same bits as LightGBM 4.7.0.
//!
//! LightGBM looks at one feature at a time. This crate does the same floating-point operations in the same order for
//! each feature, but for several features at once, one in each lane of a vector. So nothing here may fuse a multiply
//! with an add or reorder a sum, unless it proves afterwards that the result is unchanged.
//!
//! A [`Table`] holds the rows, and a [`Booster`] adds one round of trees at a time to their scores. For each tree:
//!
//! 1. `objective` turns scores into gradients, and `sampling` draws the rows and the features.
//! 2. `histogram` sums the gradients of a leaf's rows by feature and bin.
//! 3. `scan` finds the best split in a histogram.
//! 4. `grow` chooses the leaf to split, and `rows` divides its rows.
//! 5. `route` sends every row down the finished [`Tree`], and adds its leaf's value to its score.
//!
//! A booster can also hand its trees to a [`model::Model`], which is LightGBM's model file and predicts as LightGBM does.

mod booster;
mod feature;
mod grow;
mod histogram;
mod instructions;
pub mod model;
mod objective;
mod random;
mod route;
mod rows;
mod sampling;
mod scan;
mod settings;
mod sums;
mod table;
mod tree;

pub use self::booster::{Booster, Round, State};
pub use self::feature::{Feature, MISSING, MOST_BINS, Missing};
pub use self::instructions::InstructionSet;
pub use self::random::Lcg;
pub use self::settings::{Bagging, Limits, Objective, Seeds, Settings};
pub use self::table::{Table, Targets};
pub use self::tree::{Rule, Shape};

/// The run has reached a state in which LightGBM fails, or depends on integer overflow or on arithmetic with
/// infinities. The grower does not imitate those, so the run must be given to LightGBM itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declined;
