//! The files that an analysis adds to those it was made from.

use coppice_analysis::{Analysis, Input, csv};

use crate::folder::Files;
use crate::names::{ANSWER, FINDINGS};

pub fn of_analysis(input: &Input, analysis: &Analysis) -> Files {
    let tables = analysis.tables().into_iter().map(|(path, frame)| (path, csv::write(&frame)));
    let texts = [(ANSWER, analysis.answer_text()), (FINDINGS, analysis.findings_text())];
    let texts = texts.map(|(path, text)| (path.to_owned(), text.into_bytes()));
    tables.chain(texts).chain(coppice_report::render(input, analysis)).collect()
}
