//! Tables of what tuning gains, and of what to try first.

use coppice_analysis::{Best, Evidence, Gain, Pick, Portfolios, Tally, Worth};

use super::{leading, optional};
use crate::table::{Align, Cell, Table};
use crate::text;
use crate::view::View;

/// The held-out and the optimistic cell of each gain, with as many decimals as the largest of `all` calls for.
fn gain_cells<A: Iterator<Item = Gain>>(
    view: &View,
    metric: usize,
    all: A,
) -> impl Fn([Option<Gain>; 2]) -> [Cell; 4] + use<A> {
    let write = view.column(metric, all.map(|gain| gain.value.abs()).fold(0.0, f64::max));
    move |[a, b]| {
        let (held_out, value) = (|gain: Gain| gain.held_out, |gain: Gain| gain.value);
        [a.and_then(held_out), a.map(value), b.and_then(held_out), b.map(value)].map(|gain| optional(gain, write))
    }
}

const GAIN_HEADINGS: [&str; 5] =
    ["Importance", "Alone, held-out", "Alone, optimistic", "Shapley, held-out", "Shapley, optimistic"];

/// What each parameter is worth, over all datasets or in each cluster.
pub fn worth(view: &View, metric: usize, by_cluster: bool) -> Table {
    let wanted = |own: &&Worth| {
        own.metric == metric && if by_cluster { own.group > 0 && view.has_clusters() } else { own.group == 0 }
    };
    let worth: Vec<_> = view.part.worth.iter().filter(wanted).collect();
    let gains = gain_cells(view, metric, worth.iter().filter_map(|own| own.alone));
    let row = |(index, own): (usize, &&Worth)| {
        let group = by_cluster.then(|| leading(index, || view.group(own.group).to_owned()));
        let named = [Cell::new(&view.part.parameters[own.parameter]), optional(own.importance, text::percent)];
        let range = Cell::new(own.range.as_ref().map_or(text::MISSING, |range| &range.label));
        let gains = gains([own.alone, own.shapley]);
        group.into_iter().chain(named).chain(gains).chain([range]).collect()
    };
    let (name, place) = if by_cluster { ("worth-by-cluster", " in each cluster") } else { ("worth", "") };
    let caption = "Importance is a median over datasets. Gains over the defaults are means, and positive is better.";
    Table::new(format!("What each parameter is worth for {}{place}", view.metric(metric)), caption)
        .named(view.metric_id(name, metric))
        .columns(Align::Left, by_cluster.then_some("Cluster").into_iter().chain(["Parameter"]))
        .columns(Align::Right, GAIN_HEADINGS)
        .columns(Align::Prose, ["Tuning range"])
        .rows(worth.chunk_by(|a, b| a.group == b.group).flat_map(|run| run.iter().enumerate().map(row)))
}

/// What each parameter, and all together, are worth on one dataset.
pub fn of_dataset(view: &View, dataset: usize, metric: usize) -> Table {
    let part = view.part;
    let sets: Vec<_> = part.tunability.iter().filter(|own| (own.dataset, own.metric) == (dataset, metric)).collect();
    let shares: Vec<_> = part.importance.iter().filter(|own| (own.dataset, own.metric) == (dataset, metric)).collect();
    let listed = sets.iter().enumerate().filter(|(index, own)| own.parameters.len() == 1 || index + 1 == sets.len());
    let gains = gain_cells(view, metric, sets.iter().map(|own| own.gain.over(own.unit)));
    let rows = listed.map(|(_, own)| {
        let single = own.parameters.len() == 1;
        let share = shares.iter().find(|share| single && share.parameters == own.parameters);
        let name = if single { view.set(&own.parameters) } else { "all together".to_owned() };
        let gains = gains([Some(own.gain), own.shapley].map(|gain| gain.map(|gain| gain.over(own.unit))));
        [Cell::new(name), optional(share.and_then(|own| own.share), text::percent)].into_iter().chain(gains).collect()
    });
    let table = Table::new("What each parameter is worth here", "Gains are over the defaults, and positive is better.");
    table.columns(Align::Left, ["Parameter"]).columns(Align::Right, GAIN_HEADINGS).rows(rows)
}

/// A dataset's best configuration for each metric.
pub fn best(view: &View, dataset: usize) -> Table {
    let row = |best: &Best| {
        let settings = view
            .parameters(best.node)
            .zip(&best.values)
            .map(|(name, value)| format!("{name} {}", coppice_analysis::text::value(value)));
        let settings = settings.collect::<Vec<_>>().join(", ");
        let write = |score: f64| text::resolved(score, (0.05 * best.score.abs()).max(best.score.abs().min(0.01)));
        vec![
            Cell::new(view.metric(best.metric)),
            Cell::new(if settings.is_empty() { "defaults" } else { &settings }),
            Cell::new(write(best.score)),
            optional(best.defaults_score, write),
        ]
    };
    let table = Table::new("The best configuration", "It was chosen on the test rows, so its score flatters it.");
    let table = table.columns(Align::Left, ["Metric"]).columns(Align::Prose, ["Configuration"]);
    table
        .columns(Align::Right, ["Its score", "Defaults' score"])
        .rows(view.part.best.iter().filter(|own| own.dataset == dataset).map(row))
}

pub fn portfolio(view: &View, portfolios: &Portfolios) -> Table {
    let clusters = portfolios.clusters.iter().zip(1..).filter(|(own, _)| own.used);
    let lists = [(&portfolios.overall, 0)].into_iter().chain(clusters.map(|(own, cluster)| (&own.picks, cluster)));
    let rows = lists.flat_map(|(picks, group)| {
        picks.iter().enumerate().map(move |(index, pick): (usize, &Pick)| {
            vec![
                leading(index, || view.group(group).to_owned()),
                Cell::new((index + 1).to_string()),
                Cell::new(&pick.label),
            ]
        })
    });
    let caption = format!(
        "Picked from {} on {}. A cluster has a list of its own only where that did better on held-out datasets.",
        text::counted(portfolios.candidates, "configuration"),
        text::counted(portfolios.datasets, "dataset")
    );
    let table = Table::new(format!("Configurations to try for {}", view.metric(portfolios.metric)), caption);
    let table = table.named(view.metric_id("portfolio", portfolios.metric)).columns(Align::Left, ["For", "Order"]);
    table.columns(Align::Prose, ["Configuration"]).rows(rows)
}

pub fn evidence(view: &View, portfolios: &Portfolios) -> Table {
    let tally = |own: Tally| Cell::new(format!("{} / {} / {}", own.wins, own.ties, own.losses));
    let row = |own: &Evidence| {
        let regrets =
            [own.regret, own.random_regret, own.defaults_regret].map(|regret| Cell::new(text::resolved(regret, 0.1)));
        let on_halves = own.against_defaults_on_halves.map_or(Cell::new(text::MISSING), tally);
        let tallies = [tally(own.against_defaults), on_halves, tally(own.against_random)];
        [Cell::new(own.fits.to_string())].into_iter().chain(regrets).chain(tallies).collect()
    };
    let caption = "Mean normalised regret, then wins / ties / losses over datasets. On halves, the best fit is chosen \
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
