//! Deciding what a column of text holds, from all of its values.

use coppice_study::file::{DatasetEntry, DateOrder, DecimalMark};

use crate::error::{Problem, Result, counted, quoted};
use crate::table::Unit;
use crate::text::{date, number, words};

/// A column with more distinct numbers than this is not a list of codes.
const FEW_NUMBERS: usize = 20;
const FEW_WORDS: usize = 3;

/// How to turn a column's fields into values.
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    Numbers(DecimalMark),
    Dates(DateOrder),
    Booleans,
    Categories,
}

impl Reading {
    pub fn unit(self) -> Unit {
        match self {
            Self::Dates(_) => Unit::Seconds,
            Self::Booleans => Unit::Boolean,
            Self::Numbers(_) | Self::Categories => Unit::Plain,
        }
    }

    pub fn value(self, field: &str) -> Option<f64> {
        match self {
            Self::Numbers(mark) => number::parse(field, mark),
            Self::Dates(order) => date::parse(field, order),
            Self::Booleans => words::boolean(field),
            Self::Categories => None,
        }
    }
}

/// The first field of some kind.
#[derive(Clone)]
struct Example {
    line: u64,
    field: String,
}

/// Fields that can be read in two ways: with a point or a comma, with the day or the month first.
#[derive(Default)]
struct TwoWays {
    count: usize,
    only: [Option<Example>; 2],
    differing: Option<Example>,
}

impl TwoWays {
    /// Whether the field has a reading.
    fn add(&mut self, readings: [Option<f64>; 2], line: u64, field: &str) -> bool {
        let example = match readings {
            [None, None] => return false,
            [Some(_), None] => Some(&mut self.only[0]),
            [None, Some(_)] => Some(&mut self.only[1]),
            [first, second] => (first != second).then_some(&mut self.differing),
        };
        if let Some(example) = example {
            example.get_or_insert_with(|| Example { line, field: field.to_owned() });
        }
        self.count += 1;
        true
    }

    /// Which way the column's own fields call for, or else `fallback` where that makes a difference.
    fn choose(&self, column: &str, key: &str, fallback: impl Fn(&Example) -> Result<usize>) -> Result<usize> {
        match &self.only {
            [Some(a), Some(b)] => {
                let (early, late) = if a.line < b.line { (a, b) } else { (b, a) };
                let message = format!(
                    "column {column} has {} here but {} on line {}, and no one `{key}` reads both; \
                     write them alike, or list the column under `categorical`",
                    quoted(&late.field),
                    quoted(&early.field),
                    early.line
                );
                Err(Problem::at(late.line, message))
            }
            [Some(_), None] => Ok(0),
            [None, Some(_)] => Ok(1),
            [None, None] => self.differing.as_ref().map_or(Ok(0), fallback),
        }
    }
}

#[derive(Default)]
pub struct Survey {
    numbers: TwoWays,
    dates: TwoWays,
    booleans: usize,
    words: usize,
    placeholder: Option<String>,
    /// The first few distinct ones.
    some_numbers: Vec<u64>,
    some_words: Vec<Example>,
}

/// What the whole file shows, for a column whose own values could be read either way.
pub struct Habits {
    decimal: Option<usize>,
    date_order: Option<usize>,
    delimiter: Option<u8>,
}

impl Habits {
    pub fn of(surveys: &[Survey], delimiter: Option<u8>) -> Self {
        let way = |kind: fn(&Survey) -> &TwoWays| {
            let pure = || surveys.iter().filter(|survey| survey.words == 0).map(kind);
            match [0, 1].map(|way| pure().any(|column| column.only[way].is_some())) {
                [true, false] => Some(0),
                [false, true] => Some(1),
                _ => None,
            }
        };
        Self { decimal: way(|survey| &survey.numbers), date_order: way(|survey| &survey.dates), delimiter }
    }
}

impl Survey {
    pub fn add(&mut self, field: &str, line: u64, entry: &DatasetEntry) {
        if words::is_missing(field, entry) {
            return;
        }
        if words::is_placeholder(field, entry) {
            self.placeholder.get_or_insert_with(|| field.to_owned());
            return;
        }
        if self.some_words.iter().any(|word| word.field == field) {
            self.words += 1;
            return;
        }
        let readings = entry.decimal.map_or_else(|| number::readings(field), |mark| [number::parse(field, mark); 2]);
        if self.numbers.add(readings, line, field) {
            let bits = readings[0].or(readings[1]).map_or(0, f64::to_bits);
            if self.some_numbers.len() <= FEW_NUMBERS && !self.some_numbers.contains(&bits) {
                self.some_numbers.push(bits);
            }
        } else if words::boolean(field).is_some() {
            self.booleans += 1;
        } else {
            let readings =
                entry.date_order.map_or_else(|| date::readings(field), |order| [date::parse(field, order); 2]);
            if !self.dates.add(readings, line, field) {
                self.words += 1;
                if self.some_words.len() <= FEW_WORDS {
                    self.some_words.push(Example { line, field: field.to_owned() });
                }
            }
        }
    }

    /// How to read the column, and what to tell the user about that.
    pub fn decide(&self, name: &str, habits: &Habits, entry: &DatasetEntry) -> Result<(Reading, Option<String>)> {
        let column = quoted(name);
        let (numbers, dates) = (self.numbers.count, self.dates.count);
        let total = numbers + dates + self.booleans + self.words;
        let gaps = self
            .placeholder
            .as_ref()
            .map(|gap| format!("{} is missing in column {column} (`not_missing`)", quoted(gap)));
        if total == 0 {
            return Ok((Reading::Categories, None));
        }
        if numbers == total {
            return Ok((Reading::Numbers(entry.decimal.map_or_else(|| self.decimal(&column, habits), Ok)?), gaps));
        }
        if self.booleans == total {
            return Ok((Reading::Booleans, gaps));
        }
        if dates == total {
            let order = entry.date_order.map_or_else(|| self.date_order(&column, habits), Ok)?;
            let how = match order {
                _ if entry.date_order.is_some()
                    || (self.dates.only.iter().all(Option::is_none) && self.dates.differing.is_none()) =>
                {
                    ""
                }
                DateOrder::Mdy => ", month first (`date_order`)",
                _ => ", day first (`date_order`)",
            };
            return Ok((
                Reading::Dates(order),
                Some(format!("column {column} holds dates or times{how}; they become seconds")),
            ));
        }
        let (most, kind) = (numbers, "number").max((dates, "date")).max((self.booleans, "boolean"));
        let others = total - most;
        let is_stray = (others == 1 && most > 2)
            || others * 20 <= total
            || (self.some_words.len() <= FEW_WORDS && (self.some_numbers.len() > FEW_NUMBERS || dates > FEW_NUMBERS));
        if let Some(word) = self.some_words.first().filter(|_| is_stray) {
            let field = quoted(&word.field);
            let message = format!(
                "column {column} has {} but also {field}; correct it, or add missing = [{field}], \
                 or list the column under `categorical` or `drop`",
                counted(most, kind)
            );
            return Err(Problem::at(word.line, message));
        }
        let notice = (most * 2 >= total).then(|| {
            let level = if self.some_numbers.len() > FEW_NUMBERS || others * 20 <= total { "warning: " } else { "" };
            format!("{level}column {column} mixes {kind}s with other values, so it is categorical (`missing`, `categorical`)")
        });
        Ok((Reading::Categories, notice))
    }

    fn decimal(&self, column: &str, habits: &Habits) -> Result<DecimalMark> {
        let way = self.numbers.choose(column, "decimal", |example| match (habits.decimal, habits.delimiter) {
            // A sheet's numbers are spelt by our own reader, always with a point.
            (_, None) if example.field.contains('.') => Ok(0),
            (Some(way), _) => Ok(way),
            (None, Some(b',')) => Ok(0),
            (None, Some(delimiter)) if delimiter != b';' && example.field.contains('.') => Ok(0),
            _ => Err(Problem::at(
                example.line,
                format!(
                    "it is unclear whether {} in column {column} has a decimal mark or a thousands separator; \
                     set `decimal` to \".\" or \",\"",
                    quoted(&example.field)
                ),
            )),
        })?;
        Ok([DecimalMark::Point, DecimalMark::Comma][way])
    }

    fn date_order(&self, column: &str, habits: &Habits) -> Result<DateOrder> {
        let way = self.dates.choose(column, "date_order", |example| {
            let message = format!(
                "it is unclear whether {} in column {column} has the day or the month first; \
                 set `date_order` to \"dmy\" or \"mdy\"",
                quoted(&example.field)
            );
            habits.date_order.ok_or_else(|| Problem::at(example.line, message))
        })?;
        Ok([DateOrder::Dmy, DateOrder::Mdy][way])
    }

    /// Whether `mark` was a choice that changes some value, and is not simply the usual point.
    pub fn shows_guess(&self, mark: DecimalMark) -> bool {
        mark == DecimalMark::Comma || self.numbers.differing.as_ref().is_some_and(|example| example.field.contains(','))
    }
}
