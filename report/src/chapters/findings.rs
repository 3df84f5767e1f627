//! The analysis's findings, in its own sentences.

use coppice_analysis::{Analysis, Finding};
use maud::{Markup, html};

use super::by_metric;
use crate::blocks::sentence;
use crate::text;
use crate::view::View;

pub fn render(analysis: &Analysis, views: &[View], left_out: usize) -> Markup {
    let findings = analysis.findings();
    html! {
        @for section in findings.chunk_by(|a, b| a.part == b.part) {
            @let view = section[0].part.map(|part| &views[part]);
            @if let Some(view) = view {
                @if let Some(task) = view.task { h3 { (text::capitalised(task)) " datasets" } }
                (by_metric(view, |metric| topics(section, Some(view), Some(metric))))
            }
            (topics(section, view, None))
        }
        @if left_out > 0 {
            p.notice {
                "To stay quick to open, this file has no page for " (text::human_count(left_out as u64)) " of the scenarios \
                 and datasets. Their numbers are in its tables, and in the CSV files beside it."
            }
        }
    }
}

fn topics(findings: &[Finding], view: Option<&View>, metric: Option<usize>) -> Markup {
    let findings: Vec<_> = findings.iter().filter(|finding| finding.metric == metric).collect();
    html! {
        @for topic in findings.chunk_by(|a, b| a.topic == b.topic) {
            div.finding {
                h4 { (topic[0].topic.heading()) }
                div { @for finding in topic { p { (sentence(view, &finding.text)) } } }
            }
        }
    }
}
