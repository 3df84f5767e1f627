//! NDCG and MAP at a cut-off, by LightGBM's conventions: the gain of a relevance r is 2^r - 1, a query with no relevant
//! row scores 1, and of rows with equal scores the earlier comes first. A query weighs the mean of its rows' weights.

use std::ops::Range;

use super::{NO_ROWS, Outcome};
use crate::{Metric, Part};

/// Over the queries that lie within `rows`.
pub(super) fn mean(metric: Metric, part: &Part, scores: &[f64], rows: &Range<usize>) -> Outcome {
    let of_query = if metric == Metric::Ndcg { ndcg } else { average_precision };
    let (mut sum, mut total_weight) = (0.0, 0.0);
    if let Some(queries) = &part.queries {
        for query in queries.rows().filter(|query| rows.contains(&query.start)) {
            let weight =
                part.weights.as_ref().map_or(1.0, |all| all[query.clone()].iter().sum::<f64>() / query.len() as f64);
            let mut order = Vec::from_iter(query);
            // Adding 0 makes a tie of 0 and -0.
            order.sort_by(|&a, &b| (scores[b] + 0.0).total_cmp(&(scores[a] + 0.0)));
            let relevances = Vec::from_iter(order.into_iter().map(|row| part.labels[row]));
            let shown = relevances.len().min(queries.cutoff as usize);
            sum += weight * of_query(&relevances, shown);
            total_weight += weight;
        }
    }
    if total_weight > 0.0 { Ok(sum / total_weight) } else { Err(NO_ROWS) }
}

fn ndcg(relevances: &[f64], shown: usize) -> f64 {
    let gain = |ordered: &[f64]| -> f64 {
        let discounted = |(relevance, place): (&f64, u32)| (relevance.exp2() - 1.0) * (1.0 / f64::from(place).log2());
        ordered[..shown].iter().zip(2..).map(discounted).sum()
    };
    let mut ideal = relevances.to_vec();
    ideal.sort_unstable_by(|a, b| b.total_cmp(a));
    if ideal[0] > 0.0 { gain(relevances) * (1.0 / gain(&ideal)) } else { 1.0 }
}

fn average_precision(relevances: &[f64], shown: usize) -> f64 {
    let places_of_hits = relevances[..shown].iter().zip(1u32..).filter(|(relevance, _)| **relevance > 0.0);
    let precisions = places_of_hits.zip(1u32..).map(|((_, place), hits)| f64::from(hits) / f64::from(place));
    match relevances.iter().filter(|&&relevance| relevance > 0.0).count() {
        0 => 1.0,
        relevant => precisions.fold(0.0, |sum, precision| sum + precision) / relevant.min(shown) as f64,
    }
}
