//! How well some probabilities set one class apart from the rest.

use super::ByHalves;
use crate::Part;

#[derive(Clone, Copy)]
pub(super) struct Separation {
    /// Ties count one half.
    pub auc: f64,
    /// Each run of ties is one threshold.
    pub average_precision: f64,
}

/// The weights above a threshold, as it falls.
#[derive(Clone, Copy, Default)]
struct Tally {
    positive: f64,
    negative: f64,
    area: f64,
    precision: f64,
}

impl Tally {
    fn pass(&mut self, [misses, hits]: [f64; 2]) {
        self.area += misses * (self.positive + hits / 2.0);
        self.positive += hits;
        self.negative += misses;
        if hits > 0.0 {
            self.precision += hits * self.positive / (self.positive + self.negative);
        }
    }
}

/// `None` where the rows are all of the class, or none is.
pub(super) fn of(part: &Part, class: f64, probabilities: &[f64], half_a_rows: usize) -> ByHalves<Option<Separation>> {
    // The bits of a probability sort as its value does.
    let mut order = Vec::from_iter(probabilities.iter().zip(0u32..).map(|(p, row)| (!p.to_bits(), row)));
    order.sort_unstable_by_key(|&(key, _)| key);
    let mut tallies = [Tally::default(); 3];
    for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
        // Weights must be added up in one order, whichever way this version of Rust leaves ties.
        if part.weights.is_some() {
            tied.sort_unstable();
        }
        let mut weights = [[0.0; 2]; 3];
        for row in tied.iter().map(|&(_, row)| row as usize) {
            let (is_hit, weight) =
                (part.labels[row] == class, part.weights.as_ref().map_or(1.0, |weights| weights[row]));
            weights[0][usize::from(is_hit)] += weight;
            weights[1 + usize::from(row >= half_a_rows)][usize::from(is_hit)] += weight;
        }
        tallies[0].pass(weights[0]);
        if half_a_rows > 0 {
            tallies[1].pass(weights[1]);
            tallies[2].pass(weights[2]);
        }
    }
    if half_a_rows == 0 {
        tallies[2] = tallies[0];
    }
    tallies.map(|Tally { positive, negative, area, precision }| {
        let separation = Separation { auc: area / (positive * negative), average_precision: precision / positive };
        (positive > 0.0 && negative > 0.0).then_some(separation)
    })
}
