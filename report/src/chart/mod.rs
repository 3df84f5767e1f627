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
mod typeface;
mod widths;

pub use self::axis::{Axis, extent};
pub use self::canvas::Canvas;
pub use self::heat::{ColourScale, HeatMap, Side};
pub use self::path::{Path, Point, Shape};
pub use self::plot::{Key, Plot};
pub use self::style::{Anchor, Font, Pen, shorten};
pub use self::widths::Widths;
