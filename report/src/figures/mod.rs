//! The figures, and the few shapes that several of them share.

pub mod answer;
pub mod card;
pub mod clusters;
pub mod collection;
pub mod compare;
pub mod cost;
mod cube;
pub mod dataset;
pub mod deltas;
pub mod effects;
pub mod model;
pub mod trials;
pub mod tuning;

use coppice_study::Value;

use crate::chart::palette::{BLUE, MUTED};
use crate::chart::{Axis, Canvas, Key, Path, Pen, Plot, Point, Widths};

/// The line at no change.
const ZERO: Pen = Pen::new(MUTED, 1.0);
const MEAN: Pen = Pen::new(BLUE, 2.0);

pub struct Figure {
    /// Of its file, without the extension.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub canvas: Canvas,
    /// Its legend and panels one by one, to stand in for it on a narrow screen. Most figures have none.
    pub stacked: Vec<Canvas>,
}

impl Figure {
    fn new(name: String, title: impl Into<String>, caption: impl Into<String>, canvas: Canvas) -> Self {
        Self { name, title: title.into(), caption: caption.into(), canvas, stacked: Vec::new() }
    }

    /// Panels under one legend, which a narrow screen stacks; `None` if there are none.
    fn of_panels(
        widths: Widths,
        name: String,
        title: String,
        caption: String,
        legend: &[(Key, &str)],
        each: Vec<Canvas>,
    ) -> Option<Self> {
        let canvas = widths.panels(each.clone())?.under_legend(legend);
        let stacked = [Canvas::legend(each[0].width, legend)].into_iter().chain(each).collect();
        Some(Self { name, title, caption, canvas, stacked })
    }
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

/// An axis with one place for each value of a parameter, and whether a line may join those places.
fn parameter_axis(name: &str, labels: impl Iterator<Item = impl AsRef<str>>, sample: Option<&Value>) -> (Axis, bool) {
    let ordered = sample.and_then(Value::as_number).is_some();
    (if ordered { Axis::steps(name, labels) } else { Axis::names(name, labels) }, ordered)
}

/// The 5%, 25%, 50%, 75% and 95% quantiles, by linear interpolation; `None` without values.
fn quantiles(mut values: Vec<f64>) -> Option<[f64; 5]> {
    let last = values.len().checked_sub(1)?;
    values.sort_unstable_by(f64::total_cmp);
    Some([0.05, 0.25, 0.5, 0.75, 0.95].map(|share| {
        let position = share * last as f64;
        let (below, above) = (values[position as usize], values[(position as usize + 1).min(last)]);
        below + (above - below) * position.fract()
    }))
}
