//! A canvas as SVG. Every style is a presentation attribute, so a figure looks the same in the report and as a file.

use maud::{Markup, Render, html};

use super::canvas::{Frame, Mark, printable};
use super::palette::MUTED;
use super::path::Segment;
use super::{Anchor, Canvas, Font, Path};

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

impl Render for Path {
    fn render_to(&self, buffer: &mut String) {
        let mut write = |command: char, numbers: &[f64]| {
            buffer.push(command);
            for (index, &number) in numbers.iter().enumerate() {
                if index > 0 {
                    buffer.push(' ');
                }
                Px(number).render_to(buffer);
            }
        };
        for &segment in &self.0 {
            match segment {
                Segment::Move((x, y)) => write('M', &[x, y]),
                Segment::Line((x, y)) => write('L', &[x, y]),
                Segment::Across(length) => write('h', &[length]),
                Segment::Down(length) => write('v', &[length]),
                Segment::Close => write('z', &[]),
                Segment::Circle { centre: (x, y), radius } => {
                    write('M', &[x - radius, y]);
                    for across in [2.0 * radius, -2.0 * radius] {
                        write('a', &[radius, radius, 0.0, 1.0, 0.0, across, 0.0]);
                    }
                }
            }
        }
    }
}

impl Render for Mark {
    fn render(&self) -> Markup {
        match self {
            Self::Text { at: (x, y), text, font } => {
                let turn =
                    (font.degrees != 0.0).then(|| html! { "rotate(" (Px(font.degrees)) " " (Px(*x)) " " (Px(*y)) ")" });
                let anchor = match font.anchor {
                    Anchor::Start => Some("start"),
                    Anchor::Middle => None,
                    Anchor::End => Some("end"),
                };
                html! {
                    text x=(Px(*x)) y=(Px(y + font.baseline())) text-anchor=[anchor] transform=[turn]
                        font-size=[(font.size != Font::TICK.size).then_some(Px(font.size))]
                        fill=[(font.colour != MUTED).then_some(font.colour)]
                        font-weight=[font.bold.then_some("bold")] { (text) }
                }
            }
            Self::Stroke { path, pen } => html! {
                path d=(path) fill="none" stroke=(pen.colour) stroke-width=(Px(pen.width))
                    stroke-opacity=[pen.opacity] stroke-dasharray=[pen.dashed.then_some("4 3")]
                    stroke-linecap=[pen.round.then_some("round")] {}
            },
            Self::Fill { path, colour, opacity } => html! {
                path d=(path) fill=(colour) fill-opacity=[(*opacity < 1.0).then_some(opacity)] {}
            },
            Self::Outlined { path, fill, pen } => html! {
                path d=(path) fill=(fill) stroke=(pen.colour) stroke-width=(Px(pen.width)) {}
            },
            Self::Group { frame, marks } => {
                let inner = html! { @for mark in marks { (mark) } };
                match frame {
                    Frame::Shifted((x, y)) => {
                        html! { g transform={ "translate(" (Px(*x)) " " (Px(*y)) ")" } { (inner) } }
                    }
                    Frame::Cells { corner: (x, y), cell: (width, height) } => {
                        let transform = format!("matrix({width:.3} 0 0 {height:.3} {x:.1} {y:.1})");
                        html! { g transform=(transform) shape-rendering="crispEdges" { (inner) } }
                    }
                    Frame::Tip(tip) => html! { g { title { (tip) } (inner) } },
                }
            }
        }
    }
}

impl Canvas {
    /// A whole SVG document, which is also valid inside HTML.
    pub fn svg(&self, title: &str) -> Markup {
        let (width, height) = (self.width.ceil(), self.height.ceil());
        html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(Px(width)) height=(Px(height))
                viewBox={ "0 0 " (Px(width)) " " (Px(height)) } role="img" aria-label=(printable(title))
                font-family="Helvetica, Arial, sans-serif" font-size=(Px(Font::TICK.size)) text-anchor="middle"
                fill=(MUTED) stroke-linejoin="round" { @for mark in &self.marks { (mark) } }
        }
    }
}
