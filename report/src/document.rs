//! The HTML file: the front page, the packed pages, and the style and script that make it whole.

use coppice_analysis::{Analysis, Input};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::chapters::{ANSWER, Chapter};
use crate::sheet::Sheet;
use crate::text;

/// The browser itself then holds the report to making no request.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn of_study(input: &Input, analysis: &Analysis, chapters: &[Chapter], sheet: Sheet) -> Vec<(String, Vec<u8>)> {
    let name = input.record.as_ref().map_or("Hyperparameter study", |record| &record.study.name);
    let datasets =
        analysis.parts.iter().flat_map(|part| &part.datasets).filter(|results| results.results_done > 0).count();
    let warnings = analysis.warnings().len();
    let unfinished = analysis.results_total.filter(|&total| total > analysis.results_done);
    let lede = html! {
        (analysis.parts.first().map(|part| part.learner.title()).unwrap_or_default()) "'s parameters on " (text::counted(datasets, "dataset")) " · "
        @if let Some(total) = unfinished {
            mark {
                "Partial: " (text::human_count(analysis.results_done))
                " of " (text::human_count(total)) " results"
            }
        } @else { (text::counted(analysis.results_done as usize, "result")) }
        @if warnings > 0 { " · " a.alert href="#warnings" { (text::counted(warnings, "warning")) } }
    };
    files(name, &lede, &aliases(analysis), chapters, sheet)
}

/// `report.html` and the sheet's files, in the order of their paths.
pub fn files(name: &str, lede: &Markup, aliases: &str, chapters: &[Chapter], sheet: Sheet) -> Vec<(String, Vec<u8>)> {
    let Sheet { mut files, pages, .. } = sheet;
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (name) " · Coppice report" }
                style { (PreEscaped(include_str!("assets/report.css"))) }
            }
            body {
                nav #contents aria-label="Contents" {
                    a.home href="#top" { "Coppice" }
                    @for run in chapters.chunk_by(|a, b| a.task == b.task) {
                        div {
                            @if let Some(task) = run[0].task { span.kicker { (task) } }
                            @for chapter in run { a href={ "#" (chapter.id) } { (chapter.title) } }
                        }
                    }
                }
                main #top {
                    header {
                        h1 { (name) }
                        p.lede { (lede) }
                        noscript {
                            p.notice {
                                "The pages of single scenarios and datasets need JavaScript. The rest does not."
                            }
                        }
                    }
                    @for chapter in chapters {
                        section id=(chapter.id) {
                            h2.unseen[chapter.id == ANSWER] { (chapter.title) @if let Some(task) = chapter.task { " " small { (task) } } }
                            (chapter.body)
                        }
                    }
                }
                main #detail hidden data-aliases=(aliases) { a.back href="#top" { "← Back to the report" } article {} }
                template #no-page {
                    h1 { "No such page" }
                    p.notice {
                        "This report has no page at that address. A very large study has more scenarios and datasets \
                         than one file has room for; their numbers are in scenarios.csv, effects.csv and results.csv."
                    }
                }
                @for page in &pages { script type="text/plain" id={ "page:" (page.id) } { (PreEscaped(&page.packed)) } }
                script { (PreEscaped(include_str!("assets/report.js"))) }
            }
        }
    };
    files.push(("report.html".to_owned(), document.0.into_bytes()));
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files
}

/// Each parameter's name as the report shows it and as addresses have it, where the two differ, as a query string.
fn aliases(analysis: &Analysis) -> String {
    let names = analysis.parts.iter().flat_map(|part| {
        part.parameters.iter().enumerate().map(|(parameter, name)| (part.parameter_name(parameter), name.as_str()))
    });
    Vec::from_iter(names.filter(|(shown, name)| shown != name).map(|(shown, name)| format!("{shown}={name}"))).join("&")
}
