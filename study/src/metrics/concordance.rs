//! Harrell's C, as scikit-survival's `concordance_index_censored` has it, in n log n time.
//!
//! A pair counts if one row has the event, and the other lasts longer or is censored at that very time. It agrees if the
//! first has the higher risk, and half agrees if the risks are tied. It weighs the product of its rows' weights.

use super::Outcome;

/// Risks that differ by no more than this are tied.
const TIED: f64 = 1e-8;

/// Each case is a label, which is a time that is negated where it is censored; a risk; and a weight.
pub(super) fn harrells_c(cases: impl Iterator<Item = (f64, f64, f64)>) -> Outcome {
    let mut cases = Vec::from_iter(cases);
    // The latest first, and at one time the censored before the events.
    cases.sort_by(|(a, ..), (b, ..)| b.abs().total_cmp(&a.abs()).then(a.total_cmp(b)));
    let mut risks = Vec::from_iter(cases.iter().map(|&(_, risk, _)| risk));
    risks.sort_unstable_by(f64::total_cmp);

    let (mut outlasting, mut agreeing, mut pairs) = (PrefixSums(vec![0.0; risks.len() + 1]), 0.0, 0.0);
    for alike in cases.chunk_by(|(a, ..), (b, ..)| a == b) {
        for &(_, risk, weight) in alike.iter().filter(|&&(label, ..)| label > 0.0) {
            let lower = outlasting.before(risks.partition_point(|other| risk - other > TIED));
            let lower_or_tied = outlasting.before(risks.partition_point(|other| other - risk <= TIED));
            agreeing += weight * (lower + lower_or_tied) / 2.0;
            pairs += weight * outlasting.before(risks.len());
        }
        for &(_, risk, weight) in alike {
            outlasting.add(risks.partition_point(|&other| other < risk), weight);
        }
    }
    if pairs > 0.0 { Ok(agreeing / pairs) } else { Err("no row outlasts another's event") }
}

/// A Fenwick tree of weights, by the place of their risk among all the risks.
struct PrefixSums(Vec<f64>);

impl PrefixSums {
    fn add(&mut self, place: usize, weight: f64) {
        let mut node = place + 1;
        while let Some(sum) = self.0.get_mut(node) {
            *sum += weight;
            node += node & node.wrapping_neg();
        }
    }

    fn before(&self, place: usize) -> f64 {
        let (mut node, mut sum) = (place, 0.0);
        while node > 0 {
            sum += self.0[node];
            node &= node - 1;
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn it_equals_a_count_of_every_pair() {
        let mut random = Random::new(0, "cases");
        for rows in 5..80 {
            let case = |_| {
                let label = (1 + random.below(6)) as f64 * [-1.0, 1.0, 1.0][random.below(3)];
                (label, random.below(4) as f64 + random.below(3) as f64 * 0.7e-8, random.below(3) as f64)
            };
            let (cases, mut agreeing, mut pairs) = (Vec::from_iter((0..rows).map(case)), 0.0, 0.0);
            for &(time, risk, weight) in cases.iter().filter(|case| case.0 > 0.0) {
                for &(_, other, other_weight) in cases.iter().filter(|case| case.0.abs() > time || case.0 == -time) {
                    let agreement = if (risk - other).abs() <= TIED { 0.5 } else { f64::from(risk > other) };
                    agreeing += weight * other_weight * agreement;
                    pairs += weight * other_weight;
                }
            }
            assert_eq!(harrells_c(cases.into_iter()).ok(), (pairs > 0.0).then(|| agreeing / pairs));
        }
    }
}
