//! Configurations as they are shown: complete, and with the score that they get on one dataset.

use coppice_study::{Params, Rows};

use crate::{Answer, Choice, Grid, Part, Pick, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    /// They suit any dataset of the task.
    pub params: Params,
    /// The dataset that it is shown on.
    pub dataset: usize,
    /// How it did there, in sentences.
    pub text: String,
    /// Python that trains it there and prints its score. `None` for a table that comes without its study.
    pub script: Option<String>,
}

impl Part {
    /// One of an answer's configurations.
    pub fn shown_choice(&self, answer: &Answer, choice: &Choice) -> Option<Shown> {
        self.shown_pick_on(answer.guidance.as_ref()?.dataset, answer.metric, &choice.pick)
    }

    /// A portfolio's pick, as it is on a typical dataset of the group.
    pub fn shown_pick(&self, group: usize, metric: usize, pick: &Pick) -> Option<Shown> {
        let dataset = self.typical_dataset(&Vec::from_iter(self.with_results(group)), metric, pick)?;
        let mut shown = self.shown_pick_on(dataset, metric, pick)?;
        shown.text.extend(self.size_remark(dataset).map(|remark| format!(" {remark}")));
        Some(shown)
    }

    /// A named configuration, on the first dataset that has its score. Its settings are unknown without `study.json`.
    pub fn shown_named(&self, named: usize, metric: usize) -> Option<Shown> {
        let shown = |dataset: usize| {
            self.shown_on(
                dataset,
                metric,
                self.named_params(dataset, named)?,
                (&self.datasets[dataset].named[named], &[]),
            )
        };
        self.with_results(0).find_map(shown)
    }

    fn shown_pick_on(&self, dataset: usize, metric: usize, pick: &Pick) -> Option<Shown> {
        let (grid, positions) = self.place_of(dataset, pick)?;
        self.shown_on(dataset, metric, self.pick_params(dataset, pick), (grid, &positions))
    }

    fn shown_on(
        &self,
        dataset: usize,
        metric: usize,
        params: Params,
        (grid, positions): (&Grid, &[usize]),
    ) -> Option<Shown> {
        let (results, cell) = (&self.datasets[dataset], grid.find(positions)?);
        let score = grid.score(cell, metric, Rows::Test)?;
        let first =
            grid.replicate(cell, metric, Rows::Test, 0).or(results.replicates.in_words().is_none().then_some(score));
        Some(Shown {
            text: format!("On {} it {}.", results.name, self.scores_in_words(dataset, metric, score)),
            script: self.script(results, metric, &params, first),
            params,
            dataset,
        })
    }

    /// The dataset to show a pick on, among those that were trained with it: the one where its gain over the defaults
    /// is the median, or the one of middle size if the study's values differ between datasets.
    pub(crate) fn typical_dataset(&self, datasets: &[usize], metric: usize, pick: &Pick) -> Option<usize> {
        let by_size = self.grid_varies();
        let place = |&dataset: &usize| {
            let (results, loss) = (&self.datasets[dataset], |score| self.metrics[metric].loss(score));
            let picked = loss(self.pick_score(dataset, metric, pick)?);
            let place = match by_size {
                true => results.characteristics.get("num_rows").copied(),
                false => results.grids[0].at(&[], metric, Rows::Test).map(|defaults| loss(defaults) - picked),
            };
            Some((place.unwrap_or(0.0), dataset))
        };
        let mut datasets: Vec<_> = datasets.iter().filter_map(place).collect();
        datasets.sort_by(|a, b| a.0.total_cmp(&b.0));
        datasets.get(datasets.len().saturating_sub(1) / 2).map(|&(_, dataset)| dataset)
    }

    pub(super) fn pick_score(&self, dataset: usize, metric: usize, pick: &Pick) -> Option<f64> {
        let (grid, positions) = self.place_of(dataset, pick)?;
        grid.at(&positions, metric, Rows::Test)
    }

    fn place_of(&self, dataset: usize, pick: &Pick) -> Option<(&Grid, Vec<usize>)> {
        let (parameters, positions): (Vec<_>, Vec<_>) = pick.positions.iter().copied().unzip();
        Some((&self.datasets[dataset].grids[self.node_of(&parameters)?], positions))
    }

    /// Says whose values are shown, if they differ between datasets.
    pub(super) fn size_remark(&self, dataset: usize) -> Option<String> {
        let results = Some(&self.datasets[dataset]).filter(|_| self.grid_varies())?;
        let whose = match results.characteristics.get("num_rows") {
            Some(&rows) => format!("{} rows", text::number(rows)),
            None => results.name.clone(),
        };
        Some(format!("These values are for {whose}; `coppice recommend` gives those for your data."))
    }

    /// "scores a test AUC of 0.8711, against 0.8650 for the defaults".
    pub(super) fn scores_in_words(&self, dataset: usize, metric: usize, score: f64) -> String {
        let results = &self.datasets[dataset];
        let defaults = results.grids[0].at(&[], metric, Rows::Test);
        let mut words = format!("scores a test {} of {}", self.metrics[metric].title, text::score(score, defaults));
        if let Some(defaults) = defaults.filter(|&defaults| defaults != score) {
            words += &format!(", against {} for the defaults", text::score(defaults, Some(score)));
        }
        match results.replicates.in_words() {
            Some(replicates) => format!("{words} (means over {replicates})"),
            None => words,
        }
    }
}
