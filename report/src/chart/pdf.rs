//! A canvas as a PDF of one page.

use std::collections::BTreeSet;

use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};

use super::canvas::{Frame, Mark};
use super::palette::Colour;
use super::path::Segment;
use super::typeface::{Typeface, deflate};
use super::{Anchor, Canvas, Font, Path, Pen, Point};

/// A figure of a column's width is then 240 points wide, as a column of a two-column paper is.
const POINTS_PER_PIXEL: f32 = 2.0 / 3.0;
/// The control points of a quarter circle's Bézier curve lie this many radii along its tangents.
const QUARTER_CIRCLE: f64 = 0.5523;

impl Canvas {
    pub fn pdf(&self, title: &str) -> Vec<u8> {
        let [width, height] = [self.width, self.height].map(|pixels| pixels.ceil() as f32 * POINTS_PER_PIXEL);
        let mut painter = Painter {
            content: Content::new(),
            opacities: BTreeSet::new(),
            typefaces: [Typeface::regular(), Typeface::bold()],
        };
        painter.content.transform([POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height]);
        painter.content.set_line_join(LineJoinStyle::RoundJoin);
        self.marks.iter().for_each(|mark| painter.mark(mark));

        let mut next = Ref::new(1);
        let [catalogue, pages, page, contents, about] = [(); 5].map(|()| next.bump());
        let mut pdf = Pdf::new();
        // pdfLaTeX warns of any later version.
        pdf.set_version(1, 4);
        pdf.catalog(catalogue).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        pdf.document_info(about).title(TextStr(title));
        pdf.stream(contents, &deflate(&painter.content.finish())).filter(Filter::FlateDecode);
        let used = painter.typefaces.iter().filter(|typeface| typeface.is_used());
        let fonts: Vec<_> =
            used.map(|typeface| (Name(typeface.name.as_bytes()), typeface.embed(&mut pdf, &mut next))).collect();
        let mut page = pdf.page(page);
        page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(contents);
        let mut resources = page.resources();
        resources.fonts().pairs(fonts);
        let mut states = resources.ext_g_states();
        for percent in painter.opacities {
            let (name, alpha) = (opacity_name(percent), f32::from(percent) / 100.0);
            states.insert(Name(name.as_bytes())).dict().pair(Name(b"CA"), alpha).pair(Name(b"ca"), alpha);
        }
        states.finish();
        resources.finish();
        page.finish();
        pdf.finish()
    }
}

fn opacity_name(percent: u8) -> String {
    format!("Opacity{percent}")
}

/// To a hundredth of a pixel. As in SVG, NaN becomes 0.
fn length(pixels: f64) -> f32 {
    (pixels * 100.0).round() as i32 as f32 / 100.0
}

struct Painter {
    content: Content,
    /// The percentages that were used.
    opacities: BTreeSet<u8>,
    /// Regular and bold.
    typefaces: [Typeface; 2],
}

impl Painter {
    fn mark(&mut self, mark: &Mark) {
        self.content.save_state();
        match mark {
            Mark::Text { at, text, font } => self.text(*at, text, *font),
            Mark::Stroke { path, pen } => {
                self.pen(*pen);
                self.path(path).stroke();
            }
            Mark::Fill { path, colour, opacity } => {
                self.opacity(*opacity);
                self.filling(*colour);
                self.path(path).fill_nonzero();
            }
            Mark::Outlined { path, fill, pen } => {
                self.pen(*pen);
                self.filling(*fill);
                self.path(path).fill_nonzero_and_stroke();
            }
            Mark::Group { frame, marks } => {
                let ((x, y), (across, down)) = match *frame {
                    Frame::Shifted(corner) => (corner, (1.0, 1.0)),
                    Frame::Cells { corner, cell } => (corner, cell),
                    Frame::Tip(_) => ((0.0, 0.0), (1.0, 1.0)),
                };
                self.content.transform([across as f32, 0.0, 0.0, down as f32, length(x), length(y)]);
                marks.iter().for_each(|mark| self.mark(mark));
            }
        }
        self.content.restore_state();
    }

    fn opacity(&mut self, opacity: f64) {
        let percent = (100.0 * opacity).round() as u8;
        if percent < 100 {
            self.opacities.insert(percent);
            self.content.set_parameters(Name(opacity_name(percent).as_bytes()));
        }
    }

    fn filling(&mut self, colour: Colour) {
        let [red, green, blue] = colour.rgb();
        self.content.set_fill_rgb(red, green, blue);
    }

    fn pen(&mut self, pen: Pen) {
        self.opacity(pen.opacity.unwrap_or(1.0));
        let [red, green, blue] = pen.colour.rgb();
        self.content.set_stroke_rgb(red, green, blue).set_line_width(length(pen.width));
        if pen.dashed {
            self.content.set_dash_pattern([4.0, 3.0], 0.0);
        }
        if pen.round {
            self.content.set_line_cap(LineCapStyle::RoundCap);
        }
    }

    fn path(&mut self, path: &Path) -> &mut Content {
        let (mut x, mut y) = (0.0, 0.0);
        for &segment in &path.0 {
            (x, y) = match segment {
                Segment::Move(point) | Segment::Line(point) => point,
                Segment::Across(step) => (x + step, y),
                Segment::Down(step) => (x, y + step),
                Segment::Close | Segment::Circle { .. } => (x, y),
            };
            match segment {
                Segment::Move(_) => self.content.move_to(length(x), length(y)),
                Segment::Close => self.content.close_path(),
                Segment::Circle { centre, radius } => self.circle(centre, radius),
                Segment::Line(_) | Segment::Across(_) | Segment::Down(_) => self.content.line_to(length(x), length(y)),
            };
        }
        &mut self.content
    }

    fn circle(&mut self, (x, y): Point, radius: f64) -> &mut Content {
        self.content.move_to(length(x + radius), length(y));
        for (cos, sin) in [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)] {
            let turned = |(out, along): Point| {
                (length(x + radius * (out * cos - along * sin)), length(y + radius * (out * sin + along * cos)))
            };
            let [(x1, y1), (x2, y2), (x3, y3)] = [(1.0, QUARTER_CIRCLE), (QUARTER_CIRCLE, 1.0), (0.0, 1.0)].map(turned);
            self.content.cubic_to(x1, y1, x2, y2, x3, y3);
        }
        self.content.close_path()
    }

    fn text(&mut self, (x, y): Point, text: &str, font: Font) {
        let typeface = &mut self.typefaces[usize::from(font.bold)];
        let ((codes, ems), name) = (typeface.set(text), typeface.name);
        let width = ems * font.size;
        let start = match font.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => -width / 2.0,
            Anchor::End => -width,
        };
        let (sin, cos) = (font.degrees as f32).to_radians().sin_cos();
        self.filling(font.colour);
        self.content.transform([cos, sin, -sin, cos, length(x), length(y)]);
        self.content.begin_text().set_font(Name(name.as_bytes()), font.size as f32);
        // The page is upside down, and the letters must not be.
        self.content.set_text_matrix([1.0, 0.0, 0.0, -1.0, length(start), length(font.baseline())]);
        self.content.show(Str(&codes)).end_text();
    }
}
