//! The parameters of scikit-learn's histogram boosting and of its two forests.

use std::ops::Bound::{Excluded, Included};
use std::sync::LazyLock;

use super::library::{COLUMNS, Library, bracket, check_by_feature, is_chosen};
use crate::catalogue::Treatment::{self, Ignored, Refused};
use crate::catalogue::{Catalogue, setting, switch};
use crate::cost::Prices;
use crate::data::refuse_if;
use crate::parameter::{
    AUTO, FRACTION, Kind, MAX, NONE, NOT_NEGATIVE, POSITIVE, choice, flag, float, int, or_none, seed,
};
use crate::{Conflict, Data, Loss, Params, Role, Task, Value};

const TITLE: &str = "scikit-learn";
const DEPTH: Kind = int(1, 1, MAX);
const LEAVES: Kind = int(31, 2, MAX);
const SHARE: Kind = float(0.1, (Excluded(0.0), Excluded(1.0)));
const FLAG: Kind = flag(false);

pub(crate) static BOOSTING: LazyLock<Library> = LazyLock::new(|| Library {
    title: TITLE,
    package: TITLE,
    catalogue: boosting_catalogue(),
    default_space: &[
        ("learning_rate", "0.01 0.03 0.1 0.3"),
        ("max_iter", "25 50 100 200 400"),
        ("max_leaf_nodes", "4 8 16 31 64"),
    ],
    prices: Prices {
        tree: 400e-6,
        value_and_level: 0.7e-9,
        leaf: 40e-6,
        leaf_and_bin: 5e-9,
        trees_for_each_class: true,
    },
    complete: complete_boosting,
    check: check_boosting,
    own_loss,
    shares_a_fit: |_, _| true,
});

pub(crate) static RANDOM_FOREST: LazyLock<Library> = LazyLock::new(|| forest(true, 10e-9));
pub(crate) static EXTRA_TREES: LazyLock<Library> = LazyLock::new(|| forest(false, 3e-9));

const UNSETTABLE: &[(&str, &str, Treatment)] = &[
    ("n_jobs", "", Ignored),
    ("verbose", "", Ignored),
    ("warm_start", "", Ignored),
    ("oob_score", "", Ignored),
    ("scoring", "", Refused("training stops on the objective's own loss; remove it")),
    ("categorical_features", "", Refused(COLUMNS)),
];

fn losses(task: Task) -> &'static [&'static str] {
    match task {
        Task::Binary | Task::Multiclass => &["log_loss"],
        _ => &["squared_error", "absolute_error", "gamma", "poisson", "quantile"],
    }
}

fn criteria(task: Task) -> &'static [&'static str] {
    match task {
        Task::Binary | Task::Multiclass => &["gini", "entropy", "log_loss"],
        _ => &["squared_error", "absolute_error", "poisson"],
    }
}

#[rustfmt::skip]
fn boosting_catalogue() -> Catalogue {
    Catalogue {
        one_of: "a parameter of HistGradientBoosting",
        keeps_spelling: true,
        settings: vec![
            setting("loss", Kind::Objective(losses), ""),
            setting("quantile", or_none(&SHARE), ""),
            setting("learning_rate", float(0.1, POSITIVE), ""),
            setting("max_iter", int(100, 1, 1_000_000), ""),
            setting("max_leaf_nodes", Kind::Worded { words: &[NONE], default: |_| "31", number: &LEAVES }, ""),
            setting("max_depth", or_none(&DEPTH), ""),
            setting("min_samples_leaf", int(20, 1, MAX), ""),
            setting("l2_regularization", float(0.0, NOT_NEGATIVE), ""),
            setting("max_features", float(1.0, FRACTION), ""),
            setting("max_bins", int(255, 2, 255), ""),
            setting("monotonic_cst", Kind::List, ""),
            setting("interaction_cst", choice(&[NONE, "pairwise", "no_interactions"]), ""),
            setting("class_weight", choice(&[NONE, "balanced"]), ""),
            setting("early_stopping", Kind::Worded { words: &[AUTO], default: |_| AUTO, number: &FLAG }, ""),
            setting("validation_fraction", SHARE, ""),
            setting("tol", float(1e-7, NOT_NEGATIVE), ""),
            setting("random_state", seed(0), ""),
            // Any number asks for the study's own validation rows. Without one, the library keeps its own rule.
            setting("n_iter_no_change", int(0, 0, MAX), ""),
        ],
        other_defaults: &[],
        unsettable: UNSETTABLE,
        roles: &[(Role::Rate, "learning_rate"), (Role::Depth, "max_depth"), (Role::Trees, "max_iter"), (Role::Patience, "n_iter_no_change")],
        switches: const { &[switch(&["quantile"], &["loss=quantile"], "loss = \"quantile\"")] },
    }
}

#[rustfmt::skip]
fn forest(bootstrap: bool, value_and_level: f64) -> Library {
    let features = |task| if task == Task::Regression { "1.0" } else { "sqrt" };
    let catalogue = Catalogue {
        one_of: if bootstrap { "a parameter of a random forest" } else { "a parameter of extra trees" },
        keeps_spelling: true,
        settings: vec![
            setting("criterion", Kind::Objective(criteria), ""),
            setting("n_estimators", int(100, 1, 1_000_000), ""),
            setting("max_features", Kind::Worded { words: &["sqrt", "log2", NONE], default: features, number: &Kind::CountOrShare }, ""),
            setting("max_depth", or_none(&DEPTH), ""),
            setting("max_leaf_nodes", or_none(&LEAVES), ""),
            setting("min_samples_leaf", int(1, 1, MAX), ""),
            setting("min_samples_split", int(2, 2, MAX), ""),
            setting("min_weight_fraction_leaf", float(0.0, (Included(0.0), Included(0.5))), ""),
            setting("min_impurity_decrease", float(0.0, NOT_NEGATIVE), ""),
            setting("ccp_alpha", float(0.0, NOT_NEGATIVE), ""),
            setting("bootstrap", flag(bootstrap), ""),
            setting("max_samples", or_none(&Kind::CountOrShare), ""),
            setting("monotonic_cst", Kind::List, ""),
            setting("class_weight", choice(&[NONE, "balanced", "balanced_subsample"]), ""),
            setting("random_state", seed(0), ""),
        ],
        other_defaults: &[],
        unsettable: UNSETTABLE,
        roles: &[(Role::Depth, "max_depth"), (Role::Trees, "n_estimators")],
        switches: &[],
    };
    Library {
        title: TITLE,
        package: TITLE,
        catalogue,
        default_space: &[("max_features", "0.1 0.25 0.5 0.75 1.0"), ("min_samples_leaf", "1 2 5 10 20"), ("n_estimators", "25 50 100 200")],
        prices: Prices { tree: 500e-6, value_and_level, leaf: 1e-6, leaf_and_bin: 0.0, trees_for_each_class: false },
        complete: |run, _, _, _| complete_either(run),
        check: if bootstrap { |run, data| check_forest(run, data, true) } else { |run, data| check_forest(run, data, false) },
        own_loss,
        shares_a_fit: |_, _| true,
    }
}

fn complete_either(run: &mut Params) {
    bracket(run, "monotonic_cst");
    // Without a seed, scikit-learn gives another model each time.
    if run.get("random_state").is_none() {
        run.set("random_state", Value::Int(0));
    }
}

fn complete_boosting(run: &mut Params, _task: Task, _classes: usize, categorical: &[usize]) {
    complete_either(run);
    if run.get("n_iter_no_change").is_some() {
        run.set("early_stopping", Value::Bool(true));
    }
    if !categorical.is_empty() {
        run.set("categorical_features", Value::Text(format!("{:?}", categorical).replace(' ', "")));
    }
}

fn own_loss(run: &Params) -> Option<Loss> {
    Some(match run.get("loss").or(run.get("criterion"))?.as_text()? {
        "absolute_error" => Loss::Absolute,
        "quantile" => Loss::Pinball { quantile: run.get("quantile")?.as_number()? },
        "poisson" => Loss::Poisson,
        "gamma" => Loss::Gamma,
        _ => return None,
    })
}

fn check_either(run: &Params, data: Data) -> Result<(), Conflict> {
    check_by_feature(run, "monotonic_cst", data)?;
    refuse_if(
        data.task == Task::Multiclass && run.get("monotonic_cst").is_some(),
        "scikit-learn keeps no `monotonic_cst` for more than two classes; drop it",
    )?;
    refuse_if(
        data.task == Task::Regression && run.get("class_weight").is_some(),
        "`class_weight` needs classes; drop it",
    )?;
    let is_negative = |seed: &Value| seed.as_int().is_some_and(i64::is_negative);
    refuse_if(run.get("random_state").is_some_and(is_negative), "`random_state` must be 0 or more")
}

fn check_boosting(run: &Params, data: Data) -> Result<(), Conflict> {
    check_either(run, data)?;
    refuse_if(
        is_chosen(run, "loss", "quantile") && run.get("quantile").is_none(),
        "the quantile loss needs its quantile; add quantile = 0.5 or another under [fixed]",
    )?;
    refuse_if(
        run.get("n_iter_no_change").is_some() && is_chosen(run, "early_stopping", "false"),
        "`n_iter_no_change` turns early stopping on; drop it, or `early_stopping = false`",
    )
}

fn check_forest(run: &Params, data: Data, bootstrap_by_default: bool) -> Result<(), Conflict> {
    check_either(run, data)?;
    refuse_if(!data.categorical.is_empty(), "a forest has no categorical splits; turn `native_categorical` off")?;
    let bootstrap = run.get("bootstrap").and_then(Value::as_bool).unwrap_or(bootstrap_by_default);
    refuse_if(run.get("max_samples").is_some() && !bootstrap, "`max_samples` needs bootstrap = true under [fixed]")
}
