//! Which column is the target, and which others are not features.

use std::collections::BTreeSet;

use coppice_read::{Column, MISSING, Origin, Problem, Result, Table, Unit, Values, listed, quoted};
use coppice_study::file::DatasetEntry;
use coppice_study::{Notice, Task};

/// Indices of columns.
pub struct Roles {
    pub target: usize,
    pub group: Option<usize>,
    pub time: Option<usize>,
    pub split: Option<usize>,
    pub weight: Option<usize>,
    pub exposure: Option<usize>,
    pub query: Option<usize>,
    pub event: Option<usize>,
    /// The dropped ones, and all of those but the time, which the recipe learns from too.
    pub not_features: BTreeSet<usize>,
}

impl Roles {
    pub fn assign(table: &mut Table, entry: &DatasetEntry) -> Result<Self> {
        blank_listed_missing(table, &entry.missing);
        let find = |key, name: &Option<String>| name.as_ref().map(|name| table.find(key, name)).transpose();
        let (group, time) = (find("group", &entry.group)?, find("time", &entry.time)?);
        let (split, weight) = (find("split_column", &entry.split_column)?, find("weight", &entry.weight)?);
        let exposure = find("exposure", &entry.exposure)?;
        let dropped = find_all(table, "drop", &entry.drop)?;
        let of_file = table.columns.iter().position(|column| column.origin == Origin::Query);
        let query = find("query", &entry.query)?.or(of_file.filter(|column| !dropped.contains(column)));
        let event = find("event", &entry.event)?;
        let special = [
            ("group", group),
            ("time", time),
            ("split_column", split),
            ("weight", weight),
            ("exposure", exposure),
            ("query", query),
            ("event", event),
        ];
        let mut not_features = dropped.clone();
        not_features.extend(special.iter().filter_map(|(_, column)| *column));
        let time_feature = time.filter(|time| {
            !entry.is_thesis()
                && !dropped.contains(time)
                && ![group, weight, exposure, query, event].contains(&Some(*time))
        });
        let stated = find("target", &entry.target)?;
        let last =
            (0..table.columns.len()).rev().find(|&index| !not_features.contains(&index) && !is_filler(table, index));
        let target = stated.or(last).ok_or_else(|| Problem::new("no column is left to be the target"))?;
        let name = quoted(&table.columns[target].name);
        if !not_features.insert(target) {
            let key = special.iter().find(|(_, column)| *column == Some(target)).map_or("drop", |(key, _)| key);
            return Err(Problem::new(format!(
                "column {name} is the `target` and is also under `{key}`; keep one of the two"
            )));
        }
        if stated.is_none() {
            table.note(format!("the target is the last column, {name} (`target`)"));
        }
        if !dropped.is_empty() {
            table.note(format!("dropped {}", listed(dropped.iter().map(|&index| &table.columns[index].name))));
        }
        not_features.retain(|&index| Some(index) != time_feature);
        for (key, column) in special.into_iter().filter(|&(_, column)| column != time_feature) {
            table.tell(column.map(|index| {
                Notice::note(format!("column {} is the `{key}`, and not a feature", quoted(&table.columns[index].name)))
            }));
        }
        Ok(Self { target, group, time, split, weight, exposure, query, event, not_features })
    }

    /// The column of the task's [own role](Task::own_role).
    pub fn own_to(&self, task: Task) -> Option<usize> {
        match task {
            Task::Ranking => self.query,
            Task::Survival => self.event,
            _ => None,
        }
    }

    /// The task that has a role which some column fills.
    pub fn implied_task(&self) -> Option<Task> {
        Task::ALL.into_iter().find(|&task| self.own_to(task).is_some())
    }
}

pub fn find_all(table: &Table, key: &str, names: &[String]) -> Result<BTreeSet<usize>> {
    names.iter().map(|name| table.find(key, name)).collect()
}

/// An index, or an empty column without a name such as a trailing delimiter leaves.
fn is_filler(table: &Table, index: usize) -> bool {
    table.columns[index].origin == Origin::Index || is_blank(table, index)
}

pub fn is_blank(table: &Table, index: usize) -> bool {
    let column = &table.columns[index];
    column.origin == Origin::Unnamed
        && column.values.as_ref().is_ok_and(|values| (0..table.rows).all(|row| values.is_missing(row)))
}

/// Makes `missing = [-999]` hold in every format, and however the number is spelt.
pub fn blank_listed_missing(table: &mut Table, spellings: &[String]) {
    if spellings.is_empty() {
        return;
    }
    let codes: Vec<f64> = spellings.iter().filter_map(|spelling| spelling.parse().ok()).collect();
    for values in table.columns.iter_mut().flat_map(Column::stores) {
        match values {
            Values::Numbers(numbers, Unit::Plain) => {
                numbers.iter_mut().filter(|x| codes.contains(x)).for_each(|x| *x = f64::NAN)
            }
            Values::Numbers(..) => {}
            Values::Categories(categories) => {
                let is_listed = |code: &&mut u32| {
                    categories.levels.get(**code as usize).is_some_and(|level| spellings.contains(level))
                };
                categories.codes.iter_mut().filter(is_listed).for_each(|code| *code = MISSING);
            }
        }
    }
}

pub fn values(table: &Table, column: usize) -> Result<&Values> {
    table.columns[column].values.as_ref().map_err(Clone::clone)
}

/// The column of the setting `key`, which every row must have.
pub fn complete<'a>(table: &'a Table, column: usize, key: &str) -> Result<&'a Values> {
    let values = values(table, column)?;
    let message = || {
        format!(
            "column {} is the `{key}`, and is missing here; fill it in or remove the row",
            quoted(&table.columns[column].name)
        )
    };
    (0..table.rows)
        .find(|&row| values.is_missing(row))
        .map_or(Ok(values), |row| Err(table.problem_in_row(row, message())))
}

/// The column of the setting `key` as numbers, each of which must be `what`.
pub fn numbers(table: &Table, column: usize, key: &str, what: &str, fits: impl Fn(f64) -> bool) -> Result<Vec<f64>> {
    let refuse = |row: usize, value: &str| {
        let name = quoted(&table.columns[column].name);
        table
            .problem_in_row(row, format!("column {name} is the `{key}` and has {}, which is not {what}", quoted(value)))
    };
    let numbers = match complete(table, column, key)? {
        Values::Numbers(numbers, _) => numbers.clone(),
        text => {
            let categories = text.to_categories();
            let first_row =
                |level: usize| categories.codes.iter().position(|&code| code as usize == level).unwrap_or(0);
            categories
                .parse(|level| level.trim().parse().ok())
                .map_err(|level| refuse(first_row(level), &categories.levels[level]))?
        }
    };
    match numbers.iter().position(|&number| !fits(number)) {
        Some(row) => Err(refuse(row, &table.columns[column].spell(numbers[row]))),
        None => Ok(numbers.into_iter().map(|number| number + 0.0).collect()),
    }
}

pub fn weights(table: &Table, column: usize) -> Result<Vec<f64>> {
    // LightGBM holds weights and labels as f32.
    numbers(table, column, "weight", "a number from 0 to 3e38", |weight| (0.0..=3e38).contains(&weight))
}

/// Turns each label into a rate, and weights it by its exposure. For the Poisson loss that equals an offset.
pub fn per_exposure(
    table: &mut Table,
    column: usize,
    labels: &mut [f64],
    weights: &mut Option<Vec<f64>>,
) -> Result<()> {
    let exposures =
        numbers(table, column, "exposure", "a number above 0", |exposure| exposure > 0.0 && exposure <= 3e38)?;
    let weights = weights.get_or_insert_with(|| vec![1.0; labels.len()]);
    for (row, exposure) in exposures.into_iter().enumerate() {
        (labels[row], weights[row]) = (labels[row] / exposure, weights[row] * exposure);
        if labels[row].abs().max(weights[row]) > 3e38 {
            return Err(table.problem_in_row(row, "its `exposure` gives it a rate or a weight above 3e38".to_owned()));
        }
    }
    table.note(format!("models learn and predict the target for one unit of {}", quoted(&table.columns[column].name)));
    Ok(())
}
