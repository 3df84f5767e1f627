//! A table of text that can be written as HTML and as LaTeX.

mod latex;

use maud::{Markup, html};

/// A longer table scrolls on screen, and breaks across pages in LaTeX.
const LONG: usize = 36;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    /// Text that may need to wrap.
    Prose,
    Centre,
    Right,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    /// Passed a test.
    Strong,
    /// Broke an assumption, or failed.
    Warning,
    /// Says nothing either way.
    Faint,
}

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    link: Option<String>,
    tip: Option<String>,
    tone: Tone,
}

impl Cell {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Links to the page or anchor with this id.
    pub fn link(self, id: String) -> Self {
        Self { link: Some(id), ..self }
    }

    pub fn tip(self, tip: impl Into<String>) -> Self {
        Self { tip: Some(tip.into()), ..self }
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn tone_if(self, condition: bool, tone: Tone) -> Self {
        if condition { self.tone(tone) } else { self }
    }
}

pub struct Table {
    /// The name of its LaTeX file, if it has one.
    pub name: Option<String>,
    title: String,
    caption: String,
    columns: Vec<(String, Align)>,
    /// A row whose first cell is empty goes on from the row above.
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(title: impl Into<String>, caption: impl Into<String>) -> Self {
        Self { name: None, title: title.into(), caption: caption.into(), columns: Vec::new(), rows: Vec::new() }
    }

    pub fn named(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn columns(mut self, align: Align, headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns.extend(headings.into_iter().map(|heading| (heading.into(), align)));
        self
    }

    pub fn rows(self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { rows: rows.into_iter().collect(), ..self }
    }

    /// The rows, in runs that share their first cell.
    fn runs(&self) -> impl Iterator<Item = &[Vec<Cell>]> {
        self.rows.chunk_by(|_, next| next[0].text.is_empty())
    }

    /// `file` is the path of its LaTeX file.
    pub fn html(&self, file: Option<&str>) -> Markup {
        let align = |align: Align| match align {
            Align::Left => Some("left"),
            Align::Prose => Some("prose"),
            Align::Centre => Some("centre"),
            Align::Right => None,
        };
        let tone = |tone: Tone| match tone {
            Tone::Plain => None,
            Tone::Strong => Some("strong"),
            Tone::Warning => Some("warning"),
            Tone::Faint => Some("faint"),
        };
        html! {
            div.table data-name=[&self.name] {
                p.caption {
                    b { (self.title) "." } " " (self.caption)
                    @if self.rows.len() > LONG { " " span.screen { "Scroll for all " (self.rows.len()) " rows." } }
                    @if let Some(file) = file { " " a.file href=(file) { "LaTeX" } }
                }
                div.scroll.long[self.rows.len() > LONG] tabindex="0" {
                    table aria-label=(self.title) {
                        thead { tr { @for column in &self.columns { th class=[align(column.1)] { (column.0) } } } }
                        @for run in self.runs() {
                            tbody { @for (index, row) in run.iter().enumerate() { tr {
                                @let cells = row.iter().zip(&self.columns).enumerate();
                                @for (place, (cell, column)) in cells.skip(index.min(1)) {
                                    td class=[align(column.1)] data-tone=[tone(cell.tone)] title=[&cell.tip]
                                        rowspan=[(place == 0 && run.len() > 1).then_some(run.len())] {
                                        @match &cell.link {
                                            Some(id) => a href={ "#" (id) } { (cell.text) },
                                            None => (cell.text),
                                        }
                                    }
                                }
                            } } }
                        }
                    }
                }
            }
        }
    }
}
