//! A table with its roles settled, ready to be split.

use std::path::Path;

use coppice_read::{
    Blame, DataError, Input, Precedent, Problem, Result, Table, counted, quoted, read_table, same_name,
};
use coppice_study::file::{DatasetEntry, Preparation, SplitSettings};
use coppice_study::{ColumnKind, Notice, Profile, Split, Task};

use crate::caution::{self, Caution, Familiar};
use crate::examples::Examples;
use crate::honesty::drop_giveaways;
use crate::partition::{Partition, Rule, Separation};
use crate::queries::RowQueries;
use crate::recipe::{self, Extra, Fitted, Layout, Training};
use crate::roles::{self, Roles};
use crate::target::Target;
use crate::{describe, features, filter, leaks, repair, sample};

/// A dataset in memory: read, cleaned and described, and ready to be split.
#[derive(Clone, Debug)]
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
    /// Each row's place among the file's rows, from 0.
    pub(crate) places: Vec<u32>,
    pub(crate) examples: Examples,
    pub(crate) rule: Rule,
    /// Every column that may be added. A study gets the usual ones.
    pub(crate) layout: Layout,
    adds_columns: bool,
    /// What was found to be needed, if anything was looked for. The last gives the rule.
    cautions: Option<Vec<Caution>>,
    preparation: Preparation,
    native_categorical: bool,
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
        let Target { name, task, classes, typed_classes, mut labels, mut offset } =
            Target::read(&mut table, &roles, task, entry)?;
        if let Some(wanted) = entry.sample_rows {
            sample::take(&mut table, &mut labels, classes.len(), roles.query, wanted.get())?;
        }
        let mut weights = roles.weight.map(|column| roles::weights(&table, column)).transpose()?;
        if let Some(column) = roles.exposure {
            if task != Task::Regression || entry.target_offset.is_some() {
                return Err(Problem::new(
                    "`exposure` is for a regression task without a `target_offset`; set `task`, or remove one",
                ));
            }
            labels.iter_mut().for_each(|label| *label += offset);
            offset = 0.0;
            roles::per_exposure(&mut table, column, &mut labels, &mut weights)?;
        }
        let ranked_by = roles.query.filter(|_| task == Task::Ranking);
        let queries = ranked_by.map(|column| RowQueries::read(&mut table, column, &labels, entry)).transpose()?;
        let rule = Rule::read(&table, &roles, entry)?;
        let mut notices = std::mem::take(&mut table.notices);
        let precedent = std::mem::take(&mut table.precedent);
        let places = (0..table.rows).map(|row| table.place(row)).collect();
        let features = features::take(table, &chosen)?;
        let mut examples = Examples { task, classes: classes.len(), features, labels, weights, queries };
        if !entry.is_thesis() {
            let is_kept =
                |name: &str| entry.keep_all || entry.keep.iter().chain(&entry.time).any(|kept| same_name(kept, name));
            examples
                .check_each_target(&classes, |plain, classes| notices.extend(drop_giveaways(plain, classes, is_kept)));
        }
        let is_open = !entry.is_thesis() && !entry.random_split && rule.separation() == Separation::Random;
        let cautions = is_open.then(|| caution::find(&mut examples));
        let Examples { features, labels, .. } = &examples;
        let is_incomplete = |&row: &usize| features.iter().any(|feature| feature.values.is_missing(row));
        let columns = features.iter().map(|feature| feature.profile.clone()).collect();
        let mut profile = describe::profile(columns, labels, classes.len());
        let layout = if entry.is_thesis() {
            Layout::plain(&examples)
        } else {
            layout_under(&examples, cautions.iter().flatten().last())
        };
        profile.added = layout.with(Extra::is_usual).describe(&examples, &classes);
        let is_complete = profile.columns.iter().all(|column| column.missing == 0);
        let rows_with_missing = if is_complete { 0 } else { (0..labels.len()).filter(is_incomplete).count() };
        notices.extend(describe::notices(&profile));
        notices.extend(cautions.iter().flatten().map(|caution| caution.notice.clone()));
        let dataset = Self {
            task,
            target: name,
            classes,
            target_offset: offset,
            profile,
            notices,
            rows_with_missing,
            source: source.to_owned(),
            places,
            examples,
            rule: cautions.iter().flatten().last().map_or(rule, |caution| caution.rule.clone()),
            layout,
            adds_columns: !entry.is_thesis(),
            cautions,
            preparation: entry.preparation.unwrap_or_default(),
            native_categorical: entry.native_categorical.unwrap_or(false),
            typed_classes,
            precedent,
        };
        if let Some(filter) = entry.filter() {
            filter::apply(&filter, &dataset.profile, task, dataset.classes.len(), rows_with_missing)?;
        }
        Ok(dataset)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Notice> {
        self.notices.iter().filter(|notice| notice.is_warning())
    }

    /// One for each fold of each repeat; but only one where time or `split_column` leaves nothing to chance.
    pub fn split_count(&self, settings: &SplitSettings) -> u32 {
        if self.rule.is_fixed() { 1 } else { settings.repeats.saturating_mul(settings.folds.unwrap_or(1)) }
    }

    /// The split at `index`, from 0. It does not depend on how many repeats there are.
    pub fn split(&self, settings: &SplitSettings, seed: u64, index: u32) -> Result<Split, DataError> {
        self.cut(settings, seed, index).map_err(|problem| problem.of(&self.source))
    }

    pub(crate) fn cut(&self, settings: &SplitSettings, seed: u64, index: u32) -> Result<Split> {
        Ok(self.encode(&self.layout.with(Extra::is_usual), &self.partition(settings, seed, index)?).0)
    }

    fn partition(&self, settings: &SplitSettings, seed: u64, index: u32) -> Result<Partition> {
        let (strata, count) = self.examples.strata();
        let mut partition = self.rule.partition(&strata, count, settings, seed, index);
        if let Some(queries) = &self.examples.queries {
            let (half_a, half_b) = partition.test.split_at_mut(partition.half_a_rows);
            let sides = [&mut partition.train[..], half_a, half_b].into_iter().chain(partition.valid.as_deref_mut());
            for rows in sides {
                if rows.is_empty() {
                    return Err(Problem::new(format!(
                        "there are too few queries to split: {} cannot give one to the training rows, to each half of \
                         the test rows and to any validation rows; add queries, or use fewer `folds`",
                        queries.count()
                    )));
                }
                queries.arrange(rows);
            }
        }
        for (rows, side) in [(&partition.train, "training"), (&partition.test, "test")] {
            self.check_side(rows, side, self.rule.cure(settings))?;
        }
        if let Some(valid) = &partition.valid {
            let cure = "raise `validation_fraction`, add rows, or train without early stopping";
            self.check_side(valid, "validation", cure)?;
        }
        Ok(partition)
    }

    /// Fits a recipe on the training rows, and applies it to the others.
    pub(crate) fn encode(&self, layout: &Layout, partition: &Partition) -> (Split, Fitted) {
        let training = Training::new(&self.examples, &partition.train, self.rule.units());
        let (fitted, train) = recipe::fit(&self.examples, layout, &training, self.preparation);
        let split = Split {
            task: self.task,
            classes: self.classes.len(),
            features: fitted.features.len() + layout.extras().len(),
            categorical: self.native_features(),
            train,
            valid: partition.valid.as_ref().map(|rows| fitted.part(&self.examples, rows)),
            test: fitted.part(&self.examples, &partition.test),
            half_a_rows: partition.half_a_rows,
        };
        (split, fitted)
    }

    /// The features that get LightGBM's native categorical splits.
    pub fn native_features(&self) -> Vec<usize> {
        let is_native = |&index: &usize| {
            let feature = &self.examples.features[index];
            self.native_categorical && feature.is_category() && feature.profile.kind == ColumnKind::Categorical
        };
        (0..self.examples.features.len()).filter(is_native).collect()
    }

    /// Leaves one column for each feature, for a setting that has a value for each.
    pub fn add_no_columns(&mut self, setting: &str) {
        self.adds_columns = false;
        if !self.layout.extras().is_empty() {
            self.notices
                .push(Notice::note(format!("no columns are added to the features, since `{setting}` lists them")));
        }
        (self.layout, self.profile.added) = (self.layout.with(|_| false), Vec::new());
    }

    /// Gives up each caution under which a study's splits would be refused, and warns of it.
    pub fn suit(&mut self, settings: &SplitSettings, seed: u64) {
        let problem =
            |this: &Self| (0..this.split_count(settings)).find_map(|index| this.partition(settings, seed, index).err());
        while self.cautions.as_ref().is_some_and(|cautions| !cautions.is_empty()) && problem(self).is_some() {
            let Some(Caution { notice, familiar, .. }) = self.relax() else { break };
            let what = match familiar {
                None => "some rows are copies of others".to_owned(),
                Some(Familiar::Group { feature }) => {
                    format!("the rows come in groups by {}", self.quoted_name(feature))
                }
                Some(Familiar::Time { feature, .. }) => format!("the target drifts with {}", self.quoted_name(feature)),
            };
            self.notices.retain(|other| *other != notice);
            self.notices.push(Notice::warning(format!(
                "scores may flatter: {what}, but a split that respects this leaves a side without some class"
            )));
        }
    }

    fn quoted_name(&self, feature: usize) -> String {
        quoted(self.examples.features[feature].name())
    }

    /// Steps back from the last caution.
    fn relax(&mut self) -> Option<Caution> {
        let cautions = self.cautions.as_mut()?;
        let last = cautions.pop()?;
        self.rule = cautions.last().map(|caution| caution.rule.clone()).unwrap_or_default();
        if let Some(Familiar::Group { .. }) = last.familiar {
            self.layout =
                if self.adds_columns { Layout::widest(&self.examples) } else { Layout::plain(&self.examples) };
            self.profile.added = self.layout.with(Extra::is_usual).describe(&self.examples, &self.classes);
        }
        Some(last)
    }

    /// If groups or drift were found: the new rows that they do not concern, and this dataset split as suits those.
    pub fn familiar(&self) -> Option<(Familiar, Self)> {
        let familiar = self.cautions.as_ref()?.last()?.familiar.clone()?;
        let mut at_random = self.clone();
        at_random.relax();
        Some((familiar, at_random))
    }

    /// The first split under the default settings: by group or time, if the entry gave one.
    pub fn validation_split(&self, seed: u64) -> Result<Split, DataError> {
        self.split(&SplitSettings::default(), seed, 0)
    }

    /// Signs in one of this dataset's splits that its test scores will flatter.
    pub fn leak_warnings(&self, split: &Split) -> Vec<Notice> {
        leaks::warnings(split, &self.profile, self.cautions.is_none())
    }

    fn check_side(&self, rows: &[u32], side: &str, cure: &str) -> Result<()> {
        if rows.is_empty() {
            return Err(Problem::new(format!("the split leaves no {side} rows; {cure}")));
        }
        if self.task == Task::Survival && rows.iter().all(|&row| self.examples.labels[row as usize] < 0.0) {
            return Err(Problem::new(format!(
                "the split leaves no event among the {side} rows; add rows with the event"
            )));
        }
        let mut is_present = vec![false; self.classes.len()];
        if self.task.has_classes() {
            rows.iter().for_each(|&row| is_present[self.examples.labels[row as usize] as usize] = true);
        }
        if let Some(class) = is_present.iter().position(|present| !present) {
            let size = counted(self.examples.labels.iter().filter(|&&label| label == class as f64).count(), "row");
            let class = quoted(&self.classes[class]);
            return Err(Problem::new(format!(
                "class {class} has {size}, and the split leaves it out of the {side} rows; {cure}"
            )));
        }
        match &self.examples.weights {
            Some(weights) if rows.iter().all(|&row| weights[row as usize] == 0.0) => {
                Err(Problem::new(format!("every one of the {side} rows has weight 0")))
            }
            _ => Ok(()),
        }
    }
}

fn layout_under(examples: &Examples, caution: Option<&Caution>) -> Layout {
    match caution.and_then(|caution| caution.familiar.as_ref()) {
        Some(&Familiar::Group { feature }) => Layout::widest(examples).without(feature),
        _ => Layout::widest(examples),
    }
}
