//! The names in an output folder.

pub use coppice_analysis::folders::{PREPARED, folder_name};

pub const RESULTS_CSV: &str = "results.csv";
pub const RESULTS_PARQUET: &str = "results.parquet";
pub const COSTS: &str = "costs.csv";
pub const DATASETS: &str = "datasets.csv";
pub const STUDY: &str = "study.json";
/// The answer, short enough to print.
pub const ANSWER: &str = "answer.txt";
/// The answer and every finding, in plain text.
pub const FINDINGS: &str = "findings.txt";
pub const REPORT: &str = "report.html";
/// The study file, which `run` copies here.
pub const STUDY_FILE: &str = "study.toml";

/// The files that come straight from the database, the most wanted first. The analysis makes the rest from them.
pub const TABLES: [&str; 5] = [RESULTS_CSV, STUDY, DATASETS, COSTS, RESULTS_PARQUET];

/// What an analysis may write beside them. It also has the folders `figures` and `tables`.
pub const ANALYSIS_FILES: &[&str] = &[
    ANSWER,
    FINDINGS,
    REPORT,
    "best.csv",
    "cheapest.csv",
    "clusters.csv",
    "comparisons.csv",
    "effects.csv",
    "evidence.csv",
    "importance.csv",
    "portfolios.csv",
    "ranges.csv",
    "scenarios.csv",
    "tunability.csv",
];

/// In the folder of a prepared split, it says which split that is.
pub const SPLIT_HASH: &str = "split.sha256";
pub const SPLIT_PARAMS: &str = "params.json";
pub const SPLIT_FILES: [&str; 8] = [
    SPLIT_HASH,
    SPLIT_PARAMS,
    "train.parquet",
    "test.parquet",
    "valid.parquet",
    "train_weights.parquet",
    "test_weights.parquet",
    "valid_weights.parquet",
];
