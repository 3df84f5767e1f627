//! The study file in an output folder.

use coppice_outputs::names::STUDY_FILE;
use coppice_outputs::study_file::{copy, text_of};
use coppice_study::StudyFile;
use coppice_study::file::DatasetEntry;

#[test]
fn a_copy_finds_its_data_from_the_folder_and_never_replaces_a_file_of_the_users() {
    let place = tempfile::tempdir().unwrap();
    let [base, out] = ["in [1]", "out"].map(|name| place.path().join(name));
    [&base, &out].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    let text = "name = 'a' # mine\n[[datasets]]\npath = 'x.csv'\n[[datasets]]\npath = '*.csv'\n";
    assert!(copy(text, "b", &base, &out).unwrap());
    let copied = std::fs::read_to_string(out.join(STUDY_FILE)).unwrap();
    let file = StudyFile::parse(&copied).unwrap();
    let paths = Vec::from_iter(file.datasets.iter().filter_map(|entry| entry.path.as_deref()));
    assert_eq!((&*file.name, &paths[..]), ("b", &["../in [1]/x.csv", "../in [[]1[]]/*.csv"][..]));
    assert!(copied.contains("# mine") && copy(&copied, "b", &out, &out).unwrap());

    std::fs::write(out.join(STUDY_FILE), "edited").unwrap();
    assert!(!copy(text, "b", &base, &out).unwrap());
    assert_eq!(std::fs::read_to_string(out.join(STUDY_FILE)).unwrap(), "edited");
}

#[test]
fn data_files_get_a_study_file_that_says_the_same() {
    let entry =
        DatasetEntry { path: Some("x.csv".into()), target: Some("y".into()), infer_task: true, ..Default::default() };
    let file = StudyFile::new("x".to_owned(), vec![entry]);
    assert_eq!(StudyFile::parse(&text_of(&file).unwrap()).unwrap(), file);
}
