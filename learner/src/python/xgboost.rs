//! XGBoost's parameters, as `xgboost.train` takes them.

use std::ops::Bound::{Excluded, Included};
use std::sync::LazyLock;

use super::library::{COLUMNS, CPU_ONLY, FILES, Library, bracket, check_by_feature, is_chosen};
use crate::catalogue::Treatment::{self, Ignored, Refused};
use crate::catalogue::{Catalogue, setting, switch};
use crate::cost::Prices;
use crate::data::refuse_if;
use crate::parameter::{
    ANY, FRACTION, Kind, MAX, NOT_NEGATIVE, POSITIVE, PROBABILITY, choice, flag, float, int, or_auto, seed,
};
use crate::{Conflict, Data, Loss, Params, Role, Task, Value};

const DROPOUT: &[&str] = &["rate_drop", "one_drop", "skip_drop", "sample_type", "normalize_type"];
const SHARE: Kind = float(0.5, (Excluded(0.0), Excluded(1.0)));
const SCORE: Kind = float(0.5, ANY);
const PAIRS: Kind = int(1, 1, MAX);

pub(crate) static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library {
    title: "XGBoost",
    package: "xgboost",
    catalogue: catalogue(),
    default_space: &[
        ("learning_rate", "0.01 0.03 0.1 0.3"),
        ("max_depth", "2 3 4 6 8 10"),
        ("n_estimators", "25 50 100 200 400 800"),
    ],
    prices: Prices { tree: 60e-6, value_and_level: 0.5e-9, leaf: 3e-6, leaf_and_bin: 4e-9, trees_for_each_class: true },
    complete,
    check,
    own_loss,
    shares_a_fit,
});

fn objectives(task: Task) -> &'static [&'static str] {
    match task {
        Task::Binary => &["binary:logistic"],
        Task::Multiclass => &["multi:softprob"],
        Task::Ranking => &["rank:ndcg", "rank:pairwise"],
        Task::Survival => &["survival:cox", "survival:aft"],
        Task::Regression => &[
            "reg:squarederror",
            "reg:absoluteerror",
            "reg:pseudohubererror",
            "reg:quantileerror",
            "count:poisson",
            "reg:gamma",
            "reg:tweedie",
        ],
    }
}

#[rustfmt::skip]
fn catalogue() -> Catalogue {
    Catalogue {
        one_of: "an XGBoost parameter",
        keeps_spelling: true,
        settings: vec![
            setting("objective", Kind::Objective(objectives), ""),
            setting("booster", choice(&["gbtree", "dart", "gblinear"]), ""),
            setting("n_estimators", int(100, 1, 1_000_000), "num_boost_round num_round"),
            setting("learning_rate", float(0.3, POSITIVE), "eta"),
            setting("max_depth", int(6, 0, MAX), ""),
            setting("max_leaves", int(0, 0, MAX), ""),
            setting("grow_policy", choice(&["depthwise", "lossguide"]), ""),
            setting("tree_method", choice(&["auto", "hist", "approx", "exact"]), ""),
            setting("max_bin", int(256, 2, 1_000_000), ""),
            setting("min_child_weight", float(1.0, NOT_NEGATIVE), ""),
            setting("gamma", float(0.0, NOT_NEGATIVE), "min_split_loss"),
            setting("max_delta_step", float(0.0, NOT_NEGATIVE), ""),
            setting("subsample", float(1.0, FRACTION), ""),
            setting("colsample_bytree", float(1.0, FRACTION), ""),
            setting("colsample_bylevel", float(1.0, FRACTION), ""),
            setting("colsample_bynode", float(1.0, FRACTION), ""),
            setting("reg_lambda", float(1.0, NOT_NEGATIVE), "lambda"),
            setting("reg_alpha", float(0.0, NOT_NEGATIVE), "alpha"),
            setting("scale_pos_weight", float(1.0, POSITIVE), ""),
            setting("num_parallel_tree", int(1, 1, 100_000), ""),
            setting("monotone_constraints", Kind::List, ""),
            setting("interaction_constraints", Kind::List, ""),
            setting("max_cat_to_onehot", int(4, 1, MAX), ""),
            setting("max_cat_threshold", int(64, 1, MAX), ""),
            setting("rate_drop", float(0.0, PROBABILITY), ""),
            setting("one_drop", flag(false), ""),
            setting("skip_drop", float(0.0, PROBABILITY), ""),
            setting("sample_type", choice(&["uniform", "weighted"]), ""),
            setting("normalize_type", choice(&["tree", "forest"]), ""),
            setting("base_score", or_auto(&SCORE), ""),
            setting("quantile_alpha", or_auto(&SHARE), ""),
            setting("huber_slope", float(1.0, POSITIVE), ""),
            setting("tweedie_variance_power", float(1.5, (Included(1.0), Excluded(2.0))), ""),
            setting("lambdarank_pair_method", choice(&["topk", "mean"]), ""),
            setting("lambdarank_num_pair_per_sample", or_auto(&PAIRS), ""),
            setting("aft_loss_distribution", choice(&["normal", "logistic", "extreme"]), ""),
            setting("aft_loss_distribution_scale", float(1.0, POSITIVE), ""),
            setting("seed", seed(0), "random_state"),
            setting("early_stopping_rounds", int(0, 0, MAX), ""),
        ],
        other_defaults: &[
            ("booster=gblinear", "learning_rate", "0.5"),
            ("booster=gblinear", "reg_lambda", "0.0"),
            ("objective=count:poisson", "max_delta_step", "0.7"),
        ],
        unsettable: UNSETTABLE,
        roles: &[(Role::Rate, "learning_rate"), (Role::Depth, "max_depth"), (Role::Trees, "n_estimators"), (Role::Patience, "early_stopping_rounds")],
        switches: const { &[
            switch(DROPOUT, &["booster=dart"], "booster = \"dart\""),
            switch(&["quantile_alpha"], &["objective=reg:quantileerror"], "objective = \"reg:quantileerror\""),
            switch(&["huber_slope"], &["objective=reg:pseudohubererror"], "objective = \"reg:pseudohubererror\""),
            switch(&["tweedie_variance_power"], &["objective=reg:tweedie"], "objective = \"reg:tweedie\""),
            switch(&["aft_loss_distribution", "aft_loss_distribution_scale"], &["objective=survival:aft"], "objective = \"survival:aft\""),
        ] },
    }
}

const UNSETTABLE: &[(&str, &str, Treatment)] = &[
    ("nthread", "n_jobs", Ignored),
    ("verbosity", "", Ignored),
    ("num_class", "", Ignored),
    ("eval_metric", "", Ignored),
    ("validate_parameters", "", Ignored),
    ("device", "gpu_id", Refused(CPU_ONLY)),
    ("xgb_model", "model_in model_out model_dir data save_period", Refused(FILES)),
    ("enable_categorical", "feature_types", Refused(COLUMNS)),
];

fn complete(run: &mut Params, task: Task, classes: usize, _categorical: &[usize]) {
    if run.get("objective").is_none() {
        run.set("objective", Value::Text(objectives(task)[0].to_owned()));
    }
    if task == Task::Multiclass {
        run.set("num_class", Value::Int(classes as i64));
    }
    // XGBoost reads these two from text, and wants round brackets for the first.
    if let Some(directions) = run.get("monotone_constraints") {
        run.set("monotone_constraints", Value::Text(format!("({directions})")));
    }
    bracket(run, "interaction_constraints");
    run.set("nthread", Value::Int(1));
}

fn check(run: &Params, data: Data) -> Result<(), Conflict> {
    check_by_feature(run, "monotone_constraints", data)?;
    let is_flat = |groups: &Value| !groups.to_string().starts_with('[');
    refuse_if(
        run.get("interaction_constraints").is_some_and(is_flat),
        "write each group of `interaction_constraints` in brackets, as in [[0, 1], [2]]",
    )?;
    refuse_if(
        is_chosen(run, "objective", "reg:quantileerror") && run.get("quantile_alpha").is_none(),
        "the objective reg:quantileerror needs its quantile; add quantile_alpha = 0.5 or another under [fixed]",
    )?;
    refuse_if(
        run.get("booster").is_some() && run.get("early_stopping_rounds").is_some(),
        "dart and gblinear change their earlier rounds, so they cannot stop early; drop one of the two settings",
    )?;
    let is_exact = is_chosen(run, "tree_method", "exact");
    refuse_if(
        (is_exact || is_chosen(run, "booster", "gblinear")) && !data.categorical.is_empty(),
        "neither gblinear nor `tree_method = \"exact\"` has categorical splits; turn `native_categorical` off",
    )?;
    refuse_if(
        is_exact && (run.get("max_depth") == Some(&Value::Int(0)) || run.get("colsample_bynode").is_some()),
        "`tree_method = \"exact\"` needs a `max_depth` above 0, and has no `colsample_bynode`",
    )
}

fn own_loss(run: &Params) -> Option<Loss> {
    let number = |name| LIBRARY.catalogue.in_effect(run, name, Task::Regression)?.as_number();
    Some(match run.get("objective")?.as_text()? {
        "reg:absoluteerror" | "reg:pseudohubererror" => Loss::Absolute,
        "reg:quantileerror" => Loss::Pinball { quantile: number("quantile_alpha")? },
        "count:poisson" => Loss::Poisson,
        "reg:gamma" => Loss::Gamma,
        "reg:tweedie" => Loss::Tweedie { power: number("tweedie_variance_power")? },
        _ => return None,
    })
}

/// dart rescales earlier trees, and gblinear has one set of weights that every round changes.
fn shares_a_fit(run: &Params, _counts: [u32; 2]) -> bool {
    run.get("booster").is_none() && DROPOUT.iter().all(|name| run.get(name).is_none())
}
