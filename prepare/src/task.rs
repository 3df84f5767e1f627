//! Telling the task from the target.

use std::collections::HashSet;

use coppice_read::text::words;
use coppice_read::{Categories, Column, Unit, Values};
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
