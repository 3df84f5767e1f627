//! Finding a row of totals or averages that was saved with its table.

use std::collections::BTreeMap;

use coppice_read::{Cell, Column, Table, Unit, Values, quoted};
use coppice_study::Notice;

/// A total of unrounded values differs a little from the total of those that were saved.
const ROUNDING: f64 = 1e-3;
/// With fewer rows, one can be the sum of the others by chance.
const ENOUGH_ROWS: usize = 10;
const LABELS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "average",
    "mean",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "totale",
    "totaal",
    "somme",
    "合計",
    "итого",
];

pub fn warning(table: &Table) -> Option<Notice> {
    if table.rows < ENOUGH_ROWS {
        return None;
    }
    let (row, evidence) = row_of_sums(table).or_else(|| labelled_last_row(table))?;
    let cure = match table.rows - row {
        below @ 1..=3 if !table.lines.is_empty() => format!("set `skip_footer` to {below} or more to leave it out"),
        _ => "remove it".to_owned(),
    };
    let message = format!("this row looks like a row of totals, and is read as data: {evidence}; {cure}");
    Some(Notice::warning(table.problem_in_row(row, message).to_string()))
}

/// A row that is the sum of the others in most of the columns of numbers that it fills.
fn row_of_sums(table: &Table) -> Option<(usize, String)> {
    let numeric = table.columns.iter().filter_map(|column| match &column.values {
        Ok(Values::Numbers(numbers, Unit::Plain)) => Some((column, numbers)),
        _ => None,
    });
    let mut summed: BTreeMap<usize, Vec<(&Column, f64)>> = BTreeMap::new();
    for (column, numbers) in numeric.clone() {
        if let Some(row) = sum_among(numbers) {
            summed.entry(row).or_default().push((column, numbers[row]));
        }
    }
    let (&row, sums) = summed.iter().max_by_key(|(_, sums)| sums.len())?;
    let filled = numeric.filter(|(_, numbers)| !numbers[row].is_nan()).count();
    let is_convincing = sums.len() * 2 >= filled && (sums.len() > 1 || row + 1 == table.rows);
    let (column, sum) = sums[0];
    let evidence = format!("{} is the sum of column {}", quoted(&column.spell(sum)), quoted(&column.name));
    is_convincing.then_some((row, evidence))
}

/// The row whose number is the sum of all the others.
fn sum_among(numbers: &[f64]) -> Option<usize> {
    let present = || numbers.iter().filter(|number| number.is_finite() && **number != 0.0);
    let half = present().sum::<f64>() / 2.0;
    let row = numbers.iter().rposition(|number| (number - half).abs() <= ROUNDING * half.abs())?;
    (half != 0.0 && present().count() >= ENOUGH_ROWS).then_some(row)
}

/// A last row with a word such as "Total" that no other row has.
fn labelled_last_row(table: &Table) -> Option<(usize, String)> {
    let last = table.rows - 1;
    table.columns.iter().find_map(|column| {
        let values = column.values.as_ref().ok()?;
        let Cell::Text(label) = values.cell(last) else { return None };
        let is_label = LABELS.contains(&label.trim_end_matches(':').to_lowercase().as_str());
        (is_label && (0..last).all(|row| values.cell(row) != Cell::Text(label)))
            .then(|| (last, format!("it has {} in column {}", quoted(label), quoted(&column.name))))
    })
}
