//! The target: its classes, and each row's label.

use std::cmp::Reverse;
use std::collections::HashMap;

use coppice_read::text::words;
use coppice_read::{
    Blame, Categories, Column, Origin, Problem, Result, Table, Unit, Values, counted, limits, listed, loss, quoted,
    same_name,
};
use coppice_study::file::DatasetEntry;
use coppice_study::{Notice, Queries, Task};

use crate::roles::{self, Roles};
use crate::task::find_class;
use crate::{survival, task};

/// Below this, a class has so few test rows that its scores are mostly noise.
const RARE_CLASS_ROWS: usize = 20;
/// Rounding labels to f32 matters once it moves them by this share of their standard deviation.
const HARMFUL_ROUNDING: f64 = 0.01;

pub struct Target {
    pub name: String,
    pub task: Task,
    pub classes: Vec<String>,
    /// The classes as the file spells them, where those are 1.0 or TRUE for 1 and true.
    pub typed_classes: Vec<String>,
    pub labels: Vec<f64>,
    /// What was taken from every value of a regression target.
    pub offset: f64,
}

fn drop_rows_without(table: &mut Table, target: usize) -> Result<()> {
    let values = roles::values(table, target)?;
    let kept: Vec<bool> = (0..table.rows).map(|row| !values.is_missing(row)).collect();
    let dropped = kept.iter().filter(|&&is_kept| !is_kept).count();
    if dropped == table.rows {
        return Err(Problem::new(format!(
            "the target {} is missing in every row; set `target`",
            quoted(&table.columns[target].name)
        )));
    }
    if dropped > 0 {
        table.retain_rows(&kept);
        table.note(format!("dropped {} without a target", counted(dropped, "row")));
    }
    Ok(())
}

/// NA among EU and AS may be North America, or a row that no one has labelled.
fn refuse_missing_as_class(target: &Column) -> Result<()> {
    let Some(word) = &target.missing_as_level else { return Ok(()) };
    Err(Problem::new(format!(
        "it is unclear whether {} in the target {} is a class; list it under `not_missing` if it is, \
         or under `missing` to drop its rows",
        quoted(word),
        quoted(&target.name)
    )))
}

/// Makes one class of "Yes", "yes" and "YES ", spelt as most rows have it.
fn merge_letter_cases(target: &mut Column, entry: &DatasetEntry, notices: &mut Vec<Notice>) -> Result<()> {
    let is_stated = entry.categorical.iter().any(|name| same_name(name, &target.name));
    let (false, Ok(Values::Categories(categories))) = (is_stated, &mut target.values) else { return Ok(()) };
    let (counts, levels) = (categories.counts(), &categories.levels);
    let mut by_count = Vec::from_iter((0..levels.len()).filter(|&code| counts[code] > 0));
    by_count.sort_by_key(|&code| (Reverse(counts[code]), &levels[code]));
    let (mut commonest, mut merged) = (HashMap::new(), Vec::from_iter(0..levels.len()));
    for code in by_count {
        merged[code] = *commonest.entry(levels[code].trim().to_lowercase()).or_insert(code);
    }
    let twins =
        || (0..levels.len()).filter(|&code| merged[code] != code).map(|code| [&levels[merged[code]], &levels[code]]);
    let found =
        |twins| format!("the target {} has {}, which differ only in letter case", quoted(&target.name), listed(twins));
    // In letters and genotypes, the case is what tells two classes apart.
    let is_short =
        |[level, _]: &[&String; 2]| level.trim().chars().count() <= 2 && !level.trim().eq_ignore_ascii_case("no");
    match (twins().find(is_short), twins().next()) {
        (Some(_), _) if target.origin == Origin::Nominal => {}
        (Some(twins), _) => {
            let cure = "write them alike, or list the column under `categorical` if they are different classes";
            loss::refuse(entry, notices, Problem::new(format!("{}; {cure}", found(twins))))?;
        }
        (None, Some(twins)) if loss::avoid(entry, notices, &found(twins), "they are one class (`categorical`)") => {
            categories.merge(|code| merged[code as usize] as u32);
        }
        _ => {}
    }
    Ok(())
}

impl Target {
    /// Drops the rows that have no target, and reads the others' labels. `task` is the study's.
    pub fn read(table: &mut Table, roles: &Roles, task: Task, entry: &DatasetEntry) -> Result<Self> {
        let column = roles.target;
        let mut doubts = std::mem::take(&mut table.columns[column].notices);
        doubts.retain(Notice::is_warning);
        refuse_missing_as_class(&table.columns[column])?;
        merge_letter_cases(&mut table.columns[column], entry, &mut table.notices)?;
        let target = drop_rows_without(table, column).and_then(|()| match choose_task(table, roles, task, entry)? {
            Task::Regression => Self::quantity(table, column, entry),
            task @ (Task::Binary | Task::Multiclass) => Self::classes(table, column, task, entry),
            task => {
                let labels = match roles.own_to(task) {
                    Some(event) if task == Task::Survival => survival::labels(table, column, event, entry)?,
                    _ => relevances(table, column)?,
                };
                let name = table.columns[column].name.clone();
                Ok(Self { name, task, classes: Vec::new(), typed_classes: Vec::new(), labels, offset: 0.0 })
            }
        });
        // Such a doubt is often why the target does not suit.
        let target = target.map_err(|problem| {
            let causes = doubts.iter().map(|doubt| format!(". Note that {}", doubt.text));
            Problem { message: problem.message.clone() + &String::from_iter(causes), ..problem }
        })?;
        table.tell(doubts);
        Ok(target)
    }

    fn quantity(table: &mut Table, column: usize, entry: &DatasetEntry) -> Result<Self> {
        let name = table.columns[column].name.clone();
        let what = "a number up to 3e38 in size, as regression needs (`task`)";
        let mut offset = entry.target_offset.unwrap_or(0.0);
        let mut labels = roles::numbers(table, column, "target", what, |label| (label - offset).abs() <= 3e38)?;
        let example = table.columns[column].spell(labels[0]);
        if labels.iter().all(|&label| label == labels[0]) {
            return Err(Problem::new(format!("the target {} is {example} in every row; set `target`", quoted(&name))));
        }
        labels.iter_mut().for_each(|label| *label -= offset);
        if let Some(centre) = centre_if_too_close(&labels) {
            let found = format!(
                "the values of the target {}, such as {}, differ by less than LightGBM's 7 digits can show",
                quoted(&name),
                quoted(&example)
            );
            let remedy = format!("it learns each less {} (`target_offset`)", centre + offset);
            if loss::avoid(entry, &mut table.notices, &found, &remedy) {
                labels.iter_mut().for_each(|label| *label -= centre);
                offset += centre;
            }
        }
        Ok(Self { name, task: Task::Regression, classes: Vec::new(), typed_classes: Vec::new(), labels, offset })
    }

    fn classes(table: &mut Table, column: usize, task: Task, entry: &DatasetEntry) -> Result<Self> {
        let (target, values) = (&table.columns[column], roles::values(table, column)?);
        let name = target.name.clone();
        let as_typed = target.labels.as_ref().filter(|_| task == Task::Multiclass || !entry.is_thesis());
        let mut categories = task::classes_of(as_typed.unwrap_or(values));
        let (counts, mut order) = (categories.counts(), sorted(&categories.levels));
        if let Values::Numbers(_, Unit::Seconds) = values {
            let spell = |level: &mut String| *level = level.parse().map_or(level.clone(), |time| target.spell(time));
            categories.levels.iter_mut().for_each(spell);
        }
        let (is_numeric, keeps_spellings) = (matches!(values, Values::Numbers(..)), as_typed.is_some());
        if let Some(twins) = as_typed.and(target.spellings.twins()).map(listed) {
            table.note(format!(
                "{twins} are equal as numbers, but are different classes of {}; write them alike if they are one",
                quoted(&name)
            ));
        }
        if let Some(message) = misfit(&name, &categories, &order, task, is_numeric) {
            let blame = if entry.filter().is_some() { Blame::Filter } else { Blame::Input };
            return Err(Problem { blame, ..Problem::new(message) });
        }
        if task == Task::Binary {
            let rarer = order[usize::from(counts[order[1]] <= counts[order[0]])];
            let positive =
                entry.positive.as_ref().map_or(Ok(rarer), |wanted| find_class(wanted, &categories.levels))?;
            order = vec![1 - positive, positive];
            if entry.positive.is_none() {
                let why = if counts[0] == counts[1] { "the later of two equal classes" } else { "the rarer one" };
                table.note(format!(
                    "the positive class is {}, {why} (`positive`)",
                    quoted(&categories.levels[positive])
                ));
            }
        }
        let rare: Vec<_> = order
            .iter()
            .filter(|&&code| counts[code] < RARE_CLASS_ROWS)
            .map(|&code| &categories.levels[code])
            .collect();
        if !rare.is_empty() {
            table.warn(format!(
                "scores will be noisy, with fewer than {RARE_CLASS_ROWS} rows of class {}",
                listed(rare)
            ));
        }
        let mut label_of = vec![0.0; order.len()];
        order.iter().enumerate().for_each(|(label, &code)| label_of[code] = label as f64);
        let labels = categories.codes.iter().map(|&code| label_of[code as usize]).collect();
        let classes: Vec<String> = order.iter().map(|&code| categories.levels[code].clone()).collect();
        let spellings = Some(&table.columns[column].spellings).filter(|_| is_numeric && !keeps_spellings);
        let as_typed = |class: &String| {
            let number = class.parse().ok().or_else(|| words::boolean(class));
            number.and_then(|number| spellings?.of(number)).unwrap_or(class).to_owned()
        };
        Ok(Self { name, task, typed_classes: classes.iter().map(as_typed).collect(), classes, labels, offset: 0.0 })
    }
}

fn relevances(table: &Table, column: usize) -> Result<Vec<f64>> {
    let what = format!("a whole number from 0 to {}, as a relevance must be", Queries::HIGHEST_RELEVANCE);
    let labels = roles::numbers(table, column, "target", &what, Queries::is_relevance)?;
    if labels.iter().all(|&label| label == labels[0]) {
        let name = quoted(&table.columns[column].name);
        return Err(Problem::new(format!("the target {name} is {} in every row; set `target`", labels[0])));
    }
    Ok(labels)
}

fn choose_task(table: &mut Table, roles: &Roles, of_study: Task, entry: &DatasetEntry) -> Result<Task> {
    let (target, values) = (&table.columns[roles.target], roles::values(table, roles.target)?);
    let name = quoted(&target.name);
    let task = match entry.task.or(roles.implied_task().filter(|_| entry.infer_task)) {
        Some(task) => task,
        None if !entry.infer_task => of_study,
        None => {
            let (task, evidence) = task::infer(target).ok_or_else(|| {
                let levels = target.labels.as_ref().unwrap_or(values).to_categories().levels;
                let spell = |&code: &usize| match (&target.labels, levels[code].parse()) {
                    (None, Ok(number)) => target.spell(number),
                    _ => levels[code].clone(),
                };
                Problem::new(format!(
                    "the target {name} has {} ({}), which could be classes or a quantity; \
                     set `task` to \"multiclass\" or \"regression\", or set `target`",
                    counted(levels.len(), "distinct value"),
                    listed(sorted(&levels).iter().map(spell))
                ))
            })?;
            if task != Task::Binary {
                table.note(format!("the task is {task}, because the target {name} has {evidence} (`task`)"));
            }
            task
        }
    };
    let misplaced = |key: &str, its_task: &str| {
        Err(Problem::new(format!("`{key}` is for {its_task}, and this one is {task}; remove it")))
    };
    if let Some(key) = task.own_role().filter(|_| roles.own_to(task).is_none()) {
        return Err(Problem::new(format!(
            "a {task} task needs its `{key}` column; the columns are {}",
            listed(table.names())
        )));
    }
    match task {
        _ if task != Task::Ranking && entry.query.is_some() => misplaced("query", "task = \"ranking\""),
        _ if task != Task::Ranking && entry.cutoff.is_some() => misplaced("cutoff", "task = \"ranking\""),
        _ if task != Task::Survival && entry.event.is_some() => misplaced("event", "task = \"survival\""),
        _ if ![Task::Binary, Task::Survival].contains(&task) && entry.positive.is_some() => {
            misplaced("positive", "a binary task")
        }
        _ if task != Task::Regression && entry.target_offset.is_some() => {
            misplaced("target_offset", "a regression task")
        }
        task => Ok(task),
    }
}

/// A number amid the labels, if they lose much by being held as f32.
fn centre_if_too_close(labels: &[f64]) -> Option<f64> {
    let mean = labels.iter().sum::<f64>() / labels.len() as f64;
    let spread: f64 = labels.iter().map(|label| (label - mean).powi(2)).sum();
    let rounding: f64 = labels.iter().map(|&label| (label - f64::from(label as f32)).powi(2)).sum();
    let is_spread_wide = spread > labels.len() as f64;
    (rounding > HARMFUL_ROUNDING.powi(2) * spread).then(|| if is_spread_wide { mean.round() } else { labels[0] })
}

/// The levels' indices in sort order: by value if all are numbers, so that it is the same in every format.
fn sorted(levels: &[String]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..levels.len());
    match levels.iter().map(|level| level.parse().ok()).collect::<Option<Vec<f64>>>() {
        Some(numbers) => order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b])),
        None => order.sort_by_key(|&index| &levels[index]),
    }
    order
}

/// Why these classes do not suit the task.
fn misfit(name: &str, categories: &Categories, order: &[usize], task: Task, is_numeric: bool) -> Option<String> {
    let (count, regression) = (order.len(), if is_numeric { " or \"regression\"" } else { "" });
    let cure = match task {
        _ if count < 2 => "a model needs two or more. Set `target` to another column".to_owned(),
        Task::Binary if count > 2 => {
            format!("a binary task needs 2. Set `task` to \"multiclass\"{regression}, or set `target`")
        }
        _ if count > limits::CLASSES => format!("the limit is {} classes. Set `task` or `target`", limits::CLASSES),
        _ => return None,
    };
    let values = listed(order.iter().map(|&code| &categories.levels[code]));
    Some(format!("the target {} has {} ({values}), and {cure}", quoted(name), counted(count, "distinct value")))
}
