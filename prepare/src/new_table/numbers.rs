//! A column of rows to predict, as numbers on the scale that the model learnt from.

use coppice_read::text::{date, unit, words};
use coppice_read::{LONGEST_SPAN, Result, Table, Unit, Values, of_column, quoted};
use coppice_study::Notice;
use coppice_study::file::DatasetEntry;

use crate::roles;

const DAY: f64 = 86_400.0;
const YEAR: f64 = 365.0 * DAY;
/// A spreadsheet's number for 1970-01-01.
const SERIAL_OF_1970: f64 = 25_569.0;
/// So many seconds, about 16 years, are no duration.
const SURELY_A_DATE: f64 = 5e8;
/// A reading suits the model if it puts this share of the values near those of training.
const NEAR_SHARE: f64 = 0.9;

/// What a column held in training.
pub struct Learnt {
    pub unit: Unit,
    /// What its numbers were written with, such as "%" or "kg".
    pub symbol: Option<String>,
    /// `None` for a model of release 0.2.0 or earlier, which also has no `symbol`.
    pub range: Option<[f64; 2]>,
}

impl Learnt {
    pub fn numbers(
        &self,
        table: &Table,
        index: usize,
        entry: &DatasetEntry,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<f64>> {
        let (column, values) = (&table.columns[index], roles::values(table, index)?);
        let name = quoted(&column.name);
        let refuse = |row: usize, value: &str| {
            let (value, learnt) = (quoted(value), self.describe());
            let cure = "write it as in training, or list it under `missing`";
            table
                .problem_in_row(row, format!("column {name} has {value}, where the model learnt from {learnt}; {cure}"))
        };
        let Some(first_row) = (0..table.rows).find(|&row| !values.is_missing(row)) else {
            return Ok(vec![f64::NAN; table.rows]);
        };
        let Values::Numbers(numbers, unit) = values else {
            let categories = values.to_categories();
            return categories.parse(|level| self.read_word(level, entry)).map_err(|level| {
                let row = categories.codes.iter().position(|&code| code as usize == level).unwrap_or(0);
                refuse(row, &categories.levels[level])
            });
        };
        notices.extend(column.notices.iter().filter(|notice| notice.is_warning()).cloned());
        let (numbers, mut example) =
            (Vec::from_iter(numbers.iter().map(|number| number + 0.0)), column.spell(numbers[first_row]));
        let symbol = of_column(&table.precedent.unit, &column.name);
        if let Some(symbol) = symbol.as_ref().filter(|symbol| !example.contains(*symbol)) {
            example = format!("{example} {symbol}");
        }
        let read = match (self.unit, unit, self.range) {
            (Unit::Seconds, Unit::Seconds, range) => {
                Some(numbers).filter(|times| range.is_none_or(|range| are_of_a_kind(times, range)))
            }
            (Unit::Seconds, Unit::Plain, Some(range)) if !is_span(range) => as_dates(&numbers, range),
            // Minutes, hours and a spreadsheet's fractions of a day are all far smaller than seconds.
            (Unit::Seconds, Unit::Plain, Some([_, most]))
                if are_mostly_within(&numbers, f64::MIN_POSITIVE, most / 50.0) =>
            {
                None
            }
            (Unit::Seconds, Unit::Plain, _) => {
                let text = format!(
                    "column {name} has numbers such as {example}, where the model learnt from times; they are taken as seconds"
                );
                notices.push(Notice::warning(text));
                Some(numbers)
            }
            (_, Unit::Seconds, _) | (Unit::Seconds, Unit::Boolean, _) => None,
            _ => self.in_own_unit(numbers, symbol.as_deref()),
        };
        read.ok_or_else(|| refuse(first_row, &example))
    }

    fn describe(&self) -> String {
        match (self.unit, self.range, &self.symbol) {
            (Unit::Boolean, ..) => "true and false".to_owned(),
            (Unit::Seconds, Some(range), _) if is_span(range) => "times of day or durations".to_owned(),
            (Unit::Seconds, Some([first, last]), _) => {
                format!("dates from {} to {}", date::spell(first), date::spell(last))
            }
            (Unit::Seconds, ..) => "dates or times".to_owned(),
            (Unit::Plain, _, Some(symbol)) => format!("numbers in {}", quoted(symbol)),
            (Unit::Plain, ..) => "plain numbers".to_owned(),
        }
    }

    fn read_word(&self, word: &str, entry: &DatasetEntry) -> Option<f64> {
        match self.unit {
            _ if words::is_placeholder(word, entry) || words::is_missing(word, entry) => Some(f64::NAN),
            Unit::Boolean => words::listed_boolean(word),
            Unit::Seconds => date::readings(word, entry).into_iter().reduce(|a, b| a.filter(|_| a == b))?,
            Unit::Plain => {
                word.parse().ok().or_else(|| words::listed_boolean(word).filter(|_| self.range == Some([0.0, 1.0])))
            }
        }
    }

    /// `symbol` is what the new numbers are written with. A per cent sign has divided them by 100 already.
    fn in_own_unit(&self, numbers: Vec<f64>, symbol: Option<&str>) -> Option<Vec<f64>> {
        let Some([least, most]) = self.range else { return symbol.is_none_or(unit::is_symbol).then_some(numbers) };
        let slack = (most - least).max(most.abs()) / 2.0;
        let suits = |numbers: &Vec<f64>| are_mostly_within(numbers, least - slack, most + slack);
        match (self.symbol.as_deref(), symbol) {
            (own, new) if own == new => Some(numbers),
            // Either 0.21 or 21 may stand for 21%.
            (Some("%"), None) => {
                let (hundredths, are_fractions) = (shifted(&numbers, -2), are_mostly_within(&numbers, -1.0, 1.0));
                match (suits(&numbers), suits(&hundredths)) {
                    (true, true) => are_fractions.then_some(numbers),
                    (true, false) => Some(numbers),
                    (false, is_suited) => is_suited.then_some(hundredths),
                }
            }
            (None, Some("%")) if least >= -1.0 && most <= 1.0 => Some(numbers),
            (None, Some("%")) => [shifted(&numbers, 2), numbers].into_iter().find(suits),
            (Some(own), None) => (!unit::is_scale(own) || suits(&numbers)).then_some(numbers),
            (None, Some(new)) => unit::is_symbol(new).then_some(numbers),
            _ => None,
        }
    }
}

/// Moves the decimal point. Multiplying would round, and 7 would not give the bits of 7%.
fn shifted(numbers: &[f64], places: i32) -> Vec<f64> {
    numbers.iter().map(|&number| format!("{number}e{places}").parse().unwrap_or(number)).collect()
}

fn are_mostly_within(numbers: &[f64], least: f64, most: f64) -> bool {
    let present = || numbers.iter().filter(|number| !number.is_nan());
    present().filter(|number| (least..=most).contains(number)).count() as f64 >= NEAR_SHARE * present().count() as f64
}

fn is_span([least, most]: [f64; 2]) -> bool {
    least > -LONGEST_SPAN && most < LONGEST_SPAN
}

/// Not so for dates where the model learnt from times of day, or the reverse.
fn are_of_a_kind(times: &[f64], range: [f64; 2]) -> bool {
    let dates_for_spans = is_span(range) && are_mostly_within(times, SURELY_A_DATE, f64::MAX);
    let clocks_for_dates = range[0] > SURELY_A_DATE && are_mostly_within(times, 0.0, DAY);
    !dates_for_spans && !clocks_for_dates
}

/// Dates that have become numbers, if just one way of counting puts them near the model's own.
fn as_dates(numbers: &[f64], [first, last]: [f64; 2]) -> Option<Vec<f64>> {
    let serial = |days: f64| Some(((days - SERIAL_OF_1970) * DAY * 1000.0).round() / 1000.0);
    let digits = |digits: f64| {
        let whole = Some(digits as u32).filter(|&whole| f64::from(whole) == digits)?;
        date::midnight((whole / 10_000) as i32, whole / 100 % 100, whole % 100)
    };
    let ticks = |ticks_a_second: f64| move |ticks: f64| Some(ticks / ticks_a_second);
    let ways: [&dyn Fn(f64) -> Option<f64>; 6] = [&serial, &digits, &ticks(1.0), &ticks(1e3), &ticks(1e6), &ticks(1e9)];
    let readings = ways.into_iter().filter_map(|way| {
        numbers
            .iter()
            .map(|&number| if number.is_nan() { Some(number) } else { way(number) })
            .collect::<Option<Vec<_>>>()
    });
    // Too fine a tick puts any number in early 1970, which the model's dates may well span.
    let mut suited = readings.filter(|times| {
        are_mostly_within(times, first - 10.0 * YEAR, last + 20.0 * YEAR)
            && !are_mostly_within(times, -LONGEST_SPAN, LONGEST_SPAN)
    });
    suited.next().filter(|_| suited.next().is_none())
}
