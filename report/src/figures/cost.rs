//! Score against cost.

use std::collections::BTreeSet;

use coppice_analysis::{Cost, Priced};

use super::{Figure, ZERO, quantiles};
use crate::chart::palette::{BLUE, GREY, INK, ORANGE};
use crate::chart::{Axis, Key, Path, Pen, Plot, Shape};
use crate::text;
use crate::view::View;

const FRONTIER: Pen = Pen::new(BLUE, 1.8);
/// Shares of the best configuration's cost.
const BUDGETS: [f64; 7] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0];
/// Of the dots that fall in one square of this many pixels a side, one is drawn.
const GRAIN: f64 = 3.0;

fn cost_title(cost: Cost) -> &'static str {
    match cost {
        Cost::Leaves => "Leaves in all trees",
        Cost::Seconds => "Training seconds",
        Cost::Trees => "Trees",
    }
}

/// Every configuration of one dataset.
pub fn of_dataset(view: &View, dataset: usize, metric: usize) -> Option<Figure> {
    let (part, cost) = (view.part, view.part.cost()?);
    let loss = |priced: &Priced| part.metrics[metric].loss(priced.score);
    let mut all: Vec<_> = part.priced(dataset, metric, cost).collect();
    all.get(1)?;
    all.sort_by(|a, b| a.cost.total_cmp(&b.cost).then(loss(a).total_cmp(&loss(b))));
    let defaults = all.iter().find(|priced| priced.node == 0).copied();
    let found = part.cheapest.iter().find(|found| (found.dataset, found.metric) == (dataset, metric));
    // A few very poor scores would flatten all the rest.
    let [.., upper_quartile, _] = quantiles(all.iter().map(loss).collect())?;
    let worst_drawn =
        defaults.iter().chain(found.map(|found| &found.cheapest)).map(loss).fold(upper_quartile, f64::max);
    let total = all.len();
    all.retain(|priced| loss(priced) <= worst_drawn);

    let mut legend =
        vec![(Key::Marker(Shape::Circle, GREY), "configuration"), (Key::Line(FRONTIER), "best at that cost")];
    legend.extend(defaults.map(|_| (Key::Marker(Shape::Square, INK), "defaults")));
    if found.is_some() {
        legend.extend([
            (Key::Marker(Shape::Diamond, ORANGE), "cheapest within noise"),
            (Key::Ring(INK), "best"),
            (Key::Area(BLUE, 0.1), "noise"),
        ]);
    }
    let x = Axis::log_beyond(10.0, cost_title(cost), all.iter().map(|priced| priced.cost));
    let y = Axis::linear(format!("Test {}", view.metric(metric)), all.iter().map(|priced| priced.score));
    let mut plot = Plot::new((view.widths.wide, 240.0), x, y, &legend);
    if let Some(found) = found {
        let worse = if part.metrics[metric].higher_is_better { -found.noise } else { found.noise };
        let (near, far) = (plot.y(found.best.score), plot.y(found.best.score + worse).clamp(plot.top, plot.bottom()));
        plot.canvas.fill(Path::default().rectangle((plot.left, near), plot.width, far - near), BLUE, 0.1);
    }
    let mut taken = BTreeSet::new();
    let places = all.iter().map(|priced| plot.at((priced.cost, priced.score)));
    let dots = Path::dots(places.filter(|&(x, y)| taken.insert([(x / GRAIN) as i32, (y / GRAIN) as i32])));
    plot.canvas.stroke(&dots, Pen::new(GREY, 3.5).round().faded(0.7));
    let mut frontier: Vec<&Priced> = Vec::new();
    for priced in &all {
        frontier.extend(frontier.last().is_none_or(|last| loss(priced) < loss(last)).then_some(priced));
    }
    plot.canvas.stroke(&plot.line(frontier.iter().map(|priced| (priced.cost, priced.score))), FRONTIER);
    if let Some(defaults) = defaults {
        plot.canvas.marker(plot.at((defaults.cost, defaults.score)), Shape::Square, 5.0, INK);
    }
    if let Some(found) = found {
        plot.canvas.marker(plot.at((found.cheapest.cost, found.cheapest.score)), Shape::Diamond, 6.0, ORANGE);
        plot.canvas.ring(plot.at((found.best.cost, found.best.score)), INK);
    }
    let mut caption = view.direction(metric).to_owned();
    if all.len() < total {
        caption += &format!(
            " The worst {} of {} are not drawn.",
            text::human_count((total - all.len()) as u64),
            text::counted(total, "configuration")
        );
    }
    let title = format!("{}: {} against cost", part.datasets[dataset].name, view.metric(metric));
    Some(Figure::new(format!("{}-cost", view.dataset_id(dataset, metric)), title, caption, plot.canvas))
}

/// What is lost, over the datasets, by spending only a share of what the best configuration takes.
pub fn budgets(view: &View, metric: usize) -> Option<Figure> {
    let (part, cost, measure) = (view.part, view.part.cost()?, &view.part.metrics[metric]);
    let shortfalls = |dataset: usize| {
        let best = part.best_of(dataset, metric)?;
        let best_cost = part.datasets[dataset].grids[best.node].cost(best.cell, cost)?;
        Some(BUDGETS.map(|budget| {
            let affordable = part.priced(dataset, metric, cost).filter(|priced| priced.cost <= budget * best_cost);
            let least = affordable.map(|priced| measure.loss(priced.score)).fold(f64::INFINITY, f64::min);
            (least - measure.loss(best.score)) / measure.unit(best.score)
        }))
    };
    let by_dataset: Vec<_> = part.with_results(0).filter_map(shortfalls).collect();
    // A budget that buys nothing on a quarter of the datasets has no upper quartile, and is left out.
    let at_budget = |(index, &budget): (usize, &f64)| {
        let [_, low, median, high, _] = quantiles(by_dataset.iter().map(|shortfalls| shortfalls[index]).collect())?;
        high.is_finite().then_some((budget, [-high, -median, -low]))
    };
    let points: Vec<_> = BUDGETS.iter().enumerate().filter_map(at_budget).collect();
    points.get(1)?;
    let title = format!("Budget, as a share of the best one's {}", cost.unit());
    let x = Axis::steps(title, points.iter().map(|&(budget, _)| coppice_analysis::text::share(budget)));
    let y = view.gain_axis("Gain", metric, points.iter().flat_map(|&(_, quartiles)| quartiles));
    let legend = [(Key::Line(FRONTIER), "median dataset"), (Key::Area(BLUE, 0.16), "middle half")];
    let mut plot = Plot::new((view.widths.wide, 190.0), x, y, &legend);
    let placed = || points.iter().enumerate().map(|(index, &(_, quartiles))| (index as f64, quartiles));
    plot.horizontal(0.0, ZERO);
    plot.band(&Vec::from_iter(placed().map(|(x, [low, _, high])| (x, low, high))), BLUE, 0.16);
    plot.canvas.stroke(&plot.line(placed().map(|(x, [_, median, _])| (x, median))), FRONTIER);
    let caption = "The best score within each budget, against the dataset's best. Higher is better.";
    let title = format!("What a smaller model loses in {}", view.metric(metric));
    Some(Figure::new(view.metric_id("cost", metric), title, caption, plot.canvas))
}
