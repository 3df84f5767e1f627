//! The files that an analysis adds to those it was made from.

use coppice_analysis::{Analysis, Input, csv};

use crate::folder::Files;
use crate::names::FINDINGS;

pub fn of_analysis(input: &Input, analysis: &Analysis) -> Files {
    let tables = analysis.tables().into_iter().map(|(path, frame)| (path, csv::write(&frame)));
    let findings = (FINDINGS.to_owned(), analysis.findings_text().into_bytes());
    tables.chain([findings]).chain(coppice_report::render(input, analysis)).collect()
}
