//! The opening: the analysis's findings in its own sentences, and the figure that shows most of them.

use coppice_analysis::{Analysis, Finding, Topic};
use maud::{Markup, html};

use super::by_metric;
use crate::figures::effects;
use crate::sheet::Sheet;
use crate::text;
use crate::view::View;

pub fn render(analysis: &Analysis, views: &[View], left_out: usize, sheet: &mut Sheet) -> Markup {
    let findings = analysis.findings();
    html! {
        @for section in findings.chunk_by(|a, b| a.part == b.part) {
            @let view = section[0].part.map(|part| &views[part]);
            @if let Some(task) = view.and_then(|view| view.task) { h3 { (text::capitalised(task)) " datasets" } }
            @for topic in section.chunk_by(|a, b| a.topic == b.topic) {
                (answer(topic, view))
                @if let Some(view) = view.filter(|_| topic[0].topic == Topic::Parameters) {
                    (by_metric(view, |metric| sheet.figures(effects::overview(view, metric))))
                }
            }
        }
        @if left_out > 0 {
            p.notice {
                "To stay quick to open, this file has no page for " (text::count(left_out as u64)) " of the scenarios \
                 and datasets. Their numbers are in the tables below, and in the CSV files beside it."
            }
        }
    }
}

fn answer(findings: &[Finding], view: Option<&View>) -> Markup {
    let topic = findings[0].topic;
    let chapter = match topic {
        Topic::Parameters | Topic::Combinations | Topic::Values | Topic::Metrics => Some("effects"),
        Topic::Tuning => Some("tuning"),
        Topic::Clusters => Some("datasets"),
        Topic::Thesis => Some("thesis"),
        Topic::Scope | Topic::Caveats => None,
    };
    let parameters = view.map_or(&[][..], |view| &view.part.parameters);
    html! {
        div.answer {
            h4 {
                @match view.zip(chapter) {
                    Some((view, chapter)) => a href={ "#" (view.id(chapter)) } { (topic.heading()) },
                    None => (topic.heading()),
                }
            }
            div { @for finding in findings { p { (with_parameters_marked(&finding.text, parameters)) } } }
        }
    }
}

/// Sets off the names of parameters, which are what a reader skims for.
fn with_parameters_marked(sentence: &str, parameters: &[String]) -> Markup {
    let boundary = |letter: char| !(letter.is_alphanumeric() || letter == '_');
    html! {
        @for piece in sentence.split_inclusive(boundary) {
            @let word = piece.trim_end_matches(boundary);
            @if parameters.iter().any(|name| name == word) { var { (word) } (piece[word.len()..]) } @else { (piece) }
        }
    }
}
