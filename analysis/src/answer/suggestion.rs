//! What to try first on a new dataset, and how that did on datasets that had no part in choosing it.

use coppice_study::{Params, Rows};

use super::Shown;
use crate::text::{self, count};
use crate::{Part, Pick, Portfolios, Standing};

impl Part {
    pub(super) fn suggestion(&self, metric: usize) -> Option<Shown> {
        let portfolios = self.portfolios.iter().find(|portfolios| portfolios.metric == metric)?;
        let pick = portfolios.overall.first()?;
        let shown = self.shown_pick(0, metric, pick)?;
        let text = match pick.positions.is_empty() {
            true => "Keep the defaults: no other configuration ranks higher over the datasets.".to_owned(),
            false => record(portfolios),
        };
        let remark = [Some(&*shown.text), shown.remark.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
        Some(Shown { text, remark: Some(remark), ..shown })
    }

    /// A portfolio's pick, as it is on a typical dataset of the group.
    pub fn shown_pick(&self, group: usize, metric: usize, pick: &Pick) -> Option<Shown> {
        let dataset = self.typical_dataset(group, metric, pick)?;
        let (results, (node, cell)) = (&self.datasets[dataset], self.pick_cell(dataset, pick)?);
        let score = results.grids[node].score(cell, metric, Rows::Test)?;
        let depends_on_size = self.depends_on_size(dataset, pick);
        let remark = results.characteristics.get("num_rows").filter(|_| depends_on_size).map(|&rows| {
            format!("These values are for its {} rows; `coppice recommend` gives those for yours.", text::number(rows))
        });
        Some(Shown { remark, ..self.shown_on(dataset, metric, self.pick_params(dataset, pick), score) })
    }

    /// A named configuration, on the first dataset that has its score. Its settings are unknown without `study.json`.
    pub fn shown_named(&self, named: usize, metric: usize) -> Option<Shown> {
        let scored = |dataset: usize| Some((dataset, self.datasets[dataset].named[named].at(&[], metric, Rows::Test)?));
        let (dataset, score) = self.with_results(0).find_map(scored)?;
        Some(self.shown_on(dataset, metric, self.named_params(dataset, named)?, score))
    }

    fn shown_on(&self, dataset: usize, metric: usize, params: Params, score: f64) -> Shown {
        let text = format!("On {} it {}.", self.datasets[dataset].name, self.scores_in_words(dataset, metric, score));
        Shown { params, dataset, score, text, remark: None }
    }

    /// "scores a test AUC of 0.8711, against 0.8650 for the defaults".
    pub(super) fn scores_in_words(&self, dataset: usize, metric: usize, score: f64) -> String {
        let results = &self.datasets[dataset];
        let defaults = results.grids[0].at(&[], metric, Rows::Test);
        let mut words = format!("scores a test {} of {}", self.metrics[metric].title, text::score(score, defaults));
        if let Some(defaults) = defaults {
            words += &format!(", against {} for the defaults", text::score(defaults, Some(score)));
        }
        match results.replicates.in_words() {
            Some(replicates) => format!("{words} (means over {replicates})"),
            None => words,
        }
    }
}

fn record(portfolios: &Portfolios) -> String {
    let (Some(first), Some(all)) = (portfolios.evidence.first(), portfolios.evidence.last()) else {
        return "This configuration ranks highest over the datasets. It is untested: that takes two unrelated datasets.".to_owned();
    };
    let (standing, tally) = first.overall_with_defaults();
    let mut text = match standing {
        Standing::Better => "This configuration ranks highest over the datasets.",
        Standing::Close => "This configuration ranks highest, but is not clearly better than the defaults.",
        Standing::NoBetter => "Start with the defaults: this configuration ranks highest, but is no better.",
    }
    .to_owned();
    let datasets = count(first.datasets, "dataset");
    text +=
        &format!(" Choosing without each of {datasets} in turn, the choice {} against the defaults.", tally.words());
    if let Some(shortfall) = all.with_random_search().shortfall() {
        text += &format!(" The study's first {0} picks are {shortfall} than {0} drawn at random.", all.fits);
    }
    text
}
