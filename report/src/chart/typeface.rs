//! The letters of a PDF. Journals ask for embedded fonts, so each file carries the glyphs of DejaVu Sans that it uses.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use ttf_parser::{Face, GlyphId};

const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// The thickness of upright strokes. A reader needs it only to stand in for a font that is not embedded.
const STEM: f32 = 90.0;

pub struct Typeface {
    pub name: &'static str,
    file: &'static [u8],
    face: Face<'static>,
    glyphs: GlyphRemapper,
    /// The letter that each glyph of the subset stands for, so that text can be searched and copied.
    letters: BTreeMap<u16, char>,
}

impl Typeface {
    pub fn regular() -> Self {
        Self::new("DejaVuSans", dejavu::sans::regular())
    }

    pub fn bold() -> Self {
        Self::new("DejaVuSans-Bold", dejavu::sans::bold())
    }

    fn new(name: &'static str, file: &'static [u8]) -> Self {
        let face = Face::parse(file, 0).expect("the built-in font is whole");
        Self { name, file, face, glyphs: GlyphRemapper::new(), letters: BTreeMap::new() }
    }

    pub fn is_used(&self) -> bool {
        !self.letters.is_empty()
    }

    /// The text's codes, and its width in ems. A letter that the font lacks becomes an empty box.
    pub fn set(&mut self, text: &str) -> (Vec<u8>, f64) {
        let (mut codes, mut width) = (Vec::new(), 0.0);
        for letter in text.chars() {
            let glyph = self.face.glyph_index(letter).unwrap_or_default();
            let code = self.glyphs.remap(glyph.0);
            self.letters.insert(code, if glyph.0 == 0 { char::REPLACEMENT_CHARACTER } else { letter });
            codes.extend(code.to_be_bytes());
            width += f64::from(self.advance(glyph)) / 1000.0;
        }
        (codes, width)
    }

    /// In thousandths of an em, as PDF measures glyphs.
    fn thousandths(&self, units: impl Into<f32>) -> f32 {
        (1000.0 * units.into() / f32::from(self.face.units_per_em())).round()
    }

    fn advance(&self, glyph: GlyphId) -> f32 {
        self.thousandths(self.face.glyph_hor_advance(glyph).unwrap_or(0))
    }

    /// A subset's name starts with six capitals that tell it from other subsets, as when a paper joins several figures.
    fn subset_name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.letters.hash(&mut hasher);
        let tag: String =
            Hasher::finish(&hasher).to_le_bytes()[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect();
        format!("{tag}+{}", self.name)
    }

    /// Writes the font's objects from `next` on, and gives the one that a page refers to.
    pub fn embed(&self, pdf: &mut Pdf, next: &mut Ref) -> Ref {
        let [font, glyphs, descriptor, letters, file] = [(); 5].map(|()| next.bump());
        let name = self.subset_name();
        let name = Name(name.as_bytes());
        pdf.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs)
            .to_unicode(letters);

        let mut metrics = pdf.cid_font(glyphs);
        metrics.subtype(CidFontType::Type2).base_font(name).system_info(IDENTITY).font_descriptor(descriptor);
        metrics.cid_to_gid_map_predefined(Name(b"Identity"));
        metrics.widths().consecutive(0, self.glyphs.remapped_gids().map(|glyph| self.advance(GlyphId(glyph))));
        metrics.finish();

        let bounds = self.face.global_bounding_box();
        let [left, bottom, right, top] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(|units| self.thousandths(units));
        let ascent = self.thousandths(self.face.ascender());
        pdf.font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(ascent)
            .descent(self.thousandths(self.face.descender()))
            .cap_height(ascent)
            .stem_v(STEM)
            .font_file2(file);

        let mut map = UnicodeCmap::new(Name(b"Letters"), IDENTITY);
        self.letters.iter().for_each(|(&code, &letter)| map.pair(code, letter));
        pdf.cmap(letters, &deflate(&map.finish())).filter(Filter::FlateDecode);

        let subset = subsetter::subset(self.file, 0, &self.glyphs).expect("the glyphs are the built-in font's own");
        pdf.stream(file, &deflate(&subset)).filter(Filter::FlateDecode).pair(Name(b"Length1"), subset.len() as i32);
        font
    }
}

/// The bytes of a stream with the filter `FlateDecode`.
pub fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory cannot fail")
}
