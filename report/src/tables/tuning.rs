//! Tables of what tuning gains, and of what to try first.

use coppice_analysis::text::{score, share};
use coppice_analysis::{Answer, Best, Estimate, Evidence, Portfolios, Ranked, Tally, Worth, configuration};

use super::{gain, leading, optional, words};
use crate::table::{Align, Cell, Table};
use crate::text;
use crate::view::View;

fn importance(estimate: Option<Estimate>) -> [Cell; 2] {
    [estimate.map(|importance| share(importance.value)), estimate.and_then(|importance| importance.share_interval())]
        .map(words)
}

fn gain_heading(view: &View, metric: usize) -> &'static str {
    if view.part.holds_out(metric) { "Held-out gain" } else { "Optimistic gain" }
}

/// The first screen's table, for a paper.
pub fn ranking(view: &View, answer: &Answer) -> Table {
    let measure = &view.part.metrics[answer.metric];
    let row = |row: &Ranked| {
        let name = Cell::new(view.part.parameter_name(row.parameter));
        let values = [view.part.chosen_in_words(row), view.part.safe_in_words(row)].map(words);
        let advice = words(row.values.as_ref().map(|values| values.handling.words().to_owned()));
        let rank = words(row.rank.map(|rank| rank.to_string()));
        let cells = [name].into_iter().chain(values).chain([advice]).chain(gain(measure, row.gain)).chain([rank]);
        cells
            .chain(importance(row.importance))
            .chain(row.agreement.map(|agreement| Cell::new(agreement.words())))
            .collect()
    };
    let has_agreement = answer.ranking.iter().any(|row| row.agreement.is_some());
    let caption = "The values to use are safe in any mix. The gain is over the defaults, from tuning a parameter alone, and positive \
         is better. Importance is its share of the variance; equal ranks cannot be told apart.";
    Table::new(format!("The parameters, ranked for {}", measure.title), caption)
        .named(view.metric_id("ranking", answer.metric))
        .columns(Align::Left, ["Parameter", "Start with", "Values to use", "Advice"])
        .columns(
            Align::Right,
            [gain_heading(view, answer.metric), "95% interval", "Rank", "Importance", "95% interval"],
        )
        .columns(Align::Left, has_agreement.then_some("Datasets"))
        .rows(answer.ranking.iter().map(row))
}

/// What each parameter is worth, over all datasets or in each cluster, the most important first.
pub fn worth(view: &View, metric: usize, by_cluster: bool) -> Table {
    let measure = &view.part.metrics[metric];
    let is_wanted = |worth: &&Worth| {
        worth.metric == metric && if by_cluster { worth.group > 0 && view.has_clusters() } else { worth.group == 0 }
    };
    let mut rows: Vec<_> = view.part.worth.iter().filter(is_wanted).collect();
    let size = |worth: &Worth| worth.mean_importance.map_or(-1.0, |importance| importance.value);
    rows.sort_by(|a, b| a.group.cmp(&b.group).then(size(b).total_cmp(&size(a))));
    let error = |worth: &Worth| Some(format!("±{}", measure.rough_amount(worth.lasting?.spread?.standard_error)));
    let shapley = |worth: &Worth| Some(text::with_minus(measure.gain(worth.shapley?.held_out?)));
    let optimistic = |worth: &Worth| Some(measure.gain(worth.alone.filter(|gain| gain.held_out.is_some())?.value));
    type Extra<'a> = (&'a str, &'a dyn Fn(&Worth) -> Option<String>);
    let extras: [Extra; 3] =
        [("Error over splits", &error), ("Optimistic gain", &optimistic), ("Shapley, held-out", &shapley)];
    let extras: Vec<_> =
        extras.into_iter().filter(|(_, cell)| rows.iter().any(|worth| cell(worth).is_some())).collect();
    let row = |(index, worth): (usize, &&Worth)| {
        let mut cells = Vec::from_iter(by_cluster.then(|| leading(index, || view.group(worth.group).to_owned())));
        cells.push(Cell::new(view.part.parameter_name(worth.parameter)));
        cells.extend(importance(worth.mean_importance).into_iter().chain(gain(measure, worth.lasting)));
        cells.extend(extras.iter().map(|(_, cell)| words(cell(worth))));
        cells.push(words(worth.range.as_ref().map(|range| range.label.clone())));
        cells
    };
    let (name, place) = if by_cluster { ("worth-by-cluster", " in each cluster") } else { ("worth", "") };
    let caption = "Means over datasets. A gain is over the defaults, from tuning the parameter alone, and positive is \
                   better. The tuning range holds nine in ten of the datasets' best values: it says where to search, and not what to use.";
    Table::new(format!("What each parameter is worth for {}{place}", view.metric(metric)), caption)
        .named(view.metric_id(name, metric))
        .columns(Align::Left, by_cluster.then_some("Cluster").into_iter().chain(["Parameter"]))
        .columns(Align::Right, ["Importance", "95% interval", gain_heading(view, metric), "95% interval"])
        .columns(Align::Right, extras.iter().map(|&(heading, _)| heading))
        .columns(Align::Prose, ["Tuning range"])
        .rows(rows.chunk_by(|a, b| a.group == b.group).flat_map(|run| run.iter().enumerate().map(row)))
}

/// Each dataset's best score, the largest gain first.
pub fn best(view: &View, metric: usize) -> Table {
    let (part, measure) = (view.part, &view.part.metrics[metric]);
    let gains: Vec<_> = part.gains(metric, &Vec::from_iter(0..part.parameters.len())).collect();
    let gain_of = |best: &Best| gains.iter().find(|gain| gain.dataset == best.dataset).map(|gain| gain.estimate());
    let mut rows: Vec<_> =
        part.best.iter().filter(|best| best.metric == metric).map(|best| (best, gain_of(best))).collect();
    let size = |gain: &Option<Estimate>| gain.map_or(f64::NEG_INFINITY, |gain| gain.value);
    rows.sort_by(|(_, a), (_, b)| size(b).total_cmp(&size(a)));
    let has_intervals = rows.iter().any(|(_, gain)| gain.is_some_and(|gain| gain.interval.is_some()));
    let row = |(best, estimate): (&Best, Option<Estimate>)| {
        let name = Cell::new(&part.datasets[best.dataset].name).link(view.dataset_id(best.dataset, metric));
        let defaults = optional(best.defaults_score, |defaults| score(defaults, Some(best.score)));
        let gain = gain(measure, estimate).into_iter().take(1 + usize::from(has_intervals));
        [name, defaults, Cell::new(score(best.score, best.defaults_score))].into_iter().chain(gain).collect()
    };
    let caption = "The best score flatters itself, since the test rows chose it. Trust the held-out gain.";
    Table::new(format!("Each dataset's test {}", measure.title), if part.holds_out(metric) { caption } else { "" })
        .named(view.metric_id("best", metric))
        .columns(Align::Prose, ["Dataset"])
        .columns(Align::Right, ["Defaults", "Best", gain_heading(view, metric)])
        .columns(Align::Right, has_intervals.then_some("95% interval"))
        .rows(rows.into_iter().map(row))
}

/// For a paper. The report itself has a block to copy for each pick.
pub fn portfolio(view: &View, portfolios: &Portfolios) -> Table {
    let clusters = portfolios.clusters.iter().zip(1..).filter(|(cluster, _)| cluster.used);
    let lists = [(&portfolios.overall, 0)].into_iter().chain(clusters.map(|(cluster, group)| (&cluster.picks, group)));
    let rows = lists.flat_map(|(picks, group)| {
        let shown = picks.iter().filter_map(move |pick| view.part.shown_pick(group, portfolios.metric, pick));
        shown.enumerate().map(move |(index, shown)| {
            vec![
                leading(index, || view.group(group).to_owned()),
                Cell::new((index + 1).to_string()),
                Cell::new(&view.part.datasets[shown.dataset].name),
                Cell::new(configuration::python(&view.part.learner, &shown.params)),
            ]
        })
    });
    let caption = format!(
        "Picked from {} on {}. A cluster has a list of its own only where that did better on held-out datasets.",
        text::counted(portfolios.candidates, "configuration"),
        text::counted(portfolios.datasets, "dataset")
    );
    let table = Table::new(format!("Configurations to try for {}", view.metric(portfolios.metric)), caption);
    let table =
        table.named(view.metric_id("portfolio", portfolios.metric)).columns(Align::Left, ["For", "Order", "As on"]);
    table.columns(Align::Prose, ["Configuration"]).rows(rows)
}

pub fn evidence(view: &View, portfolios: &Portfolios) -> Table {
    let tally = |tally: Tally| Cell::new(format!("{} / {} / {}", tally.wins, tally.ties, tally.losses));
    let row = |evidence: &Evidence| {
        let regrets = [evidence.regret, evidence.random_regret, evidence.defaults_regret]
            .map(|regret| Cell::new(text::resolved(regret, 0.1)));
        let on_halves = evidence.against_defaults_on_halves.map_or(Cell::new(text::MISSING), tally);
        let tallies = [tally(evidence.against_defaults), on_halves, tally(evidence.against_random)];
        [Cell::new(evidence.fits.to_string())].into_iter().chain(regrets).chain(tallies).collect()
    };
    let caption = "Mean regret (0 is a dataset's best configuration, and 1 its worst), then \
                   wins / ties / losses over datasets. On halves, the best fit is chosen \
                   on one half of the test rows and scored on the other, which removes the luck of choosing.";
    let headings = ["Regret", "Random search", "Defaults", "Against defaults", "The same, on halves", "Against random"];
    Table::new(
        format!("How the recommendation for {} did on held-out datasets", view.metric(portfolios.metric)),
        caption,
    )
    .named(view.metric_id("evidence", portfolios.metric))
    .columns(Align::Left, ["Fits"])
    .columns(Align::Right, headings)
    .rows(portfolios.evidence.iter().map(row))
}
