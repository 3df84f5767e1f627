//! The HTML report, its figures and its LaTeX tables. Every statistic comes from the analysis; this crate only draws.
//!
//! `chart` holds the primitives, `figures` and `tables` fill them from an analysis, `blocks` sets the answer,
//! `chapters` makes the front page, and `details` makes the page of each scenario and dataset.

mod blocks;
mod chapters;
mod chart;
mod details;
mod document;
mod figures;
mod sheet;
mod table;
mod tables;
mod text;
mod view;

use coppice_analysis::{Analysis, Input};

use crate::sheet::{Files, Sheet};
use crate::view::View;

/// `report.html`, `figures/*.svg` and `tables/*.tex`, by relative path. All are text, and the same input gives the same
/// bytes.
pub fn render(input: &Input, analysis: &Analysis) -> Vec<(String, Vec<u8>)> {
    render_with(Files::Text, input, analysis)
}

/// [`render`], with `figures/*.pdf` too.
pub fn render_with_pdfs(input: &Input, analysis: &Analysis) -> Vec<(String, Vec<u8>)> {
    render_with(Files::TextAndPdf, input, analysis)
}

fn render_with(files: Files, input: &Input, analysis: &Analysis) -> Vec<(String, Vec<u8>)> {
    let views: Vec<_> = analysis.parts.iter().map(|part| View::new(input, analysis, part)).collect();
    let mut sheet = Sheet::new(files);
    let left_out = details::render(&views, &mut sheet);
    let chapters = chapters::render(input, analysis, &views, left_out, &mut sheet);
    let html = document::render(input, analysis, &chapters, &sheet.pages);
    let mut files = sheet.files;
    files.push(("report.html".to_owned(), html.into_bytes()));
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files
}
