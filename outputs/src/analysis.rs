//! The files that an analysis adds to those it was made from.

use coppice_analysis::compare::Compared;
use coppice_analysis::trials::Trials;
use coppice_analysis::{Analysis, Input, csv};
use coppice_study::Frame;

use crate::folder::Files;
use crate::names::{ANSWER, FINDINGS};

pub fn of_analysis(input: &Input, analysis: &Analysis) -> Files {
    let tables = analysis.tables().into_iter().map(|(path, frame)| (path, csv::write(&frame)));
    let texts = [(ANSWER, analysis.answer_text()), (FINDINGS, analysis.findings_text())];
    let texts = texts.map(|(path, text)| (path.to_owned(), text.into_bytes()));
    tables.chain(texts).chain(coppice_report::render(input, analysis)).collect()
}

pub fn of_comparison(compared: &Compared) -> Files {
    together(compared.text(), compared.tables(), coppice_report::render_comparison(compared))
}

/// `name` is the report's title.
pub fn of_trials(name: &str, trials: &Trials) -> Files {
    together(trials.text(), trials.tables(), coppice_report::render_trials(name, trials))
}

fn together(findings: String, tables: Vec<(&str, Frame)>, report: Files) -> Files {
    let tables = tables.into_iter().map(|(path, frame)| (path.to_owned(), csv::write(&frame)));
    tables.chain([(FINDINGS.to_owned(), findings.into_bytes())]).chain(report).collect()
}
