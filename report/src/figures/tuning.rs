//! Importance, tunability and the portfolio: their spread over datasets and clusters.

use std::collections::BTreeMap;

use coppice_analysis::{Estimate, Evidence, Gain, Portfolios, Ranked, Tunability, Worth};

use super::{Figure, ZERO, quantiles};
use crate::chart::palette::{BLUE, GREY, INK, MUTED, ORANGE};
use crate::chart::{Axis, Canvas, Key, Path, Pen, Plot, Shape, shorten};
use crate::text;
use crate::view::{View, style};

const MOST_ROWS: usize = 14;
/// Beyond this many datasets their marks are small, and have no names.
const MOST_NAMED_DATASETS: usize = 100;

/// A set of parameters, and each dataset's value for it.
type Row<'a> = (&'a [usize], Vec<(usize, f64)>);

/// Gathers the values of the datasets that are not excluded, with the largest mean first. Of too many sets, the single
/// parameters and then the largest are kept; the text says so.
fn rows<'a>(view: &View, values: impl Iterator<Item = (&'a [usize], usize, f64)>) -> (Vec<Row<'a>>, String) {
    let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (set, dataset, value) in
        values.filter(|&(_, dataset, value)| !view.part.datasets[dataset].excluded && value.is_finite())
    {
        sets.entry(set).or_default().push((dataset, value));
    }
    let mean = |row: &Row| row.1.iter().map(|&(_, value)| value).sum::<f64>() / row.1.len() as f64;
    let mut rows: Vec<Row> = sets.into_iter().collect();
    rows.sort_by(|a, b| mean(b).total_cmp(&mean(a)));
    let (total, mut room) = (rows.len(), MOST_ROWS.saturating_sub(view.part.parameters.len()));
    rows.retain(|row| row.0.len() == 1 || room.checked_sub(1).map(|left| room = left).is_some());
    let note = format!(" Of the combinations, the {} with the least mean are left out.", total - rows.len());
    let note = if rows.len() < total { note } else { String::new() };
    (rows, note)
}

fn values<'a>(rows: &'a [Row]) -> impl Iterator<Item = f64> + 'a {
    rows.iter().flat_map(|row| &row.1).map(|&(_, value)| value)
}

/// A box and a strip of datasets for each row. `beside` gives a second number for a row, which is drawn as a ring.
fn spread(view: &View, rows: &[Row], x: Axis, beside: Option<(&str, &[Option<f64>])>) -> Canvas {
    let median = Pen::new(INK, 2.0);
    let mut legend = vec![
        (Key::Area(GREY, 0.3), "middle half"),
        (Key::Line(median), "median"),
        (Key::Marker(Shape::Diamond, INK), "mean"),
    ];
    legend.extend(beside.map(|(label, _)| (Key::Ring(INK), label)));
    legend.extend(view.cluster_legend());
    let y = Axis::names("", rows.iter().map(|(set, _)| view.set(set))).reversed();
    let mut plot = Plot::new((view.widths.wide, 34.0 * rows.len() as f64), x, y, &legend);
    plot.vertical(0.0, ZERO);
    for (index, (_, points)) in rows.iter().enumerate() {
        let y = plot.y(index as f64);
        let Some([_, low, middle, high, _]) = quantiles(points.iter().map(|&(_, value)| value).collect()) else {
            continue;
        };
        plot.canvas.fill(
            Path::default().rectangle((plot.x(low), y - 12.0), plot.x(high) - plot.x(low), 24.0),
            GREY,
            0.3,
        );
        for &(dataset, value) in points {
            // Steps of the golden ratio spread any number of marks evenly over the row's height.
            let at = (plot.x(value), y - 9.0 + 18.0 * (0.5 + 0.618_034 * dataset as f64).fract());
            let (shape, colour) = view.dataset_style(dataset);
            if points.len() <= MOST_NAMED_DATASETS {
                plot.canvas.with_tip(&view.part.datasets[dataset].name, |canvas| canvas.marker(at, shape, 3.2, colour));
            } else if dataset % points.len().div_ceil(2 * MOST_NAMED_DATASETS) == 0 {
                plot.canvas.marker(at, shape, 2.2, colour);
            }
        }
        plot.canvas.stroke(Path::default().down((plot.x(middle), y - 12.0), 24.0), median);
        if let Some(other) = beside.and_then(|(_, values)| values[index]) {
            plot.canvas.ring((plot.x(other), y), INK);
        }
        let mean = points.iter().map(|&(_, value)| value).sum::<f64>() / points.len() as f64;
        plot.canvas.marker((plot.x(mean), y), Shape::Diamond, 4.6, INK);
    }
    plot.canvas
}

/// The first screen's ranking, for a paper: each parameter's importance, and beside it its gain.
pub fn ranking(view: &View, metric: usize) -> Option<Figure> {
    let rows = &view.part.answers[metric].ranking;
    let whisker = Pen::new(INK, 1.2);
    let panel = |estimate_of: fn(&Ranked) -> Option<Estimate>, axis: &dyn Fn(Vec<f64>) -> Axis| {
        let estimates: Vec<_> =
            rows.iter().enumerate().filter_map(|(index, row)| Some((index as f64, estimate_of(row)?))).collect();
        estimates.first()?;
        let ends = estimates
            .iter()
            .filter_map(|(_, estimate)| estimate.interval)
            .flat_map(|interval| [interval.low, interval.high]);
        let x = axis(estimates.iter().map(|(_, estimate)| estimate.value).chain(ends).chain([0.0]).collect());
        let y = Axis::names("", rows.iter().map(|row| shorten(view.part.parameter_name(row.parameter), 26))).reversed();
        let mut plot = Plot::new((view.widths.half, 24.0 * rows.len() as f64), x, y, &[]);
        for (row, estimate) in estimates {
            plot.canvas.stroke(&plot.line([(0.0, row), (estimate.value, row)]), Pen::new(BLUE, 13.0).faded(0.6));
            if let Some(interval) = estimate.interval {
                plot.canvas.stroke(&plot.line([(interval.low, row), (interval.high, row)]), whisker);
            }
        }
        plot.vertical(0.0, ZERO);
        Some(plot.canvas)
    };
    let gain = if view.part.holds_out(metric) { "Held-out gain" } else { "Optimistic gain" };
    let both = [
        panel(|row| row.importance, &|values| Axis::linear("Importance", values).in_percent()),
        panel(|row| row.gain, &|values| view.gain_axis(gain, metric, values)),
    ];
    Figure::of_panels(
        view.widths,
        view.metric_id("ranking", metric),
        format!("The parameters, ranked for {}", view.metric(metric)),
        "Each one's share of the variance, and what tuning it alone gains over the defaults.".to_owned(),
        &[(Key::Area(BLUE, 0.6), "mean over datasets"), (Key::Line(whisker), "95% interval")],
        both.into_iter().flatten().collect(),
    )
}

pub fn importance(view: &View, metric: usize) -> Option<Figure> {
    let of_metric = view.part.importance.iter().filter(|importance| importance.metric == metric);
    let (rows, note) = rows(
        view,
        of_metric.filter_map(|importance| Some((&importance.parameters[..], importance.dataset, importance.share?))),
    );
    rows.first()?;
    let x = Axis::linear(format!("Share of the variance of {}", view.metric(metric)), values(&rows).chain([0.0]));
    let caption = format!(
        "Each mark is a dataset, and the bar is their median. A set of parameters stands for their interaction alone.{note}"
    );
    let title = format!("Importance for {}", view.metric(metric));
    Some(Figure::new(view.metric_id("importance", metric), title, caption, spread(view, &rows, x.in_percent(), None)))
}

/// Held-out gains where there are any, with the optimistic mean beside them; else the optimistic gains alone.
fn gains(view: &View, metric: usize, pick: impl Fn(&Tunability) -> Option<Gain>) -> Option<(Canvas, String)> {
    let of_metric = view
        .part
        .tunability
        .iter()
        .filter(|tunability| tunability.metric == metric && !view.part.datasets[tunability.dataset].excluded);
    let gains = of_metric.filter_map(|tunability| {
        Some((&tunability.parameters[..], tunability.dataset, pick(tunability)?.over(tunability.unit)))
    });
    // Among many parameters the large sets all gain alike, and their names do not fit.
    let listed = |set: &[usize]| set.len() <= 2 || set.len() == view.part.parameters.len();
    let gains: Vec<_> = gains.filter(|&(set, _, _)| listed(set)).collect();
    let held_out = gains.iter().any(|(_, _, gain)| gain.held_out.is_some());
    let shown = |gain: Gain| if held_out { gain.held_out } else { Some(gain.value) };
    let (rows, note) = rows(view, gains.iter().filter_map(|&(set, dataset, gain)| Some((set, dataset, shown(gain)?))));
    rows.first()?;
    let optimistic = |row: &Row| {
        let values: Vec<_> = gains.iter().filter(|&&(set, _, _)| set == row.0).map(|(_, _, gain)| gain.value).collect();
        Some(values.iter().sum::<f64>() / values.len() as f64).filter(|mean| mean.is_finite())
    };
    let optimistic: Vec<_> = rows.iter().map(optimistic).collect();
    let what = if held_out { "Held-out gain" } else { "Optimistic gain" };
    let x = view.gain_axis(what, metric, values(&rows).chain(optimistic.iter().flatten().copied()));
    let canvas = spread(view, &rows, x, held_out.then_some(("optimistic mean", &optimistic)));
    let unlisted = view.part.parameters.len() > 3 && rows.iter().any(|row| row.0.len() > 1);
    let sets = if unlisted { " Sets between a pair and all the parameters are not drawn." } else { "" };
    Some((canvas, format!("Each mark is a dataset, and the bar is their median.{sets}{note}")))
}

pub fn tunability(view: &View, metric: usize) -> Option<Figure> {
    let (canvas, how) = gains(view, metric, |tunability| Some(tunability.gain))?;
    let caption = format!("What tuning each set of parameters gains over the defaults; positive is better. {how}");
    let title = format!("Tunability of {}", view.metric(metric));
    Some(Figure::new(view.metric_id("tunability", metric), title, caption, canvas))
}

pub fn interaction(view: &View, metric: usize) -> Option<Figure> {
    let (canvas, how) =
        gains(view, metric, |tunability| Some(Gain { value: tunability.interaction?, held_out: None }))?;
    let caption = format!("The gain from tuning a set, less that of the best of its smaller subsets. {how}");
    let title = format!("What tuning together adds to {}", view.metric(metric));
    Some(Figure::new(view.metric_id("interaction", metric), title, caption, canvas))
}

pub fn shapley(view: &View, metric: usize) -> Option<Figure> {
    let (canvas, how) = gains(view, metric, |tunability| tunability.shapley)?;
    let caption = format!("Shapley values, which add up to the gain from tuning every parameter. {how}");
    let title = format!("Each parameter's share of the gain in {}", view.metric(metric));
    Some(Figure::new(view.metric_id("shapley", metric), title, caption, canvas))
}

/// Importance and Shapley values, with a mark for each cluster.
pub fn by_cluster(view: &View, metric: usize) -> Option<Figure> {
    let worth =
        || view.part.worth.iter().filter(|worth| worth.metric == metric && worth.group > 0 && view.has_clusters());
    let clusters = view.part.groups.len() as f64;
    let panel = |pick: &dyn Fn(&Worth) -> Option<f64>, axis: &dyn Fn(Vec<f64>) -> Axis| {
        let values = Some(worth().filter_map(pick).collect::<Vec<_>>()).filter(|values| !values.is_empty())?;
        let y =
            Axis::names("", (0..view.part.parameters.len()).map(|index| view.part.parameter_name(index))).reversed();
        let mut plot = Plot::new(
            (view.widths.half, (8.0 * clusters).clamp(32.0, 64.0) * view.part.parameters.len() as f64),
            axis(values),
            y,
            &[],
        );
        plot.vertical(0.0, ZERO);
        for (worth, value) in worth().filter_map(|worth| Some((worth, pick(worth)?))) {
            let row = worth.parameter as f64 + 0.8 * (worth.group as f64 / clusters - 0.5);
            let (shape, colour) = style(worth.group);
            plot.canvas.stroke(&plot.line([(0.0, row), (value, row)]), Pen::new(colour, 1.0).faded(0.5));
            plot.canvas.marker(plot.at((value, row)), shape, 4.0, colour);
        }
        Some(plot.canvas)
    };
    let shares = |values: Vec<f64>| Axis::linear("Median importance", values.into_iter().chain([0.0])).in_percent();
    let gains = |values| view.gain_axis("Held-out gain", metric, values);
    let both =
        [panel(&|worth| worth.importance, &shares), panel(&|worth| worth.shapley.or(worth.alone)?.held_out, &gains)];
    let both = view.widths.panels(both.into_iter().flatten())?;
    let canvas = both.under_legend(&view.cluster_legend());
    let title = format!("Importance and gain in {}, by cluster", view.metric(metric));
    let caption = "The median share of each parameter's main effect, and the mean of its Shapley value, or in a sample of its gain alone.";
    Some(Figure::new(view.metric_id("worth-by-cluster", metric), title, caption, canvas))
}

/// Where each parameter's best value lies.
pub fn ranges(view: &View, metric: usize) -> Option<Figure> {
    let worth = view.part.worth.iter().filter(|worth| worth.metric == metric && worth.group == 0);
    let ranges: Vec<_> =
        worth.filter_map(|worth| Some((view.part.parameter_name(worth.parameter), worth.range.as_ref()?))).collect();
    let most = ranges.iter().flat_map(|(_, range)| &range.winners).map(|winner| winner.1).max()?;
    let canvas = view.widths.panels(ranges.iter().map(|(name, range)| {
        let numbers = || range.winners.iter().filter_map(|winner| winner.0.as_number());
        let x = match range.values {
            Some(_) => Axis::log_beyond(20.0, *name, numbers()),
            None => Axis::names(*name, range.winners.iter().map(|winner| text::value(&winner.0))),
        };
        let y = Axis::from_zero("Datasets", most as f64).whole();
        let mut plot = Plot::new(view.widths.panel(ranges.len(), 110.0), x, y, &[]);
        if let Some((low, high)) = range.values {
            let width = plot.x(high) - plot.x(low);
            plot.canvas.fill(Path::default().rectangle((plot.x(low), plot.top), width, plot.height), BLUE, 0.1);
        }
        let mut stems = Path::default();
        for (index, (value, count)) in range.winners.iter().enumerate() {
            let top = plot.at((range.values.and(value.as_number()).unwrap_or(index as f64), *count as f64));
            stems.down(top, plot.bottom() - top.1);
        }
        plot.canvas.stroke(&stems, Pen::new(BLUE, if range.values.is_some() { 3.5 } else { 24.0 }));
        plot.canvas
    }))?;
    let caption =
        "The tuning range runs from their 5% to their 95% quantile. It says where to search, and not what to use.";
    let canvas = canvas.under_legend(&[
        (Key::Area(BLUE, 1.0), "best configurations with this value"),
        (Key::Area(BLUE, 0.1), "tuning range"),
    ]);
    let title = format!("The values of the best configurations for {}", view.metric(metric));
    Some(Figure::new(view.metric_id("tuning-ranges", metric), title, caption, canvas))
}

pub fn regret(view: &View, portfolios: &Portfolios) -> Option<Figure> {
    let evidence = Some(&portfolios.evidence).filter(|evidence| !evidence.is_empty())?;
    let column = |pick: fn(&Evidence) -> f64| evidence.iter().map(pick).collect::<Vec<_>>();
    let lines = [
        (Pen::new(BLUE, 2.0), "recommended", column(|after| after.regret)),
        (Pen::new(ORANGE, 1.6).dashed(), "random search", column(|after| after.random_regret)),
        (Pen::new(MUTED, 1.2), "defaults", column(|after| after.defaults_regret)),
    ];
    let x = Axis::steps("Configurations tried", evidence.iter().map(|after| after.fits.to_string()));
    let y = Axis::from_zero(
        "Mean normalised regret",
        lines.iter().flat_map(|(_, _, regrets)| regrets).fold(0.0, |a, &b| b.max(a)),
    );
    let mut plot =
        Plot::new((view.widths.wide, 170.0), x, y, &lines.each_ref().map(|&(pen, name, _)| (Key::Line(pen), name)));
    for (pen, _, values) in lines.iter().rev() {
        let points = || values.iter().enumerate().map(|(index, &regret)| (index as f64, regret));
        plot.canvas.stroke(&plot.line(points()), *pen);
        plot.canvas.stroke(&plot.dots(points()), Pen::new(pen.colour, 5.0).round());
    }
    let title = format!("Regret in {} on held-out datasets", view.metric(portfolios.metric));
    let caption = "0 is a dataset's best configuration, and 1 its worst.";
    Some(Figure::new(view.metric_id("regret", portfolios.metric), title, caption, plot.canvas))
}
