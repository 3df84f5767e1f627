//! Every parameter of LightGBM 4.7.0, with its aliases, default and range, and what a study may do with it.
//!
//! A test in the worker crate holds the names, aliases and defaults to those of the linked library.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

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

#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    Setting(Kind),
    /// It cannot change a model here, or Coppice sets it.
    Ignored,
    Refused(&'static str),
}

const FILES_AND_SOCKETS: &str = "it would make workers use a file or the network; remove it";
const EARLY_STOPPING: &str = "`early_stopping_round` stops on any fall in the objective's own loss; remove it";
const CPU_ONLY: &str = "Coppice trains on the CPU, one model a core; remove it";
const COLUMNS: &str = "columns are chosen under [[datasets]]: see `target`, `weight`, `drop` and `native_categorical`";
const PREDICTION: &str = "metrics are always computed on the whole model's predictions; remove it";

const MIN: i64 = i32::MIN as i64;
const MAX: i64 = i32::MAX as i64;
const ANY: Interval = (Unbounded, Unbounded);
const POSITIVE: Interval = (Excluded(0.0), Unbounded);
const NOT_NEGATIVE: Interval = (Included(0.0), Unbounded);
const FRACTION: Interval = (Excluded(0.0), Included(1.0));
const PROBABILITY: Interval = (Included(0.0), Included(1.0));

const fn int(default: i64, min: i64, max: i64) -> Role {
    Role::Setting(Kind::Int { default, min, max })
}

const fn float(default: f64, range: Interval) -> Role {
    Role::Setting(Kind::Float { default, range })
}

const fn flag(default: bool) -> Role {
    Role::Setting(Kind::Flag { default })
}

const fn choice(choices: &'static [&'static str]) -> Role {
    Role::Setting(Kind::Choice(choices))
}

const fn seed(default: i64) -> Role {
    Role::Setting(Kind::Seed { default })
}

/// Name, aliases, role. The names are LightGBM's own, except that its `num_iterations` is the thesis's `num_estimators`.
#[rustfmt::skip]
pub(super) const TABLE: &[(&str, &str, Role)] = &[
    ("objective", "objective_type app application loss", Role::Setting(Kind::Objective)),
    ("boosting", "boosting_type boost", choice(&["gbdt", "rf", "dart", "goss"])),
    ("data_sample_strategy", "", choice(&["bagging", "goss"])),
    ("num_estimators", "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds nrounds num_boost_round n_estimators max_iter", int(100, 1, 1000000)),
    ("learning_rate", "shrinkage_rate eta", float(0.1, POSITIVE)),
    ("num_leaves", "num_leaf max_leaves max_leaf max_leaf_nodes", int(31, 2, 131072)),
    ("seed", "random_seed random_state", seed(0)),
    ("histogram_pool_size", "hist_pool_size", float(-1.0, ANY)),
    ("max_depth", "", int(-1, MIN, MAX)),
    ("min_data_in_leaf", "min_data_per_leaf min_data min_child_samples min_samples_leaf", int(20, 0, MAX)),
    ("min_sum_hessian_in_leaf", "min_sum_hessian_per_leaf min_sum_hessian min_hessian min_child_weight", float(0.001, NOT_NEGATIVE)),
    ("bagging_fraction", "sub_row subsample bagging", float(1.0, FRACTION)),
    ("pos_bagging_fraction", "pos_sub_row pos_subsample pos_bagging", float(1.0, FRACTION)),
    ("neg_bagging_fraction", "neg_sub_row neg_subsample neg_bagging", float(1.0, FRACTION)),
    ("bagging_freq", "subsample_freq", int(0, MIN, MAX)),
    ("bagging_seed", "bagging_fraction_seed", seed(3)),
    ("feature_fraction", "sub_feature colsample_bytree", float(1.0, FRACTION)),
    ("feature_fraction_bynode", "sub_feature_bynode colsample_bynode", float(1.0, FRACTION)),
    ("feature_fraction_seed", "", seed(2)),
    ("extra_trees", "extra_tree", flag(false)),
    ("extra_seed", "", seed(6)),
    ("max_delta_step", "max_tree_output max_leaf_output", float(0.0, ANY)),
    ("lambda_l1", "reg_alpha l1_regularization", float(0.0, NOT_NEGATIVE)),
    ("lambda_l2", "reg_lambda lambda l2_regularization", float(0.0, NOT_NEGATIVE)),
    ("linear_lambda", "", float(0.0, NOT_NEGATIVE)),
    ("min_gain_to_split", "min_split_gain", float(0.0, NOT_NEGATIVE)),
    ("drop_rate", "rate_drop", float(0.1, PROBABILITY)),
    ("max_drop", "", int(50, MIN, MAX)),
    ("skip_drop", "", float(0.5, PROBABILITY)),
    ("xgboost_dart_mode", "", flag(false)),
    ("uniform_drop", "", flag(false)),
    ("drop_seed", "", seed(4)),
    ("top_rate", "", float(0.2, PROBABILITY)),
    ("other_rate", "", float(0.1, PROBABILITY)),
    ("min_data_per_group", "", int(100, 1, MAX)),
    ("max_cat_threshold", "", int(32, 1, MAX)),
    ("cat_l2", "", float(10.0, NOT_NEGATIVE)),
    ("cat_smooth", "", float(10.0, NOT_NEGATIVE)),
    ("max_cat_to_onehot", "", int(4, 1, MAX)),
    ("monotone_constraints", "mc monotone_constraint monotonic_cst", Role::Setting(Kind::List)),
    ("monotone_constraints_method", "monotone_constraining_method mc_method", choice(&["basic", "intermediate", "advanced"])),
    ("monotone_penalty", "monotone_splits_penalty ms_penalty mc_penalty", float(0.0, NOT_NEGATIVE)),
    ("feature_contri", "feature_contrib fc fp feature_penalty", Role::Setting(Kind::List)),
    ("cegb_tradeoff", "", float(1.0, NOT_NEGATIVE)),
    ("cegb_penalty_split", "", float(0.0, NOT_NEGATIVE)),
    ("cegb_penalty_feature_lazy", "", Role::Setting(Kind::List)),
    ("cegb_penalty_feature_coupled", "", Role::Setting(Kind::List)),
    ("path_smooth", "", float(0.0, NOT_NEGATIVE)),
    ("interaction_constraints", "", Role::Setting(Kind::List)),
    ("use_quantized_grad", "", flag(false)),
    ("num_grad_quant_bins", "", int(4, MIN, MAX)),
    ("quant_train_renew_leaf", "", flag(false)),
    ("stochastic_rounding", "", flag(true)),
    ("linear_tree", "linear_trees", flag(false)),
    ("max_bin", "max_bins", int(255, 2, 1000000)),
    ("max_bin_by_feature", "", Role::Setting(Kind::List)),
    ("min_data_in_bin", "", int(3, 1, MAX)),
    ("bin_construct_sample_cnt", "subsample_for_bin", int(200000, 1, MAX)),
    ("data_random_seed", "data_seed", seed(1)),
    ("is_enable_sparse", "is_sparse enable_sparse sparse", flag(true)),
    ("enable_bundle", "is_enable_bundle bundle", flag(true)),
    ("use_missing", "", flag(true)),
    ("zero_as_missing", "", flag(false)),
    ("feature_pre_filter", "", flag(true)),
    ("is_unbalance", "unbalance unbalanced_sets", flag(false)),
    ("scale_pos_weight", "", float(1.0, POSITIVE)),
    ("sigmoid", "", float(1.0, POSITIVE)),
    ("boost_from_average", "", flag(true)),
    ("reg_sqrt", "", flag(false)),
    ("alpha", "", float(0.9, POSITIVE)),
    ("fair_c", "", float(1.0, POSITIVE)),
    ("poisson_max_delta_step", "", float(0.7, POSITIVE)),
    ("tweedie_variance_power", "", float(1.5, (Included(1.0), Excluded(2.0)))),
    ("config", "config_file", Role::Refused(FILES_AND_SOCKETS)),
    ("task", "task_type", Role::Refused(FILES_AND_SOCKETS)),
    ("data", "train train_data train_data_file data_filename", Role::Refused(FILES_AND_SOCKETS)),
    ("valid", "test valid_data valid_data_file test_data test_data_file valid_filenames", Role::Refused(FILES_AND_SOCKETS)),
    ("tree_learner", "tree tree_type tree_learner_type", Role::Refused(FILES_AND_SOCKETS)),
    ("forcedsplits_filename", "fs forced_splits_filename forced_splits_file forced_splits", Role::Refused(FILES_AND_SOCKETS)),
    ("input_model", "model_input model_in", Role::Refused(FILES_AND_SOCKETS)),
    ("output_model", "model_output model_out", Role::Refused(FILES_AND_SOCKETS)),
    ("snapshot_freq", "save_period", Role::Refused(FILES_AND_SOCKETS)),
    ("forcedbins_filename", "", Role::Refused(FILES_AND_SOCKETS)),
    ("save_binary", "is_save_binary is_save_binary_file", Role::Refused(FILES_AND_SOCKETS)),
    ("parser_config_file", "", Role::Refused(FILES_AND_SOCKETS)),
    ("output_result", "predict_result prediction_result predict_name prediction_name pred_name name_pred", Role::Refused(FILES_AND_SOCKETS)),
    ("convert_model_language", "", Role::Refused(FILES_AND_SOCKETS)),
    ("convert_model", "convert_model_file", Role::Refused(FILES_AND_SOCKETS)),
    ("num_machines", "num_machine", Role::Refused(FILES_AND_SOCKETS)),
    ("local_listen_port", "local_port port", Role::Refused(FILES_AND_SOCKETS)),
    ("time_out", "", Role::Refused(FILES_AND_SOCKETS)),
    ("machine_list_filename", "machine_list_file machine_list mlist", Role::Refused(FILES_AND_SOCKETS)),
    ("machines", "workers nodes", Role::Refused(FILES_AND_SOCKETS)),
    ("num_threads", "num_thread nthread nthreads n_jobs", Role::Ignored),
    ("deterministic", "", Role::Ignored),
    ("force_col_wise", "", Role::Ignored),
    ("force_row_wise", "", Role::Ignored),
    ("bagging_by_query", "", Role::Ignored),
    ("top_k", "topk", Role::Ignored),
    ("refit_decay_rate", "", Role::Ignored),
    ("verbosity", "verbose", Role::Ignored),
    ("saved_feature_importance_type", "", Role::Ignored),
    ("pre_partition", "is_pre_partition", Role::Ignored),
    ("two_round", "two_round_loading use_two_round_loading", Role::Ignored),
    ("header", "has_header", Role::Ignored),
    ("precise_float_parser", "", Role::Ignored),
    ("objective_seed", "", Role::Ignored),
    ("num_class", "num_classes", Role::Ignored),
    ("lambdarank_truncation_level", "", Role::Ignored),
    ("lambdarank_norm", "", Role::Ignored),
    ("label_gain", "", Role::Ignored),
    ("lambdarank_position_bias_regularization", "", Role::Ignored),
    ("metric", "metrics metric_types", Role::Ignored),
    ("metric_freq", "output_freq", Role::Ignored),
    ("is_provide_training_metric", "training_metric is_training_metric train_metric", Role::Ignored),
    ("eval_at", "ndcg_eval_at ndcg_at map_eval_at map_at", Role::Ignored),
    ("multi_error_top_k", "", Role::Ignored),
    ("auc_mu_weights", "", Role::Ignored),
    ("device_type", "device", Role::Refused(CPU_ONLY)),
    ("early_stopping_round", "early_stopping_rounds early_stopping n_iter_no_change", int(0, 0, MAX)),
    ("early_stopping_min_delta", "", Role::Refused(EARLY_STOPPING)),
    ("first_metric_only", "", Role::Refused(EARLY_STOPPING)),
    ("label_column", "label", Role::Refused(COLUMNS)),
    ("weight_column", "weight", Role::Refused(COLUMNS)),
    ("group_column", "group group_id query_column query query_id", Role::Refused(COLUMNS)),
    ("ignore_column", "ignore_feature blacklist", Role::Refused(COLUMNS)),
    ("categorical_feature", "cat_feature categorical_column cat_column categorical_features", Role::Refused(COLUMNS)),
    ("start_iteration_predict", "", Role::Refused(PREDICTION)),
    ("num_iteration_predict", "", Role::Refused(PREDICTION)),
    ("predict_raw_score", "is_predict_raw_score predict_rawscore raw_score", Role::Refused(PREDICTION)),
    ("predict_leaf_index", "is_predict_leaf_index leaf_index", Role::Refused(PREDICTION)),
    ("predict_contrib", "is_predict_contrib contrib", Role::Refused(PREDICTION)),
    ("predict_disable_shape_check", "", Role::Refused(PREDICTION)),
    ("pred_early_stop", "", Role::Refused(PREDICTION)),
    ("pred_early_stop_freq", "", Role::Refused(PREDICTION)),
    ("pred_early_stop_margin", "", Role::Refused(PREDICTION)),
    ("gpu_platform_id", "", Role::Refused(CPU_ONLY)),
    ("gpu_device_id", "", Role::Refused(CPU_ONLY)),
    ("gpu_device_id_list", "", Role::Refused(CPU_ONLY)),
    ("gpu_use_dp", "", Role::Refused(CPU_ONLY)),
    ("num_gpu", "", Role::Refused(CPU_ONLY)),
];
