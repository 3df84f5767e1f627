//! The pieces of an answer, which the first screen and a dataset's page share.

use coppice_analysis::text::share;
use coppice_analysis::{Answer, Choice, Estimate, Handling, Question, Ranked, Shown, Verdict};
use maud::{Markup, html};

use crate::figures;
use crate::sheet::Sheet;
use crate::text::{self, MISSING};
use crate::view::View;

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

pub fn notes(notes: &[String]) -> Markup {
    html! { @if !notes.is_empty() { ul.notice { @for note in notes { li { (sentence(None, note)) } } } } }
}

pub fn warnings(warnings: &[String]) -> Markup {
    html! {
        @if !warnings.is_empty() {
            ul.notice.warning { @for warning in warnings { li { b { "Warning:" } " " (sentence(None, warning)) } } }
        }
    }
}

/// A configuration's score, and the code that gets it. All the code in the report is set by this.
pub fn configuration(shown: &Shown) -> Markup {
    html! {
        div.configuration {
            p { (sentence(None, &shown.text)) }
            @if let Some(script) = &shown.script {
                div.code { pre tabindex="0" { (script) } button.copy type="button" { "Copy" } }
            }
        }
    }
}

/// [`configuration`], closed until the reader opens it.
pub fn folded_configuration(summary: &str, shown: Option<Shown>) -> Markup {
    html! {
        @if let Some(shown) = shown.filter(|shown| shown.script.is_some()) {
            details.python { summary { (summary) } (configuration(&shown)) }
        }
    }
}

/// The answer's sentences, its table and its figure, whose file is named `figure`.
pub fn answer(view: &View, answer: &Answer, figure: String, sheet: &mut Sheet) -> Markup {
    let code = |summary, choice: Option<&Choice>| {
        folded_configuration(summary, choice.and_then(|choice| view.part.shown_choice(answer, choice)))
    };
    let guidance = answer.guidance.as_ref();
    html! {
        dl.answer {
            @for statement in view.part.statements(answer) {
                dt { (statement.question.heading()) }
                dd.first[statement.question == Question::Use] {
                    span.lead { (sentence(Some(view), &statement.lead)) } " "
                    span.evidence { (sentence(None, &statement.detail)) }
                    @if statement.question == Question::Use {
                        (code("In Python", guidance.map(|guidance| &guidance.first)))
                        (code("The one that ranks higher, in Python", guidance.and_then(|guidance| guidance.passed_over.as_ref())))
                    }
                    @if statement.question == Question::Cheaper {
                        (code("In Python", guidance.and_then(|guidance| Some(&guidance.cheaper.as_ref()?.choice))))
                    }
                }
            }
        }
        (ranking(view, answer))
        (sheet.figures(figures::answer::around(view, answer, figure)))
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
fn ranking(view: &View, answer: &Answer) -> Markup {
    let (part, measure, rows) = (view.part, &view.part.metrics[answer.metric], &answer.ranking);
    let importances = rows.iter().filter_map(|row| row.importance);
    let full =
        importances.map(|share| share.interval.map_or(share.value, |interval| interval.high)).fold(0.01, f64::max);
    let is_single = rows.iter().all(|row| row.agreement.is_none());
    let scored_on = if part.holds_out(answer.metric) { "on held-out rows" } else { "optimistic" };
    let scenario =
        |row: &Ranked| part.scenario(0, part.node_of(&[row.parameter])?, answer.metric).filter(|_| !is_single);
    html! {
        @if !rows.is_empty() {
            table.ranking aria-label="The parameters, by importance" {
                thead { tr {
                    th { "Parameter" }
                    th { "Start with" }
                    th { "Values to use" small { "in any mix" } }
                    th { "Gain from tuning it" small { "over the defaults, " (scored_on) "; positive is better" } }
                    th { "Importance" small { "how much a poor value hurts; equal ranks cannot be told apart" } }
                    @if !is_single { th { "Datasets" small { "on which values are better" } } }
                } }
                tbody { @for row in rows { tr {
                    @let (name, handling) = (part.parameter_name(row.parameter), row.values.as_ref().map(|values| values.handling));
                    th scope="row" {
                        @match scenario(row) {
                            Some(scenario) => a href={ "#" (view.scenario_id(scenario)) } { (name) },
                            None => (name),
                        }
                    }
                    td data-label="Start with" { (part.chosen_in_words(row).as_deref().unwrap_or(MISSING)) }
                    td.values data-label="Values to use" { (part.safe_in_words(row).as_deref().unwrap_or(MISSING)) }
                    td data-label="Gain from tuning it" {
                        @match &row.gain {
                            Some(gain) => {
                                span.clear[handling == Some(Handling::Tune)] { (text::with_minus(measure.gain(gain.value))) } " "
                                small { (measure.gain_interval(gain).unwrap_or_default().replace('-', "−")) }
                            },
                            None => (MISSING),
                        }
                    }
                    td.importance {
                        @match row.importance.as_ref().zip(row.rank) {
                            Some((importance, rank)) => span title=[importance.share_interval().map(|interval| format!("95% interval {interval}"))] {
                                small.rank { "#" (rank) } (bar(importance, full)) b { (share(importance.value)) }
                            },
                            None => (MISSING),
                        }
                    }
                    @if let Some(agreement) = row.agreement {
                        td.clear[agreement == Verdict::Agree] data-label="Datasets" { (agreement.words()) }
                    }
                } } }
            }
        }
    }
}
