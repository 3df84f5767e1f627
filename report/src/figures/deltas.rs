//! Every dataset's deltas in one scenario: the thesis's figures 5.14 and 5.15.

use coppice_analysis::{Level, Scenario};

use super::effects::{MOST_NAMED_LEVELS, level_axis};
use super::{Figure, ZERO, quantiles};
use crate::chart::palette::{BLUE, SERIES};
use crate::chart::{Canvas, Key, Path, Pen, Plot, Shape};
use crate::view::{View, style};

/// Beyond these, single deltas give way to bands.
const MOST_DOTS: usize = 2500;
const MOST_DOTTED_LEVELS: usize = 130;
const MOST_NAMED_DATASETS: usize = 14;
const BANDS: usize = 125;

pub fn plot(view: &View, scenario: &Scenario) -> Figure {
    let dots: usize = scenario.series.iter().map(|series| series.deltas.len()).sum();
    let few = dots <= MOST_DOTS && scenario.levels.len() <= MOST_DOTTED_LEVELS;
    let (canvas, how) = if few { as_dots(view, scenario) } else { as_bands(view, scenario) };
    let caption = format!("Each dataset's gain over its own baseline, unclipped. Higher is better. {how}");
    Figure::new(format!("{}-deltas", view.scenario_id(scenario)), "Each dataset's gains", caption, canvas)
}

fn as_dots(view: &View, scenario: &Scenario) -> (Canvas, String) {
    // Where levels are too close for shapes, only the colours tell datasets apart.
    let roomy = scenario.levels.len() <= MOST_NAMED_LEVELS;
    let named = scenario.series.len() <= if roomy { MOST_NAMED_DATASETS } else { SERIES.len() };
    let marked = named && roomy;
    let name = |dataset: usize| &*view.part.datasets[dataset].name;
    let style_of =
        |index: usize| if named { style(index + 1) } else { view.dataset_style(scenario.series[index].dataset) };
    let key = |index: usize| (Key::Marker(style_of(index).0, style_of(index).1), name(scenario.series[index].dataset));
    let mut legend: Vec<_> = match (named, scenario.group) {
        (true, _) => (0..scenario.series.len()).map(key).collect(),
        (false, 0) => view.cluster_legend(),
        (false, _) => Vec::new(),
    };
    for (key, _) in legend.iter_mut().filter(|_| !marked) {
        if let Key::Marker(shape, _) = key {
            *shape = Shape::Circle;
        }
    }
    let gain = |delta: f64| view.part.metrics[scenario.metric].gain_of(delta);
    let values = scenario.series.iter().flat_map(|series| &series.deltas).map(|&(_, delta)| gain(delta));
    let (x, ordered) = level_axis(view, scenario);
    let mut plot = Plot::new((view.widths.wide, 260.0), x, view.gain_axis("Gain", scenario.metric, values), &legend);
    plot.horizontal(0.0, ZERO);

    for (index, series) in scenario.series.iter().enumerate() {
        let points: Vec<_> = series.deltas.iter().map(|&(level, delta)| plot.at((level as f64, gain(delta)))).collect();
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

/// Runs of levels to draw as one, and what they have in common. Levels of equal mean rank are ordered by their first
/// parameter alone, so cutting through such a run would draw that parameter's effect as a saw.
fn pools(scenario: &Scenario) -> (Vec<usize>, String) {
    let count = scenario.levels.len();
    let rank = |level: &Level| level.steps.iter().sum::<usize>();
    let runs: Vec<_> = scenario.levels.chunk_by(|a, b| rank(a) == rank(b)).map(<[_]>::len).collect();
    if count <= BANDS {
        (vec![1; count], "bands show them".to_owned())
    } else if runs.len() <= BANDS {
        (runs, "each step pools the levels whose parameters have the same mean rank".to_owned())
    } else {
        let pooled = count.div_ceil(BANDS);
        (
            scenario.levels.chunks(pooled).map(<[_]>::len).collect(),
            format!("each step pools {pooled} neighbouring levels"),
        )
    }
}

fn as_bands(view: &View, scenario: &Scenario) -> (Canvas, String) {
    let (sizes, how) = pools(scenario);
    let bin_of: Vec<_> = sizes.iter().enumerate().flat_map(|(bin, &size)| std::iter::repeat_n(bin, size)).collect();
    let mut bins = vec![Vec::new(); sizes.len()];
    for &(level, delta) in scenario.series.iter().flat_map(|series| &series.deltas) {
        bins[bin_of[level]].push(view.part.metrics[scenario.metric].gain_of(delta));
    }
    let bins: Vec<_> =
        bins.into_iter().enumerate().filter_map(|(bin, in_bin)| Some((bin, quantiles(in_bin)?))).collect();
    let edges =
        |bin: usize| [bin, bin + 1].map(|edge| bin_of.partition_point(|&level_bin| level_bin < edge) as f64 - 0.5);
    let y = view.gain_axis("Gain", scenario.metric, bins.iter().flat_map(|bin| bin.1));
    let median = Pen::new(BLUE, 1.5);
    let legend =
        [(Key::Line(median), "median"), (Key::Area(BLUE, 0.38), "middle half"), (Key::Area(BLUE, 0.14), "5% to 95%")];
    let mut plot = Plot::new((view.widths.wide, 260.0), level_axis(view, scenario).0, y, &legend);
    for (low, high, opacity) in [(0, 4, 0.14), (1, 3, 0.28)] {
        let spans: Vec<_> = bins
            .iter()
            .flat_map(|(bin, bin_quantiles)| edges(*bin).map(|x| (x, bin_quantiles[low], bin_quantiles[high])))
            .collect();
        plot.band(&spans, BLUE, opacity);
    }
    plot.horizontal(0.0, ZERO);
    plot.canvas.stroke(
        &plot.line(bins.iter().flat_map(|(bin, bin_quantiles)| edges(*bin).map(|x| (x, bin_quantiles[2])))),
        median,
    );
    (plot.canvas, format!("There are too many to draw one by one, so {how}."))
}
