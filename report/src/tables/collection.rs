//! Tables of the datasets, of their clusters and of what went wrong.

use coppice_analysis::{Clustering, DatasetResults};
use coppice_study::StudyRecord;

use super::{count, optional};
use crate::table::{Align, Cell, Table, Tone};
use crate::text;
use crate::view::View;

const MOST_MEMBERS: usize = 40;
const MOST_PROBLEMS: usize = 200;

/// The thesis's table 5.1.
pub fn clusters(view: &View, clustering: &Clustering) -> Table {
    let rows = clustering.clusters.iter().zip(1..).map(|(cluster, number)| {
        let members = view.part.datasets.iter().filter(|dataset| dataset.cluster == Some(number));
        let names: Vec<_> = members.take(MOST_MEMBERS).map(|dataset| &*dataset.name).collect();
        let more = if cluster.size > names.len() {
            format!(" and {} more", cluster.size - names.len())
        } else {
            String::new()
        };
        let description = Cell::new(text::capitalised(&cluster.description));
        vec![Cell::new(number.to_string()), count(cluster.size), description, Cell::new(names.join(", ") + &more)]
    });
    let table = Table::new("The clusters", "They are numbered from the largest.").named(view.id("clusters"));
    table.columns(Align::Left, ["Cluster", "Size"]).columns(Align::Prose, ["What sets it apart", "Datasets"]).rows(rows)
}

pub fn datasets(view: &View) -> Table {
    let row = |(index, dataset): (usize, &DatasetResults)| {
        let characteristic = |name: &str| dataset.characteristics.get(name).copied();
        let done = text::human_count(dataset.results_done);
        let results = match dataset.results_total.filter(|&total| total > dataset.results_done) {
            Some(total) => Cell::new(format!("{done} of {}", text::human_count(total))).tone(Tone::Warning),
            None => Cell::new(done),
        };
        let cluster = dataset.cluster.map_or(text::MISSING.to_owned(), |cluster| cluster.to_string());
        vec![
            Cell::new(&dataset.name).link(view.dataset_id(index, 0)),
            Cell::new(if dataset.excluded { format!("{cluster}, left out") } else { cluster }),
            optional(characteristic("num_rows"), text::number),
            optional(characteristic("num_features"), text::number),
            optional(characteristic("categorical_ratio"), text::percent),
            optional(characteristic("mean_skewness"), |skewness| text::resolved(skewness, 1.0)),
            results,
        ]
    };
    let table = Table::new("The datasets", "All their characteristics are in datasets.csv.").named(view.id("datasets"));
    let headings = ["Cluster", "Rows", "Features", "Categorical", "Mean skewness", "Results"];
    table
        .columns(Align::Prose, ["Dataset"])
        .columns(Align::Right, headings)
        .rows(view.part.datasets.iter().enumerate().map(row))
}

/// Skipped datasets, failed jobs and undefined metrics.
pub fn problems(record: &StudyRecord) -> Table {
    let skipped = record.study.skipped.iter().map(|dataset| (&dataset.name, "skipped".to_owned(), &dataset.reason));
    let failed = record.failed_jobs.iter().map(|job| {
        let (runs, attempts) = (text::counted(job.runs.len(), "run"), text::counted(job.attempts as usize, "attempt"));
        (&job.dataset, format!("{runs} of repeat {} failed after {attempts}", job.repeat), &job.reason)
    });
    let undefined = record.undefined_metrics.iter().map(|metric| {
        let results = text::counted(metric.results as usize, "result");
        (
            &metric.dataset,
            format!("{} is undefined in {results} of repeat {}", metric.column, metric.repeat),
            &metric.reason,
        )
    });
    let problems: Vec<_> = skipped.chain(failed).chain(undefined).collect();
    let caption = if problems.len() > MOST_PROBLEMS { "These are the first; study.json lists them all." } else { "" };
    let row =
        |(dataset, what, why): (&String, String, &String)| vec![Cell::new(dataset), Cell::new(what), Cell::new(why)];
    let table =
        Table::new("What was skipped or failed", caption).columns(Align::Prose, ["Dataset", "What happened", "Why"]);
    table.rows(problems.into_iter().take(MOST_PROBLEMS).map(row))
}
