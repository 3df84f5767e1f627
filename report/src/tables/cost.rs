//! Tables that compare single configurations: the cheapest with the best, and named ones with each other.

use coppice_analysis::text::score;
use coppice_analysis::{ALPHA, Cheapest, Comparison};

use super::{gain, optional};
use crate::table::{Align, Cell, Table, Tone};
use crate::text;
use crate::view::View;

/// The dataset with the largest saving comes first.
pub fn cheapest(view: &View, metric: usize) -> Table {
    let part = view.part;
    let mut found: Vec<_> = part.cheapest.iter().filter(|found| found.metric == metric).collect();
    let share = |found: &Cheapest| found.cheapest.cost / found.best.cost;
    found.sort_by(|a, b| share(a).total_cmp(&share(b)));
    let row = |found: &&Cheapest| {
        let name = Cell::new(&part.datasets[found.dataset].name).link(view.dataset_id(found.dataset, metric));
        let both = [found.best, found.cheapest];
        let (scores, costs) =
            (both.map(|priced| score(priced.score, None)), both.map(|priced| text::number(priced.cost)));
        [name]
            .into_iter()
            .chain(scores.into_iter().chain([text::number(found.noise)]).chain(costs).map(Cell::new))
            .collect()
    };
    let headings =
        part.cost().into_iter().flat_map(|cost| ["Best", "Cheapest"].map(|which| format!("{which}, {}", cost.unit())));
    let title = format!("The cheapest configuration within noise of the best {}", view.metric(metric));
    Table::new(title, "The largest saving comes first.")
        .named(view.metric_id("cheapest", metric))
        .columns(Align::Prose, ["Dataset"])
        .columns(Align::Right, ["Best, score", "Cheapest, score", "Noise"])
        .columns(Align::Right, headings)
        .rows(found.iter().map(row))
}

/// The largest gain comes first.
pub fn comparisons(view: &View, metric: usize) -> Table {
    let part = view.part;
    let mut found: Vec<_> = part.comparisons.iter().filter(|comparison| comparison.metric == metric).collect();
    found.sort_by(|a, b| a.against.is_some().cmp(&b.against.is_some()).then(b.gain.value.total_cmp(&a.gain.value)));
    let row = |comparison: &Comparison| {
        let (tally, against) =
            (comparison.tally, comparison.against.map_or("defaults", |other| &part.named[other].name));
        let names = [Cell::new(&part.named[comparison.configuration].name), Cell::new(against)];
        let tally = Cell::new(format!("{} / {} / {}", tally.wins, tally.ties, tally.losses));
        let p = optional(comparison.p_holm, text::p_value)
            .tone_if(comparison.p_holm.is_some_and(|p| p < ALPHA), Tone::Strong);
        names.into_iter().chain([tally]).chain(gain(&part.metrics[metric], Some(comparison.gain))).chain([p]).collect()
    };
    let test = if part.only_dataset().is_some() {
        "a corrected t-test over splits"
    } else {
        "Wilcoxon's signed-rank test over datasets"
    };
    let caption = format!("A positive gain favours the first. p is from {test}, with Holm's correction.");
    Table::new(format!("Named configurations, on {}", view.metric(metric)), caption)
        .named(view.metric_id("comparisons", metric))
        .columns(Align::Prose, ["Configuration", "Against"])
        .columns(Align::Right, ["Won / tied / lost", "Mean gain", "95% interval", "p"])
        .rows(found.into_iter().map(row))
}
