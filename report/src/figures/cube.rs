//! Heat maps of a value over two or more parameters.

use crate::chart::{Canvas, ColourScale, HeatMap, Side, Widths, extent};

/// A sparse table, such as a random search's, can have more values than there are pixels.
const MOST_CELLS: usize = 40_000;
const MOST_PANELS: usize = 9;

pub struct Cube<'a> {
    /// Each parameter's name and the labels of its values.
    pub axes: Vec<(&'a str, Vec<String>)>,
    /// A position on each axis, and the value there.
    pub cells: Vec<(&'a [usize], f64)>,
    /// The positions of the cell to mark.
    pub best: &'a [usize],
}

impl Cube<'_> {
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.cells.iter().map(|cell| cell.1)
    }

    /// For each position on an axis, the least, mean and greatest value over the other axes.
    pub fn profile(&self, axis: usize) -> Vec<(f64, [f64; 3])> {
        let mut sums = vec![(f64::INFINITY, 0.0, f64::NEG_INFINITY, 0.0); self.axes[axis].1.len()];
        for &(positions, value) in &self.cells {
            let (low, total, high, count) = sums[positions[axis]];
            sums[positions[axis]] = (low.min(value), total + value, high.max(value), count + 1.0);
        }
        let filled = sums.into_iter().enumerate().filter(|&(_, (.., count))| count > 0.0);
        filled.map(|(position, (low, total, high, count))| (position as f64, [low, total / count, high])).collect()
    }

    /// The map over two axes, with every other axis at the position in `held`.
    pub fn slice(&self, [x, y]: [usize; 2], held: &[usize], size: (f64, f64), scale: &ColourScale) -> Option<Canvas> {
        self.panel([x, y], held, None, size, scale)
    }

    fn panel(
        &self,
        [x, y]: [usize; 2],
        held: &[usize],
        heading: Option<String>,
        size: (f64, f64),
        scale: &ColourScale,
    ) -> Option<Canvas> {
        let side = |axis: usize| Side { title: self.axes[axis].0, labels: &self.axes[axis].1 };
        let columns = self.axes[x].1.len();
        let mut cells = vec![None; Some(columns * self.axes[y].1.len()).filter(|&cells| cells <= MOST_CELLS)?];
        let place = |positions: &[usize]| {
            let inside = (0..held.len()).all(|axis| axis == x || axis == y || positions[axis] == held[axis]);
            inside.then(|| positions[y] * columns + positions[x])
        };
        for &(positions, value) in &self.cells {
            if let Some(place) = place(positions) {
                cells[place] = Some(value);
            }
        }
        Some(HeatMap { x: &side(x), y: &side(y), cells, best: place(self.best), heading }.draw(size.0, size.1, scale))
    }

    /// One map for two parameters, and one for each value of a third. Beyond three, the parameters that move the value
    /// least are held where the best cell is. The text says what was held or left out.
    pub fn draw(&self, widths: Widths, scale: &ColourScale) -> Option<(Canvas, String)> {
        let mut shown: Vec<usize> = (0..self.axes.len()).collect();
        let mut note = String::new();
        if shown.len() > 3 {
            let range = |axis| extent(self.profile(axis).iter().map(|step| step.1[1])).map_or(0.0, |(a, b)| b - a);
            let ranges: Vec<f64> = shown.iter().map(|&axis| range(axis)).collect();
            shown.sort_by(|&a, &b| ranges[b].total_cmp(&ranges[a]));
            let setting = |axis: usize| format!("{} {}", self.axes[axis].0, self.axes[axis].1[self.best[axis]]);
            let held: Vec<_> = shown.drain(3..).map(setting).collect();
            note = format!(
                " The parameters that matter least are held at their best in this figure: {}.",
                held.join(", ")
            );
        }
        shown.sort_by_key(|&axis| std::cmp::Reverse((self.axes[axis].1.len(), axis)));
        let mut canvases = match shown[..] {
            [x, y] => {
                let height = (self.axes[y].1.len() as f64 * 30.0).clamp(90.0, 290.0);
                vec![self.slice([x, y], self.best, (widths.wide, height), scale)?]
            }
            [x, y, across] => {
                let (name, labels) = &self.axes[across];
                let every = labels.len().div_ceil(MOST_PANELS);
                if every > 1 {
                    note += &format!(" One value of {name} in {every} is shown.");
                }
                let positions: Vec<_> = (self.best[across] % every..labels.len()).step_by(every).collect();
                let size =
                    (widths.panel_width(positions.len()), (self.axes[y].1.len() as f64 * 26.0).clamp(78.0, 170.0));
                let panel = |&position: &usize| {
                    let mut held = self.best.to_vec();
                    held[across] = position;
                    self.panel([x, y], &held, Some(format!("{name} = {}", labels[position])), size, scale)
                };
                positions.iter().map(panel).collect::<Option<_>>()?
            }
            _ => return None,
        };
        canvases.push(scale.legend(widths.wide));
        Some((Canvas::flow(widths.wide, canvases), note))
    }
}
