//! Rows to predict get the numbers that the same rows had in training.

use coppice_outputs::write_frame;
use coppice_prepare::{Reading, Separation};
use coppice_study::{Column, Frame};

use crate::support::*;

const TRAINING: &str =
    "when;price;store;ok;y\n31/01/1970;1.234,5;7;TRUE;a\n02/01/1970;2,5;NA;FALSE;b\n03/01/1970;-9;12;TRUE;a\n";
const KEYS: &str = "categorical = 'store'\nmissing = -9\nnot_missing = 'NA'\npreparation = 'thesis'";

fn encode(bytes: impl AsRef<[u8]>, has_reading: bool) -> Result<(String, Vec<String>), String> {
    let dataset = load(TRAINING, KEYS);
    let saved = serde_json::to_string(&dataset.reading(&entry(KEYS))).unwrap();
    let reading = if has_reading { serde_json::from_str(&saved).unwrap() } else { Reading::default() };
    let (values, notices) = new_matrix(bytes, (&dataset.all_rows().1, &reading))?;
    let warnings = notices.into_iter().filter(|notice| notice.is_warning()).map(|notice| notice.text);
    Ok((format!("{values:?}"), warnings.collect()))
}

#[test]
fn the_training_file_gives_its_own_numbers() {
    assert_eq!(encode(TRAINING, true).unwrap(), (format!("{:?}", load(TRAINING, KEYS).all_rows().0.values), vec![]));
}

#[test]
fn the_training_file_settles_what_one_row_leaves_unclear() {
    let row = "ok;store;extra;PRICE;when\nyes;12;?;1.234;02/01/1970\n";
    assert_eq!(encode(row, true).unwrap().0, "[86400.0, 1234.0, 2.0, 1.0]");
    assert_says(&encode(row, false).unwrap_err(), &["`date_order`"]);
}

#[test]
fn another_format_spells_the_same_values_otherwise() {
    let text = |cells: [&str; 2]| Column::Text(cells.map(|cell| Some(cell.to_owned())).into());
    let columns = vec![
        ("store".into(), Column::floats([Some(12.0), None])),
        ("price".into(), text(["2.5", " "])),
        ("ok".into(), Column::Int(vec![Some(0), Some(1)])),
        ("when".into(), text(["1970-01-02", "1970-01-01"])),
    ];
    let expected = "[86400.0, 0.0, 2.5, NaN, 2.0, NaN, 0.0, 1.0]".to_owned();
    assert_eq!(encode(write_frame(&Frame { columns }).unwrap(), false).unwrap(), (expected, vec![]));
}

#[test]
fn every_row_keeps_its_place_and_unseen_categories_are_counted() {
    let (values, warnings) = encode("when,price,store,ok\n,1,8,true\n,,,\n,3,8,true\n", true).unwrap();
    assert_eq!(values, "[NaN, NaN, NaN, 1.0, NaN, 3.0, NaN, NaN, NaN, 1.0, NaN, 1.0]");
    assert_notice(&warnings, &["\"store\", 2 of 3 rows", "\"8\""]);
}

#[test]
fn what_does_not_fit_the_model_is_named() {
    assert_says(&encode("when,ok\n1970-01-01,true\n", true).unwrap_err(), &["needs \"price\", \"store\""]);
    assert_says(&encode("when,price,store,ok\n,ask,7,true\n", true).unwrap_err(), &["line 2", "\"price\" has \"ask\""]);
}

#[test]
fn folds_respect_groups_and_time() {
    let text = csv("x,same,y", 80, |row| format!("{0},{0},{1}", row * 7 % 20, row % 2));
    let by_group = load(&text, "group = 'same'").with_extras(|_| false);
    let folds: Vec<_> = by_group.folds(4, usize::MAX, 1).map(|(fold, _)| fold).collect();
    assert_eq!(folds.iter().map(|fold| fold.test.rows()).sum::<usize>(), 80);
    assert!(folds.iter().all(|fold| fold.test.values.iter().all(|group| !fold.train.values.contains(group))));

    let by_time = load(&text, "time = 'same'\ndrop = 'same'").with_extras(|_| false);
    let bounds = |values: &[f64]| values.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let spans =
        by_time.folds(2, usize::MAX, 1).map(|(fold, _)| (bounds(&fold.train.values), bounds(&fold.test.values)));
    assert_eq!(Vec::from_iter(spans), [((0.0, 14.0), (15.0, 19.0)), ((0.0, 9.0), (10.0, 14.0))]);
    assert_eq!((by_group.separation(), by_time.separation()), (Separation::Groups, Separation::Time));
    assert_eq!(by_time.folds(2, 30, 1).next().unwrap().0.train.rows(), 30);
}
