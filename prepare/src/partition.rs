//! Which rows train, which validate and which test.
//!
//! Stored results are found by the hash of their split, so any change to how rows are drawn here orphans them all.
//! Nothing may depend on names: classes and groups are taken in order of first appearance.

use coppice_read::{Categories, Problem, Result, Table, listed, quoted, same_name};
use coppice_study::Random;
use coppice_study::file::{DatasetEntry, SplitSettings};

use crate::roles::{self, Roles};
use crate::task::find_level;

const TRAIN_WORDS: [&str; 2] = ["train", "training"];
const TEST_WORDS: [&str; 7] = ["test", "testing", "val", "valid", "validation", "holdout", "eval"];

/// How test rows are kept apart from training rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Separation {
    Random,
    Copies,
    Groups,
    Time,
    SplitColumn,
}

impl Separation {
    /// The rows that a score is for.
    pub fn new_rows(self) -> &'static str {
        match self {
            Self::Groups => "rows of new groups",
            Self::Time => "later rows",
            Self::Random | Self::Copies | Self::SplitColumn => "new rows",
        }
    }
}

/// What the dataset itself says about its split, for each row.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    groups: Option<Vec<u32>>,
    /// Whether each of those is only a row and its copies.
    are_copies: bool,
    times: Option<Vec<f64>>,
    is_test: Option<Vec<bool>>,
}

/// Row numbers. Training rows and each half of the test rows keep the file's order.
pub struct Partition {
    pub train: Vec<u32>,
    /// Cut from the training rows, in a study that stops early.
    pub valid: Option<Vec<u32>>,
    pub test: Vec<u32>,
    pub half_a_rows: usize,
}

/// Rows that stay on one side: a group, or a single row.
#[derive(Clone, Copy)]
struct Unit {
    id: u32,
    rows: u32,
    stratum: u32,
}

impl Rule {
    pub fn read(table: &Table, roles: &Roles, entry: &DatasetEntry) -> Result<Self> {
        let read = |column: Option<usize>, key: &'static str| {
            column
                .map(|column| roles::complete(table, column, key).map(|values| (key, values.to_categories())))
                .transpose()
        };
        let (groups, queries) = (read(roles.group, "group")?, read(roles.query, "query")?);
        if let (Some((_, groups)), Some((_, queries))) = (&groups, &queries)
            && let Some((row, query)) = first_straddler(queries, &groups.codes)
        {
            let message = format!("query {query} has rows of two groups; correct it, or remove `group`");
            return Err(table.problem_in_row(row, message));
        }
        let groups = groups.or(queries);
        let times = roles
            .time
            .map(|column| roles::numbers(table, column, "time", "a date or a number", f64::is_finite))
            .transpose()?;
        let is_test = roles.split.map(|column| test_rows(table, column, entry)).transpose()?;
        if let (Some((key, groups)), Some(is_test)) = (&groups, &is_test)
            && let Some((row, group)) = first_straddler(groups, is_test)
        {
            let message = format!("`split_column` puts {key} {group} on both sides; correct it, or remove `{key}`");
            return Err(table.problem_in_row(row, message));
        }
        Ok(Self { groups: groups.map(|(_, groups)| groups.codes), are_copies: false, times, is_test })
    }

    pub fn of_groups(groups: Vec<u32>) -> Self {
        Self { groups: Some(groups), ..Self::default() }
    }

    pub fn of_copies(units: Vec<u32>) -> Self {
        Self { are_copies: true, ..Self::of_groups(units) }
    }

    pub fn of_times(times: Vec<f64>, copies: Option<Vec<u32>>) -> Self {
        Self { times: Some(times), ..copies.map(Self::of_copies).unwrap_or_default() }
    }

    /// For each row, the rows that it stays with.
    pub fn units(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    pub fn is_fixed(&self) -> bool {
        self.times.is_some() || self.is_test.is_some()
    }

    pub fn separation(&self) -> Separation {
        match () {
            () if self.is_test.is_some() => Separation::SplitColumn,
            () if self.times.is_some() => Separation::Time,
            () if self.are_copies => Separation::Copies,
            () if self.groups.is_some() => Separation::Groups,
            () => Separation::Random,
        }
    }

    /// The later half of the rows makes `count` folds, counted from the end. Gives the rows before one, and its own.
    pub fn fold_by_time(&self, rows: usize, count: u32, index: u32) -> Option<(Vec<u32>, Vec<u32>)> {
        let times = self.times.as_ref()?;
        let (mut earlier, mut fold) = (Vec::from_iter(0..rows as u32), Vec::new());
        for taken in 0..=index {
            (earlier, fold) = self.by_time(&earlier, times, 1.0 / f64::from(2 * count - taken));
        }
        Some((earlier, fold))
    }

    /// What to try when a side lacks a class.
    pub fn cure(&self, settings: &SplitSettings) -> &'static str {
        match () {
            () if self.is_test.is_some() => "change the rows that `split_column` marks",
            () if self.times.is_some() => "change `test_fraction`, or split without `time`",
            () if self.groups.is_some() => {
                "every class needs rows in several groups; add data, or split without `group`"
            }
            () if !settings.stratify => "set stratify = true under [split], or add rows",
            () if settings.folds.is_some() => "use fewer `folds`, or add rows",
            () => "add rows, or remove or merge the rarest class",
        }
    }

    pub fn partition(
        &self,
        labels: &[f64],
        classes: usize,
        settings: &SplitSettings,
        seed: u64,
        index: u32,
    ) -> Partition {
        let classes = if settings.stratify { classes } else { 0 };
        let strata = strata(labels, classes);
        let all = Vec::from_iter(0..labels.len() as u32);
        let (mut train, test) = match (&self.is_test, &self.times, settings.folds) {
            (Some(is_test), ..) => all.iter().partition(|&&row| !is_test[row as usize]),
            (_, Some(times), _) => self.by_time(&all, times, settings.test_fraction),
            (.., Some(folds)) => {
                let units = self.shuffled_units(&all, &strata, Random::new(seed, &format!("folds {}", index / folds)));
                self.divide(&all, fold(&units, folds as usize, (index % folds) as usize))
            }
            _ => {
                let units = self.shuffled_units(&all, &strata, Random::new(seed, &format!("split {index}")));
                self.divide(&all, draw(&units, settings.test_fraction))
            }
        };
        let valid = settings.validation_fraction.map(|share| {
            let valid;
            (train, valid) = self.cut(&train, &strata, share, Random::new(seed, &format!("validation {index}")));
            valid
        });
        let (test, half_a_rows) = self.halved(&test, labels, classes, seed, index);
        Partition { train, valid, test, half_a_rows }
    }

    /// The rows of half A and then those of half B, and how many the first has. `classes` is 0 for no strata.
    pub fn halved(&self, test: &[u32], labels: &[f64], classes: usize, seed: u64, index: u32) -> (Vec<u32>, usize) {
        let (half_a, half_b) =
            self.cut(test, &strata(labels, classes), 0.5, Random::new(seed, &format!("halves {index}")));
        let half_a_rows = half_a.len();
        ([half_a, half_b].concat(), half_a_rows)
    }

    /// Sets a share of the rows aside by the same rule as the test rows: by time, or by groups and strata.
    fn cut(&self, rows: &[u32], strata: &[u32], share: f64, random: Random) -> (Vec<u32>, Vec<u32>) {
        match &self.times {
            Some(times) => self.by_time(rows, times, share),
            None => self.divide(rows, draw(&self.shuffled_units(rows, strata, random), share)),
        }
    }

    fn unit_of(&self, row: u32) -> usize {
        self.groups.as_ref().map_or(row, |groups| groups[row as usize]) as usize
    }

    fn unit_count(&self, rows: &[u32]) -> usize {
        rows.iter().map(|&row| self.unit_of(row) + 1).max().unwrap_or(0)
    }

    /// Stratum by stratum, in random order within each. A group goes with the rarest class that it has.
    fn shuffled_units(&self, rows: &[u32], strata: &[u32], mut random: Random) -> Vec<Unit> {
        let mut units =
            Vec::from_iter((0..self.unit_count(rows) as u32).map(|id| Unit { id, rows: 0, stratum: u32::MAX }));
        for &row in rows {
            let unit = &mut units[self.unit_of(row)];
            unit.rows += 1;
            unit.stratum = unit.stratum.min(strata[row as usize]);
        }
        units.retain(|unit| unit.rows > 0);
        random.shuffle(&mut units);
        units.sort_by_key(|unit| unit.stratum);
        units
    }

    /// The rows outside the chosen units, and those in them.
    fn divide(&self, rows: &[u32], chosen: Vec<u32>) -> (Vec<u32>, Vec<u32>) {
        let mut is_chosen = vec![false; self.unit_count(rows)];
        chosen.into_iter().for_each(|id| is_chosen[id as usize] = true);
        rows.iter().partition(|&&row| !is_chosen[self.unit_of(row)])
    }

    /// The earlier rows and the later ones. Rows of one time stay together, and a group has the time of its last row.
    fn by_time(&self, rows: &[u32], times: &[f64], later_share: f64) -> (Vec<u32>, Vec<u32>) {
        let mut latest = vec![f64::MIN; self.unit_count(rows)];
        for &row in rows {
            let time = &mut latest[self.unit_of(row)];
            *time = time.max(times[row as usize]);
        }
        let time_of = |&row: &u32| latest[self.unit_of(row)];
        let mut sorted: Vec<f64> = rows.iter().map(time_of).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let wanted = rows.len() - share_of(rows.len(), later_share);
        let cut = (1..rows.len()).filter(|&cut| sorted[cut - 1] < sorted[cut]).min_by_key(|cut| cut.abs_diff(wanted));
        rows.iter().partition(|row| cut.is_none_or(|cut| time_of(row) < sorted[cut]))
    }
}

/// The first row whose side is not that of its group's earlier rows, and the group's name in quotes.
fn first_straddler<T: Copy + PartialEq>(groups: &Categories, sides: &[T]) -> Option<(usize, String)> {
    let mut side_of_group = vec![None; groups.levels.len()];
    let group = |row: usize| groups.codes[row] as usize;
    let row = (0..sides.len()).find(|&row| *side_of_group[group(row)].get_or_insert(sides[row]) != sides[row])?;
    Some((row, quoted(&groups.levels[group(row)])))
}

fn share_of(rows: usize, share: f64) -> usize {
    (rows as f64 * share).round() as usize
}

/// Each row's class, numbered from the rarest; all 0 where there are no classes.
fn strata(labels: &[f64], classes: usize) -> Vec<u32> {
    if classes == 0 {
        return vec![0; labels.len()];
    }
    let mut size_and_first_row = vec![(0usize, usize::MAX); classes];
    for (row, &label) in labels.iter().enumerate() {
        let (size, first) = &mut size_and_first_row[label as usize];
        (*size, *first) = (*size + 1, row.min(*first));
    }
    let rank = |group| size_and_first_row.iter().filter(|&other| other < group).count() as u32;
    let ranks: Vec<u32> = size_and_first_row.iter().map(rank).collect();
    labels.iter().map(|&label| ranks[label as usize]).collect()
}

/// Units that hold about `share` of each stratum's rows, leaving at least one on each side where there are two.
fn draw(units: &[Unit], share: f64) -> Vec<u32> {
    let (mut chosen, mut seen, mut taken) = (Vec::new(), 0, 0);
    for stratum in units.chunk_by(|a, b| a.stratum == b.stratum) {
        // Aiming at the running total keeps the strata's roundings from adding up.
        seen += stratum.iter().map(|unit| unit.rows as usize).sum::<usize>();
        let (wanted, before) = (share_of(seen, share), chosen.len());
        for (place, unit) in stratum.iter().enumerate() {
            let (is_last, count) = (place + 1 == stratum.len(), chosen.len() - before);
            let comes_nearer = 2 * taken + (unit.rows as usize) < 2 * wanted;
            let is_forced = is_last && place > 0 && count == 0;
            if is_forced || (comes_nearer && !(is_last && count == place)) {
                chosen.push(unit.id);
                taken += unit.rows as usize;
            }
        }
    }
    chosen
}

/// Deals each unit to the fold that has least of its stratum, and then least in all.
fn fold(units: &[Unit], folds: usize, wanted: usize) -> Vec<u32> {
    let (mut chosen, mut sizes) = (Vec::new(), vec![(0, 0); folds]);
    for stratum in units.chunk_by(|a, b| a.stratum == b.stratum) {
        sizes.iter_mut().for_each(|(of_stratum, _)| *of_stratum = 0);
        for unit in stratum {
            let fold = (0..folds).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
            sizes[fold] = (sizes[fold].0 + unit.rows, sizes[fold].1 + unit.rows);
            chosen.extend((fold == wanted).then_some(unit.id));
        }
    }
    chosen
}

fn test_rows(table: &Table, column: usize, entry: &DatasetEntry) -> Result<Vec<bool>> {
    let marks = roles::complete(table, column, "split_column")?.to_categories();
    let is_among = |level: &String, words: &[&str]| words.iter().any(|word| same_name(word, level));
    let is_test: Option<Vec<bool>> = match &entry.test_value {
        Some(value) => {
            find_level(value, &marks.levels).map(|test| (0..marks.levels.len()).map(|level| level == test).collect())
        }
        None => {
            let side = |level| {
                (is_among(level, &TRAIN_WORDS) || is_among(level, &TEST_WORDS)).then(|| is_among(level, &TEST_WORDS))
            };
            marks.levels.iter().map(side).collect::<Option<Vec<_>>>().filter(|_| marks.levels.len() <= 2)
        }
    };
    let (name, values) = (quoted(&table.columns[column].name), listed(&marks.levels));
    let is_test = is_test.ok_or_else(|| {
        Problem::new(format!("column {name} has {values}; set `test_value` to the one that marks test rows"))
    })?;
    Ok(marks.codes.iter().map(|&code| is_test[code as usize]).collect())
}
