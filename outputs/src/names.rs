//! The names in an output folder.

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
pub const PREPARED: &str = "prepared";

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

/// The name itself, where that is a plain file name everywhere.
pub fn folder_name(name: &str) -> String {
    let plain = |c: char| if c.is_control() || r#"/\:*?"<>|"#.contains(c) { '_' } else { c };
    let name: String = name.chars().map(plain).collect();
    let name = &name[..name.floor_char_boundary(160)];
    if name.is_empty() || name.starts_with('.') { format!("_{name}") } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::folder_name;

    #[test]
    fn a_folder_name_is_one_plain_visible_part() {
        assert_eq!(["iris", "../a/b", "", "c:\n"].map(folder_name), ["iris", "_.._a_b", "_", "c__"]);
        assert_eq!(folder_name(&"é".repeat(100)).len(), 160);
    }
}
