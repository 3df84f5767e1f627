//! The additive model of a response over the runs of a sample, and how far what it leaves out can mislead it.

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::{centre, median};

/// In an orthogonal array the first sweep is exact. A nearly balanced sample needs a few more.
const MOST_SWEEPS: usize = 200;
/// The balance of larger sets of factors changes nothing here.
const HIGHEST_STRENGTH: usize = 4;

/// Runs, as the level that each factor takes in each.
#[derive(PartialEq)]
pub struct Runs {
    /// By factor, then by run.
    columns: Vec<Vec<usize>>,
    levels: Vec<usize>,
    /// Any this many factors take all combinations of their levels equally often.
    pub strength: usize,
}

pub struct Fit {
    pub mean: f64,
    /// By factor and level. Each factor's add up to 0.
    pub effects: Vec<Vec<f64>>,
    pub residuals: Vec<f64>,
}

impl Runs {
    /// `None` if a level is never taken, or no run is left over to judge the model by.
    pub fn new(columns: Vec<Vec<usize>>, levels: Vec<usize>) -> Option<Self> {
        let mut runs = Self { columns, levels, strength: 0 };
        let takes_all = |factor: usize| (0..runs.levels[factor]).all(|level| runs.columns[factor].contains(&level));
        if runs.count() <= runs.estimates() || !(0..runs.levels.len()).all(takes_all) {
            return None;
        }
        let varied = Vec::from_iter((0..runs.levels.len()).filter(|&factor| runs.levels[factor] > 1));
        let everywhere = vec![0; runs.count()];
        let holds = |&strength: &usize| runs.is_balanced(&everywhere, 1, &varied, strength);
        runs.strength = (1..=HIGHEST_STRENGTH).take_while(holds).count();
        Some(runs)
    }

    pub fn count(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    pub fn level(&self, factor: usize, run: usize) -> usize {
        self.columns[factor][run]
    }

    fn estimates(&self) -> usize {
        1 + self.levels.iter().map(|count| count.saturating_sub(1)).sum::<usize>()
    }

    /// Whether the runs, which fall into `count` cells, fill them evenly however `more` of `factors` divide them.
    fn is_balanced(&self, cells: &[usize], count: usize, factors: &[usize], more: usize) -> bool {
        if !self.count().is_multiple_of(count) {
            return false;
        }
        if more == 0 {
            let mut filled = vec![0; count];
            cells.iter().for_each(|&cell| filled[cell] += 1);
            return filled.iter().all(|&runs| runs == filled[0]);
        }
        factors.iter().enumerate().all(|(index, &factor)| {
            let levels = self.levels[factor];
            let finer: Vec<_> =
                cells.iter().zip(&self.columns[factor]).map(|(cell, level)| cell * levels + level).collect();
            self.is_balanced(&finer, count * levels, &factors[index + 1..], more - 1)
        })
    }

    /// Least squares, by backfitting. In an orthogonal array, each effect is a level's mean less the overall one.
    pub fn fit(&self, response: &[f64]) -> Fit {
        let mut mean = centre(response);
        let mut residuals: Vec<_> = response.iter().map(|value| value - mean).collect();
        let settled = 1e-12 * residuals.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let mut effects: Vec<_> = self.levels.iter().map(|&count| vec![0.0; count]).collect();
        for _ in 0..if self.strength >= 2 { 1 } else { MOST_SWEEPS } {
            let mut largest_step = 0.0f64;
            for (column, effects) in self.columns.iter().zip(&mut effects) {
                let steps = cell_means(column.iter().copied(), effects.len(), &residuals);
                residuals.iter_mut().zip(column).for_each(|(residual, &level)| *residual -= steps[level]);
                effects.iter_mut().zip(&steps).for_each(|(effect, step)| *effect += step);
                largest_step = steps.iter().fold(largest_step, |largest, step| step.abs().max(largest));
            }
            if largest_step <= settled {
                break;
            }
        }
        for effects in &mut effects {
            let offset = centre(effects);
            effects.iter_mut().for_each(|effect| *effect -= offset);
            mean += offset;
        }
        Fit { mean, effects, residuals }
    }

    /// The pairs of factors that vary.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + '_ {
        let all = (0..self.levels.len()).flat_map(|a| (a + 1..self.levels.len()).map(move |b| [a, b]));
        all.filter(|&pair| self.pair_freedom(pair) > 0)
    }

    pub fn pair_freedom(&self, [a, b]: [usize; 2]) -> usize {
        (self.levels[a] - 1) * (self.levels[b] - 1)
    }

    /// For each run, the interaction of two factors: the mean residual of the runs that share both its levels.
    pub fn interaction(&self, fit: &Fit, [a, b]: [usize; 2]) -> Vec<f64> {
        let cells = self.columns[a].iter().zip(&self.columns[b]).map(|(first, second)| first * self.levels[b] + second);
        let means = cell_means(cells.clone(), self.levels[a] * self.levels[b], &fit.residuals);
        cells.map(|cell| means[cell]).collect()
    }

    fn residual_mean_square(&self, fit: &Fit) -> f64 {
        fit.residuals.iter().map(|residual| residual * residual).sum::<f64>() / (self.count() - self.estimates()) as f64
    }

    /// The variance that the effects outside the model add to the mean, and to each degree of freedom of an effect.
    ///
    /// In a random sample it is the residual variance over the number of runs. From strength 3, no pair reaches the
    /// main effects, so the few large pairs must not count: the typical pair stands for what does reach them
    /// (after Lenth, 1989).
    pub fn noise(&self, fit: &Fit) -> f64 {
        let (runs, all) = (self.count() as f64, self.levels.iter().map(|&count| count as f64).product::<f64>());
        let of_pair = |pair: [usize; 2]| {
            let freedom = self.pair_freedom(pair) as f64;
            // The median of a chi-squared variable over its mean (Wilson and Hilferty, 1931).
            let typical = (1.0 - 2.0 / (9.0 * freedom)).powi(3);
            self.interaction(fit, pair).iter().map(|value| value * value).sum::<f64>() / freedom / typical
        };
        let of_pairs = if self.strength >= 3 { median(self.pairs().map(of_pair)) } else { None };
        of_pairs.unwrap_or(f64::INFINITY).min(self.residual_mean_square(fit)) / runs * (1.0 - runs / all).max(0.0)
    }

    /// The F-test of whether a factor's effect stands out from all that the model leaves out.
    pub fn stands_out(&self, fit: &Fit, factor: usize) -> f64 {
        let (freedom, left) = (self.levels[factor] as f64 - 1.0, (self.count() - self.estimates()) as f64);
        let squares: f64 = self.columns[factor].iter().map(|&level| fit.effects[factor][level].powi(2)).sum();
        match (FisherSnedecor::new(freedom, left), squares / freedom / self.residual_mean_square(fit)) {
            (Ok(_), f64::INFINITY) => 0.0,
            (Ok(distribution), ratio) if ratio > 0.0 => distribution.sf(ratio),
            _ => 1.0,
        }
    }
}

/// The mean of the values in each cell; 0 for an empty one.
fn cell_means(cells: impl Iterator<Item = usize>, count: usize, values: &[f64]) -> Vec<f64> {
    let (mut sums, mut sizes) = (vec![0.0; count], vec![0.0f64; count]);
    for (cell, value) in cells.zip(values) {
        sums[cell] += value;
        sizes[cell] += 1.0;
    }
    sums.into_iter().zip(sizes).map(|(sum, size)| sum / size.max(1.0)).collect()
}
