//! Findings on what tuning gains, what it costs, and how named configurations compare.

use crate::stats::median;
use crate::text::{list, share};
use crate::tuning::mean_gain;
use crate::{Answer, Part};

const MOST_COMPARISONS: usize = 15;

pub fn tuning(part: &Part, answer: &Answer) -> Vec<String> {
    let metric = answer.metric;
    let mut texts = Vec::from_iter(answer.gain.clone());
    match part.only_dataset().and_then(|only| part.dataset_answer(only, metric)) {
        Some(only) => texts.extend(
            [Some(only.best.text), only.trust, only.cheapest.map(|cheapest| cheapest.text)].into_iter().flatten(),
        ),
        None => texts.extend([flattery(part, metric), saving(part, metric)].into_iter().flatten()),
    }
    texts.extend([spread(part, metric), shapley(part, metric)].into_iter().flatten());
    let comparisons = part.comparisons.iter().filter(|comparison| comparison.metric == metric);
    texts.extend(comparisons.take(MOST_COMPARISONS).map(|comparison| part.comparison_in_words(comparison)));
    texts
}

fn flattery(part: &Part, metric: usize) -> Option<String> {
    let whole: Vec<_> = part
        .gains(metric, &Vec::from_iter(0..part.parameters.len()))
        .filter(|gain| !part.datasets[gain.dataset].excluded)
        .collect();
    let gain = mean_gain(whole.iter().map(|gain| gain.gain.over(gain.unit)))?;
    (gain.value > 0.0 && gain.held_out.is_some()).then(|| {
        format!(
            "That gain is chosen on one half of the test rows and scored on the other. On the rows that chose it, it seems to be {}.",
            part.metrics[metric].gain(gain.value)
        )
    })
}

fn spread(part: &Part, metric: usize) -> Option<String> {
    let spread = part.whole_gain(metric)?.spread?;
    let error = part.metrics[metric].rough_amount(spread.standard_error);
    Some(format!("Over the study's splits and seeds, the gain from tuning has a standard error of {error}."))
}

fn shapley(part: &Part, metric: usize) -> Option<String> {
    let worth = part.worth.iter().filter(|worth| worth.group == 0 && worth.metric == metric);
    let mut gains: Vec<_> = worth.filter_map(|worth| Some((worth.parameter, worth.shapley?.held_out?))).collect();
    gains.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    (gains.len() > 1 && gains.iter().any(|&(_, gain)| gain != 0.0)).then(|| {
        let each = gains.iter().map(|&(parameter, gain)| {
            format!("{} {}", part.parameter_name(parameter), part.metrics[metric].gain(gain))
        });
        format!("Shared fairly among the parameters (by Shapley values), the gain that lasts is {}.", list(each))
    })
}

fn saving(part: &Part, metric: usize) -> Option<String> {
    let found = part.cheapest.iter().filter(|found| found.metric == metric && !part.datasets[found.dataset].excluded);
    let ratio = median(found.filter(|found| found.best.cost > 0.0).map(|found| found.cheapest.cost / found.best.cost))?;
    Some(format!(
        "On the median dataset, the cheapest configuration within noise of the best takes {} of the best one's {}.",
        share(ratio),
        part.cost()?.unit()
    ))
}
