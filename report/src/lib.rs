//! The HTML report, its figures and its LaTeX tables. Every statistic comes from the analysis; this crate only draws.
//!
//! `chart` holds the primitives, `figures` and `tables` fill them from an analysis, `blocks` sets the answer,
//! `chapters` makes the front page, and `details` makes the page of each scenario and dataset.

mod blocks;
mod card;
mod chapters;
mod chart;
mod compare;
mod details;
mod document;
mod figures;
mod sheet;
mod table;
mod tables;
mod text;
mod trials;
mod view;

use coppice_analysis::{Analysis, Input};

pub use self::card::render_card;
pub use self::compare::render_comparison;
pub use self::trials::render_trials;
use crate::sheet::Sheet;
use crate::view::View;

/// `report.html`, `figures/*.svg`, `figures/*.pdf` and `tables/*.tex`, by relative path. The same input gives the same
/// bytes.
pub fn render(input: &Input, analysis: &Analysis) -> Vec<(String, Vec<u8>)> {
    let (chapters, sheet) = Sheet::with_files(|widths, sheet| {
        let views: Vec<_> = analysis.parts.iter().map(|part| View::new(input, analysis, part, widths)).collect();
        let left_out = details::render(&views, sheet);
        chapters::render(input, analysis, &views, left_out, sheet)
    });
    document::of_study(input, analysis, &chapters, sheet)
}
