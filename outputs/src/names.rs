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
