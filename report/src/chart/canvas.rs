//! A drawing surface in pixels, with y running downwards.

use maud::{Markup, PreEscaped, Render, html};

use super::palette::{Colour, INK, MUTED, WHITE};

pub type Point = (f64, f64);

/// A length, written to a tenth of a pixel. A report holds millions, and `format!` would take most of its time.
struct Px(f64);

impl Render for Px {
    fn render_to(&self, buffer: &mut String) {
        fn digits(number: u32, buffer: &mut String) {
            if number >= 10 {
                digits(number / 10, buffer);
            }
            buffer.push(char::from(b'0' + (number % 10) as u8));
        }
        // The cast saturates and turns NaN into 0, so no input can write anything but digits.
        let tenths = (self.0.abs() * 10.0 + 0.5) as u32;
        if self.0 < 0.0 && tenths > 0 {
            buffer.push('-');
        }
        digits(tenths / 10, buffer);
        if !tenths.is_multiple_of(10) {
            buffer.push('.');
            digits(tenths % 10, buffer);
        }
    }
}

#[derive(Clone, Copy)]
pub enum Shape {
    Circle,
    Square,
    Up,
    Diamond,
    Down,
    Right,
}

impl Shape {
    /// Six shapes against seven colours, so that 42 series differ in one or the other.
    pub fn series(index: usize) -> Self {
        [Self::Circle, Self::Square, Self::Up, Self::Diamond, Self::Down, Self::Right][index % 6]
    }
}

/// The data of one `<path>`. Many marks share a path, which keeps files small and pages quick.
#[derive(Clone, Default)]
pub struct Path(String);

impl Path {
    fn push(&mut self, command: char, numbers: &[f64]) -> &mut Self {
        self.0.push(command);
        for (index, &number) in numbers.iter().enumerate() {
            if index > 0 {
                self.0.push(' ');
            }
            Px(number).render_to(&mut self.0);
        }
        self
    }

    pub fn through(points: impl IntoIterator<Item = Point>) -> Self {
        Self::with_gaps(points.into_iter().map(Some))
    }

    /// A line that breaks wherever a point is missing.
    pub fn with_gaps(points: impl IntoIterator<Item = Option<Point>>) -> Self {
        let (mut path, mut command) = (Self::default(), 'M');
        for point in points {
            if let Some((x, y)) = point {
                path.push(command, &[x, y]);
            }
            command = if point.is_some() { 'L' } else { 'M' };
        }
        path
    }

    /// Strokes of no length, which a round pen draws as dots.
    pub fn dots(points: impl IntoIterator<Item = Point>) -> Self {
        let mut path = Self::default();
        for point in points {
            path.across(point, 0.0);
        }
        path
    }

    pub fn across(&mut self, (x, y): Point, length: f64) -> &mut Self {
        self.push('M', &[x, y]).push('h', &[length])
    }

    pub fn down(&mut self, (x, y): Point, length: f64) -> &mut Self {
        self.push('M', &[x, y]).push('v', &[length])
    }

    pub fn rectangle(&mut self, corner: Point, width: f64, height: f64) -> &mut Self {
        self.across(corner, width).push('v', &[height]).push('h', &[-width]).push('z', &[])
    }

    fn marker((x, y): Point, shape: Shape, radius: f64) -> Self {
        let corners: &[Point] = match shape {
            Shape::Circle => {
                let mut path = Self::default();
                let half = |sign: f64| [radius, radius, 0.0, 1.0, 0.0, 2.0 * radius * sign, 0.0];
                path.push('M', &[x - radius, y]).push('a', &half(1.0)).push('a', &half(-1.0));
                return path;
            }
            Shape::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Shape::Diamond => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            Shape::Up => &[(0.0, -1.3), (1.25, 0.9), (-1.25, 0.9)],
            Shape::Down => &[(0.0, 1.3), (1.25, -0.9), (-1.25, -0.9)],
            Shape::Right => &[(1.3, 0.0), (-0.9, 1.25), (-0.9, -1.25)],
        };
        let mut path = Self::through(corners.iter().map(|(dx, dy)| (x + dx * radius, y + dy * radius)));
        path.push('z', &[]);
        path
    }
}

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: Colour,
    width: f64,
    opacity: Option<f64>,
    dashed: bool,
    round: bool,
}

impl Pen {
    pub const fn new(colour: Colour, width: f64) -> Self {
        Self { colour, width, opacity: None, dashed: false, round: false }
    }

    pub const fn round(self) -> Self {
        Self { round: true, ..self }
    }

    pub const fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    pub const fn faded(self, opacity: f64) -> Self {
        Self { opacity: Some(opacity), ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy)]
pub struct Font {
    size: f64,
    colour: Colour,
    anchor: Anchor,
    bold: bool,
    degrees: f64,
}

impl Font {
    pub const TICK: Self = Self { size: 11.0, colour: MUTED, anchor: Anchor::Middle, bold: false, degrees: 0.0 };
    pub const TITLE: Self = Self { size: 12.0, colour: INK, ..Self::TICK };
    pub const LABEL: Self = Self { colour: INK, anchor: Anchor::Start, ..Self::TICK };

    pub const fn anchored(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    pub const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub const fn turned(self, degrees: f64) -> Self {
        Self { degrees, ..self }
    }

    /// An estimate from the letter widths of DejaVu Sans. Linux falls back on it where it has nothing like Helvetica,
    /// and it is the wider of the two.
    pub fn width(self, text: &str) -> f64 {
        let em = |letter: char| match letter {
            'i' | 'j' | 'l' | 'I' | 'J' | ' ' | '.' | ',' | ':' | '/' => 0.31,
            'f' | 't' | 'r' | '-' | '(' | ')' => 0.39,
            'c' | 's' | 'z' | '_' => 0.53,
            'w' | 'M' | '+' | '−' | '=' | '<' | '>' | '≤' | '≥' => 0.84,
            'm' | 'W' | '%' | '…' | '\u{2e80}'.. => 1.0,
            'A'..='Z' => 0.72,
            _ => 0.635,
        };
        text.chars().map(em).sum::<f64>() * self.size * if self.bold { 1.13 } else { 1.0 }
    }
}

/// Cuts the middle out of a long label: names of related datasets often differ only at one end.
pub fn shorten(text: &str, most: usize) -> String {
    let letters: Vec<char> = text.chars().collect();
    if letters.len() <= most {
        return text.to_owned();
    }
    let tail = most / 3;
    letters[..most - tail - 1].iter().chain(&['…']).chain(&letters[letters.len() - tail..]).collect()
}

/// Text for SVG. XML has no way to write most control characters, and one of them makes a file unreadable.
struct Text<'a>(&'a str);

impl Render for Text<'_> {
    fn render_to(&self, buffer: &mut String) {
        let unfit = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        self.0.replace(unfit, " ").render_to(buffer);
    }
}

pub struct Canvas {
    pub width: f64,
    pub height: f64,
    body: String,
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        Self { width, height, body: String::new() }
    }

    /// Lays panels out in rows, as many to a row as fit in `width`.
    pub fn flow(width: f64, panels: impl IntoIterator<Item = Self>) -> Self {
        let (mut canvas, mut corner) = (Self::new(width, 0.0), (0.0, 0.0));
        for panel in panels {
            if corner.0 > 0.0 && corner.0 + panel.width > width + 0.5 {
                corner = (0.0, canvas.height + 8.0);
            }
            canvas.height = canvas.height.max(corner.1 + panel.height);
            let shift = html! { "translate(" (Px(corner.0)) " " (Px(corner.1)) ")" };
            canvas.add(html! { g transform=(shift) { (PreEscaped(panel.body)) } });
            corner.0 += panel.width;
        }
        canvas
    }

    fn add(&mut self, markup: Markup) {
        self.body.push_str(&markup.0);
    }

    /// `at` is the anchor's place, half way up the letters.
    pub fn text(&mut self, at: Point, text: &str, font: Font) {
        let turn =
            (font.degrees != 0.0).then(|| html! { "rotate(" (Px(font.degrees)) " " (Px(at.0)) " " (Px(at.1)) ")" });
        let anchor = match font.anchor {
            Anchor::Start => Some("start"),
            Anchor::Middle => None,
            Anchor::End => Some("end"),
        };
        self.add(html! {
            text x=(Px(at.0)) y=(Px(at.1 + 0.35 * font.size)) text-anchor=[anchor] transform=[turn]
                font-size=[(font.size != Font::TICK.size).then_some(Px(font.size))]
                fill=[(font.colour != MUTED).then_some(font.colour)]
                font-weight=[font.bold.then_some("bold")] { (Text(text)) }
        });
    }

    pub fn stroke(&mut self, path: &Path, pen: Pen) {
        if !path.0.is_empty() {
            self.add(html! {
                path d=(PreEscaped(&path.0)) fill="none" stroke=(pen.colour) stroke-width=(Px(pen.width))
                    stroke-opacity=[pen.opacity] stroke-dasharray=[pen.dashed.then_some("4 3")]
                    stroke-linecap=[pen.round.then_some("round")] {}
            });
        }
    }

    pub fn fill(&mut self, path: &Path, colour: Colour, opacity: f64) {
        if !path.0.is_empty() {
            let opacity = (opacity < 1.0).then_some(opacity);
            self.add(html! { path d=(PreEscaped(&path.0)) fill=(colour) fill-opacity=[opacity] {} });
        }
    }

    pub fn marker(&mut self, at: Point, shape: Shape, radius: f64, colour: Colour) {
        self.outlined(at, shape, radius, (colour, WHITE), 0.8);
    }

    /// A hollow marker, which shows on any background.
    pub fn ring(&mut self, at: Point, colour: Colour) {
        self.outlined(at, Shape::Circle, 3.6, (WHITE, colour), 1.6);
    }

    fn outlined(&mut self, at: Point, shape: Shape, radius: f64, (fill, line): (Colour, Colour), width: f64) {
        let path = Path::marker(at, shape, radius);
        self.add(html! { path d=(PreEscaped(path.0)) fill=(fill) stroke=(line) stroke-width=(Px(width)) {} });
    }

    /// What `draw` draws shows `tip` under the pointer.
    pub fn with_tip(&mut self, tip: &str, draw: impl FnOnce(&mut Self)) {
        self.wrap(draw, |inner| html! { g { title { (Text(tip)) } (inner) } });
    }

    /// What `draw` draws is measured in cells of this size from `corner`, and has sharp edges.
    pub fn in_cells(&mut self, corner: Point, cell: Point, draw: impl FnOnce(&mut Self)) {
        let transform = format!("matrix({:.3} 0 0 {:.3} {:.1} {:.1})", cell.0, cell.1, corner.0, corner.1);
        self.wrap(draw, |inner| html! { g transform=(transform) shape-rendering="crispEdges" { (inner) } });
    }

    fn wrap(&mut self, draw: impl FnOnce(&mut Self), around: impl FnOnce(Markup) -> Markup) {
        let mut inner = Self::new(self.width, self.height);
        draw(&mut inner);
        self.add(around(PreEscaped(inner.body)));
    }

    /// A whole SVG document, which is also valid inside HTML.
    pub fn finish(self, title: &str) -> Markup {
        let (width, height) = (self.width.ceil(), self.height.ceil());
        html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(Px(width)) height=(Px(height))
                viewBox={ "0 0 " (Px(width)) " " (Px(height)) } role="img" aria-label=(Text(title))
                font-family="Helvetica, Arial, sans-serif" font-size=(Px(Font::TICK.size)) text-anchor="middle"
                fill=(MUTED) stroke-linejoin="round" { (PreEscaped(self.body)) }
        }
    }
}
