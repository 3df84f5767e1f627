//! A sample of a dataset's rows, for a study that cannot afford them all.

use coppice_read::{Table, counted, retain_rows};
use coppice_study::Random;

/// A class keeps this many rows if it has them, so that every side of a split gets some.
const FEWEST_OF_A_CLASS: usize = 10;

/// Keeps about `wanted` rows, in their order. They depend on the data alone, so every seed and repeat has the same.
pub fn take(table: &mut Table, labels: &mut Vec<f64>, classes: usize, wanted: usize) {
    let all = labels.len();
    if all <= wanted {
        return;
    }
    let mut order = Vec::from_iter(0..all);
    Random::new(0, "sample rows").shuffle(&mut order);
    let (mut kept, mut kept_by_class) = (vec![false; all], vec![0; classes]);
    for (place, row) in order.into_iter().enumerate() {
        let of_class = kept_by_class.get_mut(labels[row] as usize);
        kept[row] = place < wanted || of_class.as_deref().is_some_and(|&count| count < FEWEST_OF_A_CLASS);
        if let Some(count) = of_class {
            *count += usize::from(kept[row]);
        }
    }
    table.retain_rows(&kept);
    retain_rows(labels, &kept);
    table.note(format!("took a sample of {} of its {} (`sample_rows`)", labels.len(), counted(all, "row")));
}
