//! Settings that are each within their range, but that LightGBM cannot train on some data or beside each other.
//!
//! The rules follow every check in LightGBM 4.7.0's configuration, boosters, objectives and dataset loader.

use coppice_words::text::counted;

use super::table::EARLY_STOPPING_ROUND;
use super::values::{is_on, is_one_of, number, uses_goss};
use crate::data::refuse_if;
use crate::{Conflict, Data, Params, Task};

/// The parameters that take one value for each feature.
const BY_FEATURE: [&str; 5] = [
    "cegb_penalty_feature_coupled",
    "cegb_penalty_feature_lazy",
    "feature_contri",
    "max_bin_by_feature",
    "monotone_constraints",
];

/// Every conflict involves one of these, or one of [`BY_FEATURE`].
const TROUBLESOME: [&str; 7] = [
    "boosting",
    "data_sample_strategy",
    "interaction_constraints",
    "is_unbalance",
    "linear_tree",
    "num_grad_quant_bins",
    "objective",
];

pub(crate) fn may_conflict(name: &str) -> bool {
    BY_FEATURE.contains(&name) || TROUBLESOME.contains(&name)
}

pub(crate) fn check_on(params: &Params, data: Data) -> Result<(), Conflict> {
    check_lists(params, data)?;
    check_sampling(params, data.task)?;
    check_objective(params, data.task)
}

fn check_lists(params: &Params, data: Data) -> Result<(), Conflict> {
    let features = counted(data.features as u64, "feature");
    for name in BY_FEATURE {
        let length = params.numbers(name).len();
        if length > 0 && length != data.features {
            return Err(Conflict(format!(
                "`{name}` has {} for {features}; give one for each feature, in the order of `coppice inspect`",
                counted(length as u64, "value")
            )));
        }
        let is_nested = params.get(name).is_some_and(|list| list.to_string().contains('['));
        refuse_if(is_nested, &format!("`{name}` is a list of lists; write one flat list"))?;
    }
    let directions = params.numbers("monotone_constraints");
    let is_direction = |direction: &f64| [-1.0, 0.0, 1.0].contains(direction);
    refuse_if(!directions.iter().all(is_direction), "`monotone_constraints` may hold only -1, 0 and 1")?;
    if let Some(feature) =
        data.categorical.iter().find(|&&feature| directions.get(feature).is_some_and(|&direction| direction != 0.0))
    {
        return Err(Conflict(format!(
            "`monotone_constraints` constrains feature {feature} (counting from 0), a native categorical, which \
             has no order; give it 0, or turn `native_categorical` off"
        )));
    }
    let is_bin_count = |bins: &f64| bins.fract() == 0.0 && (2.0..=1e6).contains(bins);
    refuse_if(
        !params.numbers("max_bin_by_feature").iter().all(is_bin_count),
        "`max_bin_by_feature` may hold only whole numbers from 2 to 1000000",
    )?;
    let is_feature = |index: &f64| index.fract() == 0.0 && (0.0..data.features as f64).contains(index);
    refuse_if(
        !params.numbers("interaction_constraints").iter().all(is_feature),
        &format!("`interaction_constraints` names a feature that is not among the {features}; they count from 0"),
    )
}

fn check_sampling(params: &Params, task: Task) -> Result<(), Conflict> {
    let is_bagged = number(params, "bagging_freq") > 0.0 && number(params, "bagging_fraction") < 1.0;
    if uses_goss(params, task) {
        refuse_if(is_bagged, "goss draws its own rows, and cannot be combined with `bagging_fraction`; drop one")?;
        let (top, other) = (number(params, "top_rate"), number(params, "other_rate"));
        refuse_if(
            top.min(other) <= 0.0 || top + other > 1.0,
            "under goss, `top_rate` and `other_rate` must each be above 0, and together at most 1",
        )?;
    } else if is_one_of(params, "boosting", task, &["rf"]) {
        refuse_if(
            !is_bagged && number(params, "feature_fraction") >= 1.0,
            "`boosting = \"rf\"` needs sampling; set `bagging_fraction` under 1 with `bagging_freq = 1`, or \
             `feature_fraction` under 1",
        )?;
    }
    refuse_if(
        is_one_of(params, "boosting", task, &["dart"]) && number(params, EARLY_STOPPING_ROUND) > 0.0,
        "dart changes earlier trees, so it cannot stop early; drop `early_stopping_round`, or dart",
    )?;
    refuse_if(
        !(2.0..=127.0).contains(&number(params, "num_grad_quant_bins")),
        "`num_grad_quant_bins` must be from 2 to 127, since LightGBM keeps a gradient in one byte",
    )
}

fn check_objective(params: &Params, task: Task) -> Result<(), Conflict> {
    let has_objective = |objectives: &[&str]| is_one_of(params, "objective", task, objectives);
    refuse_if(
        has_objective(&["binary", "multiclassova"])
            && is_on(params, "is_unbalance")
            && (number(params, "scale_pos_weight") - 1.0).abs() > 1e-6,
        "`is_unbalance` and `scale_pos_weight` both weigh the positive class; set only one",
    )?;
    refuse_if(
        has_objective(&["regression_l1", "quantile", "mape"]) && !params.numbers("monotone_constraints").is_empty(),
        "the objectives regression_l1, quantile and mape cannot keep `monotone_constraints`; drop one of the two",
    )?;
    refuse_if(has_objective(&["quantile"]) && number(params, "alpha") >= 1.0, "a quantile's `alpha` must be under 1")?;
    refuse_if(
        is_on(params, "linear_tree") && (is_on(params, "zero_as_missing") || has_objective(&["regression_l1"])),
        "`linear_tree` works neither with `zero_as_missing` nor with the objective regression_l1; drop one",
    )
}
