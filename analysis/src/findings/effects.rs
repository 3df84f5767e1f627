//! Findings on the group `all`: what matters, by how much, and at which values.

use std::collections::BTreeMap;

use crate::stats::{mean, median};
use crate::text::{self, counted, list, share};
use crate::{Answer, Layout, Part, Ranked, Scenario, Verdict};

/// A wide study has too many nodes for a sentence each.
const MOST_SENTENCES: usize = 12;
const MOST_PAIRS: usize = 3;
/// A smaller share of the variance is not worth dividing among pairs.
const LEAST_INTERACTION: f64 = 0.01;

fn alone<'a>(part: &'a Part, row: &Ranked, metric: usize) -> Option<&'a Scenario> {
    part.scenario(0, part.node_of(&[row.parameter])?, metric)
}

/// How far a node moves the metric, and whether the datasets agree on how.
fn effect(part: &Part, scenario: &Scenario) -> String {
    let (parameters, measure) = (&part.nodes[scenario.node].parameters, &part.metrics[scenario.metric]);
    // As the subject of a sentence, and as its first words.
    let [name, opening] = ["the set of ", "The set of "]
        .map(|set| format!("{}{}", if parameters.len() > 1 { set } else { "" }, part.set_name(parameters)));
    let Some(test) = scenario.permutation else {
        let why = scenario.notes.last().map_or("", |note| note.trim_start_matches("no permutation test: "));
        return format!("{opening} could not be tested: {why}.");
    };
    if scenario.agreement == Verdict::Flat {
        return format!("{opening} does not move {} at all.", measure.title);
    }
    let moves = format!("{name} moves {} by {}", measure.title, measure.amount(test.median_range));
    if part.only_dataset().is_some() {
        return format!("From end to end, {moves}.");
    }
    let p = text::rough(scenario.agreement_p.unwrap_or(1.0));
    let agreement = match scenario.agreement {
        Verdict::Agree => format!(" The datasets agree on how (corrected p {p})."),
        Verdict::NotShown => format!(" The datasets are not shown to agree on how (corrected p {p})."),
        _ => String::new(),
    };
    format!("On the median dataset, {moves}.{agreement}")
}

pub fn parameters(part: &Part, answer: &Answer) -> Vec<String> {
    let sentences = |row: &Ranked| {
        let importance = row.importance.map(|importance| {
            let interval = importance.share_interval().map(|interval| format!(" (95% interval {interval})"));
            let name = part.parameter_name(row.parameter);
            format!("{name} has an importance of {}{}.", share(importance.value), interval.unwrap_or_default())
        });
        let effect = alone(part, row, answer.metric).map(|scenario| effect(part, scenario));
        Some(importance.into_iter().chain(effect).collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    };
    let mut texts = vec![part.importance_in_words(answer)];
    texts.extend(answer.ranking.iter().take(MOST_SENTENCES).filter_map(sentences));
    if let Some(rest) = answer.ranking.get(MOST_SENTENCES..).filter(|rest| !rest.is_empty()) {
        texts.push(format!("The others are {}.", list(rest.iter().map(|row| part.parameter_name(row.parameter)))));
    }
    texts.extend(part.too_few_datasets(answer.metric));
    texts
}

/// The share of the variance that no single parameter explains, and the pairs that have most of it.
fn interactions(part: &Part, metric: usize) -> Option<String> {
    let mut by_set: BTreeMap<&[usize], Vec<f64>> = BTreeMap::new();
    let of_metric =
        part.importance.iter().filter(|found| found.metric == metric && !part.datasets[found.dataset].excluded);
    for importance in of_metric.filter(|importance| importance.parameters.len() <= 2) {
        by_set.entry(&importance.parameters).or_default().extend(importance.share);
    }
    let means = by_set.into_iter().filter_map(|(set, shares)| Some((set, mean(shares)?)));
    let (singles, mut pairs): (Vec<_>, Vec<_>) = means.partition(|(set, _)| set.len() == 1);
    singles.get(1)?;
    if part.layout == (Layout::Capped { size: 1 }) {
        return Some("No two parameters were varied together, so importance takes their effects to add up.".to_owned());
    }
    let left = 1.0 - singles.iter().map(|&(_, share)| share).sum::<f64>();
    if left < LEAST_INTERACTION {
        return Some("The parameters hardly interact: their effects add up.".to_owned());
    }
    let mut text = format!("Interactions between parameters explain the other {} of the variation.", share(left));
    let has_all_pairs = pairs.len() == singles.len() * (singles.len() - 1) / 2;
    pairs.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    if !pairs.is_empty() {
        let largest =
            pairs.iter().take(MOST_PAIRS).map(|&(pair, mean)| format!("{} ({})", part.set_name(pair), share(mean)));
        let which = if has_all_pairs { "Among pairs" } else { "Among the pairs that this sample can tell apart" };
        text += &format!(" {which}, most is in {}.", list(largest));
    } else {
        text += " This sample is too small to say which pairs they are in.";
    }
    Some(text)
}

pub fn combinations(part: &Part, metric: usize) -> Vec<String> {
    let measure = &part.metrics[metric];
    let mut texts = Vec::from_iter(interactions(part, metric));
    // By size of node, each tested scenario with its median range, the widest first.
    let mut by_size: BTreeMap<usize, Vec<(&Scenario, f64)>> = BTreeMap::new();
    for scenario in (1..part.nodes.len()).filter_map(|node| part.scenario(0, node, metric)) {
        let tested = scenario.permutation.map(|test| (scenario, test.median_range));
        by_size.entry(part.nodes[scenario.node].parameters.len()).or_default().extend(tested);
    }
    by_size.values_mut().for_each(|scenarios| scenarios.sort_by(|(_, a), (_, b)| b.total_cmp(a)));
    for (size, scenarios) in by_size.range(2..).take(MOST_PAIRS) {
        texts.push(match scenarios[..] {
            [] => continue,
            [(first, widest), (_, next), ..] if widest > next => {
                let name = part.set_name(&part.nodes[first.node].parameters);
                let lead = format!(
                    "Of the {} sets of {size} parameters, {name} moves {} most.",
                    scenarios.len(),
                    measure.title
                );
                format!("{lead} {}", effect(part, first))
            }
            [(first, _), ..] => effect(part, first),
        });
    }
    let typical = |(&size, scenarios): (&usize, &Vec<(&Scenario, f64)>)| {
        let range = median(scenarios.iter().map(|&(_, range)| range))?;
        Some(format!("{} with {}", measure.amount(range), counted(size, "parameter")))
    };
    let ranges: Vec<_> = by_size.iter().filter_map(typical).collect();
    if ranges.len() > 1 {
        texts.push(format!("The typical range of {} is {}.", measure.title, list(ranges)));
    }
    texts
}

/// The levels with the highest and the lowest mean. Neither is called best: that word is kept for a dataset's best
/// configuration.
fn extremes(part: &Part, row: &Ranked, metric: usize) -> Option<String> {
    let (scenario, measure) = (alone(part, row, metric)?, &part.metrics[metric]);
    let extremes = scenario.unclipped_extremes?;
    let level = |index: usize| {
        let (level, step) = (&scenario.levels[index], scenario.steps(index).next()?);
        let (low, high) = (text::short_value(&step.low), text::short_value(&step.high));
        let values = if low == high { low } else { format!("{low} to {high}, by the dataset's size") };
        if scenario.series.iter().all(|series| series.baseline == index) {
            return Some(format!("{values} (the baseline)"));
        }
        let interval = level.interval.filter(|(low, high)| low < high);
        let interval = interval
            .map(|deltas| measure.gains_of(deltas))
            .map(|(low, high)| format!(", 95% interval {} to {}", measure.gain(low), measure.gain(high)));
        Some(format!(
            "{values} (a gain of {}{})",
            measure.gain(measure.gain_of(level.unclipped_mean)),
            interval.unwrap_or_default()
        ))
    };
    let others = if matches!(part.layout, Layout::Sampled { .. }) {
        "Averaged over the others' values"
    } else {
        "With the others at their defaults"
    };
    Some(format!(
        "{others}, {} helps {} most at {} and least at {}.",
        part.parameter_name(row.parameter),
        measure.title,
        level(extremes.best)?,
        level(extremes.worst)?
    ))
}

pub fn values(part: &Part, answer: &Answer) -> Vec<String> {
    answer.ranking.iter().take(MOST_SENTENCES).filter_map(|row| extremes(part, row, answer.metric)).collect()
}
