//! A run's parameters as the grower's settings, read as LightGBM would read them.

use coppice_grower::model::read_number;
use coppice_grower::{Bagging, Lcg, Objective, Seeds, Settings};
use coppice_learner::lightgbm;
use coppice_study::{Params, Split, Task, Value};

pub fn settings(split: &Split, params: &Params) -> Settings {
    let number = |name: &str| match params.get(name) {
        Some(value) => read_number(&value.to_string()),
        None => lightgbm::number(params, name),
    };
    let flag = |name: &str| params.get(name).and_then(Value::as_bool).unwrap_or(false);
    let objective = match split.task {
        Task::Binary => Objective::Binary {
            sigmoid: number("sigmoid"),
            scale_pos_weight: number("scale_pos_weight"),
            is_unbalance: flag("is_unbalance"),
        },
        Task::Multiclass => Objective::Multiclass { classes: split.classes },
        _ => match params.get("objective").and_then(Value::as_text) {
            Some("huber") => Objective::Huber { alpha: number("alpha") },
            Some("poisson") => Objective::Poisson { max_delta_step: number("poisson_max_delta_step") },
            Some("gamma") => Objective::Gamma,
            Some("tweedie") => Objective::Tweedie { variance_power: number("tweedie_variance_power") },
            _ => Objective::Regression,
        },
    };

    let by_class = [number("pos_bagging_fraction"), number("neg_bagging_fraction")];
    let is_by_class = split.task == Task::Binary && by_class != [1.0; 2] && split.train.labels.contains(&1.0);
    let [positive_fraction, negative_fraction] = if is_by_class { by_class } else { [number("bagging_fraction"); 2] };
    let every = lightgbm::number(params, "bagging_freq") as u32;
    let is_bagged = every > 0 && positive_fraction.min(negative_fraction) < 1.0;

    // LightGBM will not let both limits on a leaf's size be zero.
    let min_sum_hessian_in_leaf = number("min_sum_hessian_in_leaf");
    let fewest_rows = u32::from(min_sum_hessian_in_leaf <= f64::from(1e-15_f32));
    Settings {
        objective,
        learning_rate: number("learning_rate"),
        min_data_in_leaf: (lightgbm::number(params, "min_data_in_leaf") as u32).max(fewest_rows),
        min_sum_hessian_in_leaf,
        min_gain_to_split: number("min_gain_to_split"),
        lambda_l1: number("lambda_l1"),
        lambda_l2: number("lambda_l2"),
        feature_fraction: number("feature_fraction"),
        bagging: is_bagged.then_some(Bagging { every, positive_fraction, negative_fraction }),
        extra_trees: flag("extra_trees"),
        seeds: seeds(params),
    }
}

/// `seed` draws six other seeds in a fixed order. A seed that is given itself overrides its draw.
fn seeds(params: &Params) -> Seeds {
    let drawn = params.get("seed").and_then(Value::as_int).map(|seed| {
        let mut stream = Lcg::new(seed as i32);
        [(); 6].map(|()| (stream.short() % i16::MAX as u32) as i32)
    });
    let seed = |name: &str, draw: usize| match drawn {
        Some(drawn) if params.get(name).is_none() => drawn[draw],
        _ => lightgbm::number(params, name) as i32,
    };
    Seeds {
        bagging: seed("bagging_seed", 1),
        feature_fraction: seed("feature_fraction_seed", 3),
        extra_trees: seed("extra_seed", 5),
    }
}
