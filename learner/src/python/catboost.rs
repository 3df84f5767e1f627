//! CatBoost's parameters, as `CatBoostClassifier` and `CatBoostRegressor` take them.

use std::sync::LazyLock;

use super::library::{COLUMNS, CPU_ONLY, FILES, Library, bracket, check_by_feature, is_chosen};
use crate::catalogue::Treatment::{self, Ignored, Refused};
use crate::catalogue::{Catalogue, setting, switch};
use crate::cost::Prices;
use crate::data::refuse_if;
use crate::parameter::{AUTO, FRACTION, Kind, MAX, NOT_NEGATIVE, POSITIVE, choice, flag, float, int, or_auto, seed};
use crate::{Conflict, Data, Loss, Params, Role, Task, Value};

/// Left alone, CatBoost picks a rate from the tree count, and falls back on this one as soon as `l2_leaf_reg` is set.
/// A study of either alone would then change the rate too, so every model gets this rate unless it says otherwise.
const PINNED_RATE: f64 = 0.03;
/// For fewer trees than this, CatBoost has other defaults for its leaves and its combinations of categories.
const FEW_TREES: u32 = 200;
/// These rescale earlier trees, or add noise that depends on the tree count.
const RESCALING: [&str; 4] = ["model_shrink_rate", "langevin", "posterior_sampling", "monotone_constraints"];

const RATE: Kind = float(PINNED_RATE, FRACTION);
const SHARE: Kind = float(1.0, FRACTION);
const AMOUNT: Kind = float(0.0, NOT_NEGATIVE);
const COUNT: Kind = int(1, 1, 1000);

pub(crate) static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library {
    title: "CatBoost",
    package: "catboost",
    catalogue: catalogue(),
    default_space: &[
        ("depth", "2 4 6 8"),
        ("iterations", "200 350 500 750 1000"),
        ("learning_rate", "0.01 0.03 0.1 0.3"),
    ],
    prices: Prices {
        tree: 150e-6,
        value_and_level: 1.5e-9,
        leaf: 1e-6,
        leaf_and_bin: 12e-9,
        trees_for_each_class: true,
    },
    complete,
    check,
    own_loss,
    shares_a_fit,
});

fn losses(task: Task) -> &'static [&'static str] {
    match task {
        Task::Binary => &["Logloss", "CrossEntropy"],
        Task::Multiclass => &["MultiClass"],
        _ => &["RMSE", "MAE", "MAPE", "Quantile", "Huber", "Poisson", "Tweedie"],
    }
}

#[rustfmt::skip]
fn catalogue() -> Catalogue {
    Catalogue {
        one_of: "a CatBoost parameter",
        keeps_spelling: true,
        settings: vec![
            setting("loss_function", Kind::LossWithArguments(losses), "objective"),
            setting("iterations", int(1000, 1, 1_000_000), "n_estimators num_boost_round num_trees"),
            setting("learning_rate", Kind::Worded { words: &[AUTO], default: |_| "0.03", number: &RATE }, "eta"),
            setting("depth", int(6, 1, 16), "max_depth"),
            setting("l2_leaf_reg", float(3.0, NOT_NEGATIVE), "reg_lambda"),
            setting("random_strength", float(1.0, NOT_NEGATIVE), ""),
            setting("rsm", float(1.0, FRACTION), "colsample_bylevel"),
            setting("border_count", int(254, 1, 65535), "max_bin"),
            setting("feature_border_type", choice(&["GreedyLogSum", "Median", "Uniform", "UniformAndQuantiles", "MaxLogSum", "MinEntropy"]), ""),
            setting("nan_mode", choice(&["Min", "Max"]), ""),
            setting("bootstrap_type", choice(&[AUTO, "Bayesian", "Bernoulli", "MVS", "No"]), ""),
            setting("subsample", or_auto(&SHARE), ""),
            setting("bagging_temperature", float(1.0, NOT_NEGATIVE), ""),
            setting("boosting_type", choice(&[AUTO, "Plain", "Ordered"]), ""),
            setting("grow_policy", choice(&["SymmetricTree", "Depthwise", "Lossguide"]), ""),
            setting("min_data_in_leaf", int(1, 1, MAX), "min_child_samples"),
            setting("max_leaves", int(31, 2, 65536), "num_leaves"),
            setting("score_function", choice(&[AUTO, "Cosine", "L2"]), ""),
            setting("leaf_estimation_iterations", or_auto(&COUNT), ""),
            setting("leaf_estimation_method", choice(&[AUTO, "Newton", "Gradient", "Exact"]), ""),
            setting("one_hot_max_size", int(2, 0, 255), ""),
            setting("max_ctr_complexity", or_auto(&COUNT), ""),
            setting("model_size_reg", float(0.5, NOT_NEGATIVE), ""),
            setting("auto_class_weights", choice(&["None", "Balanced", "SqrtBalanced"]), ""),
            setting("scale_pos_weight", float(1.0, POSITIVE), ""),
            setting("monotone_constraints", Kind::List, ""),
            setting("model_shrink_rate", or_auto(&AMOUNT), ""),
            setting("model_shrink_mode", choice(&["Constant", "Decreasing"]), ""),
            setting("langevin", flag(false), ""),
            setting("diffusion_temperature", or_auto(&AMOUNT), ""),
            setting("posterior_sampling", flag(false), ""),
            setting("random_seed", seed(0), "random_state"),
            setting("early_stopping_rounds", int(0, 0, MAX), "od_wait"),
        ],
        other_defaults: &[],
        unsettable: UNSETTABLE,
        roles: &[(Role::Rate, "learning_rate"), (Role::Depth, "depth"), (Role::Trees, "iterations"), (Role::Patience, "early_stopping_rounds")],
        switches: const { &[
            switch(&["min_data_in_leaf"], &["grow_policy"], "grow_policy = \"Depthwise\""),
            switch(&["diffusion_temperature"], &["langevin"], "langevin = true"),
        ] },
    }
}

const UNSETTABLE: &[(&str, &str, Treatment)] = &[
    ("thread_count", "", Ignored),
    ("verbose", "silent logging_level metric_period", Ignored),
    ("eval_metric", "custom_metric custom_loss use_best_model", Ignored),
    ("classes_count", "class_names", Ignored),
    ("task_type", "devices", Refused(CPU_ONLY)),
    ("train_dir", "allow_writing_files save_snapshot snapshot_file input_borders output_borders", Refused(FILES)),
    ("cat_features", "text_features ignored_features", Refused(COLUMNS)),
];

fn complete(run: &mut Params, task: Task, _classes: usize, _categorical: &[usize]) {
    match run.get("learning_rate") {
        None => run.set("learning_rate", Value::Float(PINNED_RATE)),
        Some(Value::Text(_)) => *run = run.filter(|name, _| name != "learning_rate"),
        Some(_) => {}
    }
    if run.get("loss_function").is_none() {
        run.set("loss_function", Value::Text(losses(task)[0].to_owned()));
    }
    bracket(run, "monotone_constraints");
    run.set("allow_writing_files", Value::Bool(false));
    run.set("thread_count", Value::Int(1));
    run.set("verbose", Value::Bool(false));
}

fn check(run: &Params, data: Data) -> Result<(), Conflict> {
    let is_set = |name: &str| run.get(name).is_some();
    check_by_feature(run, "monotone_constraints", data)?;
    refuse_if(
        is_chosen(run, "learning_rate", AUTO)
            && ["l2_leaf_reg", "leaf_estimation_iterations", "leaf_estimation_method"].into_iter().any(is_set),
        "CatBoost picks no rate once `l2_leaf_reg` or a `leaf_estimation` setting is given; give `learning_rate` a number",
    )?;
    let is_bayesian =
        is_chosen(run, "bootstrap_type", "Bayesian") || (!is_set("bootstrap_type") && data.task == Task::Multiclass);
    refuse_if(
        is_set("subsample") && (is_bayesian || is_chosen(run, "bootstrap_type", "No")),
        "`subsample` needs a bootstrap that draws rows; add bootstrap_type = \"Bernoulli\" under [fixed]",
    )?;
    refuse_if(
        is_set("bagging_temperature") && !is_bayesian,
        "`bagging_temperature` needs bootstrap_type = \"Bayesian\" under [fixed]",
    )?;
    refuse_if(
        is_set("max_leaves") && !is_chosen(run, "grow_policy", "Lossguide"),
        "`max_leaves` needs grow_policy = \"Lossguide\" under [fixed]",
    )?;
    refuse_if(
        is_set("grow_policy") && (is_chosen(run, "boosting_type", "Ordered") || is_set("monotone_constraints")),
        "ordered boosting and `monotone_constraints` need symmetric trees; drop `grow_policy`",
    )?;
    refuse_if(
        data.task == Task::Regression && is_set("auto_class_weights")
            || data.task != Task::Binary && is_set("scale_pos_weight"),
        "`auto_class_weights` needs classes, and `scale_pos_weight` exactly two; drop the setting",
    )?;
    let needs_argument = ["Huber", "Tweedie"].into_iter().any(|loss| is_chosen(run, "loss_function", loss));
    refuse_if(needs_argument, "this loss needs its argument, as in Huber:delta=1 or Tweedie:variance_power=1.5")?;
    refuse_if(
        is_set("early_stopping_rounds") && RESCALING.into_iter().any(is_set),
        "a model that rescales its earlier trees cannot stop early; drop `early_stopping_rounds`",
    )
}

fn own_loss(run: &Params) -> Option<Loss> {
    let loss = run.get("loss_function")?.as_text()?;
    let (name, arguments) = loss.split_once(':').unwrap_or((loss, ""));
    let number = |name: &str| arguments.split(';').find_map(|argument| argument.strip_prefix(name)?.parse().ok());
    Some(match name {
        "MAE" => Loss::Absolute,
        "MAPE" => Loss::Relative,
        "Quantile" => Loss::Pinball { quantile: number("alpha=").unwrap_or(0.5) },
        "Huber" => Loss::Huber { threshold: number("delta=")? },
        "Poisson" => Loss::Poisson,
        "Tweedie" => Loss::Tweedie { power: number("variance_power=")? },
        _ => return None,
    })
}

fn shares_a_fit(run: &Params, [fewer, more]: [u32; 2]) -> bool {
    (fewer < FEW_TREES) == (more < FEW_TREES)
        && !is_chosen(run, "learning_rate", AUTO)
        && RESCALING.iter().all(|name| run.get(name).is_none())
}
