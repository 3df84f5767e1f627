//! A sample of a dataset's rows, for a study that cannot afford them all.

use coppice_read::{Categories, Result, Table, counted, retain_rows};
use coppice_study::Random;

use crate::roles;

/// A class keeps this many rows if it has them, so that every side of a split gets some.
const FEWEST_OF_A_CLASS: usize = 10;

/// Keeps about `wanted` rows, in their order, and each query whole. They depend on the data alone, so every seed and
/// repeat has the same.
pub fn take(
    table: &mut Table,
    labels: &mut Vec<f64>,
    classes: usize,
    query: Option<usize>,
    wanted: usize,
) -> Result<()> {
    let all = labels.len();
    if all <= wanted {
        return Ok(());
    }
    let kept = match query {
        Some(column) => of_queries(&roles::complete(table, column, "query")?.to_categories(), wanted),
        None => of_rows(labels, classes, wanted),
    };
    table.retain_rows(&kept);
    retain_rows(labels, &kept);
    table.note(format!("took a sample of {} of its {} (`sample_rows`)", labels.len(), counted(all, "row")));
    Ok(())
}

fn shuffled(count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    Random::new(0, "sample rows").shuffle(&mut order);
    order
}

fn of_rows(labels: &[f64], classes: usize, wanted: usize) -> Vec<bool> {
    let (mut kept, mut kept_by_class) = (vec![false; labels.len()], vec![0; classes]);
    for (place, row) in shuffled(labels.len()).into_iter().enumerate() {
        let of_class = kept_by_class.get_mut(labels[row] as usize);
        kept[row] = place < wanted || of_class.as_deref().is_some_and(|&count| count < FEWEST_OF_A_CLASS);
        if let Some(count) = of_class {
            *count += usize::from(kept[row]);
        }
    }
    kept
}

fn of_queries(queries: &Categories, wanted: usize) -> Vec<bool> {
    let (sizes, mut is_kept, mut rows) = (queries.counts(), vec![false; queries.levels.len()], 0);
    for query in shuffled(sizes.len()) {
        is_kept[query] = rows < wanted;
        rows += sizes[query];
    }
    queries.codes.iter().map(|&query| is_kept[query as usize]).collect()
}
