//! Findings that compare: cluster with cluster, metric with metric, and the thesis's rule with the permutation test.

use crate::stats::mean;
use crate::text::{count, list};
use crate::{ALPHA, Part, Scenario, Verdict};

/// With more clusters than this, only the most sensitive ones get a sentence.
const MOST_CLUSTERS: usize = 12;

pub fn clusters(part: &Part) -> Vec<String> {
    let Some(clustering) = &part.clustering else { return Vec::new() };
    if clustering.clusters.len() < 2 {
        return vec!["There is one cluster, so there are none to compare.".to_owned()];
    }
    let metric = &part.metrics[0];
    let reach = |group: usize| {
        let scenarios = part.scenarios.iter().filter(|own| own.group == group && own.metric == 0);
        mean(scenarios.filter_map(|own| Some(own.permutation?.median_range)))
    };
    let mut ranked: Vec<_> = (1..part.groups.len()).map(|group| (group, reach(group))).collect();
    ranked.sort_by(|a, b| b.1.unwrap_or(-1.0).total_cmp(&a.1.unwrap_or(-1.0)));
    let mut texts = Vec::new();
    let measured: Vec<_> = ranked.iter().filter(|own| own.1.is_some()).collect();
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
            (count(part.groups[group].datasets.len(), "dataset"), &clustering.clusters[group - 1]);
        let mut text = format!("Cluster {group} ({datasets}) has {}.", cluster.description);
        if let Some(reach) = reach {
            text +=
                &format!(" Averaged over the nodes, its median range of {} is {}.", metric.title, metric.amount(reach));
        }
        let of = |verdict| part.share(|own| own.group == group && own.verdict == verdict).scenarios;
        text += &match (of(Verdict::Consistent), of(Verdict::NotConsistent), of(Verdict::TooFewDatasets)) {
            (0, 0, 0) => " Nothing could be tested in it.".to_owned(),
            (0, 0, _) => " It has too few datasets to support a claim that they agree.".to_owned(),
            (agreed, ..) => {
                let all = count(part.share(|own| own.group == group).scenarios, "scenario");
                format!(" Its datasets agree in {agreed} of {all}.")
            }
        };
        texts.push(text);
    }
    texts
}

/// Metrics have different units, so they are compared on agreement.
pub fn metrics(part: &Part) -> Vec<String> {
    let reaction = |metric: usize| {
        let belongs = move |own: &Scenario| own.group == 0 && own.metric == metric;
        let agreement =
            mean(part.scenarios.iter().filter(|own| belongs(own)).filter_map(|own| own.permutation?.kendall_w));
        Some((&part.metrics[metric].title, part.share(belongs), agreement?))
    };
    let mut ranked: Vec<_> = (0..part.metrics.len()).filter_map(reaction).collect();
    ranked.sort_by(|a, b| b.1.consistent.cmp(&a.1.consistent).then(b.2.total_cmp(&a.2)));
    let [first, .., last] = ranked[..] else { return Vec::new() };
    let lead = match (first.1.consistent, first.2 - last.2 >= 0.005 || first.1.consistent > last.1.consistent) {
        (0, _) => "No metric is shown to react consistently".to_owned(),
        (_, true) => format!("The metric that reacts most consistently is {}, and the least is {}", first.0, last.0),
        (_, false) => "The metrics react alike".to_owned(),
    };
    let each = ranked.iter().map(|(title, share, agreement)| {
        format!("{} of {} for {title} (mean Kendall's W {agreement:.2})", share.consistent, share.scenarios)
    });
    vec![format!("{lead}. The nodes on which the datasets agree number {}.", list(each))]
}

pub fn thesis(part: &Part) -> Vec<String> {
    let counted = part.share(|own| part.in_thesis_tables(own));
    if counted.scenarios == 0 {
        return Vec::new();
    }
    let of_metric = |metric: usize| {
        let significant = part.share(|own| part.in_thesis_tables(own) && own.metric == metric).significant;
        format!("{significant} for {}", part.metrics[metric].title)
    };
    let mut texts = vec![format!(
        "The thesis calls a scenario significant if it passes Levene's test and Kruskal-Wallis rejects. \
         That holds for {} of {}{}: {}.",
        counted.significant,
        count(counted.scenarios, "scenario"),
        if part.groups.len() > 1 { " in the clusters" } else { "" },
        list((0..part.metrics.len()).map(of_metric)),
    )];
    // A lone cluster repeats the group of all datasets.
    let distinct = |own: &Scenario| own.group == 0 || part.groups.len() > 2;
    let number = |keep: &dyn Fn(&Scenario) -> bool| part.share(|own| distinct(own) && keep(own)).scenarios;
    let only_ours = |own: &Scenario| own.verdict == Verdict::Consistent && !own.significant;
    let only_theirs = |own: &Scenario| own.verdict != Verdict::Consistent && own.significant;
    let (ours, theirs, all) = (number(&only_ours), number(&only_theirs), count(number(&|_| true), "scenario"));
    if ours + theirs == 0 {
        texts.push(format!("It never disagrees with the permutation test, over {all} in all groups."));
        return texts;
    }
    let mut text = format!("It disagrees with the permutation test on {} of {all} in all groups.", ours + theirs);
    if ours > 0 {
        let spread = number(&|own| only_ours(own) && own.levene.is_some_and(|test| test.p < ALPHA));
        text += &format!(
            " Consistent but not significant: {ours}, of which {spread} failed Levene's test, as a real effect that \
             widens the spread does."
        );
    }
    if theirs > 0 {
        let unjudged = number(&|own| only_theirs(own) && own.verdict != Verdict::NotConsistent);
        text += &format!(
            " Significant but not consistent: {theirs}, of which {unjudged} had too few datasets for the permutation \
             test. The thesis's rule counts each of a dataset's results as independent evidence."
        );
    }
    texts.push(text);
    texts
}
