//! The pieces of an answer, which the first screen and a dataset's page share.

use coppice_analysis::text::share;
use coppice_analysis::{DatasetAnswer, Estimate, Ranked, Shown, Verdict, configuration};
use maud::{Markup, html};

use crate::text::{self, MISSING};
use crate::view::View;

/// Of the lines of a configuration.
const CODE_WIDTH: usize = 100;

/// A sentence of the analysis. Backticks mark code in it, and parameters are set off, as a reader skims for them.
pub fn sentence(view: Option<&View>, text: &str) -> Markup {
    let is_parameter = |word: &str| {
        view.is_some_and(|view| (0..view.part.parameters.len()).any(|index| view.part.parameter_name(index) == word))
    };
    let boundary = |letter: char| !(letter.is_alphanumeric() || letter == '_');
    let paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @for (index, stretch) in text.split(|letter| paired && letter == '`').enumerate() {
            @if index % 2 == 1 { code { (stretch) } } @else {
                @for piece in stretch.split_inclusive(boundary) {
                    @let word = piece.trim_end_matches(boundary);
                    @if is_parameter(word) { var { (word) } (piece[word.len()..]) } @else { (piece) }
                }
            }
        }
    }
}

pub fn warnings(warnings: &[String]) -> Markup {
    html! {
        @if !warnings.is_empty() {
            ul.notice.warning { @for warning in warnings { li { b { "Warning:" } " " (sentence(None, warning)) } } }
        }
    }
}

/// A configuration to copy, between what is said of it. Every configuration in the report is set by this.
pub fn configuration(view: &View, metric: usize, shown: &Shown, more: Option<&str>) -> Markup {
    html! {
        div.configuration data-dataset=(view.part.datasets[shown.dataset].name) data-scored=(view.part.metrics[metric].name) {
            p { (sentence(None, &shown.text)) @if let Some(more) = more { " " (sentence(None, more)) } }
            div.code {
                pre tabindex="0" { (configuration::python_script(&shown.params, CODE_WIDTH)) }
                button.copy type="button" { "Copy" }
            }
            @if let Some(remark) = &shown.remark { p.caption { (sentence(None, remark)) } }
        }
    }
}

/// A dataset's best configuration, and then which parameters matter on it.
pub fn dataset_answer(view: &View, metric: usize, answer: &DatasetAnswer) -> Markup {
    html! {
        div.lead { (configuration(view, metric, &answer.best, answer.trust.as_deref())) }
        p.headline { (sentence(Some(view), &answer.headline)) }
        (ranking(view, metric, &answer.ranking))
    }
}

/// A bar from zero, with its interval as a line. `full` is the share that fills the cell.
fn bar(importance: &Estimate, full: f64) -> Markup {
    let percent = |share: f64| format!("{:.1}%", (100.0 * share / full).clamp(0.0, 100.0));
    html! {
        span.bar aria-hidden="true" {
            span.share style={ "width:" (percent(importance.value)) } {}
            @if let Some(interval) = importance.interval {
                span.whisker style={ "left:" (percent(interval.low)) ";width:" (percent(interval.high - interval.low)) } {}
            }
        }
    }
}

/// The parameters in order of importance. Each column's heading says what it means.
pub fn ranking(view: &View, metric: usize, rows: &[Ranked]) -> Markup {
    let (part, measure) = (view.part, &view.part.metrics[metric]);
    let importances = || rows.iter().filter_map(|row| row.importance);
    let full =
        importances().map(|share| share.interval.map_or(share.value, |interval| interval.high)).fold(0.01, f64::max);
    let is_single = rows.iter().all(|row| row.agreement.is_none());
    let noted = |has_interval: bool| if has_interval { ", with its 95% interval" } else { "" };
    let (gain, tried_on) = match part.holds_out(metric) {
        true => ("Gain that lasts", "on rows that did not choose"),
        false => ("Gain, optimistic", "on the rows that chose"),
    };
    let (values, whose) = match is_single {
        true => ("Best value", "in the best configuration"),
        false => ("Values to use", "in the middle half of the datasets' best configurations"),
    };
    let scenario = |row: &Ranked| part.scenario(0, part.node_of(&[row.parameter])?, metric).filter(|_| !is_single);
    html! {
        @if !rows.is_empty() {
            table.ranking aria-label="The parameters, by importance" {
                thead { tr {
                    th { "Parameter" }
                    th {
                        "Importance"
                        small { "its share of the variation in " (measure.title) (noted(importances().any(|share| share.interval.is_some()))) }
                    }
                    th { (gain) small { "over the defaults, from tuning it alone, " (tried_on) } }
                    th { (values) small { (whose) } }
                    @if !is_single { th { "Datasets agree" small { "on which values are better" } } }
                } }
                tbody { @for row in rows { tr {
                    @let name = part.parameter_name(row.parameter);
                    th scope="row" {
                        @match scenario(row) {
                            Some(scenario) => a href={ "#" (view.scenario_id(scenario)) } { (name) },
                            None => (name),
                        }
                    }
                    td.importance {
                        @match &row.importance {
                            Some(importance) => span { (bar(importance, full)) b { (share(importance.value)) } " " small { (importance.share_interval().unwrap_or_default()) } },
                            None => (MISSING),
                        }
                    }
                    td data-label=(gain) {
                        @match &row.gain {
                            Some(gain) => {
                                @let is_clear = gain.interval.is_some_and(|interval| interval.low > 0.0);
                                span.clear[is_clear] { (text::with_minus(measure.gain(gain.value))) } " "
                                small { (measure.gain_interval(gain).unwrap_or_default().replace('-', "−")) }
                            },
                            None => (MISSING),
                        }
                    }
                    td.values data-label=(values) { (row.values_in_words().as_deref().unwrap_or(MISSING)) }
                    @if let Some(words) = row.agreement_in_words() {
                        td.clear[row.agreement == Some(Verdict::Consistent)] data-label="Datasets agree" { (words) }
                    }
                } } }
            }
        }
    }
}
