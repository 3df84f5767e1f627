//! Tests that compare the levels of one factor. All four are an analysis of variance: of the values, of their
//! distances from each level's median (Levene), or of their ranks (Kruskal-Wallis and Conover).

use statrs::function::beta::checked_beta_reg;
use statrs::function::gamma::checked_gamma_ur;

use super::{Computed, centre, holm, median, ranks};
use crate::Test;

/// A sum of squares below this share of the values' own is rounding error.
const ROUNDING: f64 = 1e-26;
const NO_SPREAD: &str = "nothing varies within a level";
const NO_P: &str = "its p-value is undefined";

/// The observations of two or more levels, each with two or more.
pub struct Groups<'a>(Vec<&'a [f64]>);

struct Squares {
    means: Vec<f64>,
    between: f64,
    within: f64,
}

impl<'a> Groups<'a> {
    /// Leaves out the levels that have one observation.
    pub fn new(levels: &'a [Vec<f64>]) -> Computed<Self> {
        let kept: Vec<_> = levels.iter().filter(|level| level.len() > 1).map(Vec::as_slice).collect();
        if kept.len() > 1 { Ok(Self(kept)) } else { Err("fewer than two levels have two observations") }
    }

    pub fn anova(&self) -> Computed<Test> {
        self.f_test(&self.0.concat())
    }

    /// Centred on the median, as Brown and Forsythe proposed.
    pub fn levene(&self) -> Computed<Test> {
        if self.0.iter().all(|level| level.len() < 3) {
            return Err("no level has three observations");
        }
        let distances = self.0.iter().flat_map(|level| {
            let middle = median(level.iter().copied()).unwrap_or_default();
            level.iter().map(move |value| (value - middle).abs())
        });
        self.f_test(&Vec::from_iter(distances))
    }

    /// H = (n - 1) x between / total on the ranks, which has the tie correction built in.
    pub fn kruskal(&self) -> Computed<Test> {
        let ranks = ranks(&self.0.concat());
        let Squares { between, within, .. } = self.squares(&ranks);
        if between + within == 0.0 {
            return Err("all deltas are equal");
        }
        let statistic = (ranks.len() - 1) as f64 * between / (between + within);
        let freedom = (self.0.len() - 1) as f64;
        let p = if statistic > 0.0 { checked_gamma_ur(freedom / 2.0, statistic / 2.0).map_err(|_| NO_P)? } else { 1.0 };
        Ok(Test { statistic, p })
    }

    /// Conover and Iman's (1979) t tests on the pooled ranks, with Holm's correction, as a matrix.
    pub fn conover(&self) -> Computed<Vec<Vec<f64>>> {
        let ranks = ranks(&self.0.concat());
        let Squares { means, within, .. } = self.squares(&ranks);
        if within == 0.0 {
            return Err(NO_SPREAD);
        }
        let (levels, freedom) = (self.0.len(), (ranks.len() - self.0.len()) as f64);
        let pairs = || (0..levels).flat_map(|a| (0..a).map(move |b| (a, b)));
        let p = pairs().map(|(a, b)| {
            let variance = within / freedom * (1.0 / self.0[a].len() as f64 + 1.0 / self.0[b].len() as f64);
            f_tail((means[a] - means[b]).powi(2) / variance, 1.0, freedom)
        });
        let mut matrix = vec![vec![1.0; levels]; levels];
        for ((a, b), p) in pairs().zip(holm(&p.collect::<Computed<Vec<_>>>()?)) {
            (matrix[a][b], matrix[b][a]) = (p, p);
        }
        Ok(matrix)
    }

    /// `values` has one number for each observation, level after level.
    fn squares(&self, values: &[f64]) -> Squares {
        let (overall, mut rest) = (centre(values), values);
        let mut squares = Squares { means: Vec::new(), between: 0.0, within: 0.0 };
        for level in &self.0 {
            let computed;
            (computed, rest) = rest.split_at(level.len());
            let mean = centre(computed);
            squares.between += computed.len() as f64 * (mean - overall).powi(2);
            squares.within += computed.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
            squares.means.push(mean);
        }
        squares
    }

    fn f_test(&self, values: &[f64]) -> Computed<Test> {
        let Squares { between, within, .. } = self.squares(values);
        if within <= ROUNDING * values.iter().map(|value| value * value).sum::<f64>() {
            return Err(NO_SPREAD);
        }
        let (above, below) = ((self.0.len() - 1) as f64, (values.len() - self.0.len()) as f64);
        let statistic = (between / above) / (within / below);
        Ok(Test { statistic, p: f_tail(statistic, above, below)? })
    }
}

/// The upper tail itself, because 1 minus the distribution function would round small p-values to 0.
fn f_tail(statistic: f64, above: f64, below: f64) -> Computed<f64> {
    checked_beta_reg(below / 2.0, above / 2.0, below / (below + above * statistic)).map_err(|_| NO_P)
}
