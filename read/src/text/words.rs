//! The spellings of missing values, of booleans and of totals.

use coppice_study::file::DatasetEntry;

const SUMS: &str = "total totals subtotal subtotals sub-total sum summe zwischensumme gesamt ergebnis gesamtergebnis \
                    insgesamt totale totaal somme sous-total 合計 合计 小計 小计 итого";

/// Whether a field of a file that declares no types is missing. `None` is not: it is often a real category.
pub fn is_missing(field: &str, entry: &DatasetEntry) -> bool {
    let is_usual = matches!(
        field,
        "" | "?"
            | "NA"
            | "N/A"
            | "n/a"
            | "N/a"
            | "n.a."
            | "N.A."
            | "NaN"
            | "nan"
            | "NAN"
            | "-nan"
            | "-NaN"
            | "NULL"
            | "null"
            | "Null"
            | "(null)"
            | "\\N"
            | "<NA>"
            | "NaT"
            | "#N/A"
            | "#NA"
            | "#NV"
            | "#N/D"
            | "#NULL!"
            | "#DIV/0!"
            | "#VALUE!"
            | "#NUM!"
            | "#REF!"
            | "#NAME?"
    );
    let lists = |spellings: &[String]| spellings.iter().any(|spelling| spelling == field);
    (is_usual && !lists(&entry.not_missing)) || lists(&entry.missing)
}

/// A word for a missing value that is also a code: North America, Namibia, or Nadi's airport.
pub fn as_code(field: &str, entry: &DatasetEntry) -> Option<&'static str> {
    ["NA", "NAN"].into_iter().find(|&code| code == field && !entry.missing.iter().any(|listed| listed == code))
}

/// Missing among numbers, dates or booleans, but a value among other words.
pub fn is_placeholder(field: &str, entry: &DatasetEntry) -> bool {
    // Stata's .a to .z and SAS's .A to .Z and ._ say why a value is missing.
    let gives_a_reason = matches!(field.as_bytes(), [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_']);
    (gives_a_reason
        || matches!(field, "-" | "--" | "---" | "." | ".." | "..." | "\u{2013}" | "\u{2014}" | "na" | "Na" | "Nan"))
        && !entry.not_missing.iter().any(|spelling| spelling == field)
}

/// True or false in any letter case, also as spreadsheets in other languages save them.
pub fn boolean(field: &str) -> Option<f64> {
    let truths = ["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"];
    either(field, &truths, &["false", "falsch", "faux", "falso", "onwaar"])
}

/// A value of a column that the study lists under `boolean`.
pub fn listed_boolean(field: &str) -> Option<f64> {
    boolean(field).or_else(|| either(field, &["yes", "y", "t", "on", "1"], &["no", "n", "f", "off", "0"]))
}

fn either(field: &str, truths: &[&str], falsehoods: &[&str]) -> Option<f64> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(field));
    is_among(truths).then_some(1.0).or_else(|| is_among(falsehoods).then_some(0.0))
}

/// "Total" or its like, in several languages.
pub fn names_a_sum(field: &str) -> bool {
    is_label_among(field, SUMS)
}

pub fn names_a_mean(field: &str) -> bool {
    is_label_among(field, "average mean avg")
}

fn is_label_among(field: &str, labels: &str) -> bool {
    let word = field.trim_matches([':', '*', ' ']).to_lowercase();
    labels.split(' ').any(|label| label == word.trim_start_matches("grand "))
}
