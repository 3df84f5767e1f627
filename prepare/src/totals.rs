//! Rows of totals, subtotals and averages that were saved with their table.

use std::collections::HashSet;

use coppice_read::text::words;
use coppice_read::{Categories, Cell, Result, Table, Unit, Values, counted, loss, quoted};
use coppice_study::file::DatasetEntry;

/// A total of unrounded values differs a little from the total of those that were saved.
const ROUNDING: f64 = 1e-3;
/// An average is shown with few digits.
const ROUNDING_OF_MEANS: f64 = 0.01;
/// With fewer rows, one can be the sum of the others by chance.
const ENOUGH_ROWS: usize = 10;
/// The same for the rows above a subtotal that has no label.
const ENOUGH_IN_A_GROUP: usize = 5;
/// So many columns show a total as well as all would.
const MOST_COLUMNS: usize = 32;
/// How many subtotals one of a higher level may gather.
const MOST_GROUPS: usize = 64;
/// A label marks totals if this share of its rows add up. Otherwise it is a category, as "total loss" is.
const PROVEN_SHARE: f64 = 0.8;

/// For each column of numbers, its values.
type Numbers<'a> = [&'a [f64]];

pub fn remove(table: &mut Table, target: usize, entry: &DatasetEntry) -> Result<()> {
    if table.rows < ENOUGH_ROWS || entry.skip_footer == Some(0) {
        return Ok(());
    }
    let mut is_total = find(table);
    let last = table.rows - 1;
    let has_target = table.columns[target].values.as_ref().is_ok_and(|values| !values.is_missing(last));
    if let Some((label, column)) = label_of_last_row(table, target).filter(|_| has_target && !is_total[last]) {
        let message = format!(
            "column {column} has {label} in the last row, whose numbers do not add up; \
             set `skip_footer` to 1 if it is a row of totals, or to 0 if it is data"
        );
        let problem = table.problem_in_row(last, message);
        loss::refuse(entry, &mut table.notices, problem)?;
    }
    let Some(first) = is_total.iter().position(|&is_total| is_total) else { return Ok(()) };
    let count = counted(is_total.iter().filter(|&&is_total| is_total).count(), "row");
    let found = table.problem_in_row(first, format!("the table has {count} of totals or averages, from here on"));
    if loss::avoid(
        entry,
        &mut table.notices,
        &found.to_string(),
        "only the others are data (`skip_footer` = 0 keeps all)",
    ) {
        is_total.iter_mut().for_each(|flag| *flag = !*flag);
        table.retain_rows(&is_total);
    }
    Ok(())
}

fn find(table: &Table) -> Vec<bool> {
    let values = || table.columns.iter().flat_map(|column| &column.values);
    let numbers = values().filter_map(|values| match values {
        Values::Numbers(numbers, Unit::Plain) => Some(numbers.as_slice()),
        _ => None,
    });
    let (numbers, mut is_total) = (Vec::from_iter(numbers.take(MOST_COLUMNS)), vec![false; table.rows]);
    let mark = |is_total: &mut [bool], rows: Vec<usize>| rows.into_iter().for_each(|row| is_total[row] = true);
    for values in values() {
        if let Values::Categories(categories) = values {
            mark(&mut is_total, labelled(categories, &numbers));
        }
    }
    let subtotals = unlabelled_subtotals(&numbers, &is_total);
    mark(&mut is_total, subtotals);
    let grand_total = unlabelled_grand_total(&numbers, &is_total);
    mark(&mut is_total, Vec::from_iter(grand_total));
    is_total
}

fn is_filled(number: f64) -> bool {
    number.is_finite() && number != 0.0
}

/// In how many columns `row` has the `expected` number, if those are at least half of the ones that it fills.
fn agreement(numbers: &Numbers, row: usize, tolerance: f64, expected: impl Fn(usize) -> f64) -> usize {
    let filled = || (0..numbers.len()).filter(|&column| is_filled(numbers[column][row]));
    let agrees =
        |&column: &usize| (numbers[column][row] - expected(column)).abs() <= tolerance * numbers[column][row].abs();
    let agreeing = filled().filter(agrees).count();
    if agreeing * 2 >= filled().count() { agreeing } else { 0 }
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Sum,
    Mean,
    /// "North Total" beside "North", as a spreadsheet writes it. It needs no other proof.
    OfAnotherLevel,
}

fn labels(categories: &Categories) -> Vec<Option<Label>> {
    let levels: HashSet<&str> = categories.levels.iter().map(String::as_str).collect();
    let label = |(level, rows): (&String, usize)| {
        let (first, last) = (level.split(' ').next()?, level.rsplit(' ').next()?);
        let is_of_another = level.rsplit_once(' ').is_some_and(|(group, _)| levels.contains(group));
        match () {
            () if rows == 1 && is_of_another && last.eq_ignore_ascii_case("total") => Some(Label::OfAnotherLevel),
            () if words::names_a_sum(first) || words::names_a_sum(last) => Some(Label::Sum),
            () => (rows == 1 && words::names_a_mean(last)).then_some(Label::Mean),
        }
    };
    categories.levels.iter().zip(categories.counts()).map(label).collect()
}

/// Rows with a word such as "Total" that sum up the rows above them, those below them, or all.
fn labelled(categories: &Categories, numbers: &Numbers) -> Vec<usize> {
    let labels = labels(categories);
    if labels.iter().all(Option::is_none) {
        return Vec::new();
    }
    // Each column's running sum and count of the other rows: at the top, at each labelled row, and at the end.
    let mut running = vec![(0.0, 0.0); numbers.len()];
    let (mut marks, mut rows) = (vec![running.clone()], Vec::new());
    for (row, &code) in categories.codes.iter().enumerate() {
        if let Some(&Some(label)) = labels.get(code as usize) {
            marks.push(running.clone());
            rows.push((row, label));
            continue;
        }
        for ((sum, count), column) in running.iter_mut().zip(numbers).filter(|(_, column)| column[row].is_finite()) {
            (*sum, *count) = (*sum + column[row], *count + 1.0);
        }
    }
    marks.push(running);
    let (end, mut proven) = (marks.len() - 1, Vec::new());
    for (own, &(row, label)) in (1usize..).zip(&rows) {
        let near = own.saturating_sub(MOST_GROUPS)..=end.min(own + MOST_GROUPS);
        let mut spans = near.chain([0, end]).map(|other| (own.min(other), own.max(other))).chain([(0, end)]);
        let sums_up = |(from, to): (usize, usize)| {
            let sum = |column: usize| marks[to][column].0 - marks[from][column].0;
            let mean = |column: usize| sum(column) / (marks[to][column].1 - marks[from][column].1);
            agreement(numbers, row, ROUNDING, sum) > 0
                || (label == Label::Mean && agreement(numbers, row, ROUNDING_OF_MEANS, mean) > 0)
        };
        if label == Label::OfAnotherLevel || spans.any(sums_up) {
            proven.push(row);
        } else if ((rows.len() - (own - proven.len())) as f64) < PROVEN_SHARE * rows.len() as f64 {
            return Vec::new();
        }
    }
    proven
}

/// Two or more rows that each sum up the rows since the one before, in several columns.
fn unlabelled_subtotals(numbers: &Numbers, is_total: &[bool]) -> Vec<usize> {
    // A running sum that can fall meets some value by chance.
    let numbers = Vec::from_iter(numbers.iter().copied().filter(|column| !column.iter().any(|&number| number < 0.0)));
    let (mut running, mut found) = (vec![(0.0, 0); numbers.len()], Vec::new());
    for (row, &is_total) in is_total.iter().enumerate() {
        let sum = |column: usize| if running[column].1 >= ENOUGH_IN_A_GROUP { running[column].0 } else { f64::NAN };
        if is_total || agreement(&numbers, row, ROUNDING, sum) > 1 {
            found.extend((!is_total).then_some(row));
            running.fill((0.0, 0));
            continue;
        }
        for ((sum, count), column) in running.iter_mut().zip(&numbers).filter(|(_, column)| is_filled(column[row])) {
            (*sum, *count) = (*sum + column[row], *count + 1);
        }
    }
    if found.len() > 1 { found } else { Vec::new() }
}

/// A row that is the sum of all others, and so the largest of some column.
fn unlabelled_grand_total(numbers: &Numbers, is_total: &[bool]) -> Option<usize> {
    let filled =
        |column: usize| (0..is_total.len()).filter(move |&row| !is_total[row] && is_filled(numbers[column][row]));
    let halves = Vec::from_iter(
        (0..numbers.len()).map(|column| filled(column).map(|row| numbers[column][row]).sum::<f64>() / 2.0),
    );
    (0..numbers.len()).find_map(|column| {
        let size = |row: usize| numbers[column][row].abs();
        let row = filled(column).max_by(|&a, &b| size(a).total_cmp(&size(b)))?;
        let is_outstanding = || {
            (numbers[column][row] - halves[column]).abs() <= ROUNDING * size(row)
                && filled(column).filter(|&other| size(other) < size(row)).count() + 1
                    == filled(column).count().max(ENOUGH_ROWS)
        };
        let needed = if row == 0 || row + 1 == is_total.len() { 1 } else { 2 };
        (agreement(numbers, row, ROUNDING, |column| halves[column]) >= needed && is_outstanding()).then_some(row)
    })
}

/// A word such as "Total" that only the last row has, and its column, both in quotes.
fn label_of_last_row(table: &Table, target: usize) -> Option<(String, String)> {
    let last = table.rows - 1;
    table.columns.iter().enumerate().filter(|(index, _)| *index != target).find_map(|(_, column)| {
        let values = column.values.as_ref().ok()?;
        let Cell::Text(label) = values.cell(last) else { return None };
        let is_label = words::names_a_sum(label) || words::names_a_mean(label);
        (is_label && (0..last).all(|row| values.cell(row) != Cell::Text(label)))
            .then(|| (quoted(label), quoted(&column.name)))
    })
}
