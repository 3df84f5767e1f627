//! Findings that compare: cluster with cluster, metric with metric, and the thesis's rule with the permutation test.

use crate::stats::mean;
use crate::text::{counted, list};
use crate::{ALPHA, Part, Scenario, Verdict};

/// With more clusters than this, only the most sensitive ones get a sentence.
const MOST_CLUSTERS: usize = 12;

pub fn clusters(part: &Part, index: usize) -> Vec<String> {
    let Some(clustering) = &part.clustering else { return Vec::new() };
    if clustering.clusters.len() < 2 {
        return Vec::new();
    }
    let metric = &part.metrics[index];
    let scenarios = |group: usize| (1..part.nodes.len()).filter_map(move |node| part.scenario(group, node, index));
    let reach = |group: usize| mean(scenarios(group).filter_map(|scenario| Some(scenario.permutation?.median_range)));
    let mut ranked: Vec<_> = (1..part.groups.len()).map(|group| (group, reach(group))).collect();
    ranked.sort_by(|a, b| b.1.unwrap_or(-1.0).total_cmp(&a.1.unwrap_or(-1.0)));
    let mut texts = Vec::new();
    let measured: Vec<_> = ranked.iter().filter(|(_, reach)| reach.is_some()).collect();
    if let [first, .., last] = measured[..]
        && first.1 > last.1
    {
        let caution = " The values tried differ between datasets, as the thesis's do with their size, and size also \
                       shapes the clusters: a difference between clusters may come from the grid.";
        let (title, caution) = (&metric.title, if part.grid_varies() { caution } else { "" });
        let (most, least) = (first.0, last.0);
        texts.push(format!("Tuning moves {title} most in cluster {most} and least in cluster {least}.{caution}"));
    }
    for &(group, reach) in ranked.iter().take(MOST_CLUSTERS) {
        let (datasets, cluster) =
            (counted(part.with_results(group).count(), "dataset"), &clustering.clusters[group - 1]);
        let mut text = format!("Cluster {group} ({datasets}) has {}.", cluster.description);
        if let Some(reach) = reach {
            text +=
                &format!(" A set of parameters typically moves {} by {} in it.", metric.title, metric.amount(reach));
        }
        let agreed = scenarios(group).filter(|scenario| scenario.agreement == Verdict::Agree).count();
        if agreed > 0 {
            text += &format!(" Its datasets agree on {agreed} of the {} sets.", scenarios(group).count());
        }
        texts.push(text);
    }
    texts
}

/// Metrics have different units, so they are compared on agreement.
pub fn metrics(part: &Part) -> Vec<String> {
    let sets = part.nodes.len() - 1;
    let agreed = |metric: usize| {
        let scenarios = (1..=sets).filter_map(|node| part.scenario(0, node, metric));
        let agreed = scenarios.filter(|scenario| scenario.agreement == Verdict::Agree).count();
        (&*part.metrics[metric].title, agreed)
    };
    Vec::from_iter(rank_metrics((0..part.metrics.len()).map(agreed).collect(), sets))
}

/// `agreements` has each metric's title, and the number of the `sets` of parameters on which the datasets agree for it.
fn rank_metrics(mut agreements: Vec<(&str, usize)>, sets: usize) -> Option<String> {
    agreements.sort_by_key(|&(_, agreed)| std::cmp::Reverse(agreed));
    let [(_, most @ 1..), .., (_, least)] = agreements[..] else { return None };
    let titles = |times| list(agreements.iter().filter(|&&(_, agreed)| agreed == times).map(|(title, _)| title));
    let lead = match most > least {
        true => format!("The datasets agree most often for {}, and least often for {}", titles(most), titles(least)),
        false => "The datasets agree as often for each metric".to_owned(),
    };
    let each = list(agreements.iter().map(|(title, agreed)| format!("{agreed} for {title}")));
    Some(format!("{lead}. Of the {sets} sets of parameters, they agree on {each}."))
}

pub fn thesis(part: &Part) -> Vec<String> {
    let tally = part.share(|scenario| part.in_thesis_tables(scenario));
    if tally.scenarios == 0 {
        return Vec::new();
    }
    if tally.tested == 0 {
        return vec!["The thesis's rule could not be applied: its tests need three datasets in a group.".to_owned()];
    }
    let of_metric = |metric: usize| {
        let significant =
            part.share(|scenario| part.in_thesis_tables(scenario) && scenario.metric == metric).significant;
        format!("{significant} for {}", part.metrics[metric].title)
    };
    let mut texts = vec![format!(
        "The thesis calls a scenario significant if it passes Levene's test and Kruskal-Wallis rejects. \
         That holds for {} of the {} that could be tested{}: {}.",
        tally.significant,
        counted(tally.tested, "scenario"),
        if part.groups.len() > 1 { " in the clusters" } else { "" },
        list((0..part.metrics.len()).map(of_metric)),
    )];
    // A lone cluster repeats the group of all datasets.
    let distinct = |scenario: &Scenario| scenario.group == 0 || part.groups.len() > 2;
    let number =
        |keep: &dyn Fn(&Scenario) -> bool| part.share(|scenario| distinct(scenario) && keep(scenario)).scenarios;
    let only_ours = |scenario: &Scenario| scenario.agreement == Verdict::Agree && !scenario.significant;
    let only_theirs = |scenario: &Scenario| scenario.agreement != Verdict::Agree && scenario.significant;
    let (ours, theirs, all) = (number(&only_ours), number(&only_theirs), counted(number(&|_| true), "scenario"));
    if ours + theirs == 0 {
        texts.push(format!("It never disagrees with the permutation test, over {all} in all groups."));
        return texts;
    }
    let mut text = format!("It disagrees with the permutation test on {} of {all} in all groups.", ours + theirs);
    if ours > 0 {
        let spread = number(&|scenario| only_ours(scenario) && scenario.levene.is_some_and(|test| test.p < ALPHA));
        text += &format!(
            " Agreed on but not significant: {ours}, of which {spread} failed Levene's test, as a real effect that \
             widens the spread does."
        );
    }
    if theirs > 0 {
        let unjudged = number(&|scenario| only_theirs(scenario) && scenario.agreement != Verdict::NotShown);
        text += &format!(
            " Significant but not agreed on: {theirs}, of which {unjudged} had too few datasets for the permutation \
             test. The thesis's rule counts each of a dataset's results as independent evidence."
        );
    }
    texts.push(text);
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_that_tie_are_named_together() {
        let ranked = |counts: [usize; 3]| rank_metrics(["A", "B", "C"].into_iter().zip(counts).collect(), 7).unwrap();
        assert!(ranked([6, 7, 7]).starts_with("The datasets agree most often for B and C, and least often for A."));
        assert!(ranked([2, 4, 2]).starts_with("The datasets agree most often for B, and least often for A and C."));
    }
}
