//! What would lose information at face value is read so that it loses none, or is refused by column and key.

use coppice_prepare::LoadedDataset;
use coppice_read::{Input, read_table};
use coppice_study::{ColumnKind, ColumnProfile};

use crate::support::*;

const REGRESSION: &str = "task = 'regression'";

/// 120 rows whose `x` takes these values in turn.
fn cycling(values: &[impl AsRef<str>]) -> String {
    csv("n,x,y", 120, |row| format!("{}.5,\"{}\",{}", row * 7 % 13, values[row % values.len()].as_ref(), row / 60))
}

fn with_target(classes: &[&str]) -> String {
    csv("n,y", 120, |row| format!("{}.5,{}", row % 13, classes[row % classes.len()]))
}

/// Thirty numbers, each written by `spell`.
fn thirty(spell: impl Fn(usize) -> String) -> Vec<String> {
    (1..=30).map(spell).collect()
}

#[track_caller]
fn x_of(values: &[impl AsRef<str>], keys: &str) -> ColumnProfile {
    load(cycling(values), keys).profile.columns.remove(1)
}

fn bounds(column: ColumnProfile) -> [f64; 2] {
    column.percentiles.map(|[least, .., most]| [least, most]).unwrap()
}

#[test]
fn codes_that_are_equal_as_numbers_stay_apart() {
    for codes in [["007", "7", "12"], ["250.1", "250.10", "3"], ["9007199254740992", "9007199254740993", "1"]] {
        assert_eq!(x_of(&codes, "").cardinality, Some(3), "{codes:?}");
    }
    assert_eq!(bounds(x_of(&["1", "1.0", ".5", "0.5"], "")), [0.5, 1.0]);
    assert_eq!(x_of(&["1,2", "1", "2,3"], "").cardinality, Some(3));
    assert_eq!(bounds(x_of(&thirty(|number| format!("{number},5")), "")), [1.5, 30.5]);
    assert_refused(with_target(&["1.1", "1.10", "2"]), "", &["3 distinct values"]);
    assert_eq!(load(with_target(&["1.5", "1.50", "2"]), REGRESSION).all_rows().0.labels[..3], [1.5, 1.5, 2.0]);
}

#[test]
fn na_is_a_level_among_codes_or_beside_empty_values() {
    for (values, missing, distinct) in [
        (&["NA", "EU", "AS", ""][..], 30, 3),
        (&["NA", "EMEA", "APAC"], 0, 3),
        (&["NAN", "JFK", "LAX"], 0, 3),
        (&["NA", "Europe", "Asia", ""], 30, 3),
        (&["NA", "red", "blue"], 40, 2),
        (&["NA", "F", "M"], 40, 2),
        (&["NA", "1", "2", ""], 60, 2),
    ] {
        let x = x_of(values, "");
        assert_eq!((x.missing, x.distinct), (missing, distinct), "{values:?}");
    }
    assert_eq!(x_of(&["NA", "EU", "AS"], "missing = 'NA'").missing, 40);
    assert_eq!(x_of(&["NA", "YES", "NO"], "boolean = 'x'").missing, 40);
}

#[test]
fn a_target_says_whether_na_is_a_class() {
    let (regions, multiclass) = (with_target(&["NA", "EU", "AS"]), "task = 'multiclass'");
    assert_refused(&regions, multiclass, &["\"NA\"", "\"y\"", "`not_missing`", "`missing`"]);
    assert_eq!(load(&regions, &format!("{multiclass}\nnot_missing = 'NA'")).classes, ["AS", "EU", "NA"]);
    assert_eq!(load(&regions, "missing = 'NA'").profile.rows, 80);
    assert_eq!(load(with_target(&["NA", "yes", "no"]), "").profile.rows, 80);
}

#[test]
fn letter_case_makes_no_class_unless_it_may_be_all_that_differs() {
    assert_eq!(
        load(with_target(&["Yes", "No", "yes", "No", "Yes", "NO", "No"]), "infer_task = true").classes,
        ["No", "Yes"]
    );
    let genotypes = with_target(&["AA", "Aa", "aa"]);
    assert_refused(&genotypes, "infer_task = true", &["\"y\"", "letter case", "`categorical`"]);
    assert_eq!(load(&genotypes, "infer_task = true\ncategorical = 'y'").classes.len(), 3);
}

#[test]
fn numbers_with_one_unit_are_numbers() {
    for (spell, expected) in [
        ((|number| format!("{number}.5 m2")) as fn(usize) -> String, [1.5, 30.5]),
        (|number| format!("{number}kg"), [1.0, 30.0]),
        (|number| format!("{number} year{}", if number > 1 { "s" } else { "" }), [1.0, 30.0]),
        (|number| format!("USD {number},000.50"), [1000.5, 30_000.5]),
        (|number| format!("-{number} °C"), [-30.0, -1.0]),
        (|number| if number == 1 { "0".into() } else { format!("{number} mg/dL") }, [0.0, 30.0]),
    ] {
        assert_eq!(bounds(x_of(&thirty(spell), "")), expected, "{}", spell(2));
    }
    for codes in [
        thirty(|seat| format!("{seat}{}", ["A", "B"][seat % 2])),
        thirty(|id| format!("P{id}")),
        vec!["36 months".into(), "60 months".into()],
    ] {
        assert_eq!(x_of(&codes, "").kind, ColumnKind::Categorical, "{codes:?}");
    }
    let with_a_word = thirty(|number| if number == 9 { "ask".into() } else { format!("{number} kg") });
    assert_refused(cycling(&with_a_word), "", &["line 10", "\"x\"", "missing = [\"ask\"]"]);
}

#[test]
fn mixed_units_are_refused() {
    let alternating = |units: [&str; 2]| thirty(|number| format!("{number}{}", units[number % 2]));
    for units in [["%", ""], [" €", " $"], [" kg", " lb"], ["k", "M"]] {
        assert_refused(cycling(&alternating(units)), "", &["\"x\" mixes units", "`categorical`"]);
    }
    assert_eq!(bounds(x_of(&["$5", "0", "7"], "")), [0.0, 7.0]);
    assert_eq!(features(&load(cycling(&["5%", "7"]), "drop = 'x'")), ["n"]);
}

#[test]
fn years_of_two_digits_stay_together() {
    for (years, first, last) in [
        (45..=105, "1945", "2005"),
        (20..=99, "1920", "1999"),
        (30..=60, "1930", "1960"),
        (24..=35, "2024", "2035"),
        (95..=124, "1995", "2024"),
    ] {
        let dates = Vec::from_iter(years.map(|year| format!("31/01/{:02}", year % 100)));
        let expected = x_of(&[format!("{first}-01-31"), format!("{last}-01-31")], "");
        assert_eq!(bounds(x_of(&dates, "")), bounds(expected), "{first}");
    }
    assert_eq!(bounds(x_of(&["18feb45", "18feb99"], "")), bounds(x_of(&["1945-02-18", "1999-02-18"], "")));
    assert_eq!(bounds(x_of(&["31/01/45"], "latest_year = 2050")), bounds(x_of(&["2045-01-31"], "")));
    let arff = "@attribute d date dd/MM/yy\n@attribute y {a,b}\n@data\n31/01/45,a\n31/01/99,b\n";
    assert_refused(arff, "", &["\"d\"", "`latest_year`"]);
}

/// Four shops of ten rows, each followed by what `below` makes of its name and its sums.
fn shops(below: impl Fn(&str, [usize; 3]) -> Option<String>) -> String {
    let mut lines = vec!["shop,a,b,y".to_owned()];
    for (index, shop) in ["p", "q", "r", "s"].into_iter().enumerate() {
        let rows = Vec::from_iter((index * 10..index * 10 + 10).map(|row| [row * 7 % 41, row % 4 + 1, row % 5 + 1]));
        lines.extend(rows.iter().map(|[a, b, y]| format!("{shop},{a},{b},{y}")));
        lines.extend(below(shop, [0, 1, 2].map(|column| rows.iter().map(|row| row[column]).sum())));
    }
    lines.join("\n") + "\n"
}

#[test]
fn totals_subtotals_and_averages_are_left_out() {
    let body = shops(|_, _| None);
    let labelled = |label: fn(&str) -> String| shops(|shop, [a, b, y]| Some(format!("{},{a},{b},{y}", label(shop))));
    for text in [
        format!("{body}Total,786,100,120\n"),
        format!("{body},786,100,120\n"),
        format!("{body},,,120\n"),
        format!("{body},Total,100,120\n"),
        format!("{body}Total,786,100,120\nAverage,19.65,2.5,3\n"),
        body.replacen('\n', "\nall,786,100,120\n", 1),
        labelled(|shop| format!("{shop} Total")) + "Grand Total,786,100,120\n",
        labelled(|_| "Subtotal".into()),
        labelled(|_| String::new()) + ",786,100,120\n",
    ] {
        assert_eq!(essence(&load(&text, REGRESSION)), essence(&load(&body, REGRESSION)), "{text}");
    }
    let rows = |text: &str, keys: &str| load(text, &format!("{REGRESSION}\n{keys}")).profile.rows;
    assert_eq!(rows(&format!("{body}Total,786,100,120\n"), "skip_footer = 0"), 41);
    for category in ["Total loss", "Average", "Total"] {
        assert_eq!(rows(&body.replace("\nq,", &format!("\n{category},")), ""), 40);
    }
    assert_refused(format!("{body}Total,5,900,77\n"), REGRESSION, &["line 42", "\"shop\"", "`skip_footer`"]);
}

#[test]
fn a_large_target_is_learnt_from_its_middle() {
    let dataset = load(with_target(&["1700000001", "1700000003"]), REGRESSION);
    let labels = dataset.all_rows().0.labels;
    assert_eq!(f64::from(labels[0] as f32) + dataset.target_offset, 1_700_000_001.0);
    assert_eq!(f64::from(labels[1] as f32) + dataset.target_offset, 1_700_000_003.0);
    assert_eq!(load(with_target(&["1", "1700000003"]), REGRESSION).target_offset, 0.0);
}

const WEIGHTED: &str = "@attribute x real\n@attribute y {a,b}\n@data\n5,a,{2}\n3,b\n4,?,{9}\n{0 8, 1 b},{0.5}\n";

#[test]
fn the_weights_of_arff_count() {
    let dataset = load(WEIGHTED, "");
    let weights = dataset.all_rows().0.weights.unwrap();
    let relative = Vec::from_iter(weights.iter().map(|weight| weight / weights[1]));
    assert_eq!((features(&dataset), relative), (vec!["x"], vec![2.0, 1.0, 0.5]));
    assert_refused(WEIGHTED.replace("{2}", "{-2}"), "", &["line 4", "\"-2\""]);
}

#[test]
fn numbers_stored_as_text_are_numbers_unless_they_are_codes() {
    let texts = table(std::fs::read(fixture("texts.parquet")).unwrap(), "");
    let starts = [0, 1, 2].map(|index| column(&texts, index).split(' ').take(2).collect::<Vec<_>>().join(" "));
    assert_eq!(starts, ["0.5 ?", "\"00000\" \"00001\"", "\"0\" \"1\""]);
    assert_says(&texts.cells(3).unwrap_err().message, &["\"spoilt\"", "missing = [\"ask\"]"]);
}

#[test]
fn a_numeric_cell_has_no_decimal_mark_to_guess() {
    for keys in ["", "decimal = ','"] {
        let cells = table(std::fs::read(fixture("cells.xlsx")).unwrap(), keys);
        assert_eq!([column(&cells, 0), column(&cells, 1)], ["1.761 1.5 2.125", "0.25 1.5 2"]);
    }
}

#[test]
fn a_folder_with_a_log_of_deletions_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("_delta_log")).unwrap();
    std::fs::copy(fixture("customers.parquet"), folder.path().join("part-0.parquet")).unwrap();
    assert_says(&read_table(Input::File(folder.path()), &entry("")).unwrap_err().message, &["Delta Lake"]);
}

/// The hashes are those that `coppice inspect --json` of release 0.2.0 prints.
#[test]
fn the_thesis_preparation_gives_the_splits_of_stored_studies() {
    for (name, keys, hash) in [
        ("mixed-currency.csv", "", "21c99496fae46a42"),
        ("multi-select.csv", "", "9608c7159e487b1b"),
        ("total-row.csv", REGRESSION, "2ea10dbd9c90ce57"),
        ("birth-2digit.csv", "", "1f6259688afdd7ef"),
        ("continent-na.csv", "", "f8aeeedf2eafd691"),
        ("big-target.csv", REGRESSION, "b4954daea4797cba"),
        ("formula-xlsxwriter.xlsx", "", "64fe36746de50985"),
    ] {
        let entry = entry(&format!("preparation = 'thesis'\n{keys}"));
        let dataset = LoadedDataset::load(&fixture("awkward").join(name), &entry, Default::default()).unwrap();
        assert_eq!(&essence(&dataset).0.as_str()[..16], hash, "{name}");
        assert_ne!(dataset.warnings().count(), 0, "{name}");
    }
}
