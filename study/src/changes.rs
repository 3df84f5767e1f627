//! Why a dataset's splits differ from those of a stored study.

use crate::{ColumnProfile, Dataset, Study};

const MOST_CAUSES: usize = 4;

impl Study {
    /// Why `dataset`, one of this study's, no longer has the splits that it had in `stored`. `None` if it has them.
    pub fn why_splits_differ(&self, dataset: &Dataset, stored: &Self) -> Option<String> {
        let before = stored.datasets.iter().find(|before| before.name == dataset.name)?;
        if before.splits.first().map(|split| &split.hash) == dataset.splits.first().map(|split| &split.hash) {
            return None;
        }
        let mut causes = differences(before, dataset);
        if (stored.seed, &stored.split) != (self.seed, &self.split) {
            causes.push("`seed` or [split] has changed".to_owned());
        }
        let more = causes.len().saturating_sub(MOST_CAUSES);
        causes.truncate(MOST_CAUSES);
        causes.extend((more > 0).then(|| format!("and {more} more")));
        if causes.is_empty() {
            causes.push("its labels, its weights, or the order or grouping of its rows have changed".to_owned());
        }
        Some(causes.join("; "))
    }
}

fn differences(before: &Dataset, now: &Dataset) -> Vec<String> {
    let mut causes = Vec::new();
    if before.target != now.target {
        causes.push(format!("the target is {:?}, not {:?}", now.target, before.target));
    } else if before.task != now.task {
        causes.push(format!("the task is {}, not {}", now.task, before.task));
    } else if before.classes != now.classes {
        causes.push(format!("its {} classes are not the {} of before", now.classes.len(), before.classes.len()));
    }
    let has_same_rows = before.profile.rows == now.profile.rows;
    if !has_same_rows {
        causes.push(format!("it has {} rows, not {}", now.profile.rows, before.profile.rows));
    }
    for column in &now.profile.columns {
        let change = match find(before, &column.name) {
            None => Some("is a feature now".to_owned()),
            Some(earlier) => column_change(earlier, column, has_same_rows),
        };
        causes.extend(change.map(|change| format!("column {:?} {change}", column.name)));
    }
    let gone = before.profile.columns.iter().filter(|column| find(now, &column.name).is_none());
    causes.extend(gone.map(|column| format!("column {:?} is no longer a feature", column.name)));
    causes
}

fn find<'a>(dataset: &'a Dataset, name: &str) -> Option<&'a ColumnProfile> {
    dataset.profile.columns.iter().find(|column| column.name == name)
}

fn column_change(before: &ColumnProfile, now: &ColumnProfile, has_same_rows: bool) -> Option<String> {
    let kind = |column: &ColumnProfile| format!("{:?}", column.kind).to_lowercase();
    match () {
        () if before.kind != now.kind => Some(format!("is read as {}, not {}", kind(now), kind(before))),
        () if !has_same_rows || before == now => None,
        () if before.missing != now.missing => {
            Some(format!("has {} missing values, not {}", now.missing, before.missing))
        }
        () if before.distinct != now.distinct => {
            Some(format!("has {} distinct values, not {}", now.distinct, before.distinct))
        }
        () => Some("has other values".to_owned()),
    }
}
