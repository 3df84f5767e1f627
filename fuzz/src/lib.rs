//! What every target does with its bytes: read them, prepare them, and check what comes out.

use coppice_prepare::LoadedDataset;
use coppice_read::{Input, read_table};
use coppice_study::Task;
use coppice_study::file::{DatasetEntry, FileFormat, SplitSettings};

/// The last byte chooses the settings, so that a seed is still an ordinary file.
pub fn exercise(bytes: &[u8], format: FileFormat) {
    let choice = bytes.last().map_or(0, |last| last ^ b'\n');
    let column = |bit: u8, name: &str| (choice >> bit & 1 == 1).then(|| name.to_owned());
    let entry = DatasetEntry {
        format: (choice & 1 == 0).then_some(format),
        group: column(1, "a"),
        time: column(2, "b"),
        weight: column(3, "c"),
        skip_footer: Some(usize::from(choice >> 4 & 1)),
        ..DatasetEntry::default()
    };
    let Ok(table) = read_table(Input::Bytes(bytes), &entry) else { return };
    let task = Task::BY_ROW[usize::from(choice >> 6) % 3];
    let Ok(dataset) = LoadedDataset::from_table(table, "input", &entry, task) else { return };
    assert!(dataset.profile.characteristics.values().all(|value| value.is_finite()));
    let settings = SplitSettings { folds: (choice >> 5 & 1 == 1).then_some(2), ..SplitSettings::default() };
    if let Ok(split) = dataset.split(&settings, 0, 0) {
        split.check().expect("a split that was not refused is fit to train on");
        assert_eq!((split.train.rows() + split.test.rows()) as u64, dataset.profile.rows);
        dataset.leak_warnings(&split);
    }
}
