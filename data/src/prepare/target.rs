//! The target: its classes, and each row's label.

use coppice_study::Task;
use coppice_study::file::DatasetEntry;

use super::roles;
use crate::error::{Blame, Problem, Result, counted, listed, quoted};
use crate::limits;
use crate::table::{Categories, Table, Unit, Values, retain_rows, same_name};
use crate::text::words;

/// Below this, a class has so few test rows that its scores are mostly noise.
const RARE_CLASS_ROWS: usize = 20;

pub struct Target {
    pub name: String,
    pub classes: Vec<String>,
    pub labels: Vec<f64>,
}

pub fn drop_rows_without(table: &mut Table, target: usize) -> Result<()> {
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
        table
            .columns
            .iter_mut()
            .filter_map(|column| column.values.as_mut().ok())
            .for_each(|values| values.retain_rows(&kept));
        retain_rows(&mut table.lines, &kept);
        table.rows -= dropped;
        table.notices.push(format!("dropped {} without a target", counted(dropped, "row")));
    }
    Ok(())
}

impl Target {
    pub fn read(table: &mut Table, column: usize, task: Task, entry: &DatasetEntry) -> Result<Self> {
        let name = table.columns[column].name.clone();
        if task != Task::Binary && entry.positive.is_some() {
            return Err(Problem::new(format!("`positive` is for a binary task, and this one is {task}; remove it")));
        }
        if task == Task::Regression {
            let what = "a number up to 3e38 in size, as regression needs (`task`)";
            let labels = roles::numbers(table, column, "target", what, |label| label.abs() <= 3e38)?;
            if labels.iter().all(|&label| label == labels[0]) {
                return Err(Problem::new(format!(
                    "the target {} is {} in every row; set `target`",
                    quoted(&name),
                    labels[0]
                )));
            }
            return Ok(Self { name, classes: Vec::new(), labels });
        }
        let values = roles::values(table, column)?;
        let mut categories = values.to_categories();
        if let Ok(flags) = categories.parse(words::boolean) {
            categories = Values::Numbers(flags, Unit::Boolean).to_categories();
        }
        let (counts, mut order) = (categories.counts(), sorted(&categories.levels));
        if let Some(message) = misfit(&name, &categories, &order, task, matches!(values, Values::Numbers(..))) {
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
                table.notices.push(format!(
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
            table.notices.push(format!(
                "warning: scores will be noisy, with fewer than {RARE_CLASS_ROWS} rows of class {}",
                listed(rare)
            ));
        }
        let mut label_of = vec![0.0; order.len()];
        order.iter().enumerate().for_each(|(label, &code)| label_of[code] = label as f64);
        let labels = categories.codes.iter().map(|&code| label_of[code as usize]).collect();
        Ok(Self { name, classes: order.iter().map(|&code| categories.levels[code].clone()).collect(), labels })
    }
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

pub fn find_level(wanted: &str, levels: &[String]) -> Option<usize> {
    let same_number = |level: &String| level.parse::<f64>().is_ok_and(|number| wanted.parse() == Ok(number));
    let exact = levels.iter().position(|level| level == wanted);
    exact.or_else(|| levels.iter().position(|level| same_name(level, wanted) || same_number(level)))
}

fn find_class(wanted: &str, classes: &[String]) -> Result<usize> {
    let unknown = || Problem::new(format!("`positive` is {}, and the classes are {}", quoted(wanted), listed(classes)));
    find_level(wanted, classes).ok_or_else(unknown)
}
