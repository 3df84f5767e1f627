//! The thesis's filter (its section 4.2), on a dataset that has been read.

use coppice_read::{Blame, Problem, Result};
use coppice_study::Task;
use coppice_study::file::Filter;

use crate::LoadedDataset;

pub fn apply(filter: &Filter, dataset: &LoadedDataset) -> Result<()> {
    let rows = dataset.profile.rows;
    let mut counts = vec![
        ("rows", rows, filter.min_rows, filter.max_rows),
        ("features", dataset.profile.columns.len() as u64, filter.min_features, filter.max_features),
    ];
    if dataset.task == Task::Multiclass {
        counts.push(("classes", dataset.classes.len() as u64, filter.min_classes, filter.max_classes));
    }
    let mut reasons = Vec::new();
    for (what, count, least, most) in counts {
        reasons.extend((count < least).then(|| format!("it has {count} {what}, and `min_{what}` is {least}")));
        reasons.extend((count > most).then(|| format!("it has {count} {what}, and `max_{what}` is {most}")));
    }
    let (incomplete, most) = (dataset.rows_with_missing, filter.max_missing);
    if incomplete as f64 / rows as f64 > most {
        reasons.push(format!("{incomplete} of its {rows} rows have a missing value, and `max_missing` is {most}"));
    }
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Problem { blame: Blame::Filter, ..Problem::new(format!("it fails the filter: {}", reasons.join("; "))) })
}
