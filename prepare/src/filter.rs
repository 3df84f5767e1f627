//! The thesis's filter (its section 4.2), on a dataset that has been read.

use coppice_read::{Blame, Problem, Result};
use coppice_study::file::Filter;
use coppice_study::{Profile, Task};

/// `incomplete` counts the rows with a missing value.
pub fn apply(filter: &Filter, profile: &Profile, task: Task, classes: usize, incomplete: usize) -> Result<()> {
    let rows = profile.rows;
    let mut counts = vec![
        ("rows", rows, filter.min_rows, filter.max_rows),
        ("features", profile.columns.len() as u64, filter.min_features, filter.max_features),
    ];
    if task == Task::Multiclass {
        counts.push(("classes", classes as u64, filter.min_classes, filter.max_classes));
    }
    let mut reasons = Vec::new();
    for (what, count, least, most) in counts {
        reasons.extend((count < least).then(|| format!("it has {count} {what}, and `min_{what}` is {least}")));
        reasons.extend((count > most).then(|| format!("it has {count} {what}, and `max_{what}` is {most}")));
    }
    let most = filter.max_missing;
    if incomplete as f64 / rows as f64 > most {
        reasons.push(format!("{incomplete} of its {rows} rows have a missing value, and `max_missing` is {most}"));
    }
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Problem { blame: Blame::Filter, ..Problem::new(format!("it fails the filter: {}", reasons.join("; "))) })
}
