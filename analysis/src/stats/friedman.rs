//! Friedman's test of whether several methods rank alike over datasets.

use statrs::function::gamma::checked_gamma_ur;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Friedman {
    /// As papers give it, after Demšar (2006).
    pub statistic: f64,
    /// As SciPy gives it. The p is that of this one.
    pub corrected_for_ties: f64,
    pub p: f64,
}

/// `ranks` is by dataset and method. `None` for fewer than three methods or two datasets, and where all tie.
pub fn friedman(ranks: &[Vec<f64>]) -> Option<Friedman> {
    let (datasets, methods) = (ranks.len() as f64, ranks.first()?.len());
    let (count, middle) = (methods as f64, (methods + 1) as f64 / 2.0);
    let surplus = |method: usize| ranks.iter().map(|row| row[method] - middle).sum::<f64>();
    let between: f64 = (0..methods).map(|method| surplus(method).powi(2)).sum();
    let total: f64 = ranks.iter().flatten().map(|rank| (rank - middle).powi(2)).sum();
    (methods > 2 && ranks.len() > 1 && total > 0.0).then(|| {
        let corrected_for_ties = (count - 1.0) * between / total;
        Friedman {
            statistic: 12.0 * between / (datasets * count * (count + 1.0)),
            corrected_for_ties,
            p: checked_gamma_ur((count - 1.0) / 2.0, corrected_for_ties / 2.0).unwrap_or(1.0),
        }
    })
}
