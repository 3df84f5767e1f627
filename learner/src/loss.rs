//! The losses that regression objectives train for. A result records those of its objective beside its task's metrics.
//!
//! A learner says which losses a configuration has. All else about one is here and in [`Metric`].

use serde::{Deserialize, Serialize};

use crate::Metric;

/// The pinball loss and the deviances are scikit-learn's, and the last three are LightGBM's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Loss {
    Absolute,
    Pinball {
        quantile: f64,
    },
    Poisson,
    Gamma,
    /// The power is at least 1 and under 2.
    Tweedie {
        power: f64,
    },
    /// As a share of the target, or of 1 where the target is smaller.
    Relative,
    Huber {
        threshold: f64,
    },
    Fair {
        threshold: f64,
    },
}

impl Loss {
    pub fn metric(self) -> Metric {
        match self {
            Self::Absolute => Metric::Mae,
            Self::Pinball { .. } => Metric::Pinball,
            Self::Poisson => Metric::PoissonDeviance,
            Self::Gamma => Metric::GammaDeviance,
            Self::Tweedie { .. } => Metric::TweedieDeviance,
            Self::Relative => Metric::Mape,
            Self::Huber { .. } => Metric::Huber,
            Self::Fair { .. } => Metric::Fair,
        }
    }

    /// This loss, and then one without a setting of its own, by which a study can tune that setting.
    pub(crate) fn with_stand_in(self) -> Vec<Self> {
        match self {
            Self::Huber { .. } | Self::Fair { .. } => vec![self, Self::Absolute],
            Self::Gamma | Self::Tweedie { .. } => vec![self, Self::Poisson],
            _ => vec![self],
        }
    }

    /// Why a row has no such loss, if it has none.
    pub fn obstacle(self, target: f64, predicted: f64) -> Option<&'static str> {
        match self {
            Self::Gamma if target <= 0.0 => Some("the gamma deviance needs targets above 0"),
            Self::Poisson | Self::Tweedie { .. } if target < 0.0 => Some("a deviance needs targets of 0 or more"),
            Self::Poisson | Self::Gamma | Self::Tweedie { .. } if predicted <= 0.0 => {
                Some("a deviance needs predictions above 0")
            }
            _ => None,
        }
    }

    pub fn of_row(self, target: f64, predicted: f64) -> f64 {
        let (error, size) = (target - predicted, (target - predicted).abs());
        match self {
            Self::Absolute => size,
            Self::Pinball { quantile } => size * if error >= 0.0 { quantile } else { 1.0 - quantile },
            Self::Poisson | Self::Tweedie { power: 1.0 } => {
                2.0 * (if target > 0.0 { target * (target / predicted).ln() } else { 0.0 } - error)
            }
            Self::Gamma => 2.0 * ((predicted / target).ln() + target / predicted - 1.0),
            Self::Tweedie { power } => {
                let (one, two) = (1.0 - power, 2.0 - power);
                2.0 * (target.powf(two) / (one * two) - target * predicted.powf(one) / one + predicted.powf(two) / two)
            }
            Self::Relative => size / target.abs().max(1.0),
            Self::Huber { threshold } if size <= threshold => size * size / 2.0,
            Self::Huber { threshold } => threshold * (size - threshold / 2.0),
            Self::Fair { threshold } => threshold * size - threshold * threshold * (size / threshold).ln_1p(),
        }
    }
}
