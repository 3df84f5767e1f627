//! One dataset's scores over the runs of a sampled and what they say of each parameter.
//!
//! The scores form a table with a row for each run and a column for each tree count. The sampled parameters' effects
//! come from the rows' means; that of the tree count, and its interactions, from what is left within the rows.

use std::collections::BTreeMap;

use coppice_study::Rows;

use crate::stats::additive::Runs;
use crate::stats::{centre, is_flat, mean_square};
use crate::{DatasetResults, Explained, Grid, Interval, Layout, Part};

/// A dataset needs this share of the sample's runs.
const COMPLETE_ENOUGH: f64 = 0.9;
const NORMAL_QUANTILE: f64 = 1.96;
/// An effect this much smaller than the scores' own spread is the rounding of sums.
const ROUNDING: f64 = 1e-9;

pub struct Sampled {
    /// The parameter that each factor of `runs` is.
    factors: Vec<usize>,
    /// The tree count, if it is studied.
    crossed: Option<usize>,
    runs: Runs,
    /// By run and tree count: the cell in the node of all parameters.
    cells: Vec<Vec<usize>>,
}

/// One term of the model, before it is made a share.
struct Term {
    parameters: Vec<usize>,
    /// By run and tree count.
    values: Vec<Vec<f64>>,
    /// Its variance over the whole grid, as the sample shows it.
    variance: f64,
    freedom: usize,
    /// The error variance of each degree of freedom.
    noise: f64,
}

impl Sampled {
    /// `None` unless the design is sampled and this dataset has nearly all its runs.
    pub fn new(part: &Part, results: &DatasetResults, metric: usize) -> Option<Self> {
        let Layout::Sampled { runs: planned } = part.layout else { return None };
        let grid = &results.grids[part.full_node()?];
        let (factors, crossed): (Vec<_>, Vec<_>) =
            (0..part.parameters.len()).partition(|&parameter| part.learner.is_sampled(&part.parameters[parameter]));
        let crossed = crossed.first().copied();
        let mut by_run: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for (cell, _) in grid.scored(metric, Rows::Test) {
            by_run.entry(factors.iter().map(|&factor| grid.positions(cell)[factor]).collect()).or_default().push(cell);
        }
        let levels = |parameter: usize| results.axes[parameter].values.len();
        by_run.retain(|_, cells| cells.len() == crossed.map_or(1, levels));
        if (by_run.len() as f64) < COMPLETE_ENOUGH * planned as f64 {
            return None;
        }
        let columns = (0..factors.len()).map(|factor| by_run.keys().map(|run| run[factor]).collect()).collect();
        let runs = Runs::new(columns, factors.iter().copied().map(levels).collect())?;
        Some(Self { factors, crossed, runs, cells: by_run.into_values().collect() })
    }

    fn table(&self, score: impl Fn(usize) -> Option<f64>) -> Option<Vec<Vec<f64>>> {
        self.cells.iter().map(|cells| cells.iter().map(|&cell| score(cell)).collect()).collect()
    }

    /// By parameter and position: the mean score over the other parameters.
    fn level_means(&self, table: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let fit = self.runs.fit(&row_means(table));
        let least =
            ROUNDING * mean_square(&Vec::from_iter(table.iter().flatten().map(|score| score - fit.mean))).sqrt();
        let means = |effects: &[f64]| {
            let moves = effects.iter().any(|effect| effect.abs() > least);
            effects.iter().map(|effect| if moves { fit.mean + effect } else { fit.mean }).collect()
        };
        let mut by_parameter: Vec<Vec<f64>> = fit.effects.iter().map(|effects| means(effects)).collect();
        if let Some(crossed) = self.crossed {
            let effects: Vec<_> = within_rows(table).iter().map(|column| centre(column)).collect();
            by_parameter.insert(crossed, means(&effects));
        }
        by_parameter
    }

    /// Each main effect's share of the variance, and each pair's where the runs separate it. `None` if a score is
    /// missing.
    pub fn shares(&self, score: impl Fn(usize) -> Option<f64>) -> Option<Vec<Explained>> {
        let table = self.table(score)?;
        let fit = self.runs.fit(&row_means(&table));
        let (noise, counts) = (self.runs.noise(&fit), table[0].len());
        let by_run = |value: &dyn Fn(usize) -> f64| (0..table.len()).map(|run| vec![value(run); counts]).collect();
        let mut terms = Vec::new();
        for (factor, effects) in fit.effects.iter().enumerate() {
            let values = by_run(&|run| effects[self.runs.level(factor, run)]);
            let (variance, freedom) = (mean_square(effects), effects.len() - 1);
            terms.push(Term { parameters: vec![self.factors[factor]], values, variance, freedom, noise });
        }
        for pair in self.runs.pairs().filter(|_| self.runs.strength >= 4) {
            let (interaction, freedom) = (self.runs.interaction(&fit, pair), self.runs.pair_freedom(pair));
            let (values, variance) = (by_run(&|run| interaction[run]), mean_square(&interaction));
            terms.push(Term {
                parameters: pair.map(|factor| self.factors[factor]).into(),
                values,
                variance,
                freedom,
                noise,
            });
        }
        terms.extend(self.crossed.into_iter().flat_map(|crossed| self.crossed_terms(crossed, &table)));
        terms.sort_by(|a, b| (a.parameters.len(), &a.parameters).cmp(&(b.parameters.len(), &b.parameters)));

        let centred: Vec<Vec<_>> = table.iter().map(|row| row.iter().map(|score| score - fit.mean).collect()).collect();
        // Where the runs are not quite orthogonal, the terms' own variances are nearer the grid's than their sum's is.
        let total = fit.effects.iter().map(|effects| mean_square(effects)).sum::<f64>()
            + mean_square(&fit.residuals)
            + mean_square(&within_rows(&table).concat());
        let varies = !is_flat(&table.concat()) && total.is_normal();
        let share = |term: Term| match varies {
            true => self.share(term, &centred, total),
            false => Explained { parameters: term.parameters, share: None, interval: None },
        };
        Some(terms.into_iter().map(share).collect())
    }

    /// The tree count's main effect, and its interaction with each sampled parameter.
    fn crossed_terms(&self, crossed: usize, table: &[Vec<f64>]) -> Vec<Term> {
        let fits: Vec<_> = within_rows(table).iter().map(|column| self.runs.fit(column)).collect();
        let noise = centre(&Vec::from_iter(fits.iter().map(|fit| self.runs.noise(fit))));
        let effects: Vec<_> = fits.iter().map(|fit| fit.mean).collect();
        let (values, variance) = (vec![effects.clone(); table.len()], mean_square(&effects));
        let mut terms = vec![Term { parameters: vec![crossed], values, variance, freedom: 1, noise }];
        for (factor, &parameter) in self.factors.iter().enumerate().filter(|_| self.runs.strength >= 2) {
            let row = |run| fits.iter().map(|fit| fit.effects[factor][self.runs.level(factor, run)]).collect();
            let values: Vec<Vec<_>> = (0..table.len()).map(row).collect();
            let (variance, freedom) = (mean_square(&values.concat()), fits[0].effects[factor].len() - 1);
            let parameters = vec![parameter.min(crossed), parameter.max(crossed)];
            terms.push(Term { parameters, values, variance, freedom, noise });
        }
        terms
    }

    /// A share is the squared sine of the angle whose sides are the standard deviations of the term and of all the
    /// rest. Both have nearly normal errors, so the interval is built on that angle, and stays within 0 and 1.
    fn share(&self, term: Term, centred: &[Vec<f64>], total: f64) -> Explained {
        let explained = (term.variance - term.freedom as f64 * term.noise).clamp(0.0, total);
        let rest = total - explained;
        let rest_of_run = |(scores, values): (&Vec<f64>, &Vec<f64>)| {
            mean_square(&Vec::from_iter(scores.iter().zip(values).map(|(score, value)| (score - value) / total.sqrt())))
        };
        let rest_by_run: Vec<_> = centred.iter().zip(&term.values).map(rest_of_run).collect();
        let (share, rest_share) = (explained / total, (rest / total).max(ROUNDING));
        let rest_noise = self.runs.noise(&self.runs.fit(&rest_by_run)) / (4.0 * rest_share);
        let margin = NORMAL_QUANTILE * (rest_share * term.noise / total + share * rest_noise).sqrt();
        let end = |shift: f64| (share.sqrt().asin() + shift).clamp(0.0, std::f64::consts::FRAC_PI_2).sin().powi(2);
        let interval = Interval { low: end(-margin).min(share), high: end(margin).max(share) };
        Explained { parameters: term.parameters, share: Some(share), interval: Some(interval) }
    }
}

fn row_means(table: &[Vec<f64>]) -> Vec<f64> {
    table.iter().map(|row| centre(row)).collect()
}

/// By tree count and run: a score less the mean of its run.
fn within_rows(table: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let means = row_means(table);
    (0..table[0].len()).map(|count| table.iter().zip(&means).map(|(row, mean)| row[count] - mean).collect()).collect()
}

/// For each parameter, a grid of the dataset's mean scores at its values. Empty unless the design is sampled.
pub fn marginals(part: &Part, results: &DatasetResults) -> Vec<Grid> {
    let (Layout::Sampled { .. }, Some(full)) = (part.layout, part.full_node()) else { return Vec::new() };
    let (full, replicates) = (&results.grids[full], results.replicates.splits.len());
    let empty = |axis: &coppice_study::Axis| {
        let cells = axis.values.len();
        Grid { width: 1, cells, positions: (0..cells).collect(), ..Grid::default() }
    };
    let mut grids: Vec<_> = results.axes.iter().map(empty).collect();
    for metric in 0..part.metrics.len() {
        let sampled = Sampled::new(part, results, metric);
        let means = |score: &dyn Fn(usize) -> Option<f64>| {
            sampled.as_ref().and_then(|sampled| Some(sampled.level_means(&sampled.table(score)?)))
        };
        let overall = means(&|cell| full.score(cell, metric, Rows::Test));
        let of_replicate = |replicate| means(&|cell| full.replicate(cell, metric, Rows::Test, replicate));
        let by_replicate: Vec<_> = (0..replicates).map(of_replicate).collect();
        for (parameter, grid) in grids.iter_mut().enumerate() {
            let (mut scores, mut replicated): ([Vec<f64>; 4], [Vec<f32>; 4]) = Default::default();
            scores[Rows::Test as usize] = overall.as_ref().map(|means| means[parameter].clone()).unwrap_or_default();
            for position in 0..grid.cells {
                let at = |means: &Option<Vec<Vec<f64>>>| {
                    means.as_ref().map_or(f32::NAN, |all| all[parameter][position] as f32)
                };
                replicated[Rows::Test as usize].extend(by_replicate.iter().map(at));
            }
            grid.scores.push(scores);
            grid.replicates.push(replicated);
        }
    }
    grids
}

/// For each parameter, the p-value of its effect on the datasets' pooled scores, against the interactions.
///
/// Every dataset has the same runs, so an interaction that they share leaks into a parameter's level means in the same
/// way on all of them, and they would agree on an effect that is not there. It is `None` for the tree count, into
/// which nothing leaks.
pub fn against_interactions(part: &Part, datasets: &[usize], metric: usize) -> Vec<Option<f64>> {
    let mut p = vec![None; part.parameters.len()];
    let usable = |&dataset: &usize| {
        let results = &part.datasets[dataset];
        let (sampled, full) = (Sampled::new(part, results, metric)?, &results.grids[part.full_node()?]);
        let scores = row_means(&sampled.table(|cell| full.score(cell, metric, Rows::Test))?);
        Some((sampled, scores))
    };
    let all: Vec<_> = datasets.iter().filter_map(usable).collect();
    let Some((fullest, _)) = all.iter().max_by_key(|(sampled, _)| sampled.runs.count()) else { return p };
    let mut pooled = vec![0.0; fullest.runs.count()];
    for (_, scores) in all.iter().filter(|(sampled, _)| sampled.runs == fullest.runs) {
        let mean = centre(scores);
        let deviation = mean_square(&Vec::from_iter(scores.iter().map(|score| score - mean))).sqrt();
        for (sum, score) in pooled.iter_mut().zip(scores).filter(|_| deviation.is_normal()) {
            *sum += (score - mean) / deviation;
        }
    }
    let fit = fullest.runs.fit(&pooled);
    for (factor, &parameter) in fullest.factors.iter().enumerate() {
        p[parameter] = Some(fullest.runs.stands_out(&fit, factor));
    }
    p
}
