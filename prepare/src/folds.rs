//! Folds for choosing a model. Unlike a study's splits, they may leave a rare class out of a side.

use coppice_study::file::SplitSettings;
use coppice_study::{Random, Split};

use crate::LoadedDataset;

/// How the rows of a fold were kept apart from those that it trains on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Separation {
    Random,
    Groups,
    Time,
    SplitColumn,
}

impl LoadedDataset {
    pub fn separation(&self) -> Separation {
        self.rule.separation()
    }

    /// The folds of a `count`-fold cross-validation that have rows on both sides.
    ///
    /// With `time`, each trains on the rows before its own, and the latest comes first. With `split_column` there is
    /// one. A side of more than `most_rows` is sampled.
    pub fn folds(&self, count: u32, most_rows: usize, seed: u64) -> impl Iterator<Item = Split> {
        let settings = SplitSettings { folds: Some(count), ..SplitSettings::default() };
        let count = if self.separation() == Separation::SplitColumn { 1 } else { count };
        (0..count).filter_map(move |index| {
            let (mut train, mut test) = self.rule.fold_by_time(self.labels.len(), count, index).unwrap_or_else(|| {
                let partition = self.rule.partition(&self.labels, self.classes.len(), &settings, seed, index);
                (partition.train, partition.test)
            });
            for rows in [&mut train, &mut test].into_iter().filter(|rows| rows.len() > most_rows) {
                Random::new(seed, &format!("sample {index}")).shuffle(rows);
                rows.truncate(most_rows);
                rows.sort_unstable();
            }
            let codes = self.codes(&train);
            (!train.is_empty() && !test.is_empty()).then(|| Split {
                task: self.task,
                classes: self.classes.len(),
                features: self.features.len(),
                categorical: self.native_features(),
                train: self.part(&train, &codes),
                valid: None,
                test: self.part(&test, &codes),
                half_a_rows: 0,
            })
        })
    }
}
