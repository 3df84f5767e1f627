//! A canvas as a PDF of one page. Text is in Helvetica, which every PDF reader has, so no font is embedded.

use std::collections::BTreeSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};

use super::canvas::{Frame, Mark};
use super::palette::Colour;
use super::path::Segment;
use super::{Anchor, Canvas, Font, Path, Pen, Point};

const POINTS_PER_PIXEL: f32 = 0.75;
const REGULAR: Name = Name(b"Helvetica");
const BOLD: Name = Name(b"Helvetica-Bold");
/// The control points of a quarter circle's Bézier curve lie this many radii along its tangents.
const QUARTER_CIRCLE: f64 = 0.5523;

/// Helvetica's widths from the space to the tilde, in thousandths of the font's size.
#[rustfmt::skip]
const WIDTHS: [u16; 95] = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278,
    556, 556, 556, 556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556,
    1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
    667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556,
    333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556,
    556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
];
const OTHER_WIDTH: u16 = 556;
const BOLD_WIDENING: f64 = 1.07;

impl Canvas {
    pub fn pdf(&self, title: &str) -> Vec<u8> {
        let [width, height] = [self.width, self.height].map(|pixels| pixels.ceil() as f32 * POINTS_PER_PIXEL);
        let mut painter = Painter { content: Content::new(), opacities: BTreeSet::new() };
        painter.content.transform([POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height]);
        painter.content.set_line_join(LineJoinStyle::RoundJoin);
        self.marks.iter().for_each(|mark| painter.mark(mark));
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        let packed = encoder.write_all(&painter.content.finish()).and_then(|()| encoder.finish());

        let [catalogue, pages, page, contents, about, regular, bold] = [1, 2, 3, 4, 5, 6, 7].map(Ref::new);
        let mut pdf = Pdf::new();
        // pdfLaTeX warns of any later version.
        pdf.set_version(1, 4);
        pdf.catalog(catalogue).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        pdf.document_info(about).title(TextStr(title));
        pdf.stream(contents, &packed.expect("writing to memory cannot fail")).filter(Filter::FlateDecode);
        for (font, name) in [(regular, REGULAR), (bold, BOLD)] {
            pdf.type1_font(font).base_font(name).encoding_predefined(Name(b"WinAnsiEncoding"));
        }
        let mut page = pdf.page(page);
        page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(contents);
        let mut resources = page.resources();
        resources.fonts().pair(REGULAR, regular).pair(BOLD, bold);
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

/// Text in the encoding of PDF's own fonts. A letter that they lack becomes a question mark.
fn encoded(text: &str) -> Vec<u8> {
    let text = text.replace('−', "–").replace('μ', "µ").replace('≤', "<=").replace('≥', ">=");
    let byte = |letter: char| match encoding_rs::WINDOWS_1252.encode(letter.encode_utf8(&mut [0; 4])).0[..] {
        [byte] => byte,
        _ => b'?',
    };
    text.chars().map(byte).collect()
}

struct Painter {
    content: Content,
    /// The percentages that were used.
    opacities: BTreeSet<u8>,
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
        let bytes = encoded(text);
        let width_of = |byte: &u8| WIDTHS.get(usize::from(byte.wrapping_sub(b' '))).copied().unwrap_or(OTHER_WIDTH);
        let ems = bytes.iter().map(|byte| f64::from(width_of(byte))).sum::<f64>() / 1000.0;
        let width = ems * font.size * if font.bold { BOLD_WIDENING } else { 1.0 };
        let start = match font.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => -width / 2.0,
            Anchor::End => -width,
        };
        let (sin, cos) = (font.degrees as f32).to_radians().sin_cos();
        self.filling(font.colour);
        self.content.transform([cos, sin, -sin, cos, length(x), length(y)]);
        self.content.begin_text().set_font(if font.bold { BOLD } else { REGULAR }, font.size as f32);
        // The page is upside down, and the letters must not be.
        self.content.set_text_matrix([1.0, 0.0, 0.0, -1.0, length(start), length(font.baseline())]);
        self.content.show(Str(&bytes)).end_text();
    }
}
