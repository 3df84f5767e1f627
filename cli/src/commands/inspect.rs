//! `coppice inspect`: how a file is read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use coppice_prepare::LoadedDataset;
use coppice_study::file::SplitSettings;
use coppice_study::{CHARACTERISTICS, ColumnKind, ColumnProfile, MORE_CHARACTERISTICS, Notice, StudyFile, Task};
use serde::Serialize;

use crate::dataset_flags::DatasetFlags;
use crate::failure::{Outcome, data_failure};
use crate::table::aligned;
use crate::terminal::print;

/// Show how a data file is read: its columns, its characteristics and every guess
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  coppice inspect churn.csv --target churned\n  coppice inspect sales.xlsx --task regression --json"
)]
pub struct Args {
    /// CSV, ARFF, Parquet or xlsx, plain, gzipped, zipped or as a folder of parts
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    dataset: DatasetFlags,
}

#[derive(Serialize)]
struct Inspection<'a> {
    rows: u64,
    rows_with_missing: usize,
    task: Task,
    target: &'a str,
    classes: &'a [String],
    characteristics: &'a BTreeMap<String, f64>,
    columns: &'a [ColumnProfile],
    /// The first split of a study with the default settings; absent if there can be none.
    split: Option<FirstSplit>,
    notices: Vec<String>,
    /// Those of the notices that are warnings.
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct FirstSplit {
    hash: String,
    train_rows: usize,
    test_rows: usize,
}

pub fn run(args: Args) -> Outcome {
    let study = StudyFile::new(String::new(), vec![args.dataset.entry(&args.file)]);
    let mut dataset = LoadedDataset::load(&args.file, &study.datasets[0], study.task).map_err(data_failure)?;
    let split = match dataset.split(&SplitSettings::default(), study.seed, 0) {
        Ok(split) => {
            dataset.notices.extend(dataset.leak_warnings(&split));
            let info = split.write(std::io::sink())?;
            Some(FirstSplit { hash: info.hash.into(), train_rows: info.train_rows, test_rows: info.test_rows })
        }
        Err(error) => {
            dataset.notices.push(Notice::warning(format!("a study would refuse {error}")));
            None
        }
    };
    let inspection = Inspection {
        rows: dataset.profile.rows,
        rows_with_missing: dataset.rows_with_missing,
        task: dataset.task,
        target: &dataset.target,
        classes: &dataset.classes,
        characteristics: &dataset.profile.characteristics,
        columns: &dataset.profile.columns,
        split,
        notices: dataset.notices.iter().map(Notice::to_string).collect(),
        warnings: dataset.warnings().map(|warning| warning.text.clone()).collect(),
    };
    print(if args.json { serde_json::to_string_pretty(&inspection)? } else { inspection.text() })
}

impl Inspection<'_> {
    fn text(&self) -> String {
        let classes = match self.classes {
            [] => String::new(),
            [negative, positive] if self.task == Task::Binary => format!(": {positive:?} against {negative:?}"),
            classes => format!(": {} classes", classes.len()),
        };
        let mut summary = vec![
            vec!["rows".to_owned(), format!("{} ({} with a missing value)", self.rows, self.rows_with_missing)],
            vec!["features".to_owned(), self.columns.len().to_string()],
            vec!["target".to_owned(), format!("{:?}, {}{classes}", self.target, self.task)],
        ];
        if let Some(split) = &self.split {
            summary.push(vec![
                "split".to_owned(),
                format!("{} rows to train, {} to test", split.train_rows, split.test_rows),
            ]);
        }
        let heading = ["column", "kind", "missing", "distinct", "min", "median", "max", "skewness"];
        let columns = [heading.map(str::to_owned).to_vec()].into_iter().chain(self.columns.iter().map(column_row));
        let characteristics = CHARACTERISTICS.iter().chain(&MORE_CHARACTERISTICS);
        let characteristics = characteristics.map(|&name| vec![name.to_owned(), short(self.characteristics[name])]);
        let mut sections = vec![aligned(&summary, 2), aligned(columns, 2), aligned(characteristics, 1)];
        if !self.notices.is_empty() {
            let notices = self.notices.iter().map(|notice| format!("\n  {notice}")).collect::<String>();
            sections.push(format!(
                "Guesses and notices (a `key` in the study file, or its --flag, overrides each):{notices}"
            ));
        }
        sections.join("\n\n")
    }
}

fn column_row(column: &ColumnProfile) -> Vec<String> {
    let kind = match column.kind {
        ColumnKind::Constant => "constant",
        ColumnKind::Boolean => "boolean",
        ColumnKind::Categorical => "categorical",
        ColumnKind::Numeric => "numeric",
    };
    let percentile = |index: usize| column.percentiles.map(|percentiles| percentiles[index]);
    let statistics = [percentile(0), percentile(2), percentile(4), column.skewness]
        .map(|value| value.map(short).unwrap_or_default());
    let name = column.name.replace(['\n', '\t'], " ");
    [name, kind.to_owned(), column.missing.to_string(), column.distinct.to_string()]
        .into_iter()
        .chain(statistics)
        .collect()
}

fn short(number: f64) -> String {
    match number.abs() {
        0.0 | 0.001..1e12 => format!("{number:.4}").trim_end_matches('0').trim_end_matches('.').to_owned(),
        _ => format!("{number:.3e}"),
    }
}
