//! Findings on the group `all`: what matters, by how much, at which values, and what tuning gains.

use crate::stats::{least, median};
use crate::text::{count, list, number};
use crate::tuning::mean_gain;
use crate::{Gain, Part, Scenario, Verdict};

/// A wide study has too many nodes for a sentence each.
const MOST_SENTENCES: usize = 8;

/// A node's scenarios in the group `all`, one for each metric.
fn scenarios(part: &Part, node: usize) -> impl Iterator<Item = &Scenario> + Clone {
    (0..part.metrics.len()).filter_map(move |metric| part.scenario(0, node, metric))
}

/// The median range of the first metric.
fn reach(part: &Part, node: usize) -> Option<f64> {
    Some(part.scenario(0, node, 0)?.permutation?.median_range)
}

/// The nodes of one size, the one that moves the first metric most first.
fn ranked(part: &Part, size: usize) -> Vec<usize> {
    let mut nodes: Vec<_> = (1..part.nodes.len()).filter(|&node| part.nodes[node].parameters.len() == size).collect();
    nodes.sort_by(|&a, &b| reach(part, b).unwrap_or(-1.0).total_cmp(&reach(part, a).unwrap_or(-1.0)));
    nodes
}

/// How far a node moves each metric, and whether the datasets agree on how.
fn effect(part: &Part, node: usize) -> String {
    let name = &part.nodes[node].name;
    let tested: Vec<_> = scenarios(part, node).filter_map(|own| Some((own, own.permutation?))).collect();
    if tested.is_empty() {
        let why = scenarios(part, node).find_map(|own| own.notes.last()).map_or("", |note| note);
        return format!("{name} could not be tested: {}.", why.trim_start_matches("no permutation test: "));
    }
    if tested.iter().all(|(own, _)| own.verdict == Verdict::Flat) {
        return format!("{name} moves no metric on any dataset.");
    }
    let moves = tested.iter().map(|(own, test)| {
        format!("{} by {}", part.metrics[own.metric].title, part.metrics[own.metric].amount(test.median_range))
    });
    let mut text = format!("On the median dataset, {name} moves {}.", list(moves));
    for verdict in [Verdict::Consistent, Verdict::NotConsistent, Verdict::TooFewDatasets] {
        let same = || tested.iter().filter(|(own, _)| own.verdict == verdict);
        let titles = match same().count() {
            all if all > 1 && all == part.metrics.len() => "each of these".to_owned(),
            _ => list(same().map(|(own, _)| &part.metrics[own.metric].title)),
        };
        let Some((_, weakest)) = least(same(), |(_, test)| -test.p_holm) else { continue };
        text += &match verdict {
            Verdict::Consistent => {
                let agreement = list(same().filter_map(|(_, test)| Some(format!("{:.2}", test.kendall_w?))));
                let p = number(weakest.p_holm);
                format!(" The datasets agree on how, for {titles} (Kendall's W {agreement}; corrected p at most {p}).")
            }
            Verdict::NotConsistent => format!(" For {titles}, no pattern common to the datasets is shown."),
            _ => format!(" For {titles}, there are too few datasets to tell whether they agree."),
        };
    }
    text
}

pub fn parameters(part: &Part) -> Vec<String> {
    let nodes = ranked(part, 1);
    let mut texts = Vec::new();
    let measured: Vec<_> =
        nodes.iter().filter_map(|&node| Some((&part.nodes[node].name, reach(part, node)?))).collect();
    if let [(first, most), .., (last, least)] = measured[..]
        && most > least
    {
        texts.push(format!("Tuned alone, {first} moves {} most and {last} least.", part.metrics[0].title));
    }
    texts.extend(nodes.iter().take(MOST_SENTENCES).map(|&node| effect(part, node)));
    if let Some(rest) = nodes.get(MOST_SENTENCES..).filter(|rest| !rest.is_empty()) {
        texts.push(format!("After these come {}.", list(rest.iter().map(|&node| &part.nodes[node].name))));
    }
    texts
}

pub fn combinations(part: &Part) -> Vec<String> {
    let largest = part.nodes.last().map_or(0, |node| node.parameters.len());
    let (metric, mut texts) = (&part.metrics[0], Vec::new());
    for size in (2..=largest).take(MOST_SENTENCES) {
        let nodes = ranked(part, size);
        let Some(&first) = nodes.first() else { continue };
        let is_ahead = nodes.get(1).is_some_and(|&second| reach(part, first) > reach(part, second));
        let (name, title) = (&part.nodes[first].name, &metric.title);
        let lead = format!("Of the {} sets of {size} parameters, {name} moves {title} most. ", nodes.len());
        texts.push(if is_ahead { lead } else { String::new() } + &effect(part, first));
    }
    let typical = |size: usize| {
        let range = median(ranked(part, size).into_iter().filter_map(|node| reach(part, node)))?;
        Some(format!("{} with {}", metric.amount(range), count(size, "parameter")))
    };
    let by_size: Vec<_> = (1..=largest).filter_map(typical).collect();
    if by_size.len() > 1 {
        texts.push(format!("The typical range of {} is {}.", metric.title, list(by_size)));
    }
    texts
}

pub fn values(part: &Part) -> Vec<String> {
    let largest = part.nodes.last().map_or(0, |node| node.parameters.len());
    let together = ranked(part, largest).into_iter().take(usize::from(largest > 1));
    let sentence = |node: usize| {
        // Prefer a metric on which the datasets agree.
        let with_extremes = scenarios(part, node).filter(|own| own.unclipped_extremes.is_some());
        let scenario = least(with_extremes, |own| f64::from(own.verdict != Verdict::Consistent))?;
        let (extremes, metric) = (scenario.unclipped_extremes?, &part.metrics[scenario.metric]);
        let level = |index: usize| {
            let level = &scenario.levels[index];
            let interval = level.interval.filter(|(low, high)| low < high);
            let interval =
                interval.map(|(low, high)| format!(", 95% interval {} to {}", metric.amount(low), metric.amount(high)));
            let sign = if level.unclipped_mean > 0.0 { "+" } else { "" };
            let change = format!("{sign}{}{}", metric.amount(level.unclipped_mean), interval.unwrap_or_default());
            let is_baseline = scenario.series.iter().all(|series| series.baseline == index);
            let names = part.nodes[node].parameters.iter().map(|&own| &part.parameters[own]);
            let settings = names.zip(scenario.steps(index)).map(|(name, step)| format!("{name} {}", step.short));
            let label = if scenario.axes.len() > 1 { list(settings) } else { scenario.label(index) };
            format!("{label} ({})", if is_baseline { "the baseline" } else { &change })
        };
        let name = if scenario.axes.len() > 1 { "the combination" } else { &part.nodes[node].name };
        let (best, worst) = (level(extremes.best), level(extremes.worst));
        let doubt =
            if scenario.verdict == Verdict::Consistent { "" } else { " The datasets are not shown to agree on it." };
        Some(format!(
            "By mean change in {} from the baseline, {name} is best at {best} and worst at {worst}.{doubt}",
            metric.title
        ))
    };
    ranked(part, 1).into_iter().take(MOST_SENTENCES).chain(together).filter_map(sentence).collect()
}

pub fn tuning(part: &Part) -> Vec<String> {
    let mut texts = Vec::new();
    for (index, metric) in part.metrics.iter().enumerate() {
        let whole =
            part.tunability.iter().filter(|own| own.metric == index && own.parameters.len() == part.parameters.len());
        let gains = whole.filter(|own| !part.datasets[own.dataset].excluded).map(|own| own.gain.over(own.unit));
        let Some(Gain { value, held_out }) = mean_gain(gains).filter(|gain| gain.value > 0.0) else { continue };
        let (title, seen) = (&metric.title, metric.amount(value));
        texts.push(match held_out {
            Some(gain) => {
                let (verb, amount) = (if gain < 0.0 { "worsens" } else { "improves" }, metric.amount(gain.abs()));
                format!(
                    "Against the defaults, tuning {verb} {title} by {amount} on held-out rows, on average. \
                     On the rows that chose the configuration it seems to gain {seen}."
                )
            }
            None => format!(
                "Tuning gains {seen} in {title} over the defaults, on the rows that chose it, which flatters it."
            ),
        });
    }
    let metric = &part.metrics[0];
    let worth = || part.worth.iter().filter(|own| own.group == 0 && own.metric == 0);
    let mut shares: Vec<_> = worth().filter_map(|own| Some((own.parameter, own.shapley?.held_out?))).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    if shares.len() > 1 && shares.iter().any(|&(_, gain)| gain != 0.0) {
        let shares =
            list(shares.iter().map(|&(own, gain)| format!("{} {}", part.parameters[own], metric.amount(gain))));
        texts.push(format!("The held-out gain in {} divides into Shapley values of {shares}.", metric.title));
    }
    let ranges: Vec<_> = worth()
        .filter_map(|own| Some(format!("{} {}", part.parameters[own.parameter], own.range.as_ref()?.label)))
        .collect();
    if !ranges.is_empty() {
        texts.push(format!("The best values for {} mostly lie at {}.", metric.title, list(ranges)));
    }
    texts.extend(first_try(part));
    texts
}

fn first_try(part: &Part) -> Option<String> {
    let portfolios = part.portfolios.iter().find(|own| own.metric == 0)?;
    let (first, evidence) = (portfolios.overall.first()?, portfolios.evidence.last()?);
    let [own, defaults, random] = [evidence.regret, evidence.defaults_regret, evidence.random_regret].map(number);
    Some(format!(
        "The configuration to try first for {} is {}. On held-out datasets, {} recommended fits leave a regret of {own} \
         (0 is a dataset's best and 1 its worst), against {defaults} for the defaults and {random} for random search.",
        part.metrics[0].title, first.label, evidence.fits
    ))
}
