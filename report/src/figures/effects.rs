//! Unclipped effects: what a parameter or a combination does to a metric over a group of datasets.

use coppice_analysis::{Layout, Scenario, Step, Verdict};

use super::cube::Cube;
use super::{Figure, MEAN, ZERO, draw_mean, parameter_axis};
use crate::chart::palette::{BLUE, GREY, INK};
use crate::chart::{Anchor, Axis, Canvas, ColourScale, Font, Key, Path, Pen, Plot, Point, Widths};
use crate::text;
use crate::view::{View, style};

const MOST_RULES: usize = 8;
const MOST_BARS: usize = 20;
pub(super) const MOST_NAMED_LEVELS: usize = 30;

/// The axis of a scenario's levels, in the thesis's order, and whether a line may join them.
pub(super) fn level_axis(view: &View, scenario: &Scenario) -> (Axis, bool) {
    let (names, count) = (view.parameters(scenario.node).collect::<Vec<_>>(), scenario.levels.len());
    let labels = (0..count).map(|level| short_label(scenario, level));
    match &names[..] {
        [name] => parameter_axis(name, ticks(&scenario.axes[0]).iter(), scenario.axes[0].first().map(|step| &step.low)),
        _ if count <= MOST_NAMED_LEVELS && names.len() <= 3 => (Axis::names(names.join(", "), labels), false),
        _ => {
            let title = format!("{} levels, from low values to high", text::human_count(count as u64));
            (Axis::between(title, -0.5, count as f64 - 0.5).whole(), false)
        }
    }
}

pub(super) fn short_label(scenario: &Scenario, level: usize) -> String {
    scenario.steps(level).map(text::short_step).collect::<Vec<_>>().join(", ")
}

/// A few steps go by their rules. Among many, a rule such as "step 11" says little, so they go by their values.
fn ticks(steps: &[Step]) -> Vec<String> {
    let range = |step| text::step_range(step).filter(|_| steps.len() > MOST_RULES);
    steps.iter().map(|step| range(step).unwrap_or_else(|| text::short_step(step))).collect()
}

/// Spells out the ends of each axis whose values differ between datasets.
fn rules_note<'a>(view: &View, scenarios: impl IntoIterator<Item = &'a Scenario>) -> String {
    let axes = scenarios.into_iter().flat_map(|scenario| view.parameters(scenario.node).zip(&scenario.axes));
    let varying = axes.filter(|(_, steps)| steps.iter().any(|step| text::step_range(step).is_some()));
    let ends = varying.filter_map(|(name, steps)| {
        Some(format!("{name} runs from {} to {}", text::step(steps.first()?), text::step(steps.last()?)))
    });
    let ends = ends.collect::<Vec<_>>().join("; ");
    if ends.is_empty() { ends } else { format!(" Values depend on the dataset: {ends}.") }
}

/// Each level's mean gain over the baseline.
fn means<'a>(view: &View<'a>, scenario: &'a Scenario) -> impl Iterator<Item = Point> + Clone + use<'a> {
    let measure = &view.part.metrics[scenario.metric];
    scenario.levels.iter().enumerate().map(|(index, level)| (index as f64, measure.gain_of(level.unclipped_mean)))
}

fn intervals(view: &View, scenario: &Scenario) -> Vec<(f64, f64, f64)> {
    let (measure, levels) = (&view.part.metrics[scenario.metric], scenario.levels.iter().enumerate());
    let gains = levels.filter_map(|(index, level)| Some((index as f64, measure.gains_of(level.interval?))));
    gains.map(|(at, (low, high))| (at, low, high)).collect()
}

/// A panel for each scenario, on one scale.
fn mean_figure(view: &View, name: String, title: String, scenarios: &[&Scenario], size: Point) -> Option<Figure> {
    let metric = scenarios.first()?.metric;
    let ends: Vec<_> = scenarios
        .iter()
        .flat_map(|scenario| intervals(view, scenario))
        .flat_map(|(_, low, high)| [low, high])
        .collect();
    let values = scenarios.iter().flat_map(|scenario| means(view, scenario)).map(|(_, mean)| mean);
    let y = view.gain_axis("Gain", metric, values.chain(ends.iter().copied()));
    let panel = |scenario: &&Scenario| {
        let (x, ordered) = level_axis(view, scenario);
        let mut plot = Plot::new(size, x, y.clone(), &[]);
        draw_mean(&mut plot, means(view, scenario), &intervals(view, scenario), ordered);
        if let Some(best) = scenario.unclipped_extremes.and_then(|extremes| means(view, scenario).nth(extremes.best)) {
            plot.canvas.ring(plot.at(best), INK);
        }
        plot.canvas
    };
    let mut legend = vec![(Key::Line(MEAN), "mean over datasets"), (Key::Ring(INK), "best mean")];
    legend.extend((!ends.is_empty()).then_some((Key::Area(BLUE, 0.16), "95% interval")));
    let others = match view.part.layout {
        Layout::Sampled { .. } => "averaged over the other parameters' values",
        _ => "with the other parameters at their defaults",
    };
    let caption = format!(
        "The gain over the baseline, which is the value nearest the default, {others}. Higher is better.{}",
        rules_note(view, scenarios.iter().copied())
    );
    Figure::of_panels(view.widths, name, title, caption, &legend, scenarios.iter().map(panel).collect())
}

/// The scenarios of single parameters, the most important first.
fn singles<'a>(view: &View<'a>, group: usize, metric: usize) -> Vec<&'a Scenario> {
    let nodes = view.part.answers[metric].ranking.iter().filter_map(|row| view.part.node_of(&[row.parameter]));
    let scenarios = nodes.filter_map(|node| view.part.scenario(group, node, metric));
    scenarios.filter(|scenario| !scenario.levels.is_empty()).collect()
}

/// Each parameter alone, over all datasets.
pub fn overview(view: &View, metric: usize) -> Option<Figure> {
    let scenarios = singles(view, 0, metric);
    let title = format!("What each parameter does to {}, one at a time", view.metric(metric));
    mean_figure(view, view.metric_id("effects", metric), title, &scenarios, view.widths.panel(scenarios.len(), 170.0))
}

/// Each parameter alone, with a line for each cluster.
pub fn by_cluster(view: &View, metric: usize) -> Option<Figure> {
    let overall = Some(singles(view, 0, metric)).filter(|_| view.has_clusters())?;
    let clusters = |node| (1..view.part.groups.len()).filter_map(move |group| view.part.scenario(group, node, metric));
    let values = overall
        .iter()
        .flat_map(|all| clusters(all.node))
        .flat_map(|scenario| means(view, scenario))
        .map(|point| point.1);
    let y = view.gain_axis("Gain", metric, values);
    let lines = view.widths.panels(overall.iter().map(|all| {
        let (x, ordered) = level_axis(view, all);
        let mut plot = Plot::new(view.widths.panel(overall.len(), 190.0), x, y.clone(), &[]);
        plot.horizontal(0.0, ZERO);
        for scenario in clusters(all.node) {
            // A cluster's steps are among those of all datasets, under the same rule or with the same value.
            let place = |(level, mean): Point| {
                let step = scenario.steps(level as usize).next()?;
                let same_steps = scenario.axes[0].len() == all.axes[0].len();
                let found = || all.axes[0].iter().position(|known| known.short == step.short || known.low == step.low);
                Some((if same_steps { level } else { found()? as f64 }, mean))
            };
            let points: Vec<_> = means(view, scenario).filter_map(place).collect();
            let (shape, colour) = style(scenario.group);
            if ordered {
                plot.canvas.stroke(&plot.line(points.iter().copied()), Pen::new(colour, 1.5));
            }
            for &point in points.iter().rev().step_by(if ordered { points.len().div_ceil(7).max(1) } else { 1 }) {
                plot.canvas.marker(plot.at(point), shape, 3.4, colour);
            }
        }
        plot.canvas
    }))?;
    let canvas = lines.under_legend(&view.cluster_legend());
    let title = format!("Each parameter's effect on {}, by cluster", view.metric(metric));
    let caption = format!("Mean gain over the baseline. Higher is better.{}", rules_note(view, overall));
    Some(Figure::new(view.metric_id("effects-by-cluster", metric), title, caption, canvas))
}

/// How far each node moves the metric, over all datasets.
pub fn sizes(view: &View, metric: usize) -> Option<Figure> {
    let scenarios = (1..view.part.nodes.len()).filter_map(|node| view.part.scenario(0, node, metric));
    let mut bars: Vec<_> =
        scenarios.filter_map(|scenario| Some((scenario, scenario.permutation?.median_range))).collect();
    let mut caption = "The median, over datasets, of the best level's score less the worst's. A wide range often \
                       means that a poor choice costs much, rather than that tuning gains much."
        .to_owned();
    if bars.len() > MOST_BARS {
        let size = |scenario: &Scenario| view.part.nodes[scenario.node].parameters.len();
        bars.sort_by(|a, b| size(a.0).cmp(&size(b.0)).then(b.1.total_cmp(&a.1)));
        caption += &format!(" {MOST_BARS} of {} are shown: the smallest sets, then the widest ranges.", bars.len());
        bars.truncate(MOST_BARS);
    }
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    // The longest bar leaves room for its label.
    let room = if view.widths == Widths::COLUMN { 1.5 } else { 1.1 };
    let x = view.gain_axis("Median range", metric, [room * bars.first()?.1]).starting_at_zero();
    let y = Axis::names("", bars.iter().map(|bar| view.node(bar.0.node))).reversed();
    let legend = [(Key::Area(BLUE, 1.0), "datasets agree on its shape"), (Key::Area(GREY, 0.7), "agreement not shown")];
    let mut plot = Plot::new((view.widths.wide, 24.0 * bars.len() as f64), x, y, &legend);
    for (row, (scenario, range)) in bars.into_iter().enumerate() {
        let (start, end) = (plot.at((0.0, row as f64)), plot.x(range));
        let pen =
            if scenario.agreement == Verdict::Agree { Pen::new(BLUE, 14.0) } else { Pen::new(GREY, 14.0).faded(0.7) };
        plot.canvas.stroke(Path::default().across(start, end - start.0), pen);
        plot.canvas.text((end + 6.0, start.1), &view.amount(metric, range), Font::TICK.anchored(Anchor::Start));
    }
    let title = format!("How far each parameter and combination moves {}", view.metric(metric));
    Some(Figure::new(view.metric_id("effect-sizes", metric), title, caption, plot.canvas))
}

/// The mean effect of one scenario: a curve for one parameter; a heat map for more, and each one's profile.
pub fn mean(view: &View, scenario: &Scenario) -> Vec<Figure> {
    let (id, metric) = (view.scenario_id(scenario), scenario.metric);
    let figure = |kind, title, caption, canvas| Figure::new(format!("{id}-{kind}"), title, caption, canvas);
    if scenario.axes.len() == 1 {
        let curve =
            mean_figure(view, format!("{id}-mean"), "Mean effect".to_owned(), &[scenario], (view.widths.wide, 170.0));
        return Vec::from_iter(curve.map(|figure| Figure { stacked: Vec::new(), ..figure }));
    }
    let labels = scenario.axes.iter().map(|steps| ticks(steps));
    let mut cube = Cube {
        axes: view.parameters(scenario.node).zip(labels).collect(),
        cells: scenario
            .levels
            .iter()
            .map(|level| (&level.steps[..], view.part.metrics[metric].gain_of(level.unclipped_mean)))
            .collect(),
        best: &scenario.levels[scenario.unclipped_extremes.map_or(0, |extremes| extremes.best)].steps,
    };
    let caption = "The line is the mean over the other parameters, and the band runs from the worst of their settings \
                   to the best.";
    let profiles = profiles(view, scenario, &cube).map(|canvas| {
        figure("profiles", "Each parameter within the combination", format!("{caption} Higher is better."), canvas)
    });
    // A sample fills too few of a map's cells to be read.
    if view.part.is_sampled(scenario.node) {
        return Vec::from_iter(profiles);
    }
    let measure = &view.part.metrics[metric];
    let (factor, unit) = if measure.relative { (100.0, " (%)") } else { (1.0, "") };
    cube.cells.iter_mut().for_each(|cell| cell.1 *= factor);
    let title = format!("Mean gain in {}{unit}", measure.title);
    let map = cube.draw(view.widths, &ColourScale::diverging(title, cube.values())).map(|(canvas, note)| {
        let rules = rules_note(view, [scenario]);
        figure(
            "mean",
            "Mean effect",
            format!("Blue is better than the baseline, and orange is worse.{note}{rules}"),
            canvas,
        )
    });
    map.into_iter().chain(profiles).collect()
}

fn profiles(view: &View, scenario: &Scenario, cube: &Cube) -> Option<Canvas> {
    let y = view.gain_axis("Gain", scenario.metric, cube.values());
    let canvas = view.widths.panels(cube.axes.iter().enumerate().map(|(axis, (name, labels))| {
        let (x, ordered) = parameter_axis(name, labels.iter(), scenario.axes[axis].first().map(|step| &step.low));
        let mut plot = Plot::new(view.widths.panel(cube.axes.len(), 140.0), x, y.clone(), &[]);
        let profile = cube.profile(axis);
        let spans: Vec<_> = profile.iter().map(|&(x, [low, _, high])| (x, low, high)).collect();
        draw_mean(&mut plot, profile.iter().map(|&(x, [_, mean, _])| (x, mean)), &spans, ordered);
        plot.canvas
    }))?;
    Some(canvas.under_legend(&[(Key::Line(MEAN), "mean"), (Key::Area(BLUE, 0.16), "range")]))
}
