//! A table with its roles settled, ready to be split.

use std::path::Path;

use coppice_read::{Blame, DataError, Input, Precedent, Problem, Result, Table, counted, quoted, read_table};
use coppice_study::file::{DatasetEntry, SplitSettings};
use coppice_study::{Notice, Part, Profile, Split, Task};

use crate::encode::Encoding;
use crate::features::{self, Feature};
use crate::partition::{Partition, Rule};
use crate::roles::{self, Roles};
use crate::target::Target;
use crate::{describe, filter, leaks, repair, sample};

/// A dataset in memory: read, cleaned and described, and ready to be split.
#[derive(Debug)]
pub struct LoadedDataset {
    pub task: Task,
    pub target: String,
    /// In the order of their labels, so the positive class of a binary task is the second.
    pub classes: Vec<String>,
    /// What was taken from every value of a regression target.
    pub target_offset: f64,
    pub profile: Profile,
    /// What was guessed or dropped.
    pub notices: Vec<Notice>,
    /// Rows in which some feature is missing.
    pub rows_with_missing: usize,
    pub(crate) source: String,
    pub(crate) features: Vec<Feature>,
    pub(crate) labels: Vec<f64>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) rule: Rule,
    pub(crate) native_categorical: bool,
    pub(crate) typed_classes: Vec<String>,
    pub(crate) precedent: Precedent,
}

impl LoadedDataset {
    /// Reads one file. `task` holds unless the entry gives its own or has `infer_task`; the entry's `path` is not used.
    pub fn load(path: &Path, entry: &DatasetEntry, task: Task) -> Result<Self, DataError> {
        let table = read_table(Input::File(path), entry).map_err(|problem| problem.of(path.display()))?;
        Self::from_table(table, &path.display().to_string(), entry, task)
    }

    /// `source` is what errors call the table.
    pub fn from_table(table: Table, source: &str, entry: &DatasetEntry, task: Task) -> Result<Self, DataError> {
        Self::build(table, source, entry, task).map_err(|problem| problem.of(source))
    }

    pub(crate) fn build(mut table: Table, source: &str, entry: &DatasetEntry, task: Task) -> Result<Self> {
        let second_header = table.second_header.take();
        table.tell(second_header.iter().map(|problem| Notice::warning(problem.to_string())));
        Self::assemble(table, source, entry, task).map_err(|problem| match problem.blame {
            Blame::Input => second_header.unwrap_or(problem),
            _ => problem,
        })
    }

    fn assemble(mut table: Table, source: &str, entry: &DatasetEntry, task: Task) -> Result<Self> {
        if table.rows == 0 {
            return Err(Problem::new("the file has no rows of data"));
        }
        let roles = Roles::assign(&mut table, entry)?;
        let roles = repair::apply(&mut table, roles, entry)?;
        // Before rows go: a row number is known by having no gaps.
        let chosen = features::choose(&mut table, &roles, entry)?;
        let Target { name, task, classes, typed_classes, mut labels, offset } =
            Target::read(&mut table, roles.target, task, entry)?;
        if let Some(wanted) = entry.sample_rows {
            sample::take(&mut table, &mut labels, classes.len(), wanted.get());
        }
        let weights = roles.weight.map(|column| roles::weights(&table, column)).transpose()?;
        let rule = Rule::read(&table, &roles, entry)?;
        let mut notices = std::mem::take(&mut table.notices);
        let precedent = std::mem::take(&mut table.precedent);
        let features = features::take(table, &chosen)?;
        let is_incomplete = |&row: &usize| features.iter().any(|feature| feature.values.is_missing(row));
        let profile = describe::profile(&features, &labels, classes.len());
        let is_complete = profile.columns.iter().all(|column| column.missing == 0);
        let rows_with_missing = if is_complete { 0 } else { (0..labels.len()).filter(is_incomplete).count() };
        notices.extend(describe::notices(&profile));
        let dataset = Self {
            task,
            target: name,
            classes,
            target_offset: offset,
            profile,
            notices,
            rows_with_missing,
            source: source.to_owned(),
            features,
            labels,
            weights,
            rule,
            native_categorical: entry.native_categorical.unwrap_or(false),
            typed_classes,
            precedent,
        };
        entry.filter().map_or(Ok(()), |filter| filter::apply(&filter, &dataset)).map(|()| dataset)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Notice> {
        self.notices.iter().filter(|notice| notice.is_warning())
    }

    /// One for each fold of each repeat; but only one where `time` or `split_column` leaves nothing to chance.
    pub fn split_count(&self, settings: &SplitSettings) -> u32 {
        if self.rule.is_fixed() { 1 } else { settings.repeats.saturating_mul(settings.folds.unwrap_or(1)) }
    }

    /// The split at `index`, from 0. It does not depend on how many repeats there are.
    pub fn split(&self, settings: &SplitSettings, seed: u64, index: u32) -> Result<Split, DataError> {
        self.cut(settings, seed, index).map_err(|problem| problem.of(&self.source))
    }

    pub(crate) fn cut(&self, settings: &SplitSettings, seed: u64, index: u32) -> Result<Split> {
        let Partition { train, valid, test, half_a_rows } =
            self.rule.partition(&self.labels, self.classes.len(), settings, seed, index);
        for (rows, side) in [(&train, "training"), (&test, "test")] {
            self.check_side(rows, side, self.rule.cure(settings))?;
        }
        if let Some(valid) = &valid {
            self.check_side(
                valid,
                "validation",
                "raise `validation_fraction`, add rows, or train without early stopping",
            )?;
        }
        let codes = self.codes(&train);
        Ok(Split {
            task: self.task,
            classes: self.classes.len(),
            features: self.features.len(),
            categorical: self.native_features(),
            train: self.part(&train, &codes),
            valid: valid.map(|rows| self.part(&rows, &codes)),
            test: self.part(&test, &codes),
            half_a_rows,
        })
    }

    /// The first split under the default settings: by group or time, if the entry gave one.
    pub fn validation_split(&self, seed: u64) -> Result<Split, DataError> {
        self.split(&SplitSettings::default(), seed, 0)
    }

    /// Every row, for a final fit, with the encoding that belongs to that fit.
    pub fn all_rows(&self) -> (Part, Encoding) {
        let rows = Vec::from_iter(0..self.labels.len() as u32);
        let codes = self.codes(&rows);
        (self.part(&rows, &codes), self.encoding(&codes))
    }

    /// Signs in one of this dataset's splits that its test scores will flatter.
    pub fn leak_warnings(&self, split: &Split) -> Vec<Notice> {
        leaks::warnings(split, &self.profile)
    }

    fn check_side(&self, rows: &[u32], side: &str, cure: &str) -> Result<()> {
        if rows.is_empty() {
            return Err(Problem::new(format!("the split leaves no {side} rows; {cure}")));
        }
        let mut is_present = vec![self.task == Task::Regression; self.classes.len()];
        if self.task != Task::Regression {
            rows.iter().for_each(|&row| is_present[self.labels[row as usize] as usize] = true);
        }
        if let Some(class) = is_present.iter().position(|present| !present) {
            let size = counted(self.labels.iter().filter(|&&label| label == class as f64).count(), "row");
            let class = quoted(&self.classes[class]);
            return Err(Problem::new(format!(
                "class {class} has {size}, and the split leaves it out of the {side} rows; {cure}"
            )));
        }
        match &self.weights {
            Some(weights) if rows.iter().all(|&row| weights[row as usize] == 0.0) => {
                Err(Problem::new(format!("every one of the {side} rows has weight 0")))
            }
            _ => Ok(()),
        }
    }
}
