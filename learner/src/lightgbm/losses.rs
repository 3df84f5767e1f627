//! The losses that LightGBM's objectives train for.

use super::number;
use crate::{Loss, Metric, Params, Value};

pub(crate) fn losses(params: &Params) -> Vec<Loss> {
    let own = match params.get("objective").and_then(Value::as_text) {
        Some("regression_l1") => Metric::Mae,
        Some("huber") => Metric::Huber,
        Some("fair") => Metric::Fair,
        Some("mape") => Metric::Mape,
        Some("quantile") => Metric::Pinball,
        Some("poisson") => Metric::PoissonDeviance,
        Some("gamma") => Metric::GammaDeviance,
        Some("tweedie") => Metric::TweedieDeviance,
        _ => return Vec::new(),
    };
    loss(params, own).map(Loss::with_stand_in).unwrap_or_default()
}

pub(crate) fn loss(params: &Params, metric: Metric) -> Option<Loss> {
    Some(match metric {
        Metric::Mae => Loss::Absolute,
        Metric::Pinball => Loss::Pinball { quantile: number(params, "alpha") },
        Metric::PoissonDeviance => Loss::Poisson,
        Metric::GammaDeviance => Loss::Gamma,
        Metric::TweedieDeviance => Loss::Tweedie { power: number(params, "tweedie_variance_power") },
        Metric::Mape => Loss::Relative,
        Metric::Huber => Loss::Huber { threshold: number(params, "alpha") },
        Metric::Fair => Loss::Fair { threshold: number(params, "fair_c") },
        _ => return None,
    })
}
