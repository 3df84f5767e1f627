//! Settings that are each within their range, but that LightGBM cannot train on some data or beside each other.
//!
//! The rules follow every check in LightGBM 4.7.0's configuration, boosters, objectives and dataset loader.

use super::{EARLY_STOPPING_ROUND, Params};
use crate::Task;
use crate::text::counted;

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

/// What the rules need to know of a split.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    pub task: Task,
    pub training_rows: usize,
    pub features: usize,
    /// The features that get LightGBM's native categorical splits.
    pub categorical: &'a [usize],
}

/// The cause and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Conflict(String);

fn refuse_if(is_wrong: bool, message: &str) -> Result<(), Conflict> {
    if is_wrong { Err(Conflict(message.to_owned())) } else { Ok(()) }
}

impl Params {
    /// False if no setting of this parameter is needed for any conflict.
    pub(crate) fn may_conflict(name: &str) -> bool {
        BY_FEATURE.contains(&name) || TROUBLESOME.contains(&name)
    }

    pub fn check_on(&self, data: Data) -> Result<(), Conflict> {
        self.check_lists(data)?;
        self.check_sampling(data.task)?;
        self.check_objective(data.task)
    }

    pub(super) fn uses_goss(&self, task: Task) -> bool {
        self.is_one_of("boosting", task, &["goss"]) || self.is_one_of("data_sample_strategy", task, &["goss"])
    }

    pub(super) fn is_on(&self, flag: &str) -> bool {
        self.is_one_of(flag, Task::default(), &["true"])
    }

    fn check_lists(&self, data: Data) -> Result<(), Conflict> {
        let features = counted(data.features as u64, "feature");
        for name in BY_FEATURE {
            let length = self.numbers(name).len();
            if length > 0 && length != data.features {
                return Err(Conflict(format!(
                    "`{name}` has {} for {features}; give one for each feature, in the order of `coppice inspect`",
                    counted(length as u64, "value")
                )));
            }
            let is_nested = self.get(name).is_some_and(|list| list.to_string().contains('['));
            refuse_if(is_nested, &format!("`{name}` is a list of lists; write one flat list"))?;
        }
        let directions = self.numbers("monotone_constraints");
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
            !self.numbers("max_bin_by_feature").iter().all(is_bin_count),
            "`max_bin_by_feature` may hold only whole numbers from 2 to 1000000",
        )?;
        let is_feature = |index: &f64| index.fract() == 0.0 && (0.0..data.features as f64).contains(index);
        refuse_if(
            !self.numbers("interaction_constraints").iter().all(is_feature),
            &format!("`interaction_constraints` names a feature that is not among the {features}; they count from 0"),
        )
    }

    fn check_sampling(&self, task: Task) -> Result<(), Conflict> {
        let is_bagged = self.number("bagging_freq") > 0.0 && self.number("bagging_fraction") < 1.0;
        if self.uses_goss(task) {
            refuse_if(is_bagged, "goss draws its own rows, and cannot be combined with `bagging_fraction`; drop one")?;
            let (top, other) = (self.number("top_rate"), self.number("other_rate"));
            refuse_if(
                top.min(other) <= 0.0 || top + other > 1.0,
                "under goss, `top_rate` and `other_rate` must each be above 0, and together at most 1",
            )?;
        } else if self.is_one_of("boosting", task, &["rf"]) {
            refuse_if(
                !is_bagged && self.number("feature_fraction") >= 1.0,
                "`boosting = \"rf\"` needs sampling; set `bagging_fraction` under 1 with `bagging_freq = 1`, or \
                 `feature_fraction` under 1",
            )?;
        }
        refuse_if(
            self.is_one_of("boosting", task, &["dart"]) && self.number(EARLY_STOPPING_ROUND) > 0.0,
            "dart changes earlier trees, so it cannot stop early; drop `early_stopping_round`, or dart",
        )?;
        refuse_if(
            !(2.0..=127.0).contains(&self.number("num_grad_quant_bins")),
            "`num_grad_quant_bins` must be from 2 to 127, since LightGBM keeps a gradient in one byte",
        )
    }

    fn check_objective(&self, task: Task) -> Result<(), Conflict> {
        let has_objective = |objectives: &[&str]| self.is_one_of("objective", task, objectives);
        refuse_if(
            has_objective(&["binary", "multiclassova"])
                && self.is_on("is_unbalance")
                && (self.number("scale_pos_weight") - 1.0).abs() > 1e-6,
            "`is_unbalance` and `scale_pos_weight` both weigh the positive class; set only one",
        )?;
        refuse_if(
            has_objective(&["regression_l1", "quantile", "mape"]) && !self.numbers("monotone_constraints").is_empty(),
            "the objectives regression_l1, quantile and mape cannot keep `monotone_constraints`; drop one of the two",
        )?;
        refuse_if(has_objective(&["quantile"]) && self.number("alpha") >= 1.0, "a quantile's `alpha` must be under 1")?;
        refuse_if(
            self.is_on("linear_tree") && (self.is_on("zero_as_missing") || has_objective(&["regression_l1"])),
            "`linear_tree` works neither with `zero_as_missing` nor with the objective regression_l1; drop one",
        )
    }
}
