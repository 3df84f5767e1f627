//! A canvas with two labelled axes and a legend. The margins grow to fit the labels.

use super::axis::Kind;
use super::palette::{Colour, GREY, GRID};
use super::{Anchor, Axis, Canvas, Font, Path, Pen, Point, Shape, shorten};

const LINE_HEIGHT: f64 = 17.0;
/// Names on the y axis take at most this share of a figure's width.
const MOST_FOR_NAMES: f64 = 0.55;
const NAME_LINE: f64 = 12.0;
const SLANT: f64 = 40.0;
const RULE: Pen = Pen::new(GREY, 1.0);

/// The sample beside a legend's label.
#[derive(Clone, Copy)]
pub enum Key {
    Line(Pen),
    Marker(Shape, Colour),
    Ring(Colour),
    Area(Colour, f64),
}

pub struct Plot {
    pub canvas: Canvas,
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    x: Axis,
    y: Axis,
}

impl Plot {
    /// `size` is the width of the whole figure and the height of the area between the axes.
    pub fn new(size: Point, x: Axis, y: Axis, legend: &[(Key, &str)]) -> Self {
        Self::with_headroom(size, x, y, legend, 0.0)
    }

    /// Leaves `headroom` free between the legend and the area.
    pub fn with_headroom(size: Point, x: Axis, mut y: Axis, legend: &[(Key, &str)], headroom: f64) -> Self {
        let lines = (size.1 / y.ticks.len().max(1) as f64 / NAME_LINE) as usize;
        y.ticks.iter_mut().for_each(|(_, label)| *label = fitted(label, MOST_FOR_NAMES * size.0, lines));
        let mut canvas = Canvas::new(size.0, 0.0);
        let title_room = if y.title.is_empty() { 2.0 } else { 22.0 };
        let left = (title_room + widest(&y) + 8.0).round();
        let top = draw_legend(&mut canvas, left.min(70.0), legend) + headroom + 8.0;
        let mut plot = Self { canvas, left, top, width: size.0 - left - 16.0, height: size.1, x, y };
        plot.draw_y_axis();
        plot.draw_x_axis();
        plot
    }

    pub fn x(&self, value: f64) -> f64 {
        self.left + self.width * self.x.share(value)
    }

    pub fn y(&self, value: f64) -> f64 {
        self.top + self.height * (1.0 - self.y.share(value))
    }

    pub fn at(&self, (x, y): Point) -> Point {
        (self.x(x), self.y(y))
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }

    /// A line through points in the axes' units.
    pub fn line(&self, points: impl IntoIterator<Item = Point>) -> Path {
        Path::through(points.into_iter().map(|point| self.at(point)))
    }

    pub fn dots(&self, points: impl IntoIterator<Item = Point>) -> Path {
        Path::dots(points.into_iter().map(|point| self.at(point)))
    }

    /// Shades between a low and a high value at each x.
    pub fn band(&mut self, spans: &[(f64, f64, f64)], colour: Colour, opacity: f64) {
        let lows = spans.iter().map(|&(x, low, _)| (x, low));
        let highs = spans.iter().rev().map(|&(x, _, high)| (x, high));
        self.canvas.fill(&self.line(lows.chain(highs)), colour, opacity);
    }

    pub fn horizontal(&mut self, value: f64, pen: Pen) {
        let start = (self.left, self.y(value));
        self.canvas.stroke(Path::default().across(start, self.width), pen);
    }

    pub fn vertical(&mut self, value: f64, pen: Pen) {
        let start = (self.x(value), self.top);
        self.canvas.stroke(Path::default().down(start, self.height), pen);
    }

    fn draw_y_axis(&mut self) {
        let every = stride(&self.y, self.height, |_| 12.9);
        let mut grid = Path::default();
        for (value, label) in self.y.ticks.iter().step_by(every) {
            let y = self.y(*value);
            let font = if self.y.kind == Kind::Names { Font::LABEL } else { Font::TICK };
            let first = y - NAME_LINE * label.matches('\n').count() as f64 / 2.0;
            for (index, line) in label.lines().enumerate() {
                self.canvas.text((self.left - 7.0, first + NAME_LINE * index as f64), line, font.anchored(Anchor::End));
            }
            if self.y.has_grid() {
                grid.across((self.left, y), self.width);
            }
        }
        self.canvas.stroke(&grid, Pen::new(GRID, 1.0));
        if !self.y.title.is_empty() {
            self.canvas.text((8.0, self.top + self.height / 2.0), &self.y.title, Font::TITLE.turned(-90.0));
        }
    }

    fn draw_x_axis(&mut self) {
        let (bottom, widest) = (self.bottom(), widest(&self.x));
        let level_stride = stride(&self.x, self.width, |label| Font::TICK.width(label) + 7.0);
        let slanted = level_stride > 1 && self.x.kind == Kind::Names;
        let every = if slanted { stride(&self.x, self.width, |_| 16.0) } else { level_stride };
        let (mut marks, mut grid) = (Path::default(), Path::default());
        marks.across((self.left, bottom), self.width);
        for (value, label) in self.x.ticks.iter().step_by(every) {
            let x = self.x(*value);
            marks.down((x, bottom), 4.0);
            if self.x.has_grid() && !self.y.has_grid() {
                grid.down((x, self.top), self.height);
            }
            if slanted {
                self.canvas.text((x + 2.0, bottom + 11.0), label, Font::TICK.anchored(Anchor::End).turned(-SLANT));
            } else {
                let x = x.min(self.canvas.width - Font::TICK.width(label) / 2.0 - 1.0);
                self.canvas.text((x, bottom + 13.0), label, Font::TICK);
            }
        }
        self.canvas.stroke(&grid, Pen::new(GRID, 1.0));
        self.canvas.stroke(&marks, RULE);
        let labels = if slanted { 16.0 + widest * SLANT.to_radians().sin() } else { 20.0 };
        let title = Font::TITLE.shorten(&self.x.title, self.canvas.width - 2.0);
        let half_title = Font::TITLE.width(&title) / 2.0;
        let middle = (self.left + self.width / 2.0).min(self.canvas.width - half_title - 2.0).max(half_title);
        self.canvas.text((middle, bottom + labels + 12.0), &title, Font::TITLE);
        self.canvas.height = bottom + labels + 22.0;
    }
}

impl Canvas {
    pub fn legend(width: f64, legend: &[(Key, &str)]) -> Self {
        let mut canvas = Self::new(width, 0.0);
        canvas.height = draw_legend(&mut canvas, 50.0, legend);
        canvas
    }

    /// Adds a legend that several panels share.
    pub fn under_legend(self, legend: &[(Key, &str)]) -> Self {
        Self::flow(self.width, [Self::legend(self.width, legend), self])
    }
}

fn widest(axis: &Axis) -> f64 {
    axis.ticks.iter().flat_map(|(_, label)| label.lines()).map(|line| Font::TICK.width(line)).fold(0.0, f64::max)
}

/// Breaks a label between words into at most so many lines, and shortens a line that is still wider than `room`.
fn fitted(label: &str, room: f64, most_lines: usize) -> String {
    let mut lines = vec![String::new()];
    for word in label.replace('\n', " ").split_inclusive(' ') {
        let last = lines.len() - 1;
        if !lines[last].is_empty() && lines.len() < most_lines && Font::TICK.width(&(lines[last].clone() + word)) > room
        {
            lines.push(word.to_owned());
        } else {
            lines[last] += word;
        }
    }
    Vec::from_iter(lines.iter().map(|line| Font::TICK.shorten(line.trim_end(), room))).join("\n")
}

/// Every how many ticks a label fits, given the `room` that each needs.
fn stride(axis: &Axis, length: f64, room: impl Fn(&str) -> f64) -> usize {
    let places: Vec<_> = axis.ticks.iter().map(|(value, label)| (axis.share(*value) * length, room(label))).collect();
    let fits = |&every: &usize| {
        let mut pairs = places.iter().step_by(every).zip(places.iter().step_by(every).skip(1));
        pairs.all(|(a, b)| (b.0 - a.0).abs() >= (a.1 + b.1) / 2.0)
    };
    (1..places.len()).find(fits).unwrap_or(places.len().max(1))
}

/// Returns the height that the legend takes.
fn draw_legend(canvas: &mut Canvas, left: f64, legend: &[(Key, &str)]) -> f64 {
    let (mut x, mut y) = (left, LINE_HEIGHT / 2.0);
    for &(key, label) in legend {
        let label = Font::LABEL.shorten(&shorten(label, 44), canvas.width - left - 22.0);
        let width = 22.0 + Font::LABEL.width(&label);
        if x > left && x + width > canvas.width {
            (x, y) = (left, y + LINE_HEIGHT);
        }
        match key {
            Key::Line(pen) => canvas.stroke(Path::default().across((x, y), 17.0), pen),
            Key::Marker(shape, colour) => canvas.marker((x + 10.0, y), shape, 4.5, colour),
            Key::Ring(colour) => canvas.ring((x + 10.0, y), colour),
            Key::Area(colour, opacity) => {
                canvas.fill(Path::default().rectangle((x + 3.0, y - 5.0), 14.0, 10.0), colour, opacity);
            }
        }
        canvas.text((x + 22.0, y), &label, Font::LABEL);
        x += width + 14.0;
    }
    if legend.is_empty() { 0.0 } else { y + LINE_HEIGHT / 2.0 }
}
