//! The matrices for choosing and fitting a model. Unlike a study's splits, folds may leave a rare class out of a side.

use coppice_study::file::SplitSettings;
use coppice_study::{Part, Random, Split};

use crate::dataset::LoadedDataset;
use crate::partition::{Partition, Separation};
use crate::recipe::{Encoding, Extra};

impl LoadedDataset {
    pub fn separation(&self) -> Separation {
        self.rule.separation()
    }

    /// The kind of each column that [`Self::folds`] and [`Self::all_rows`] add to the features.
    pub fn extras(&self) -> Vec<Extra> {
        self.layout.extras()
    }

    pub fn with_extras(&self, is_wanted: impl Fn(Extra) -> bool) -> Self {
        let mut narrowed = self.clone();
        narrowed.layout = self.layout.with(is_wanted);
        narrowed
    }

    /// The folds of a `count`-fold cross-validation that have rows on both sides, each with a recipe of its own.
    ///
    /// By time, each trains on the rows before its own, and the latest comes first. With `split_column` there is
    /// one. A side of more than `most_rows` is sampled. Each comes with its test rows' places in the file, from 0.
    pub fn folds(&self, count: u32, most_rows: usize, seed: u64) -> impl Iterator<Item = (Split, Vec<u32>)> {
        let settings = SplitSettings { folds: Some(count), ..SplitSettings::default() };
        let count = if self.separation() == Separation::SplitColumn { 1 } else { count };
        let (labels, classes) = (&self.examples.labels, self.classes.len());
        (0..count).filter_map(move |index| {
            let (mut train, mut test) = self.rule.fold_by_time(labels.len(), count, index).unwrap_or_else(|| {
                let partition = self.rule.partition(labels, classes, &settings, seed, index);
                (partition.train, partition.test)
            });
            for rows in [&mut train, &mut test] {
                if rows.len() > most_rows {
                    Random::new(seed, &format!("sample {index}")).shuffle(rows);
                    rows.truncate(most_rows);
                }
                rows.sort_unstable();
            }
            let (test, half_a_rows) = self.rule.halved(&test, labels, classes, seed, index);
            let partition = Partition { train, valid: None, test, half_a_rows };
            let places = partition.test.iter().map(|&row| self.places[row as usize]).collect();
            (!partition.train.is_empty() && !partition.test.is_empty())
                .then(|| (self.encode(&self.layout, &partition).0, places))
        })
    }

    /// Every row, for a final fit, with the encoding that belongs to that fit.
    pub fn all_rows(&self) -> (Part, Encoding) {
        let train = Vec::from_iter(0..self.examples.rows() as u32);
        let partition = Partition { train, valid: None, test: Vec::new(), half_a_rows: 0 };
        let (split, fitted) = self.encode(&self.layout, &partition);
        let encoding = Encoding {
            task: self.task,
            target: self.target.clone(),
            classes: self.classes.clone(),
            features: fitted.features,
            categorical: split.categorical,
            added: fitted.added,
        };
        (split.train, encoding)
    }

    /// The name of each column of [`Self::all_rows`].
    pub fn column_names(&self) -> Vec<String> {
        let added = self.layout.describe(&self.examples, &self.classes).into_iter().map(|(name, _)| name);
        self.profile.columns.iter().map(|column| column.name.clone()).chain(added).collect()
    }

    /// The classes as the file spells them.
    pub fn labels(&self) -> &[String] {
        &self.typed_classes
    }

    /// 0 for a regression target that never goes below it.
    pub fn least_prediction(&self) -> Option<f64> {
        let is_never_negative = self.examples.labels.iter().all(|label| label + self.target_offset >= 0.0);
        (self.classes.is_empty() && is_never_negative).then_some(0.0)
    }
}
