//! Every parameter of LightGBM 4.7.0 that a study may set: its default and range, its aliases, and what the fast path
//! may do when it is set. The others are in `unsettable`.
//!
//! A test in the train crate holds the names, aliases and defaults to those of the linked library.

use std::ops::Bound::{Excluded, Included};
use std::sync::LazyLock;

use self::Coverage::{Grower, Lightgbm};
use self::Sharing::{Safe, Unsafe, UnsafeWithBags};
use self::Stage::{Binning, Boosting};
use super::unsettable::UNSETTABLE;
use crate::catalogue::{Catalogue, Setting, switch};
use crate::parameter::{
    ANY, FRACTION, Kind, MAX, MIN, NOT_NEGATIVE, POSITIVE, PROBABILITY, choice, flag, float, int, seed,
};
use crate::{Role, Switch, Task};

pub const EARLY_STOPPING_ROUND: &str = "early_stopping_round";
pub const LEARNING_RATE: &str = "learning_rate";
pub const MAX_DEPTH: &str = "max_depth";
pub const NUM_ESTIMATORS: &str = "num_estimators";
pub const NUM_LEAVES: &str = "num_leaves";

pub(crate) static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue {
    one_of: "a LightGBM parameter",
    keeps_spelling: false,
    other_defaults: &[],
    settings: ROWS.iter().map(|row| row.setting).collect(),
    unsettable: UNSETTABLE,
    roles: &[
        (Role::Rate, LEARNING_RATE),
        (Role::Depth, MAX_DEPTH),
        (Role::Trees, NUM_ESTIMATORS),
        (Role::Patience, EARLY_STOPPING_ROUND),
    ],
    switches: SWITCHES,
});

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
pub(super) struct Row {
    pub setting: Setting,
    pub coverage: Coverage,
    pub sharing: Sharing,
    pub stage: Stage,
}

const fn row(
    name: &'static str,
    coverage: Coverage,
    sharing: Sharing,
    stage: Stage,
    kind: Kind,
    aliases: &'static str,
) -> Row {
    Row { setting: Setting { name, kind, aliases }, coverage, sharing, stage }
}

fn objectives(task: Task) -> &'static [&'static str] {
    match task {
        Task::Binary => &["binary", "cross_entropy xentropy"],
        Task::Multiclass => &["multiclass softmax", "multiclassova multiclass_ova ova ovr"],
        Task::Ranking => &["lambdarank"],
        // `Learner::check_task` refuses survival.
        Task::Regression | Task::Survival => &[
            "regression regression_l2 l2 mean_squared_error mse l2_root root_mean_squared_error rmse",
            "regression_l1 l1 mean_absolute_error mae",
            "huber",
            "fair",
            "poisson",
            "quantile",
            "mape mean_absolute_percentage_error",
            "gamma",
            "tweedie",
        ],
    }
}

/// The names are LightGBM's own, except that its `num_iterations` is the thesis's `num_estimators`.
#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row("objective", Grower, Safe, Boosting, Kind::Objective(objectives), "objective_type app application loss"),
    row("boosting", Lightgbm, Unsafe, Boosting, choice(&["gbdt gbrt", "rf random_forest", "dart", "goss"]), "boosting_type boost"),
    row("data_sample_strategy", Lightgbm, Unsafe, Boosting, choice(&["bagging", "goss"]), ""),
    row("num_estimators", Grower, Safe, Boosting, int(100, 1, 1000000), "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds nrounds num_boost_round n_estimators max_iter"),
    row("learning_rate", Grower, Safe, Boosting, float(0.1, POSITIVE), "shrinkage_rate eta"),
    row("num_leaves", Grower, Safe, Boosting, int(31, 2, 131072), "num_leaf max_leaves max_leaf max_leaf_nodes"),
    row("seed", Grower, Safe, Binning, seed(0), "random_seed random_state"),
    row("histogram_pool_size", Lightgbm, Unsafe, Boosting, float(-1.0, ANY), "hist_pool_size"),
    row("max_depth", Grower, Safe, Boosting, Kind::Depth, ""),
    row("min_data_in_leaf", Grower, Safe, Binning, int(20, 0, MAX), "min_data_per_leaf min_data min_child_samples min_samples_leaf"),
    row("min_sum_hessian_in_leaf", Grower, Safe, Boosting, float(0.001, NOT_NEGATIVE), "min_sum_hessian_per_leaf min_sum_hessian min_hessian min_child_weight"),
    row("bagging_fraction", Grower, UnsafeWithBags, Boosting, float(1.0, FRACTION), "sub_row subsample bagging"),
    row("pos_bagging_fraction", Grower, UnsafeWithBags, Boosting, float(1.0, FRACTION), "pos_sub_row pos_subsample pos_bagging"),
    row("neg_bagging_fraction", Grower, UnsafeWithBags, Boosting, float(1.0, FRACTION), "neg_sub_row neg_subsample neg_bagging"),
    row("bagging_freq", Grower, Safe, Boosting, int(0, MIN, MAX), "subsample_freq"),
    row("bagging_seed", Grower, Safe, Boosting, seed(3), "bagging_fraction_seed"),
    row("feature_fraction", Grower, Unsafe, Boosting, float(1.0, FRACTION), "sub_feature colsample_bytree"),
    row("feature_fraction_bynode", Lightgbm, Unsafe, Boosting, float(1.0, FRACTION), "sub_feature_bynode colsample_bynode"),
    row("feature_fraction_seed", Grower, Safe, Boosting, seed(2), ""),
    row("extra_trees", Grower, Unsafe, Boosting, flag(false), "extra_tree"),
    row("extra_seed", Grower, Safe, Boosting, seed(6), ""),
    row("max_delta_step", Lightgbm, Safe, Boosting, float(0.0, ANY), "max_tree_output max_leaf_output"),
    row("lambda_l1", Grower, Safe, Boosting, float(0.0, NOT_NEGATIVE), "reg_alpha l1_regularization"),
    row("lambda_l2", Grower, Safe, Boosting, float(0.0, NOT_NEGATIVE), "reg_lambda lambda l2_regularization"),
    row("linear_lambda", Lightgbm, Safe, Boosting, float(0.0, NOT_NEGATIVE), ""),
    row("min_gain_to_split", Grower, Safe, Boosting, float(0.0, NOT_NEGATIVE), "min_split_gain"),
    row("drop_rate", Lightgbm, Safe, Boosting, float(0.1, PROBABILITY), "rate_drop"),
    row("max_drop", Lightgbm, Safe, Boosting, int(50, MIN, MAX), ""),
    row("skip_drop", Lightgbm, Safe, Boosting, float(0.5, PROBABILITY), ""),
    row("xgboost_dart_mode", Lightgbm, Safe, Boosting, flag(false), ""),
    row("uniform_drop", Lightgbm, Safe, Boosting, flag(false), ""),
    row("drop_seed", Lightgbm, Safe, Boosting, seed(4), ""),
    row("top_rate", Lightgbm, Safe, Boosting, float(0.2, PROBABILITY), ""),
    row("other_rate", Lightgbm, Safe, Boosting, float(0.1, PROBABILITY), ""),
    row("min_data_per_group", Grower, Safe, Boosting, int(100, 1, MAX), ""),
    row("max_cat_threshold", Grower, Safe, Boosting, int(32, 1, MAX), ""),
    row("cat_l2", Grower, Safe, Boosting, float(10.0, NOT_NEGATIVE), ""),
    row("cat_smooth", Grower, Safe, Boosting, float(10.0, NOT_NEGATIVE), ""),
    row("max_cat_to_onehot", Grower, Safe, Boosting, int(4, 1, MAX), ""),
    row("monotone_constraints", Lightgbm, Unsafe, Boosting, Kind::List, "mc monotone_constraint monotonic_cst"),
    row("monotone_constraints_method", Lightgbm, Safe, Boosting, choice(&["basic", "intermediate", "advanced"]), "monotone_constraining_method mc_method"),
    row("monotone_penalty", Lightgbm, Safe, Boosting, float(0.0, NOT_NEGATIVE), "monotone_splits_penalty ms_penalty mc_penalty"),
    row("feature_contri", Lightgbm, Safe, Boosting, Kind::List, "feature_contrib fc fp feature_penalty"),
    row("cegb_tradeoff", Lightgbm, Unsafe, Boosting, float(1.0, NOT_NEGATIVE), ""),
    row("cegb_penalty_split", Lightgbm, Unsafe, Boosting, float(0.0, NOT_NEGATIVE), ""),
    row("cegb_penalty_feature_lazy", Lightgbm, Unsafe, Boosting, Kind::List, ""),
    row("cegb_penalty_feature_coupled", Lightgbm, Unsafe, Boosting, Kind::List, ""),
    row("path_smooth", Lightgbm, Safe, Boosting, float(0.0, NOT_NEGATIVE), ""),
    row("interaction_constraints", Lightgbm, Safe, Boosting, Kind::List, ""),
    row("use_quantized_grad", Lightgbm, Unsafe, Boosting, flag(false), ""),
    row("num_grad_quant_bins", Lightgbm, Safe, Boosting, int(4, MIN, MAX), ""),
    row("quant_train_renew_leaf", Lightgbm, Safe, Boosting, flag(false), ""),
    row("stochastic_rounding", Lightgbm, Safe, Boosting, flag(true), ""),
    row("linear_tree", Lightgbm, Unsafe, Binning, flag(false), "linear_trees"),
    row("max_bin", Grower, Safe, Binning, int(255, 2, 1000000), "max_bins"),
    row("max_bin_by_feature", Grower, Safe, Binning, Kind::List, ""),
    row("min_data_in_bin", Grower, Safe, Binning, int(3, 1, MAX), ""),
    row("bin_construct_sample_cnt", Grower, Safe, Binning, int(200000, 1, MAX), "subsample_for_bin"),
    row("data_random_seed", Grower, Safe, Binning, seed(1), "data_seed"),
    row("is_enable_sparse", Grower, Safe, Binning, flag(true), "is_sparse enable_sparse sparse"),
    row("enable_bundle", Grower, Safe, Binning, flag(true), "is_enable_bundle bundle"),
    row("use_missing", Grower, Safe, Binning, flag(true), ""),
    row("zero_as_missing", Grower, Unsafe, Binning, flag(false), ""),
    row("feature_pre_filter", Grower, Safe, Binning, flag(true), ""),
    row("is_unbalance", Grower, Safe, Boosting, flag(false), "unbalance unbalanced_sets"),
    row("scale_pos_weight", Grower, Safe, Boosting, float(1.0, POSITIVE), ""),
    row("sigmoid", Grower, Safe, Boosting, float(1.0, POSITIVE), ""),
    row("boost_from_average", Lightgbm, Safe, Boosting, flag(true), ""),
    row("reg_sqrt", Lightgbm, Safe, Boosting, flag(false), ""),
    row("alpha", Grower, Safe, Boosting, float(0.9, POSITIVE), ""),
    row("fair_c", Lightgbm, Safe, Boosting, float(1.0, POSITIVE), ""),
    row("poisson_max_delta_step", Grower, Safe, Boosting, float(0.7, POSITIVE), ""),
    row("tweedie_variance_power", Grower, Safe, Boosting, float(1.5, (Included(1.0), Excluded(2.0))), ""),
    row("lambdarank_truncation_level", Lightgbm, Safe, Boosting, int(30, 1, MAX), ""),
    row("lambdarank_norm", Lightgbm, Safe, Boosting, flag(true), ""),
    row("early_stopping_round", Grower, Safe, Boosting, int(0, 0, MAX), "early_stopping_rounds early_stopping n_iter_no_change"),
];

const SWITCHES: &[Switch] = &[
    switch(
        &["bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction"],
        &["bagging_freq"],
        "bagging_freq = 1",
    ),
    switch(
        &["bagging_freq"],
        &["bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction"],
        "bagging_fraction = 0.8",
    ),
    switch(
        &["drop_rate", "max_drop", "skip_drop", "xgboost_dart_mode", "uniform_drop", "drop_seed"],
        &["boosting=dart"],
        "boosting = \"dart\"",
    ),
    switch(
        &["top_rate", "other_rate"],
        &["data_sample_strategy=goss", "boosting=goss"],
        "data_sample_strategy = \"goss\"",
    ),
    switch(&["linear_lambda"], &["linear_tree"], "linear_tree = true"),
    switch(&["extra_seed"], &["extra_trees"], "extra_trees = true"),
    switch(
        &["monotone_penalty", "monotone_constraints_method"],
        &["monotone_constraints"],
        "monotone_constraints = [...]",
    ),
    switch(
        &["num_grad_quant_bins", "quant_train_renew_leaf", "stochastic_rounding"],
        &["use_quantized_grad"],
        "use_quantized_grad = true",
    ),
    switch(&["alpha"], &["objective=huber", "objective=quantile"], "objective = \"huber\""),
    switch(&["fair_c"], &["objective=fair"], "objective = \"fair\""),
    switch(&["tweedie_variance_power"], &["objective=tweedie"], "objective = \"tweedie\""),
];
