//! Chart primitives. They know nothing of studies: numbers and labels go in, and SVG comes out.
//!
//! Every style is a presentation attribute, so a figure looks the same in the report and as a file of its own.

mod axis;
mod canvas;
mod heat;
pub mod palette;
mod plot;

pub use self::axis::{Axis, extent};
pub use self::canvas::{Anchor, Canvas, Font, Path, Pen, Point, Shape, shorten};
pub use self::heat::{ColourScale, HeatMap, Side};
pub use self::plot::{Key, Plot};

/// The width of a figure that fills the text column.
pub const WIDE: f64 = 840.0;
/// The widths of figures that stand two and three abreast.
pub const HALF: f64 = 420.0;
pub const THIRD: f64 = 280.0;
