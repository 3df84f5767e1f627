//! The report of another tool's trials.

use coppice_analysis::text::{score, share};
use coppice_analysis::trials::{Effect, Searched, Trials};
use maud::html;

use crate::chapters::{ANSWER, Chapter};
use crate::sheet::Sheet;
use crate::table::{Align, Cell, Table};
use crate::{blocks, document, figures, text};

/// `report.html`, its figure and its LaTeX tables, by relative path.
pub fn render_trials(name: &str, trials: &Trials) -> Vec<(String, Vec<u8>)> {
    let (chapters, sheet) = Sheet::with_files(|widths, sheet| {
        let answer = html! {
            p.headline { (trials.headline()) }
            (sheet.table(importance(trials)))
            @if let Some((sentence, only)) = trials.on_the_best() {
                p { (sentence) }
                div.code { pre tabindex="0" { (only.settings()) } button.copy type="button" { "Copy" } }
            }
            (blocks::notes(&trials.notes))
        };
        let mut chapters = vec![Chapter::new(ANSWER, "The answer", answer)];
        let effects = figures::trials::effects(trials, widths);
        chapters.extend(effects.map(|figure| Chapter::new("effects", "What each value does", sheet.figures([figure]))));
        if trials.datasets.len() > 1 {
            chapters.push(Chapter::new("best", "The best trials", sheet.table(best(trials))));
        }
        chapters
    });
    document::files(name, &html! { (trials.scope()) }, "", &chapters, sheet)
}

fn importance(trials: &Trials) -> Table {
    let caption = format!(
        "The share of the variation in {} that each parameter explains alone, beyond what chance would.{}",
        trials.measure.title,
        if trials.datasets.len() > 1 { " It is the median over datasets." } else { "" }
    );
    let row = |effect: &Effect| {
        [&effect.name, &share(effect.importance), effect.best_level().unwrap_or(text::MISSING)].map(Cell::new).into()
    };
    Table::new("Importance", caption)
        .named("importance".to_owned())
        .columns(Align::Left, ["Parameter"])
        .columns(Align::Right, ["Importance"])
        .columns(Align::Left, ["Did best at"])
        .rows(trials.effects.iter().map(row))
}

fn best(trials: &Trials) -> Table {
    let row = |dataset: &Searched| {
        let cells =
            [dataset.name.clone(), dataset.trials.to_string(), score(dataset.best_score, None), dataset.settings()];
        cells.map(Cell::new).into()
    };
    Table::new("Each dataset's best trial", "Its score is optimistic, since the same score chose it.")
        .columns(Align::Left, ["Dataset"])
        .columns(Align::Right, ["Trials".to_owned(), text::capitalised(&trials.measure.title)])
        .columns(Align::Prose, ["Settings"])
        .rows(trials.datasets.iter().map(row))
}
