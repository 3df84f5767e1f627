//! Telling the task from the target, and finding a class by its name.

use std::collections::HashSet;

use coppice_read::text::words;
use coppice_read::{Categories, Column, Problem, Result, Unit, Values, listed, quoted, same_name};
use coppice_study::Task;

/// So few whole numbers may be classes, however they are spaced.
const FEW_NUMBERS: usize = 20;
/// So many may be classes if they are numbered without a gap.
const FEW_CONSECUTIVE: usize = 100;

/// The task, and what shows it. `None` where the target could be classes or a quantity.
pub fn infer(target: &Column) -> Option<(Task, &'static str)> {
    let (numbers, unit) = match target.values.as_ref().ok()? {
        Values::Numbers(numbers, unit) => (numbers, *unit),
        labels => {
            let is_binary = classes_of(labels).levels.len() <= 2;
            return Some(if is_binary { (Task::Binary, "two values") } else { (Task::Multiclass, "several labels") });
        }
    };
    let present = || numbers.iter().filter(|number| !number.is_nan());
    let mut distinct = HashSet::new();
    let has_few = present().all(|number| {
        distinct.insert((number + 0.0).to_bits());
        distinct.len() <= FEW_CONSECUTIVE
    });
    let (least, most) = numbers.iter().fold((f64::MAX, f64::MIN), |(least, most), &x| (least.min(x), most.max(x)));
    let is_consecutive = most - least + 1.0 == distinct.len() as f64;
    match () {
        () if target.labels.is_some() && distinct.len() <= FEW_NUMBERS => None,
        () if distinct.len() <= 2 => Some((Task::Binary, "two values")),
        () if unit == Unit::Seconds => None,
        () if present().any(|number| number.fract() != 0.0) => Some((Task::Regression, "fractions")),
        () if has_few && (distinct.len() <= FEW_NUMBERS || is_consecutive) => None,
        () => Some((Task::Regression, "many different numbers")),
    }
}

/// The distinct values, with all spellings of true as one and all of false as another.
pub fn classes_of(values: &Values) -> Categories {
    let categories = values.to_categories();
    categories.parse(words::boolean).map_or(categories, |flags| Values::Numbers(flags, Unit::Boolean).to_categories())
}

pub fn find_level(wanted: &str, levels: &[String]) -> Option<usize> {
    let same_number = |level: &String| level.parse::<f64>().is_ok_and(|number| wanted.parse() == Ok(number));
    let exact = levels.iter().position(|level| level == wanted);
    exact.or_else(|| levels.iter().position(|level| same_name(level, wanted) || same_number(level)))
}

pub fn find_class(wanted: &str, classes: &[String]) -> Result<usize> {
    let unknown = || Problem::new(format!("`positive` is {}, and the classes are {}", quoted(wanted), listed(classes)));
    find_level(wanted, classes).ok_or_else(unknown)
}
