//! Heat maps: one grid of coloured cells, or several that share a colour scale.

use super::palette::{self, Colour, GREY, INK};
use super::{Anchor, Axis, Canvas, Font, Path, Pen, Plot, extent};
use crate::text;

/// Cells of one shade share a path. The number is odd, so that a diverging scale has a shade for no change.
const SHADES: usize = 33;

pub struct ColourScale {
    title: String,
    ramp: &'static [Colour],
    /// The values at the ramp's two ends, in either order.
    ends: (f64, f64),
    /// Whether some values lie beyond the low and the high value.
    overflows: (bool, bool),
}

impl ColourScale {
    /// Light is good. The worst twentieth share the darkest shade, or a few bad cells would flatten all the rest.
    pub fn sequential(title: String, values: impl Iterator<Item = f64>, higher_is_better: bool) -> Self {
        let sign = if higher_is_better { 1.0 } else { -1.0 };
        let mut merits: Vec<f64> = values.map(|value| sign * value).collect();
        let (worst, best) = extent(merits.iter().copied()).unwrap_or((0.0, 1.0));
        let cut = merits.len() / 20;
        let cut = if cut > 0 { *merits.select_nth_unstable_by(cut, f64::total_cmp).1 } else { worst };
        let dark = if cut < best { cut } else { worst };
        let overflows = (higher_is_better && dark > worst, !higher_is_better && dark > worst);
        Self { title, ramp: palette::SEQUENTIAL, ends: (sign * dark, sign * best), overflows }
    }

    /// Blue is above zero and orange is below. The scale reaches the highest value and nine tenths of all.
    pub fn diverging(title: String, values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = extent(values.clone()).unwrap_or_default();
        let mut sizes: Vec<f64> = values.map(f64::abs).collect();
        let most = sizes.len() * 9 / 10;
        let usual = if most > 0 { *sizes.select_nth_unstable_by(most, f64::total_cmp).1 } else { 0.0 };
        let reach = usual.max(high);
        let reach = if reach > 0.0 { reach } else { high.max(-low) };
        Self { title, ramp: palette::DIVERGING, ends: (-reach, reach), overflows: (low < -reach, high > reach) }
    }

    fn shade(&self, value: f64) -> usize {
        let share = if self.ends.0 == self.ends.1 { 0.5 } else { (value - self.ends.0) / (self.ends.1 - self.ends.0) };
        ((share * SHADES as f64) as usize).min(SHADES - 1)
    }

    fn colour(&self, shade: usize) -> Colour {
        palette::blend(self.ramp, shade as f64 / (SHADES - 1) as f64)
    }

    /// The colour bar, with values rising to the right, and the key to the ring on the best cell.
    pub fn legend(&self, width: f64) -> Canvas {
        let (mut canvas, length) = (Canvas::new(width, 44.0), 190.0);
        let left = ((width - length) / 2.0 - 10.0).min(width - length - 112.0);
        let (low, high) = (self.ends.0.min(self.ends.1), self.ends.0.max(self.ends.1));
        canvas.text((left + length / 2.0, 7.0), &self.title, Font::TITLE);
        canvas.in_cells((left, 18.0), (length / SHADES as f64, 9.0), |cells| {
            for index in 0..SHADES {
                let shade = self.shade(low + (high - low) * (index as f64 + 0.5) / SHADES as f64);
                cells.stroke(Path::default().across((index as f64, 0.5), 1.0), Pen::new(self.colour(shade), 1.0));
            }
        });
        let (under, over) = (if self.overflows.0 { "≤ " } else { "" }, if self.overflows.1 { "≥ " } else { "" });
        for (share, prefix) in [(0.0, under), (0.5, ""), (1.0, over)] {
            let label = text::resolved(low + share * (high - low), high - low);
            canvas.text((left + share * length, 36.0), &format!("{prefix}{label}"), Font::TICK);
        }
        canvas.ring((left + length + 30.0, 22.5), INK);
        canvas.text((left + length + 39.0, 22.5), "best in map", Font::LABEL);
        canvas
    }
}

/// One side of a grid.
pub struct Side<'a> {
    pub title: &'a str,
    pub labels: &'a [String],
}

pub struct HeatMap<'a> {
    pub x: &'a Side<'a>,
    pub y: &'a Side<'a>,
    /// Row by row, from the bottom.
    pub cells: Vec<Option<f64>>,
    /// The cell that gets a ring.
    pub best: Option<usize>,
    pub heading: Option<String>,
}

impl HeatMap<'_> {
    pub fn draw(&self, width: f64, height: f64, scale: &ColourScale) -> Canvas {
        let (x, y) = (Axis::steps(self.x.title, self.x.labels), Axis::steps(self.y.title, self.y.labels));
        let mut plot = Plot::with_headroom((width, height), x, y, &[], if self.heading.is_some() { 14.0 } else { 0.0 });
        let (columns, rows) = (self.x.labels.len().max(1), self.y.labels.len().max(1));
        let mut paths = vec![Path::default(); SHADES];
        let mut missing = Path::default();
        for (row, cells) in self.cells.chunks(columns).enumerate() {
            let shades: Vec<_> = cells.iter().map(|cell| cell.map(|value| scale.shade(value))).collect();
            let mut column = 0;
            for run in shades.chunk_by(|a, b| a == b) {
                let path = run[0].map_or(&mut missing, |shade| &mut paths[shade]);
                path.across((column as f64, (rows - row - 1) as f64), run.len() as f64);
                column += run.len();
            }
        }
        let cell = (plot.width / columns as f64, plot.height / rows as f64);
        plot.canvas.in_cells((plot.left, plot.top + cell.1 / 2.0), cell, |cells| {
            for (shade, path) in paths.iter().enumerate() {
                cells.stroke(path, Pen::new(scale.colour(shade), 1.0));
            }
            cells.stroke(&missing, Pen::new(GREY, 0.1));
        });
        if let Some(best) = self.best {
            plot.canvas.ring(plot.at(((best % columns) as f64, (best / columns) as f64)), INK);
        }
        if let Some(heading) = &self.heading {
            let centre = (plot.left + plot.width / 2.0).min(width - Font::LABEL.bold().width(heading) / 2.0);
            plot.canvas.text((centre, 11.0), heading, Font::LABEL.bold().anchored(Anchor::Middle));
        }
        plot.canvas
    }
}
