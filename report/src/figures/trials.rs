//! The figure of another tool's trials.

use coppice_analysis::trials::{Effect, Trials};

use super::compare::ends;
use super::{Figure, ZERO};
use crate::chart::palette::BLUE;
use crate::chart::{Axis, Path, Pen, Plot, Shape, Widths};

const ROW: f64 = 18.0;

pub fn effects(trials: &Trials, widths: Widths) -> Option<Figure> {
    let width = if widths == Widths::COLUMN { widths.wide } else { widths.half };
    let panel = |effect: &Effect| {
        let x = Axis::between(format!("Trials beaten, by {}", effect.name), 0.0, 1.0).in_percent();
        let y = Axis::names("", effect.levels.iter().map(|level| &level.label)).reversed();
        let mut plot = Plot::new((width, ROW * effect.levels.len() as f64), x, y, &[]);
        plot.vertical(0.5, ZERO);
        for (index, level) in effect.levels.iter().enumerate() {
            let (middle, [low, high]) = (plot.y(index as f64), ends(&level.beats).map(|end| plot.x(end)));
            plot.canvas.stroke(Path::default().across((low, middle), high - low), Pen::new(BLUE, 1.6));
            plot.canvas.marker((plot.x(level.beats.value), middle), Shape::Circle, 4.0, BLUE);
        }
        plot.canvas
    };
    let caption = format!(
        "The share of the other trials that a trial with these values beats on {}, with its 95% interval. Further right \
         is better.",
        trials.measure.title
    );
    let panels = trials.effects.iter().filter(|effect| !effect.levels.is_empty()).map(panel).collect();
    Figure::of_panels(widths, "effects".to_owned(), "What each value does".to_owned(), caption, &[], panels)
}
