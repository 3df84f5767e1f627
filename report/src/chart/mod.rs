//! Chart primitives. They know nothing of studies: numbers and labels go in, and SVG or PDF comes out.

mod axis;
mod canvas;
mod heat;
pub mod palette;
mod path;
mod pdf;
mod plot;
mod style;
mod svg;

pub use self::axis::{Axis, extent};
pub use self::canvas::Canvas;
pub use self::heat::{ColourScale, HeatMap, Side};
pub use self::path::{Path, Point, Shape};
pub use self::plot::{Key, Plot};
pub use self::style::{Anchor, Font, Pen, shorten};

/// The width of a figure that fills the text column.
pub const WIDE: f64 = 840.0;
/// The widths of figures that stand two and three abreast.
pub const HALF: f64 = 420.0;
pub const THIRD: f64 = 280.0;
