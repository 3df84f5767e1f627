//! How wide figures are drawn. Type keeps its size, so a figure for a narrow place is laid out again, never shrunk.

use super::{Canvas, Point};

/// In pixels.
#[derive(Clone, Copy, PartialEq)]
pub struct Widths {
    /// Of a figure that fills the text column.
    pub wide: f64,
    /// Of figures that stand two and three abreast, where there is room for that.
    pub half: f64,
    pub third: f64,
}

impl Widths {
    /// For the report's own pages.
    pub const PAGE: Self = Self { wide: 840.0, half: 420.0, third: 280.0 };
    /// For one column of a two-column paper, in which the smallest type is then 7.3 points.
    pub const COLUMN: Self = Self { wide: 360.0, half: 360.0, third: 360.0 };

    /// The width of each of `count` panels, so that their rows come out full.
    pub fn panel_width(self, count: usize) -> f64 {
        match count {
            1 => self.half,
            _ if self == Self::COLUMN => self.wide / 2.0,
            2 | 4 => self.half,
            _ => self.third,
        }
    }

    /// The size of each of `count` panels that are `height` high on the page. In a column, ten must still fit a sheet.
    pub fn panel(self, count: usize, height: f64) -> Point {
        (self.panel_width(count), if self == Self::COLUMN && count > 1 { height.min(115.0) } else { height })
    }

    /// Lays panels out in rows; `None` if there are none.
    pub fn panels(self, panels: impl IntoIterator<Item = Canvas>) -> Option<Canvas> {
        let panels: Vec<_> = panels.into_iter().collect();
        let first = panels.first()?.width;
        Some(Canvas::flow(if panels.len() == 1 { first } else { self.wide }, panels))
    }
}
