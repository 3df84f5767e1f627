//! Named configurations against the defaults and against each other.

use coppice_study::Rows;

use super::over_datasets;
use crate::stats::paired::signed_rank;
use crate::stats::{holm, student_p};
use crate::{ALPHA, Comparison, Estimate, Part, Tally, text};

impl Part {
    /// A sentence or two on how one named configuration did.
    pub fn comparison_in_words(&self, comparison: &Comparison) -> String {
        let (measure, name) = (&self.metrics[comparison.metric], &self.named[comparison.configuration].name);
        let against =
            comparison.against.map_or("the defaults".to_owned(), |other| format!("\"{}\"", self.named[other].name));
        let (gain, record) = (measure.gain(comparison.gain.value), comparison.tally.words());
        let outcome = if self.only_dataset().is_some() {
            format!("gains {gain}")
        } else {
            format!("{record}, and gains {gain} on average")
        };
        let verdict = match comparison.p_holm {
            Some(p) if p < ALPHA => format!("That is more than chance (corrected p {}).", text::rough(p)),
            Some(p) => format!("That may be chance (corrected p {}).", text::rough(p)),
            None => "One split cannot say whether that is chance.".to_owned(),
        };
        format!("Against {against} on {}, \"{name}\" {outcome}. {verdict}", measure.title)
    }
}

pub fn comparisons(part: &Part) -> Vec<Comparison> {
    let mut all = Vec::new();
    for metric in 0..part.metrics.len() {
        let count = part.named.len();
        let with_defaults = (0..count).map(|named| (named, None));
        let with_others = (0..count).flat_map(|named| (named + 1..count).map(move |other| (named, Some(other))));
        let pairs = with_defaults.chain(with_others);
        let mut found: Vec<_> = pairs.filter_map(|(named, against)| compare(part, metric, named, against)).collect();
        let corrected = holm(&Vec::from_iter(found.iter().filter_map(|comparison| comparison.p)));
        for (comparison, p) in found.iter_mut().filter(|comparison| comparison.p.is_some()).zip(corrected) {
            comparison.p_holm = Some(p);
        }
        all.extend(found);
    }
    all
}

fn compare(part: &Part, metric: usize, configuration: usize, against: Option<usize>) -> Option<Comparison> {
    let measure = &part.metrics[metric];
    let gain_on = |dataset: usize| {
        let results = &part.datasets[dataset];
        let (ours, theirs) =
            (&results.named[configuration], against.map_or(&results.grids[0], |other| &results.named[other]));
        let (score, other_score) = (ours.at(&[], metric, Rows::Test)?, theirs.at(&[], metric, Rows::Test)?);
        let gain = |score: f64, other: f64| (measure.loss(other) - measure.loss(score)) / measure.unit(other_score);
        let gain_in = |replicate| {
            Some(gain(
                ours.replicate(0, metric, Rows::Test, replicate)?,
                theirs.replicate(0, metric, Rows::Test, replicate)?,
            ))
        };
        let spread = results.replicates.spread(|replicate| gain_in(replicate).unwrap_or(f64::NAN));
        Some(Estimate::alone(gain(score, other_score), spread))
    };
    let gains: Vec<_> = part.with_results(0).filter_map(gain_on).collect();
    let values: Vec<_> = gains.iter().map(|gain| gain.value).collect();
    let p = match gains[..] {
        [only] => only.spread.map(|spread| student_p(only.value, spread.standard_error, spread.degrees_of_freedom)),
        _ => Some(signed_rank(&values)),
    };
    let gain = over_datasets(gains.into_iter(), part.seed)?;
    Some(Comparison { metric, configuration, against, tally: Tally::of_gains(values), gain, p, p_holm: None })
}
