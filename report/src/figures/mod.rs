//! The figures, and the few shapes that several of them share.

pub mod clusters;
pub mod collection;
pub mod cost;
mod cube;
pub mod dataset;
pub mod deltas;
pub mod effects;
pub mod model;
pub mod tuning;

use coppice_study::Value;

use crate::chart::palette::MUTED;
use crate::chart::{Axis, Canvas, HALF, Key, Pen, THIRD, WIDE};

/// The line at no change.
const ZERO: Pen = Pen::new(MUTED, 1.0);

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
        name: String,
        title: String,
        caption: String,
        legend: &[(Key, &str)],
        each: Vec<Canvas>,
    ) -> Option<Self> {
        let canvas = panels(each.clone())?.under_legend(legend);
        let stacked = [Canvas::legend(each[0].width, legend)].into_iter().chain(each).collect();
        Some(Self { name, title, caption, canvas, stacked })
    }
}

/// The width of each of `count` panels, so that their rows come out full.
fn panel_width(count: usize) -> f64 {
    if matches!(count, 1 | 2 | 4) { HALF } else { THIRD }
}

/// Lays out panels of [`panel_width`]; `None` if there are none.
fn panels(panels: impl IntoIterator<Item = Canvas>) -> Option<Canvas> {
    let panels: Vec<_> = panels.into_iter().collect();
    let first = panels.first()?.width;
    Some(Canvas::flow(if panels.len() == 1 { first } else { WIDE }, panels))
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
