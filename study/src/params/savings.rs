//! Which savings of the fast path are exact under which settings.

use super::{MAX_DEPTH, NUM_LEAVES, Params, Value};

/// Settings that LightGBM reads while it bins a dataset. `min_data_in_leaf` decides which features it discards.
const BINNING: &[&str] = &[
    "bin_construct_sample_cnt",
    "data_random_seed",
    "enable_bundle",
    "feature_pre_filter",
    "is_enable_sparse",
    "linear_tree",
    "max_bin",
    "max_bin_by_feature",
    "min_data_in_bin",
    "min_data_in_leaf",
    "seed",
    "use_missing",
    "zero_as_missing",
];

/// With these, a tree depends on more than the scores before it and the splits it took: on random draws, on earlier
/// trees, or on leaves that were looked at and never split.
const STATEFUL: &[&str] = &[
    "boosting",
    "cegb_penalty_feature_coupled",
    "cegb_penalty_feature_lazy",
    "cegb_penalty_split",
    "cegb_tradeoff",
    "data_sample_strategy",
    "extra_trees",
    "feature_fraction",
    "feature_fraction_bynode",
    "histogram_pool_size",
    "linear_tree",
    "monotone_constraints",
    "use_quantized_grad",
];

/// The bounds on a run's trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limits {
    pub leaves: u32,
    /// `u32::MAX` where depth is unlimited.
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Savings {
    /// The booster's running scores equal `predict`. Where they do not, each tree count costs a prediction pass.
    pub running_scores: bool,
    /// Each tree is a function of the scores before it. So a booster that has finished stays finished, and runs that
    /// differ only in their [`Limits`] can share trees.
    pub shared_trees: bool,
}

/// These expect a run's settings, which leave out defaults: see [`Params::run_and_trees`].
impl Params {
    pub fn savings(&self) -> Savings {
        let is_set = |name: &str| self.get(name).is_some();
        let fractions = ["bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction"];
        let bagging = self.number("bagging_freq") > 0.0 && fractions.into_iter().any(is_set);
        // dart rescales earlier trees and rf averages them, each in another order than `predict` adds them up.
        let rescales = matches!(self.get("boosting").and_then(Value::as_text), Some("dart" | "rf"));
        Savings {
            running_scores: !rescales && !is_set("linear_tree"),
            shared_trees: !bagging && !STATEFUL.iter().any(|name| is_set(name)),
        }
    }

    pub fn limits(&self) -> Limits {
        let depth = self.number(MAX_DEPTH);
        Limits { leaves: self.number(NUM_LEAVES) as u32, depth: if depth > 0.0 { depth as u32 } else { u32::MAX } }
    }

    /// What the runs of one family have in common: everything but their limits.
    pub fn family(&self) -> Self {
        self.filter(|name, _| name != MAX_DEPTH && name != NUM_LEAVES)
    }

    /// Runs with equal binning settings can use one LightGBM dataset.
    pub fn binning(&self) -> Self {
        // LightGBM raises a `min_data_in_leaf` under 2 on account of these two.
        let raises =
            |name| self.number("min_data_in_leaf") < 2.0 && matches!(name, "path_smooth" | "min_sum_hessian_in_leaf");
        let mut binning = Self::default();
        for (name, value) in self.iter().filter(|&(name, _)| BINNING.contains(&name) || raises(name)) {
            binning.set(name, value.clone());
        }
        binning
    }
}
