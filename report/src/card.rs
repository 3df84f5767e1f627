//! The page of a fitted model.

use coppice_analysis::text::{number, score, share};
use coppice_study::Metric;
use coppice_study::card::{Card, OfClass};
use coppice_study::decision::Cut;
use maud::html;

use crate::chapters::{ANSWER, Chapter};
use crate::chart::Widths;
use crate::sheet::{Files, Sheet};
use crate::table::{Align, Cell, Table};
use crate::{blocks, document, figures, text};

/// One HTML file that needs no other.
pub fn render_card(name: &str, card: &Card) -> Vec<u8> {
    let (mut sheet, widths) = (Sheet::new(Files::None), Widths::PAGE);
    let answer = html! {
        p.headline {
            "On " (card.rows_scored) ", expect its " (card.metric.title()) " to be about " (score(card.score, None)) "."
            @if let Some(constant) = card.constant_score {
                " Predicting the same for every row gives " (score(constant, None)) "."
            }
        }
        (blocks::warnings(&card.warnings))
        (sheet.figures([figures::card::importance(card, widths)]))
    };
    let held_out = html! {
        (sheet.table(scores(card)))
        (sheet.figures([figures::card::calibration(card, widths), figures::card::precision_and_recall(card, widths)]))
        (sheet.table(thresholds(card)))
        (sheet.table(classes(card)))
    };
    let chapters = [Chapter::new(ANSWER, "The model", answer), Chapter::new("held-out", "On held-out rows", held_out)];
    let lede = html! {
        "A " (card.task) " model of " (card.target)
        @if let Some(positive) = &card.positive { " · the positive class is " (positive) }
    };
    document::files(name, &lede, "", &chapters, sheet).remove(0).1
}

fn scores(card: &Card) -> Table {
    let caption = format!(
        "Means over the folds, which held out {}. They are a little optimistic, since those folds also chose the model.",
        text::counted(card.held_out_rows, "row")
    );
    let row = |&(metric, value): &(Metric, f64)| {
        let better = if metric.higher_is_better() { "higher" } else { "lower" };
        [text::capitalised(metric.title()), score(value, None), better.to_owned()].map(Cell::new).into()
    };
    Table::new("Scores", caption)
        .columns(Align::Left, ["Metric"])
        .columns(Align::Right, ["Score"])
        .columns(Align::Left, ["Better"])
        .rows(card.on_folds.iter().map(row))
}

fn thresholds(card: &Card) -> Table {
    let row = |(goal, cut): (&str, &Cut)| {
        let shares = [cut.share, cut.precision, cut.recall, cut.f1, cut.balanced_accuracy].map(share);
        [goal.to_owned(), number(cut.threshold)].into_iter().chain(shares).map(Cell::new).collect()
    };
    let chosen = card.decision.iter().map(|cut| ("this model's own", cut));
    let caption = "Give a threshold to coppice predict, or its goal to coppice recommend --fit, as --threshold. Each was \
        chosen on the rows that score it here, so expect a little less on new ones.";
    Table::new("Thresholds", caption)
        .columns(Align::Left, ["Goal"])
        .columns(Align::Right, ["Threshold", "Rows flagged", "Precision", "Recall", "F1", "Balanced accuracy"])
        .rows(chosen.chain(card.thresholds.iter().map(|(goal, cut)| (goal.as_str(), cut))).map(row))
}

fn classes(card: &Card) -> Table {
    let row = |of: &OfClass| {
        let [precision, recall] = [of.precision, of.recall].map(|value| value.map_or(text::MISSING.to_owned(), share));
        [of.class.clone(), of.rows.to_string(), precision, recall].map(Cell::new).into()
    };
    let caption = "Precision is the share of a class's predictions that were right, and recall is the share of its rows that were found.";
    Table::new("Classes", caption)
        .columns(Align::Left, ["Class"])
        .columns(Align::Right, ["Rows", "Precision", "Recall"])
        .rows(card.classes.iter().map(row))
}
