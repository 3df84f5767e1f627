//! Links to the study's tables, which lie beside the report.

use coppice_analysis::{Analysis, Cost, Input};
use maud::{Markup, html};

pub fn render(input: &Input, analysis: &Analysis) -> Markup {
    let is_own_study = input.record.is_some();
    let has_costs = analysis.parts.iter().any(|part| part.cost() == Some(Cost::Leaves));
    let sources = [
        (is_own_study, ("results.csv", "Every configuration's scores on every split")),
        (is_own_study && has_costs, ("costs.csv", "Every configuration's leaves and training time")),
        (input.characteristics.is_some(), ("datasets.csv", "Each dataset's characteristics")),
        (is_own_study, ("study.json", "The study's settings, versions and failures")),
        (true, ("findings.txt", "The answer and the findings, as text")),
    ];
    let files = sources.into_iter().filter_map(|(exists, file)| exists.then_some(file)).chain(Analysis::TABLES);
    html! {
        p {
            "These links, and those to each figure's PDF and each table's LaTeX, work while the report is in its \
             output folder."
        }
        dl.terms.files { @for (path, contents) in files { dt { a href=(path) { (path) } } dd { (contents) } } }
    }
}
