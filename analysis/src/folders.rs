//! Where an output folder keeps each dataset's prepared splits, which the code in the report reads.

use std::collections::HashSet;

use coppice_study::{Dataset, Study};

pub const PREPARED: &str = "prepared";

/// Each dataset with the folder of its splits, which is its own also on a file system that ignores letter case.
pub fn of_datasets(study: &Study) -> impl Iterator<Item = (&Dataset, String)> {
    let mut taken = HashSet::new();
    study.datasets.iter().map(move |dataset| {
        let mut name = folder_name(&dataset.name);
        while !taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        (dataset, format!("{PREPARED}/{name}"))
    })
}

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
