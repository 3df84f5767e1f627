//! Places figures and tables on a page, and collects the files and further pages that come with them.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{Markup, html};

use crate::chart::Widths;
use crate::figures::Figure;
use crate::table::Table;

/// A folded section that is longer than this becomes a page of its own, so that the front page stays quick to open.
const MOST_FOLDED_BYTES: usize = 60_000;

/// A page that the report unpacks when a link to it is followed.
pub struct Page {
    pub id: String,
    /// Its HTML, as gzip in base64. `-` stands for `N`, or a search of the file for "NaN" would find it by chance.
    pub packed: String,
}

impl Page {
    pub fn new(id: String, content: &Markup) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(4));
        let gzip = encoder.write_all(content.0.as_bytes()).and_then(|()| encoder.finish());
        let mut packed = STANDARD.encode(gzip.expect("writing to memory cannot fail")).into_bytes();
        packed.iter_mut().for_each(|letter| *letter = if *letter == b'N' { b'-' } else { *letter });
        Self { id, packed: String::from_utf8(packed).expect("base64 is ASCII") }
    }
}

/// The files that go with what is placed on a sheet.
#[derive(Clone, Copy, PartialEq)]
pub enum Files {
    None,
    /// LaTeX for each table that has a name, and a link to each figure's file.
    Tables,
    /// SVG and PDF for each figure. Nothing else on such a sheet is kept.
    Figures,
}

pub struct Sheet {
    pub files: Vec<(String, Vec<u8>)>,
    pub pages: Vec<Page>,
    pub writes: Files,
}

impl Sheet {
    pub fn new(writes: Files) -> Self {
        Self { files: Vec::new(), pages: Vec::new(), writes }
    }

    /// Draws twice: for the page, and at a column's width for the figures' files.
    pub fn with_files<T>(draw: impl Fn(Widths, &mut Self) -> T) -> (T, Self) {
        let (mut page, mut paper) = (Self::new(Files::Tables), Self::new(Files::Figures));
        let drawn = draw(Widths::PAGE, &mut page);
        draw(Widths::COLUMN, &mut paper);
        page.files.extend(paper.files);
        (drawn, page)
    }

    /// Places figures side by side, as many to a row as fit. One that has nothing to show is `None`.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = impl Into<Option<Figure>>>) -> Markup {
        let figures = figures.into_iter().filter_map(Into::into);
        html! { div.figures { @for figure in figures { (self.figure(figure)) } } }
    }

    fn figure(&mut self, figure: Figure) -> Markup {
        let Figure { name, title, caption, canvas, stacked } = figure;
        if self.writes == Files::Figures {
            self.files.push((format!("figures/{name}.svg"), canvas.svg(&title).0.into_bytes()));
            self.files.push((format!("figures/{name}.pdf"), canvas.pdf(&title)));
            return html! {};
        }
        let size = match canvas.width {
            width if width <= Widths::PAGE.third => "third",
            width if width <= Widths::PAGE.half => "half",
            _ => "wide",
        };
        html! {
            figure class=(size) data-name=(name) {
                div.scroll { (canvas.svg(&title)) }
                @if !stacked.is_empty() { div.stacked { @for panel in &stacked { (panel.svg(&title)) } } }
                figcaption {
                    b { (title) "." } " " (caption) " " button.save type="button" { "Save SVG" }
                    @if self.writes == Files::Tables { " " a.file href={ "figures/" (name) ".pdf" } { "PDF" } }
                }
            }
        }
    }

    pub fn table(&mut self, table: Table) -> Markup {
        if table.rows.is_empty() {
            return html! {};
        }
        let file = self.latex(&table);
        table.html(file.as_deref())
    }

    /// Writes a table's LaTeX file, if it is to have one, and gives its path.
    pub fn latex(&mut self, table: &Table) -> Option<String> {
        let name = table.name.as_ref().filter(|_| self.writes == Files::Tables && !table.rows.is_empty())?;
        let path = format!("tables/{name}.tex");
        self.files.push((path.clone(), table.latex(name).into_bytes()));
        Some(path)
    }

    /// A section that is closed until the reader opens it.
    pub fn folded(&mut self, id: String, summary: &str, content: Markup) -> Markup {
        if content.0.is_empty() {
            return content;
        }
        if content.0.len() <= MOST_FOLDED_BYTES {
            return html! { details id=(id) { summary { (summary) } (content) } };
        }
        let link = html! { p.elsewhere { a href={ "#" (id) } { (summary) } } };
        self.pages.push(Page::new(id, &html! { h1 { (summary) } (content) }));
        link
    }
}
