//! Settings that LightGBM accepts and then ignores, because of the data, the task or the objective.
//!
//! A setting that only lacks another to switch it on is caught earlier, while the study file is read.

use super::table::LEARNING_RATE;
use super::values::{is_on, is_one_of, number, uses_goss};
use crate::{Data, Params, Task};

pub(crate) fn idleness(params: &Params, name: &str, data: Data) -> Option<&'static str> {
    let needs =
        |objectives: &[&str], reason| (!is_one_of(params, "objective", data.task, objectives)).then_some(reason);
    match name {
        "cat_l2" | "cat_smooth" | "max_cat_threshold" | "max_cat_to_onehot" | "min_data_per_group" => {
            data.categorical.is_empty().then_some("it needs a categorical feature and `native_categorical = true`")
        }
        "lambdarank_truncation_level" | "lambdarank_norm" => needs(&["lambdarank"], "only a ranking task reads it"),
        "sigmoid" if data.task == Task::Ranking => None,
        "is_unbalance" | "scale_pos_weight" | "sigmoid" => {
            needs(&["binary", "multiclassova"], "only the objectives binary and multiclassova read it")
        }
        "pos_bagging_fraction" | "neg_bagging_fraction" => needs(&["binary"], "only the binary objective reads it"),
        "poisson_max_delta_step" => needs(&["poisson"], "only the poisson objective reads it"),
        "reg_sqrt" => needs(
            &["regression", "regression_l1", "fair", "quantile", "mape"],
            "only the objectives regression, regression_l1, fair, quantile and mape read it",
        ),
        LEARNING_RATE => (is_one_of(params, "boosting", data.task, &["rf"]) && !uses_goss(params, data.task))
            .then_some("a random forest averages its trees at full size"),
        "cegb_tradeoff" => {
            let penalties = ["cegb_penalty_split", "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"];
            let has_penalty = penalties.into_iter().flat_map(|name| params.numbers(name)).any(|penalty| penalty != 0.0);
            (!has_penalty).then_some("it only scales the `cegb_penalty` settings, and none is set")
        }
        "interaction_constraints" => params
            .get(name)
            .is_some_and(|groups| !groups.to_string().contains('['))
            .then_some("LightGBM ignores a flat list; write each group in brackets, as in \"[0,1],[2]\""),
        "seed" => {
            let seeds = ["bagging_seed", "feature_fraction_seed", "extra_seed", "drop_seed", "data_random_seed"];
            let rounds_at_random = is_on(params, "use_quantized_grad") && is_on(params, "stochastic_rounding");
            // A seed that is given itself is not drawn from `seed`.
            let draws = seeds.into_iter().any(|seed| params.get(seed).is_none() && draws_from(params, seed, data));
            (!draws && !rounds_at_random)
                .then_some("nothing is drawn from it; it matters with sampling, such as `feature_fraction = 0.8`")
        }
        "bagging_seed" | "feature_fraction_seed" | "data_random_seed" => {
            (!draws_from(params, name, data)).then_some("nothing is drawn from it")
        }
        _ => None,
    }
}

fn draws_from(params: &Params, seed: &str, data: Data) -> bool {
    let any_is_partial = |fractions: &[&str]| fractions.iter().any(|fraction| number(params, fraction) < 1.0);
    match seed {
        "bagging_seed" => {
            let by_class = is_one_of(params, "objective", data.task, &["binary"])
                && any_is_partial(&["pos_bagging_fraction", "neg_bagging_fraction"]);
            let is_bagged = number(params, "bagging_freq") > 0.0 && (by_class || any_is_partial(&["bagging_fraction"]));
            is_bagged || uses_goss(params, data.task)
        }
        "feature_fraction_seed" => any_is_partial(&["feature_fraction", "feature_fraction_bynode"]),
        "extra_seed" => is_on(params, "extra_trees"),
        "drop_seed" => is_one_of(params, "boosting", data.task, &["dart"]),
        _ => data.training_rows as f64 > number(params, "bin_construct_sample_cnt"),
    }
}
