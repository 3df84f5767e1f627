//! Findings on what tuning gains, what it costs, and how named configurations compare.

use crate::stats::median;
use crate::text::{list, share};
use crate::tuning::mean_gain;
use crate::{Answer, Part};

const MOST_COMPARISONS: usize = 15;

pub fn tuning(part: &Part, answer: &Answer) -> Vec<String> {
    let metric = answer.metric;
    let of_tuning = [
        whole(part, answer),
        flattery(part, metric),
        spread(part, answer),
        shapley(part, metric),
        saving(part, metric),
    ];
    let mut texts = Vec::from_iter(of_tuning.into_iter().flatten());
    let comparisons = part.comparisons.iter().filter(|comparison| comparison.metric == metric);
    texts.extend(comparisons.take(MOST_COMPARISONS).map(|comparison| part.comparison_in_words(comparison)));
    texts
}

fn whole(part: &Part, answer: &Answer) -> Option<String> {
    let (measure, gain) = (&part.metrics[answer.metric], answer.whole_gain?);
    let median = gain.median.map(|median| format!(" on average, and {} on the median dataset", measure.gain(median)));
    let caution = if part.holds_out(answer.metric) {
        ""
    } else {
        " That is on the rows that chose the configuration, which flatters it."
    };
    Some(format!(
        "Tuning {} gains {} in {} over the defaults{}.{caution}",
        if part.parameters.len() > 1 { "them all" } else { "it" },
        measure.gain_with_interval(&gain),
        measure.title,
        median.unwrap_or_default(),
    ))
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

fn spread(part: &Part, answer: &Answer) -> Option<String> {
    let spread = answer.whole_gain?.spread?;
    let error = part.metrics[answer.metric].rough_amount(spread.standard_error);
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
        format!("Shared fairly among the parameters (by Shapley values), the held-out gain is {}.", list(each))
    })
}

fn saving(part: &Part, metric: usize) -> Option<String> {
    let found = part.cheapest.iter().filter(|found| found.metric == metric && !part.datasets[found.dataset].excluded);
    let ratio = median(found.filter(|found| found.best.cost > 0.0).map(|found| found.cheapest.cost / found.best.cost))?;
    Some(format!(
        "The cheapest configuration within noise of the best takes {} of the best one's {}{}.",
        share(ratio),
        part.cost()?.unit(),
        if part.only_dataset().is_some() { "" } else { ", on the median dataset" }
    ))
}
