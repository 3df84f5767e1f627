//! From raw scores to predictions, and LightGBM's way with the numbers that a link depends on.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Identity,
    /// Keeps the sign. It undoes `reg_sqrt`.
    Square,
    Exp,
    /// With its slope.
    Sigmoid(f64),
    Softmax {
        classes: usize,
    },
}

impl Link {
    /// From the objective as a model file has it. `None` for one that Coppice never trains.
    pub(super) fn of(objective: &str, outputs: usize) -> Option<Self> {
        let mut words = objective.split(' ');
        Some(match words.next()? {
            "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape" | "lambdarank" => {
                if words.any(|word| word == "sqrt") { Self::Square } else { Self::Identity }
            }
            "poisson" | "gamma" | "tweedie" => Self::Exp,
            "cross_entropy" => Self::Sigmoid(1.0),
            "binary" | "multiclassova" => {
                let slope = words.find_map(|word| word.strip_prefix("sigmoid:"))?;
                slope.parse().is_ok_and(|slope: f64| slope > 0.0).then(|| Self::Sigmoid(read_number(slope)))?
            }
            "multiclass" => Self::Softmax { classes: outputs },
            _ => return None,
        })
    }

    /// The scores hold one class after another.
    pub fn apply(self, scores: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Square => scores.iter_mut().for_each(|score| *score *= score.abs()),
            Self::Exp => scores.iter_mut().for_each(|score| *score = score.exp()),
            Self::Sigmoid(slope) => scores.iter_mut().for_each(|score| *score = 1.0 / (1.0 + (-slope * *score).exp())),
            Self::Softmax { classes } => {
                let rows = scores.len() / classes;
                let (mut largest, mut totals) = (vec![f64::NEG_INFINITY; rows], vec![0.0; rows]);
                for of_class in scores.chunks(rows.max(1)) {
                    largest.iter_mut().zip(of_class).for_each(|(largest, &score)| *largest = largest.max(score));
                }
                for of_class in scores.chunks_mut(rows.max(1)) {
                    for ((score, largest), total) in of_class.iter_mut().zip(&largest).zip(&mut totals) {
                        *score = (*score - largest).exp();
                        *total += *score;
                    }
                }
                for of_class in scores.chunks_mut(rows.max(1)) {
                    of_class.iter_mut().zip(&totals).for_each(|(power, total)| *power /= total);
                }
            }
        }
    }
}

/// A slope as a model file has it: with six digits, as C's `%g` writes them. Python's `lightgbm.train` returns a model
/// that it has read back from such a file, so this is the slope that predicts.
pub fn saved_sigmoid(slope: f64) -> String {
    let scientific = format!("{slope:.5e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse().unwrap_or(0) {
        -4..6 => scientific.parse().unwrap_or(slope).to_string(),
        exponent => format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.')),
    }
}

/// LightGBM's parser rounds at every digit, so it can end a bit or two from the nearest double, and those bits reach
/// every leaf. `text` is a number that is not negative.
pub fn read_number(text: &str) -> f64 {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits =
        |digits: &str| digits.bytes().fold(0.0, |value, digit| value * 10.0 + f64::from(digit.wrapping_sub(b'0')));
    let value = digits(whole) + digits(fraction) / power(10.0, fraction.len());

    let exponent: i32 = exponent.parse().unwrap_or(0);
    let (mut left, mut scale) = (exponent.unsigned_abs().min(308), 1.0);
    for (zeros, factor) in [(50, 1e50), (8, 1e8), (1, 10.0)] {
        while left >= zeros {
            (left, scale) = (left - zeros, scale * factor);
        }
    }
    if exponent < 0 { value / scale } else { value * scale }
}

/// With LightGBM's order of multiplications.
fn power(base: f64, exponent: usize) -> f64 {
    match exponent {
        0 => 1.0,
        _ if exponent.is_multiple_of(2) => power(base * base, exponent / 2),
        _ if exponent.is_multiple_of(3) => power(base * base * base, exponent / 3),
        _ => base * power(base, exponent - 1),
    }
}
