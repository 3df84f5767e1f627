//! A drawing surface in pixels, with y running downwards. It keeps its marks, to write them as SVG or as PDF.

use super::palette::{Colour, WHITE};
use super::{Font, Path, Pen, Point, Shape};

#[derive(Clone)]
pub(super) enum Mark {
    Text { at: Point, text: String, font: Font },
    Stroke { path: Path, pen: Pen },
    Fill { path: Path, colour: Colour, opacity: f64 },
    Outlined { path: Path, fill: Colour, pen: Pen },
    Group { frame: Frame, marks: Vec<Mark> },
}

/// What a group does to its marks.
#[derive(Clone)]
pub(super) enum Frame {
    Shifted(Point),
    Cells { corner: Point, cell: Point },
    Tip(String),
}

#[derive(Clone)]
pub struct Canvas {
    pub width: f64,
    pub height: f64,
    pub(super) marks: Vec<Mark>,
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        Self { width, height, marks: Vec::new() }
    }

    /// Lays panels out in rows, as many to a row as fit in `width`.
    pub fn flow(width: f64, panels: impl IntoIterator<Item = Self>) -> Self {
        let (mut canvas, mut corner) = (Self::new(width, 0.0), (0.0, 0.0));
        for panel in panels {
            if corner.0 > 0.0 && corner.0 + panel.width > width + 0.5 {
                corner = (0.0, canvas.height + 8.0);
            }
            canvas.height = canvas.height.max(corner.1 + panel.height);
            canvas.marks.push(Mark::Group { frame: Frame::Shifted(corner), marks: panel.marks });
            corner.0 += panel.width;
        }
        canvas
    }

    /// `at` is the anchor's place, half way up the letters.
    pub fn text(&mut self, at: Point, text: &str, font: Font) {
        self.marks.push(Mark::Text { at, text: printable(text), font });
    }

    pub fn stroke(&mut self, path: &Path, pen: Pen) {
        self.marks.extend((!path.0.is_empty()).then(|| Mark::Stroke { path: path.clone(), pen }));
    }

    pub fn fill(&mut self, path: &Path, colour: Colour, opacity: f64) {
        self.marks.extend((!path.0.is_empty()).then(|| Mark::Fill { path: path.clone(), colour, opacity }));
    }

    pub fn marker(&mut self, at: Point, shape: Shape, radius: f64, colour: Colour) {
        self.marks.push(Mark::Outlined {
            path: Path::marker(at, shape, radius),
            fill: colour,
            pen: Pen::new(WHITE, 0.8),
        });
    }

    /// A hollow marker, which shows on any background.
    pub fn ring(&mut self, at: Point, colour: Colour) {
        self.marks.push(Mark::Outlined {
            path: Path::marker(at, Shape::Circle, 3.6),
            fill: WHITE,
            pen: Pen::new(colour, 1.6),
        });
    }

    /// What `draw` draws shows `tip` under the pointer.
    pub fn with_tip(&mut self, tip: &str, draw: impl FnOnce(&mut Self)) {
        self.group(Frame::Tip(printable(tip)), draw);
    }

    /// What `draw` draws is measured in cells of this size from `corner`, and has sharp edges.
    pub fn in_cells(&mut self, corner: Point, cell: Point, draw: impl FnOnce(&mut Self)) {
        self.group(Frame::Cells { corner, cell }, draw);
    }

    fn group(&mut self, frame: Frame, draw: impl FnOnce(&mut Self)) {
        let mut inner = Self::new(self.width, self.height);
        draw(&mut inner);
        self.marks.push(Mark::Group { frame, marks: inner.marks });
    }
}

/// XML has no way to write most control characters, and one of them makes a file unreadable.
pub(super) fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}
