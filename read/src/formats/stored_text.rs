//! Numbers in a column that its file declares as text, which is what one stray word makes of them in pandas.

use coppice_study::file::DatasetEntry;

use super::untyped::judge_text;
use crate::error::quoted;
use crate::loss;
use crate::names::holds_labels;
use crate::precedent::Precedent;
use crate::table::Table;
use crate::text::{number, unit};
use crate::values::Values;

/// So few whole numbers may well be codes.
const FEW_LEVELS: usize = 10;
/// A longer run of digits is an identifier, and would be rounded.
const MOST_DIGITS: usize = 15;

pub fn read_numbers(table: &mut Table, entry: &DatasetEntry, precedent: &Precedent) {
    for index in 0..table.columns.len() {
        let column = &table.columns[index];
        let Ok(Values::Categories(categories)) = &column.values else { continue };
        if !column.is_unjudged_text || holds_labels(entry, &column.name) || !are_numbers(&categories.levels) {
            continue;
        }
        let (found, mut notices) =
            (format!("column {} holds numbers stored as text", quoted(&column.name)), Vec::new());
        if loss::avoid(entry, &mut notices, &found, "it is read as in CSV (`categorical`)") {
            judge_text(table, index, entry, precedent);
        }
        table.columns[index].notices.extend(notices);
    }
}

fn are_numbers(levels: &[String]) -> bool {
    let is_code = |level: &String| {
        let is_whole = level.bytes().all(|byte| byte.is_ascii_digit());
        is_whole && (level.len() > MOST_DIGITS || (level.len() > 1 && level.starts_with('0')))
    };
    let value = |level: &String| {
        let [point, comma] = number::readings(unit::split(level.trim()).map_or(level.trim(), |(number, _)| number));
        point.or(comma)
    };
    let numbers = Vec::from_iter(levels.iter().filter_map(value));
    let are_many = numbers.len() > FEW_LEVELS.max(levels.len() / 2);
    let are_fractions = numbers.len() == levels.len() && numbers.iter().any(|number| number.fract() != 0.0);
    (are_many || are_fractions) && !levels.iter().any(is_code)
}
