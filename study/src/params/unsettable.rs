//! The parameters of LightGBM 4.7.0 that a study cannot set.

use self::Treatment::{Ignored, Refused};

#[derive(Clone, Copy, Debug)]
pub(super) enum Treatment {
    /// It cannot change a model here, or Coppice sets it.
    Ignored,
    Refused(&'static str),
}

const FILES_AND_SOCKETS: &str = "it would make workers use a file or the network; remove it";
const EARLY_STOPPING: &str = "`early_stopping_round` stops on any fall in the objective's own loss; remove it";
const CPU_ONLY: &str = "Coppice trains on the CPU, one model a core; remove it";
const COLUMNS: &str = "columns are chosen under [[datasets]]: see `target`, `weight`, `drop` and `native_categorical`";
const PREDICTION: &str = "metrics are always computed on the whole model's predictions; remove it";

/// Name, aliases, treatment.
#[rustfmt::skip]
pub(super) const UNSETTABLE: &[(&str, &str, Treatment)] = &[
    ("config", "config_file", Refused(FILES_AND_SOCKETS)),
    ("task", "task_type", Refused(FILES_AND_SOCKETS)),
    ("data", "train train_data train_data_file data_filename", Refused(FILES_AND_SOCKETS)),
    ("valid", "test valid_data valid_data_file test_data test_data_file valid_filenames", Refused(FILES_AND_SOCKETS)),
    ("tree_learner", "tree tree_type tree_learner_type", Refused(FILES_AND_SOCKETS)),
    ("forcedsplits_filename", "fs forced_splits_filename forced_splits_file forced_splits", Refused(FILES_AND_SOCKETS)),
    ("input_model", "model_input model_in", Refused(FILES_AND_SOCKETS)),
    ("output_model", "model_output model_out", Refused(FILES_AND_SOCKETS)),
    ("snapshot_freq", "save_period", Refused(FILES_AND_SOCKETS)),
    ("forcedbins_filename", "", Refused(FILES_AND_SOCKETS)),
    ("save_binary", "is_save_binary is_save_binary_file", Refused(FILES_AND_SOCKETS)),
    ("parser_config_file", "", Refused(FILES_AND_SOCKETS)),
    ("output_result", "predict_result prediction_result predict_name prediction_name pred_name name_pred", Refused(FILES_AND_SOCKETS)),
    ("convert_model_language", "", Refused(FILES_AND_SOCKETS)),
    ("convert_model", "convert_model_file", Refused(FILES_AND_SOCKETS)),
    ("num_machines", "num_machine", Refused(FILES_AND_SOCKETS)),
    ("local_listen_port", "local_port port", Refused(FILES_AND_SOCKETS)),
    ("time_out", "", Refused(FILES_AND_SOCKETS)),
    ("machine_list_filename", "machine_list_file machine_list mlist", Refused(FILES_AND_SOCKETS)),
    ("machines", "workers nodes", Refused(FILES_AND_SOCKETS)),
    ("num_threads", "num_thread nthread nthreads n_jobs", Ignored),
    ("deterministic", "", Ignored),
    ("force_col_wise", "", Ignored),
    ("force_row_wise", "", Ignored),
    ("bagging_by_query", "", Ignored),
    ("top_k", "topk", Ignored),
    ("refit_decay_rate", "", Ignored),
    ("verbosity", "verbose", Ignored),
    ("saved_feature_importance_type", "", Ignored),
    ("pre_partition", "is_pre_partition", Ignored),
    ("two_round", "two_round_loading use_two_round_loading", Ignored),
    ("header", "has_header", Ignored),
    ("precise_float_parser", "", Ignored),
    ("objective_seed", "", Ignored),
    ("num_class", "num_classes", Ignored),
    ("lambdarank_truncation_level", "", Ignored),
    ("lambdarank_norm", "", Ignored),
    ("label_gain", "", Ignored),
    ("lambdarank_position_bias_regularization", "", Ignored),
    ("metric", "metrics metric_types", Ignored),
    ("metric_freq", "output_freq", Ignored),
    ("is_provide_training_metric", "training_metric is_training_metric train_metric", Ignored),
    ("eval_at", "ndcg_eval_at ndcg_at map_eval_at map_at", Ignored),
    ("multi_error_top_k", "", Ignored),
    ("auc_mu_weights", "", Ignored),
    ("device_type", "device", Refused(CPU_ONLY)),
    ("early_stopping_min_delta", "", Refused(EARLY_STOPPING)),
    ("first_metric_only", "", Refused(EARLY_STOPPING)),
    ("label_column", "label", Refused(COLUMNS)),
    ("weight_column", "weight", Refused(COLUMNS)),
    ("group_column", "group group_id query_column query query_id", Refused(COLUMNS)),
    ("ignore_column", "ignore_feature blacklist", Refused(COLUMNS)),
    ("categorical_feature", "cat_feature categorical_column cat_column categorical_features", Refused(COLUMNS)),
    ("start_iteration_predict", "", Refused(PREDICTION)),
    ("num_iteration_predict", "", Refused(PREDICTION)),
    ("predict_raw_score", "is_predict_raw_score predict_rawscore raw_score", Refused(PREDICTION)),
    ("predict_leaf_index", "is_predict_leaf_index leaf_index", Refused(PREDICTION)),
    ("predict_contrib", "is_predict_contrib contrib", Refused(PREDICTION)),
    ("predict_disable_shape_check", "", Refused(PREDICTION)),
    ("pred_early_stop", "", Refused(PREDICTION)),
    ("pred_early_stop_freq", "", Refused(PREDICTION)),
    ("pred_early_stop_margin", "", Refused(PREDICTION)),
    ("gpu_platform_id", "", Refused(CPU_ONLY)),
    ("gpu_device_id", "", Refused(CPU_ONLY)),
    ("gpu_device_id_list", "", Refused(CPU_ONLY)),
    ("gpu_use_dp", "", Refused(CPU_ONLY)),
    ("num_gpu", "", Refused(CPU_ONLY)),
];
