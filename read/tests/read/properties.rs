//! Seeded round trips through the parsers, and inputs that must not make them panic.

use coppice_read::Cell;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

type Row = (Option<f64>, Option<String>, i64);

/// A number, a text and a time in each row.
fn rows(text: &'static str) -> impl Strategy<Value = Vec<Row>> {
    let number = prop_oneof![any::<f64>(), (-5..5).prop_map(f64::from)];
    let row = (prop::option::of(number), prop::option::of(text), -2_000_000_000..4_000_000_000i64);
    prop::collection::vec(row, 1..20)
}

fn spell_time(seconds: i64, format: &str) -> String {
    chrono::DateTime::from_timestamp(seconds, 0).unwrap().format(format).to_string()
}

fn assert_holds(text: &str, keys: &str, rows: &[Row]) {
    let table = table(text, keys);
    let cells = |cell: fn(&Row) -> Cell| rows.iter().map(cell).collect::<Vec<_>>();
    assert_eq!(table.cells(0).unwrap(), cells(|row| row.0.map_or(Cell::Missing, Cell::Number)));
    assert_eq!(table.cells(1).unwrap(), cells(|row| row.1.as_deref().map_or(Cell::Missing, Cell::Text)));
    assert_eq!(table.cells(2).unwrap(), cells(|row| Cell::Number(row.2 as f64)));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn delimited_text_round_trips(
        rows in rows("x[a-cé東 ,;|\t\"'\n%]{0,8}x"),
        delimiter in select(&[",", ";", "\t", "|"][..]),
        ending in select(&["\n", "\r\n", "\r"][..]),
        mark in select(&[".", ","][..]),
        format in select(&["%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S", "%a %B %-d %Y %-I:%M:%S %p"][..]),
    ) {
        let quote = |field: &str| match field.contains(delimiter) || field.contains(['"', '\n']) {
            true => format!("\"{}\"", field.replace('"', "\"\"")),
            false => field.to_owned(),
        };
        let mut lines = vec![["n", "s", "t"].join(delimiter)];
        for (number, text, time) in &rows {
            let number = number.map_or(String::new(), |number| format!("{number:?}").replace('.', mark));
            lines.push([number, text.clone().unwrap_or_default(), spell_time(*time, format)].map(|field| quote(&field)).join(delimiter));
        }
        assert_holds(&lines.join(ending), &format!("decimal = '{mark}'"), &rows);
    }

    #[test]
    fn arff_round_trips(rows in rows("x[a-cé東 ,{}?\t\"'\n\r%\\\\]{0,8}x"), mark in select(&['\'', '"'][..]), is_sparse: bool, is_nominal: bool) {
        let quote = |text: &str| {
            let escaped = text.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r").replace(mark, &format!("\\{mark}"));
            format!("{mark}{escaped}{mark}")
        };
        let levels: Vec<_> = rows.iter().filter_map(|row| row.1.as_deref().map(quote)).collect();
        let kind = if is_nominal { format!("{{{}}}", levels.join(",")) } else { "string".into() };
        let mut file = format!("@relation r\n@attribute n real\n@attribute s {kind}\n@attribute t date yyyyMMddHHmmss\n@data\n");
        for (number, text, time) in &rows {
            let (n, s) = (number.map_or("?".into(), |number| format!("{number:?}")), text.as_deref().map_or("?".into(), quote));
            let t = spell_time(*time, "%Y%m%d%H%M%S");
            file += &match (is_sparse, number) {
                (true, Some(0.0)) => format!("{{1 {s}, 2 {t}}}\n"),
                (true, _) => format!("{{0 {n}, 1 {s}, 2 {t}}}\n"),
                (false, _) => format!("{n},{s},{t}\n"),
            };
        }
        assert_holds(&file, "", &rows);
    }

    /// Whatever a damaged file gives, it is a message or a split that is fit to train on.
    #[test]
    fn damage_is_survived(format in select(&["csv", "arff", "parquet", "feather", "xlsx", "xls", "ods"][..]), damage in prop::collection::vec(any::<(Index, u8)>(), 1..4)) {
        let mut bytes = std::fs::read(fixture(&format!("customers.{format}"))).unwrap();
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        if let Some(split) = try_load(bytes, "").ok().and_then(|dataset| dataset.validation_split(0).ok()) {
            split.check().unwrap();
        }
    }
}
