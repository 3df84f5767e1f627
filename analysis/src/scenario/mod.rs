//! The scenarios of a task: the thesis's single-factor model and tests, then the permutation test.

pub mod levels;

use std::collections::BTreeMap;

use coppice_study::file::{AnalysisSettings, Levels};

use self::levels::Treatment;
use crate::stats::bootstrap::Bootstrap;
use crate::stats::groups::Groups;
use crate::stats::{Computed, centre, holm, least, normality, permutation, quantile};
use crate::{ALPHA, Conover, Extremes, Level, MOST_CONOVER_LEVELS, Measure, Part, Scenario, Verdict, sample, text};

pub fn all(part: &Part, settings: &AnalysisSettings, seed: u64) -> Vec<Scenario> {
    let (mut scenarios, mut bootstrap) = (Vec::new(), Bootstrap::new(seed));
    let tests = (part.nodes.len() - 1) * part.metrics.len();
    for (group, members) in part.groups.iter().enumerate() {
        let first = scenarios.len();
        let of_metric = |metric| sample::against_interactions(part, &members.datasets, metric);
        let against_interactions: Vec<_> = (0..part.metrics.len()).map(of_metric).collect();
        for (node, metric) in (1..part.nodes.len()).flat_map(|node| (0..part.metrics.len()).map(move |m| (node, m))) {
            let mut scenario = Scenario { group, node, metric, ..Scenario::default() };
            let treatments = levels::design(part, &mut scenario, settings.levels);
            if treatments.is_empty() {
                scenario.notes.push("no dataset takes part".to_owned());
            } else {
                scenario.fit(treatments, settings.clip, &mut bootstrap);
                scenario.mark_extremes(&part.metrics[metric]);
                scenario.test_levels();
                scenario.test_agreement(settings.levels, tests, seed);
            }
            if let [only] = part.nodes[node].parameters[..] {
                scenario.against_interactions_p = against_interactions[metric][only];
            }
            scenarios.push(scenario);
        }
        let mut families: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for scenario in scenarios[first..].iter_mut().filter(|scenario| scenario.permutation.is_some()) {
            families.entry((scenario.metric, part.nodes[scenario.node].parameters.len())).or_default().push(scenario);
        }
        families.into_values().for_each(judge);
    }
    scenarios
}

/// Applies Holm's correction over the tested scenarios of one group, metric and size of node.
fn judge(family: Vec<&mut Scenario>) {
    let uncorrected = |scenario: &&mut Scenario| {
        scenario.permutation.map_or(1.0, |test| test.p.max(scenario.against_interactions_p.unwrap_or(0.0)))
    };
    let corrected = holm(&Vec::from_iter(family.iter().map(uncorrected)));
    let tests = family.len();
    for (scenario, p) in family.into_iter().zip(corrected) {
        let Some(test) = scenario.permutation else { continue };
        scenario.agreement_p = Some(p);
        scenario.agreement = match test.kendall_w {
            _ if p < ALPHA => Verdict::Agree,
            None => Verdict::Flat,
            Some(_) if test.least_p * tests as f64 >= ALPHA => Verdict::TooFewDatasets,
            Some(_) => Verdict::NotShown,
        };
        if scenario.agreement == Verdict::TooFewDatasets {
            let (least, tests) = (text::number(test.least_p), text::counted(tests, "scenario"));
            let why = format!("its least possible p is {least}, before the correction for {tests}");
            scenario.notes.push(format!("too few datasets for the permutation test: {why}"));
        }
        if scenario.agreement == Verdict::Flat {
            scenario.notes.push("the metric never moves".to_owned());
        }
        if test.p < ALPHA && scenario.against_interactions_p.is_some_and(|p| p >= ALPHA) {
            scenario
                .notes
                .push("this sample cannot tell the effect from the other parameters' interactions".to_owned());
        }
    }
}

impl Scenario {
    /// Conover's test for any number of levels, or why it cannot be computed. Its cost grows with their square.
    pub fn conover_test(&self) -> Result<Conover, &'static str> {
        let p = Groups::new(&self.by_level(self.levels.len(), |delta| self.clipped(delta)))?.conover()?;
        Ok(Conover { levels: (0..self.levels.len()).filter(|&level| self.levels[level].count > 1).collect(), p })
    }

    fn by_level(&self, levels: usize, convert: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
        let mut by_level = vec![Vec::new(); levels];
        for &(level, delta) in self.series.iter().flat_map(|series| &series.deltas) {
            by_level[level].push(convert(delta));
        }
        by_level
    }

    /// Keeps a result, or notes why there is none.
    fn keep<T>(&mut self, test: &str, computed: Computed<T>) -> Option<T> {
        computed.map_err(|why| self.notes.push(format!("no {test}: {why}"))).ok()
    }

    /// The single-factor model: delta = mu + tau + residual.
    fn fit(&mut self, treatments: Vec<Treatment>, clip: f64, bootstrap: &mut Bootstrap) {
        let unclipped = self.by_level(treatments.len(), |delta| delta);
        let mut pooled = unclipped.concat();
        self.clip = (clip > 0.0).then(|| (quantile(&mut pooled, clip), quantile(&mut pooled, 1.0 - clip)));
        let clipped = self.by_level(treatments.len(), |delta| self.clipped(delta));
        let overall = centre(&clipped.concat());
        self.mean = Some(overall);
        for ((Treatment { steps, spread }, clipped), unclipped) in treatments.into_iter().zip(&clipped).zip(&unclipped)
        {
            let (count, mean, unclipped_mean) = (clipped.len(), centre(clipped), centre(unclipped));
            self.levels.push(Level {
                steps,
                count,
                mean,
                effect: mean - overall,
                unclipped_mean,
                interval: None,
                spread,
            });
        }
        let mut by_count: Vec<_> = self.levels.iter_mut().zip(&unclipped).collect();
        by_count.sort_by_key(|(level, _)| level.count);
        by_count.into_iter().for_each(|(level, deltas)| level.interval = bootstrap.interval(deltas));
    }

    fn mark_extremes(&mut self, metric: &Measure) {
        let sign = if metric.higher_is_better { -1.0 } else { 1.0 };
        let extremes = |least_count: usize, mean: fn(&Level) -> f64| {
            let common = || (0..self.levels.len()).filter(|&level| self.levels[level].count >= least_count);
            let end = |sign: f64| least(common(), |&level| sign * mean(&self.levels[level]));
            Some(Extremes { best: end(sign)?, worst: end(-sign)? }).filter(|found| found.best != found.worst)
        };
        let most = self.levels.iter().map(|level| level.count).max().unwrap_or(0);
        (self.extremes, self.unclipped_extremes) =
            (extremes(0, |level| level.mean), extremes(most.div_ceil(2), |level| level.unclipped_mean));
    }

    fn test_levels(&mut self) {
        let clipped = self.by_level(self.levels.len(), |delta| self.clipped(delta));
        let levels = clipped.iter().zip(&self.levels);
        let residuals = levels.flat_map(|(deltas, level)| deltas.iter().map(|delta| delta - level.mean)).collect();
        (self.shapiro, self.qq) = self.keep("Shapiro-Wilk", normality::check(residuals)).unzip();
        let Some(groups) = self.keep("Levene, ANOVA or Kruskal-Wallis", Groups::new(&clipped)) else { return };
        self.levene = self.keep("Levene", groups.levene());
        self.anova = self.keep("ANOVA", groups.anova());
        self.kruskal = self.keep("Kruskal-Wallis", groups.kruskal());
        self.significant =
            self.levene.zip(self.kruskal).is_some_and(|(levene, kruskal)| levene.p >= ALPHA && kruskal.p < ALPHA);
        if self.levels.iter().filter(|level| level.count > 1).count() <= MOST_CONOVER_LEVELS {
            self.conover = self.conover_test().ok();
        }
    }

    fn test_agreement(&mut self, levels: Levels, tests: usize, seed: u64) {
        let complete = self.series.iter().filter(|series| series.deltas.len() == self.levels.len());
        let deltas: Vec<Vec<_>> =
            complete.map(|series| series.deltas.iter().map(|&(_, delta)| delta).collect()).collect();
        let test = match levels {
            _ if self.levels.len() < 2 => Err("there is only one level"),
            Levels::Position => permutation::test(&deltas, tests, seed).ok_or("no dataset has every level"),
            Levels::Value => {
                permutation::test(&deltas, tests, seed).ok_or("no dataset has every level, as levels are by value")
            }
        };
        self.permutation = self.keep("permutation test", test);
        if self.permutation.is_some() && deltas.len() < self.series.len() {
            let complete = text::counted(deltas.len(), "dataset");
            self.notes.push(format!("the permutation test uses only the {complete} with every level"));
        }
    }
}
