//! Unclipped effects: what a parameter or a combination does to a metric over a group of datasets.

use coppice_analysis::{Scenario, Verdict};

use super::cube::Cube;
use super::{Figure, ZERO, panel_width, panels, parameter_axis, quantiles};
use crate::chart::palette::{BLUE, GREY, INK};
use crate::chart::{Anchor, Axis, Canvas, ColourScale, Font, Key, Path, Pen, Plot, Point, WIDE};
use crate::text;
use crate::view::{View, style};

const MEAN: Pen = Pen::new(BLUE, 2.0);
const MOST_BARS: usize = 20;
/// Beyond these, single deltas give way to bands.
const MOST_DOTS: usize = 2500;
const MOST_DOTTED_LEVELS: usize = 130;
const MOST_NAMED_DATASETS: usize = 14;
const MOST_NAMED_LEVELS: usize = 30;
const BANDS: usize = 125;

/// The axis of a scenario's levels, in the thesis's order, and whether a line may join them.
pub(super) fn level_axis(view: &View, scenario: &Scenario) -> (Axis, bool) {
    let (names, count) = (view.parameters(scenario.node).collect::<Vec<_>>(), scenario.levels.len());
    let labels = (0..count).map(|level| short_label(scenario, level));
    match &names[..] {
        [name] => parameter_axis(name, labels, scenario.axes[0].first().map(|step| &step.low)),
        _ if count <= MOST_NAMED_LEVELS && names.len() <= 3 => (Axis::names(names.join(", "), labels), false),
        _ => {
            let title = format!("{} levels, from low values of every parameter to high", text::count(count as u64));
            (Axis::between(title, -0.5, count as f64 - 0.5).whole(), false)
        }
    }
}

pub(super) fn short_label(scenario: &Scenario, level: usize) -> String {
    scenario.steps(level).map(|step| &*step.short).collect::<Vec<_>>().join(", ")
}

/// Spells out the ends of each axis whose ticks are rules, because its values differ between datasets.
fn rules_note<'a>(view: &View, scenarios: impl IntoIterator<Item = &'a Scenario>) -> String {
    let axes = scenarios.into_iter().flat_map(|scenario| view.parameters(scenario.node).zip(&scenario.axes));
    let ends =
        axes.filter(|(_, steps)| steps.iter().any(|step| step.label != step.short)).filter_map(|(name, steps)| {
            Some(format!("{name} runs from ({}) to ({})", steps.first()?.label, steps.last()?.label))
        });
    let ends = ends.collect::<Vec<_>>().join("; ");
    if ends.is_empty() { ends } else { format!(" Values depend on the dataset: {ends}.") }
}

fn means(scenario: &Scenario) -> impl Iterator<Item = Point> + Clone {
    scenario.levels.iter().enumerate().map(|(index, level)| (index as f64, level.unclipped_mean))
}

fn intervals(scenario: &Scenario) -> Vec<(f64, f64, f64)> {
    let levels = scenario.levels.iter().enumerate();
    levels.filter_map(|(index, level)| level.interval.map(|(low, high)| (index as f64, low, high))).collect()
}

/// A mean with a spread around it: a line in a band where the places are ordered, and dots on whiskers where not.
fn draw_mean(plot: &mut Plot, means: impl Iterator<Item = Point> + Clone, spans: &[(f64, f64, f64)], ordered: bool) {
    plot.horizontal(0.0, ZERO);
    if ordered && spans.len() != 1 {
        plot.band(spans, BLUE, 0.16);
        plot.canvas.stroke(&plot.line(means.clone()), MEAN);
    } else {
        let mut whiskers = Path::default();
        for &(x, low, high) in spans {
            whiskers.down(plot.at((x, low)), plot.y(high) - plot.y(low));
        }
        plot.canvas.stroke(&whiskers, Pen::new(BLUE, 12.0).faded(0.2));
    }
    plot.canvas.stroke(&plot.dots(means), Pen::new(BLUE, if ordered { 4.5 } else { 8.0 }).round());
}

fn mean_panels(view: &View, scenarios: &[&Scenario], width: f64) -> Option<Canvas> {
    let spans = scenarios.iter().flat_map(|own| intervals(own)).flat_map(|span| [span.1, span.2]);
    let values = scenarios.iter().flat_map(|own| means(own)).map(|point| point.1).chain(spans);
    let y = view.delta_axis("Change", scenarios.first()?.metric, values);
    panels(scenarios.iter().map(|scenario| {
        let (x, ordered) = level_axis(view, scenario);
        let mut plot = Plot::new((width, 170.0), x, y.clone(), &[]);
        draw_mean(&mut plot, means(scenario), &intervals(scenario), ordered);
        if let Some(extremes) = scenario.unclipped_extremes {
            plot.canvas.ring(plot.at((extremes.best as f64, scenario.levels[extremes.best].unclipped_mean)), INK);
        }
        plot.canvas
    }))
}

fn mean_caption(view: &View, scenarios: &[&Scenario], metric: usize) -> String {
    let interval = scenarios.iter().any(|own| !intervals(own).is_empty());
    format!(
        "Mean change from the baseline{}. {} The ring marks the best value.{}",
        if interval { ", with its 95% bootstrap interval over datasets" } else { "" },
        view.direction(metric),
        rules_note(view, scenarios.iter().copied())
    )
}

fn singles<'a>(view: &View<'a>, group: usize, metric: usize) -> Vec<&'a Scenario> {
    let scenarios = view.nodes_of_size(1).filter_map(|node| view.part.scenario(group, node, metric));
    scenarios.filter(|scenario| !scenario.levels.is_empty()).collect()
}

/// Each parameter alone, over all datasets.
pub fn overview(view: &View, metric: usize) -> Option<Figure> {
    let scenarios = singles(view, 0, metric);
    let canvas = mean_panels(view, &scenarios, panel_width(scenarios.len()))?;
    let title = format!("What each parameter does to {}", view.metric(metric));
    Some(Figure::new(view.metric_id("effects", metric), title, mean_caption(view, &scenarios, metric), canvas))
}

/// Each parameter alone, with a line for each cluster.
pub fn by_cluster(view: &View, metric: usize) -> Option<Figure> {
    let overall = Some(singles(view, 0, metric)).filter(|_| view.has_clusters())?;
    let clusters = |node| (1..view.part.groups.len()).filter_map(move |group| view.part.scenario(group, node, metric));
    let values = overall.iter().flat_map(|all| clusters(all.node)).flat_map(means).map(|point| point.1);
    let y = view.delta_axis("Change", metric, values);
    let lines = panels(overall.iter().map(|all| {
        let (x, ordered) = level_axis(view, all);
        let mut plot = Plot::new((panel_width(overall.len()), 190.0), x, y.clone(), &[]);
        plot.horizontal(0.0, ZERO);
        for scenario in clusters(all.node) {
            // A cluster's steps are among those of all datasets, under the same rule or with the same value.
            let place = |(level, mean): Point| {
                let own = scenario.steps(level as usize).next()?;
                let same_steps = scenario.axes[0].len() == all.axes[0].len();
                let found = || all.axes[0].iter().position(|step| step.short == own.short || step.low == own.low);
                Some((if same_steps { level } else { found()? as f64 }, mean))
            };
            let points: Vec<_> = means(scenario).filter_map(place).collect();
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
    let canvas = Canvas::flow(lines.width, [Canvas::legend(lines.width, &view.cluster_legend()), lines]);
    let title = format!("Each parameter's effect on {}, by cluster", view.metric(metric));
    let caption = format!("Mean change from the baseline. {}{}", view.direction(metric), rules_note(view, overall));
    Some(Figure::new(view.metric_id("effects-by-cluster", metric), title, caption, canvas))
}

/// How far each node moves the metric, over all datasets.
pub fn sizes(view: &View, metric: usize) -> Option<Figure> {
    let scenarios = (1..view.part.nodes.len()).filter_map(|node| view.part.scenario(0, node, metric));
    let mut bars: Vec<_> = scenarios.filter_map(|own| Some((own, own.permutation?.median_range))).collect();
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
    let x = view.delta_axis("Median range", metric, [1.1 * bars.first()?.1]).starting_at_zero();
    let y = Axis::names("", bars.iter().map(|bar| view.node(bar.0.node))).reversed();
    let legend = [(Key::Area(BLUE, 1.0), "datasets agree on its shape"), (Key::Area(GREY, 0.7), "agreement not shown")];
    let mut plot = Plot::new((WIDE, 24.0 * bars.len() as f64), x, y, &legend);
    for (row, (scenario, range)) in bars.into_iter().enumerate() {
        let (start, end) = (plot.at((0.0, row as f64)), plot.x(range));
        let pen = if scenario.verdict == Verdict::Consistent {
            Pen::new(BLUE, 14.0)
        } else {
            Pen::new(GREY, 14.0).faded(0.7)
        };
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
        let caption = mean_caption(view, &[scenario], metric);
        return Vec::from_iter(mean_panels(view, &[scenario], WIDE).map(|c| figure("mean", "Mean effect", caption, c)));
    }
    let labels = scenario.axes.iter().map(|steps| steps.iter().map(|step| step.short.clone()).collect());
    let mut cube = Cube {
        axes: view.parameters(scenario.node).zip(labels).collect(),
        cells: scenario.levels.iter().map(|level| (&level.steps[..], level.unclipped_mean)).collect(),
        best: &scenario.levels[scenario.unclipped_extremes.map_or(0, |extremes| extremes.best)].steps,
    };
    let caption = "The line is the mean over the other parameters, and the band runs from the worst of their settings \
                   to the best.";
    let profiles = profiles(view, scenario, &cube).map(|canvas| {
        figure(
            "profiles",
            "Each parameter within the combination",
            format!("{caption} {}", view.direction(metric)),
            canvas,
        )
    });
    let measure = &view.part.metrics[metric];
    let (factor, unit) = if measure.relative { (100.0, " (%)") } else { (1.0, "") };
    cube.cells.iter_mut().for_each(|cell| cell.1 *= factor);
    let title = format!("Mean change in {}{unit}", measure.title);
    let map =
        cube.draw(&ColourScale::diverging(title, cube.values(), measure.higher_is_better)).map(|(canvas, note)| {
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
    let y = view.delta_axis("Change", scenario.metric, cube.values());
    panels(cube.axes.iter().enumerate().map(|(axis, (name, labels))| {
        let (x, ordered) = parameter_axis(name, labels.iter(), scenario.axes[axis].first().map(|step| &step.low));
        let mut plot = Plot::new((panel_width(cube.axes.len()), 140.0), x, y.clone(), &[]);
        let profile = cube.profile(axis);
        let spans: Vec<_> = profile.iter().map(|&(x, [low, _, high])| (x, low, high)).collect();
        draw_mean(&mut plot, profile.iter().map(|&(x, [_, mean, _])| (x, mean)), &spans, ordered);
        plot.canvas
    }))
}

/// Every dataset's deltas: the thesis's figures 5.14 and 5.15.
pub fn deltas(view: &View, scenario: &Scenario) -> Figure {
    let dots: usize = scenario.series.iter().map(|series| series.deltas.len()).sum();
    let few = dots <= MOST_DOTS && scenario.levels.len() <= MOST_DOTTED_LEVELS;
    let (canvas, how) = if few { delta_dots(view, scenario) } else { delta_bands(view, scenario) };
    let caption =
        format!("Each dataset's change from its own baseline, unclipped. {} {how}", view.direction(scenario.metric));
    Figure::new(format!("{}-deltas", view.scenario_id(scenario)), "Delta plot", caption, canvas)
}

fn delta_dots(view: &View, scenario: &Scenario) -> (Canvas, String) {
    let named = scenario.series.len() <= MOST_NAMED_DATASETS;
    let name = |dataset: usize| &*view.part.datasets[dataset].name;
    let style_of =
        |index: usize| if named { style(index + 1) } else { view.dataset_style(scenario.series[index].dataset) };
    let key = |index: usize| (Key::Marker(style_of(index).0, style_of(index).1), name(scenario.series[index].dataset));
    let legend = match (named, scenario.group) {
        (true, _) => (0..scenario.series.len()).map(key).collect(),
        (false, 0) => view.cluster_legend(),
        (false, _) => Vec::new(),
    };
    let values = scenario.series.iter().flat_map(|series| &series.deltas).map(|delta| delta.1);
    let (x, ordered) = level_axis(view, scenario);
    let mut plot = Plot::new((WIDE, 260.0), x, view.delta_axis("Change", scenario.metric, values), &legend);
    plot.horizontal(0.0, ZERO);
    let marked = named && scenario.levels.len() <= MOST_NAMED_LEVELS;
    for (index, series) in scenario.series.iter().enumerate() {
        let points: Vec<_> = series.deltas.iter().map(|&(level, delta)| plot.at((level as f64, delta))).collect();
        let (shape, colour) = style_of(index);
        plot.canvas.with_tip(name(series.dataset), |canvas| {
            if ordered {
                canvas.stroke(&Path::through(points.iter().copied()), Pen::new(colour, 1.2).faded(0.6));
            }
            if marked {
                points.iter().for_each(|&point| canvas.marker(point, shape, 3.4, colour));
            } else {
                canvas
                    .stroke(&Path::dots(points), Pen::new(colour, if ordered { 3.0 } else { 4.2 }).round().faded(0.75));
            }
        });
    }
    (plot.canvas, if named { "" } else { "Point at a mark for the dataset's name." }.to_owned())
}

fn delta_bands(view: &View, scenario: &Scenario) -> (Canvas, String) {
    let count = scenario.levels.len();
    let pooled = count.div_ceil(BANDS);
    let mut bins = vec![Vec::new(); count.div_ceil(pooled)];
    for &(level, delta) in scenario.series.iter().flat_map(|series| &series.deltas) {
        bins[level / pooled].push(delta);
    }
    let bins: Vec<_> = bins.into_iter().enumerate().filter_map(|(bin, own)| Some((bin, quantiles(own)?))).collect();
    let edges = |bin: usize| [bin * pooled, ((bin + 1) * pooled).min(count)].map(|level| level as f64 - 0.5);
    let y = view.delta_axis("Change", scenario.metric, bins.iter().flat_map(|bin| bin.1));
    let median = Pen::new(BLUE, 1.5);
    let legend =
        [(Key::Line(median), "median"), (Key::Area(BLUE, 0.38), "middle half"), (Key::Area(BLUE, 0.14), "5% to 95%")];
    let mut plot = Plot::new((WIDE, 260.0), level_axis(view, scenario).0, y, &legend);
    for (low, high, opacity) in [(0, 4, 0.14), (1, 3, 0.28)] {
        let spans: Vec<_> = bins.iter().flat_map(|(bin, own)| edges(*bin).map(|x| (x, own[low], own[high]))).collect();
        plot.band(&spans, BLUE, opacity);
    }
    plot.horizontal(0.0, ZERO);
    plot.canvas.stroke(&plot.line(bins.iter().flat_map(|(bin, own)| edges(*bin).map(|x| (x, own[2])))), median);
    let how =
        if pooled > 1 { format!("each step pools {pooled} neighbouring levels") } else { "bands show them".to_owned() };
    (plot.canvas, format!("There are too many to draw one by one, so {how}."))
}
