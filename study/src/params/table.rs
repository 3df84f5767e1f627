//! Every parameter of LightGBM 4.7.0 that a study may set: its default and range, its aliases, and what the fast path
//! may do when it is set. The others are in `unsettable`.
//!
//! A test in the train crate holds the names, aliases and defaults to those of the linked library.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use self::Coverage::{Grower, Lightgbm};
use self::Sharing::{Safe, Unsafe, UnsafeWithBags};
use self::Stage::{Binning, Boosting};

pub(super) type Interval = (Bound<f64>, Bound<f64>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Int {
        default: i64,
        min: i64,
        max: i64,
    },
    Float {
        default: f64,
        range: Interval,
    },
    Flag {
        default: bool,
    },
    /// The first choice is the default.
    Choice(&'static [&'static str]),
    /// Giving `seed` changes the other seeds, so a seed at its default value is not the same as no seed.
    Seed {
        default: i64,
    },
    /// Its choices and its default depend on the task.
    Objective,
    /// Numbers with commas between them, such as one for each feature.
    List,
}

/// The engine that can train a run in which the parameter is not at its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    /// A property test holds the grower to LightGBM's bits under this parameter.
    Grower,
    Lightgbm,
}

/// Whether runs on LightGBM itself may share trees. On the grower they always may, since it saves its whole state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    /// Each tree remains a function of the scores before it.
    Safe,
    /// A tree then also depends on random draws, on earlier trees, or on leaves that were looked at and never split.
    Unsafe,
    /// The same, but only together with `bagging_freq`.
    UnsafeWithBags,
}

/// When LightGBM first reads the parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// While it bins a dataset. `min_data_in_leaf` is among these because it decides which features are discarded.
    Binning,
    Boosting,
}

#[derive(Debug)]
pub(super) struct Setting {
    pub name: &'static str,
    pub coverage: Coverage,
    pub sharing: Sharing,
    pub stage: Stage,
    pub kind: Kind,
    /// With spaces between them.
    pub aliases: &'static str,
}

const fn setting(
    name: &'static str,
    coverage: Coverage,
    sharing: Sharing,
    stage: Stage,
    kind: Kind,
    aliases: &'static str,
) -> Setting {
    Setting { name, coverage, sharing, stage, kind, aliases }
}

const MIN: i64 = i32::MIN as i64;
const MAX: i64 = i32::MAX as i64;
const ANY: Interval = (Unbounded, Unbounded);
const POSITIVE: Interval = (Excluded(0.0), Unbounded);
const NOT_NEGATIVE: Interval = (Included(0.0), Unbounded);
const FRACTION: Interval = (Excluded(0.0), Included(1.0));
const PROBABILITY: Interval = (Included(0.0), Included(1.0));

const fn int(default: i64, min: i64, max: i64) -> Kind {
    Kind::Int { default, min, max }
}

const fn float(default: f64, range: Interval) -> Kind {
    Kind::Float { default, range }
}

const fn flag(default: bool) -> Kind {
    Kind::Flag { default }
}

const fn choice(choices: &'static [&'static str]) -> Kind {
    Kind::Choice(choices)
}

const fn seed(default: i64) -> Kind {
    Kind::Seed { default }
}

/// The names are LightGBM's own, except that its `num_iterations` is the thesis's `num_estimators`.
#[rustfmt::skip]
pub(super) const SETTINGS: &[Setting] = &[
    setting("objective", Lightgbm, Safe, Boosting, Kind::Objective, "objective_type app application loss"),
    setting("boosting", Lightgbm, Unsafe, Boosting, choice(&["gbdt", "rf", "dart", "goss"]), "boosting_type boost"),
    setting("data_sample_strategy", Lightgbm, Unsafe, Boosting, choice(&["bagging", "goss"]), ""),
    setting("num_estimators", Grower, Safe, Boosting, int(100, 1, 1000000), "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds nrounds num_boost_round n_estimators max_iter"),
    setting("learning_rate", Grower, Safe, Boosting, float(0.1, POSITIVE), "shrinkage_rate eta"),
    setting("num_leaves", Grower, Safe, Boosting, int(31, 2, 131072), "num_leaf max_leaves max_leaf max_leaf_nodes"),
    setting("seed", Grower, Safe, Binning, seed(0), "random_seed random_state"),
    setting("histogram_pool_size", Lightgbm, Unsafe, Boosting, float(-1.0, ANY), "hist_pool_size"),
    setting("max_depth", Grower, Safe, Boosting, int(-1, MIN, MAX), ""),
    setting("min_data_in_leaf", Grower, Safe, Binning, int(20, 0, MAX), "min_data_per_leaf min_data min_child_samples min_samples_leaf"),
    setting("min_sum_hessian_in_leaf", Grower, Safe, Boosting, float(0.001, NOT_NEGATIVE), "min_sum_hessian_per_leaf min_sum_hessian min_hessian min_child_weight"),
    setting("bagging_fraction", Grower, UnsafeWithBags, Boosting, float(1.0, FRACTION), "sub_row subsample bagging"),
    setting("pos_bagging_fraction", Grower, UnsafeWithBags, Boosting, float(1.0, FRACTION), "pos_sub_row pos_subsample pos_bagging"),
    setting("neg_bagging_fraction", Grower, UnsafeWithBags, Boosting, float(1.0, FRACTION), "neg_sub_row neg_subsample neg_bagging"),
    setting("bagging_freq", Grower, Safe, Boosting, int(0, MIN, MAX), "subsample_freq"),
    setting("bagging_seed", Grower, Safe, Boosting, seed(3), "bagging_fraction_seed"),
    setting("feature_fraction", Grower, Unsafe, Boosting, float(1.0, FRACTION), "sub_feature colsample_bytree"),
    setting("feature_fraction_bynode", Lightgbm, Unsafe, Boosting, float(1.0, FRACTION), "sub_feature_bynode colsample_bynode"),
    setting("feature_fraction_seed", Grower, Safe, Boosting, seed(2), ""),
    setting("extra_trees", Grower, Unsafe, Boosting, flag(false), "extra_tree"),
    setting("extra_seed", Grower, Safe, Boosting, seed(6), ""),
    setting("max_delta_step", Lightgbm, Safe, Boosting, float(0.0, ANY), "max_tree_output max_leaf_output"),
    setting("lambda_l1", Grower, Safe, Boosting, float(0.0, NOT_NEGATIVE), "reg_alpha l1_regularization"),
    setting("lambda_l2", Grower, Safe, Boosting, float(0.0, NOT_NEGATIVE), "reg_lambda lambda l2_regularization"),
    setting("linear_lambda", Lightgbm, Safe, Boosting, float(0.0, NOT_NEGATIVE), ""),
    setting("min_gain_to_split", Grower, Safe, Boosting, float(0.0, NOT_NEGATIVE), "min_split_gain"),
    setting("drop_rate", Lightgbm, Safe, Boosting, float(0.1, PROBABILITY), "rate_drop"),
    setting("max_drop", Lightgbm, Safe, Boosting, int(50, MIN, MAX), ""),
    setting("skip_drop", Lightgbm, Safe, Boosting, float(0.5, PROBABILITY), ""),
    setting("xgboost_dart_mode", Lightgbm, Safe, Boosting, flag(false), ""),
    setting("uniform_drop", Lightgbm, Safe, Boosting, flag(false), ""),
    setting("drop_seed", Lightgbm, Safe, Boosting, seed(4), ""),
    setting("top_rate", Lightgbm, Safe, Boosting, float(0.2, PROBABILITY), ""),
    setting("other_rate", Lightgbm, Safe, Boosting, float(0.1, PROBABILITY), ""),
    setting("min_data_per_group", Grower, Safe, Boosting, int(100, 1, MAX), ""),
    setting("max_cat_threshold", Grower, Safe, Boosting, int(32, 1, MAX), ""),
    setting("cat_l2", Grower, Safe, Boosting, float(10.0, NOT_NEGATIVE), ""),
    setting("cat_smooth", Grower, Safe, Boosting, float(10.0, NOT_NEGATIVE), ""),
    setting("max_cat_to_onehot", Grower, Safe, Boosting, int(4, 1, MAX), ""),
    setting("monotone_constraints", Lightgbm, Unsafe, Boosting, Kind::List, "mc monotone_constraint monotonic_cst"),
    setting("monotone_constraints_method", Lightgbm, Safe, Boosting, choice(&["basic", "intermediate", "advanced"]), "monotone_constraining_method mc_method"),
    setting("monotone_penalty", Lightgbm, Safe, Boosting, float(0.0, NOT_NEGATIVE), "monotone_splits_penalty ms_penalty mc_penalty"),
    setting("feature_contri", Lightgbm, Safe, Boosting, Kind::List, "feature_contrib fc fp feature_penalty"),
    setting("cegb_tradeoff", Lightgbm, Unsafe, Boosting, float(1.0, NOT_NEGATIVE), ""),
    setting("cegb_penalty_split", Lightgbm, Unsafe, Boosting, float(0.0, NOT_NEGATIVE), ""),
    setting("cegb_penalty_feature_lazy", Lightgbm, Unsafe, Boosting, Kind::List, ""),
    setting("cegb_penalty_feature_coupled", Lightgbm, Unsafe, Boosting, Kind::List, ""),
    setting("path_smooth", Lightgbm, Safe, Boosting, float(0.0, NOT_NEGATIVE), ""),
    setting("interaction_constraints", Lightgbm, Safe, Boosting, Kind::List, ""),
    setting("use_quantized_grad", Lightgbm, Unsafe, Boosting, flag(false), ""),
    setting("num_grad_quant_bins", Lightgbm, Safe, Boosting, int(4, MIN, MAX), ""),
    setting("quant_train_renew_leaf", Lightgbm, Safe, Boosting, flag(false), ""),
    setting("stochastic_rounding", Lightgbm, Safe, Boosting, flag(true), ""),
    setting("linear_tree", Lightgbm, Unsafe, Binning, flag(false), "linear_trees"),
    setting("max_bin", Grower, Safe, Binning, int(255, 2, 1000000), "max_bins"),
    setting("max_bin_by_feature", Grower, Safe, Binning, Kind::List, ""),
    setting("min_data_in_bin", Grower, Safe, Binning, int(3, 1, MAX), ""),
    setting("bin_construct_sample_cnt", Grower, Safe, Binning, int(200000, 1, MAX), "subsample_for_bin"),
    setting("data_random_seed", Grower, Safe, Binning, seed(1), "data_seed"),
    setting("is_enable_sparse", Grower, Safe, Binning, flag(true), "is_sparse enable_sparse sparse"),
    setting("enable_bundle", Grower, Safe, Binning, flag(true), "is_enable_bundle bundle"),
    setting("use_missing", Grower, Safe, Binning, flag(true), ""),
    setting("zero_as_missing", Grower, Unsafe, Binning, flag(false), ""),
    setting("feature_pre_filter", Grower, Safe, Binning, flag(true), ""),
    setting("is_unbalance", Grower, Safe, Boosting, flag(false), "unbalance unbalanced_sets"),
    setting("scale_pos_weight", Grower, Safe, Boosting, float(1.0, POSITIVE), ""),
    setting("sigmoid", Grower, Safe, Boosting, float(1.0, POSITIVE), ""),
    setting("boost_from_average", Lightgbm, Safe, Boosting, flag(true), ""),
    setting("reg_sqrt", Lightgbm, Safe, Boosting, flag(false), ""),
    setting("alpha", Lightgbm, Safe, Boosting, float(0.9, POSITIVE), ""),
    setting("fair_c", Lightgbm, Safe, Boosting, float(1.0, POSITIVE), ""),
    setting("poisson_max_delta_step", Lightgbm, Safe, Boosting, float(0.7, POSITIVE), ""),
    setting("tweedie_variance_power", Lightgbm, Safe, Boosting, float(1.5, (Included(1.0), Excluded(2.0))), ""),
    setting("early_stopping_round", Grower, Safe, Boosting, int(0, 0, MAX), "early_stopping_rounds early_stopping n_iter_no_change"),
];
