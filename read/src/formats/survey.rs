//! Deciding what a column of text holds, from all of its values.

use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, DateOrder, DecimalMark};

use super::doubts::{self, Century, Units};
use crate::error::{Problem, Result, counted, quoted};
use crate::precedent::{Precedent, of_column};
use crate::spellings::Spellings;
use crate::text::date::{self, Calendar};
use crate::text::{number, terse, words};
use crate::values::Unit;

/// A column with more distinct numbers than this is not a list of codes.
const FEW_NUMBERS: usize = 20;
const FEW_WORDS: usize = 3;

/// How to turn a column's fields into values.
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    Numbers(DecimalMark),
    Dates(Calendar),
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
            Self::Dates(calendar) => date::parse(field, calendar).or_else(|| terse::parse(field, calendar)),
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
    fn add(&mut self, readings: [Option<f64>; 2], line: u64, field: &str) {
        let example = match readings {
            [None, None] => return,
            [Some(_), None] => Some(&mut self.only[0]),
            [None, Some(_)] => Some(&mut self.only[1]),
            [first, second] => (first != second).then_some(&mut self.differing),
        };
        if let Some(example) = example {
            example.get_or_insert_with(|| Example { line, field: field.to_owned() });
        }
        self.count += 1;
    }

    fn depends_on_the_way(&self) -> bool {
        self.only.iter().any(Option::is_some) || self.differing.is_some()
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
    /// Those of the words that are periods or durations, if the whole column is.
    terse_dates: usize,
    placeholder: Option<String>,
    /// The first few distinct ones.
    some_numbers: Vec<u64>,
    some_words: Vec<Example>,
    last_line: u64,
    units: Units,
    century: Century,
    pub spellings: Spellings,
    /// A word that is read as missing, but could be a code.
    pub missing_code: Option<String>,
}

/// What the whole file shows, for a column whose own values could be read either way.
pub struct Habits<'a> {
    /// How many columns can be read in only the first way, and in only the second.
    decimal: [usize; 2],
    date_order: [usize; 2],
    delimiter: Option<u8>,
    pub precedent: &'a Precedent,
}

impl<'a> Habits<'a> {
    pub fn of(surveys: &[Survey], delimiter: Option<u8>, precedent: &'a Precedent) -> Self {
        let count = |kind: fn(&Survey) -> &TwoWays| {
            let pure = || surveys.iter().filter(|survey| survey.words == 0).map(kind);
            [0, 1].map(|way| pure().filter(|column| column.only[way].is_some()).count())
        };
        Self {
            decimal: count(|survey| &survey.numbers),
            date_order: count(|survey| &survey.dates),
            delimiter,
            precedent,
        }
    }
}

fn only_way(columns: [usize; 2]) -> Option<usize> {
    match columns {
        [(1..), 0] => Some(0),
        [0, (1..)] => Some(1),
        _ => None,
    }
}

impl Survey {
    /// It remembers how the first `spellings` distinct values were typed.
    pub fn new(spellings: usize) -> Self {
        Self { spellings: Spellings::with_room(spellings), ..Self::default() }
    }

    pub fn add(&mut self, field: &str, line: u64, entry: &DatasetEntry) {
        self.last_line = line;
        if words::is_missing(field, entry) {
            if self.missing_code.is_none() && doubts::could_be_code(field, entry) {
                self.missing_code = Some(field.to_owned());
            }
        } else if words::is_placeholder(field, entry) {
            self.placeholder.get_or_insert_with(|| field.to_owned());
        } else if self.some_words.iter().any(|word| word.field == field) {
            self.words += 1;
        } else if !self.add_number(field, line, entry) {
            match words::boolean(field) {
                Some(flag) => {
                    self.booleans += 1;
                    self.spellings.add(flag, field);
                }
                None => self.add_date_or_word(field, line, entry),
            }
        }
    }

    /// Whether the field is a number.
    fn add_number(&mut self, field: &str, line: u64, entry: &DatasetEntry) -> bool {
        let readings = entry.decimal.map_or_else(|| number::readings(field), |mark| [number::parse(field, mark); 2]);
        let Some(value) = readings[0].or(readings[1]) else { return false };
        self.numbers.add(readings, line, field);
        if self.some_numbers.len() <= FEW_NUMBERS && !self.some_numbers.contains(&value.to_bits()) {
            self.some_numbers.push(value.to_bits());
        }
        self.spellings.add(value, field);
        self.units.add(value, field);
        true
    }

    fn add_date_or_word(&mut self, field: &str, line: u64, entry: &DatasetEntry) {
        let readings = date::readings(field, entry);
        let order = entry.date_order.unwrap_or(if readings[0].is_some() { DateOrder::Dmy } else { DateOrder::Mdy });
        let calendar = Calendar::new(order, entry);
        let mut moment = readings[0].or(readings[1]);
        if moment.is_some() {
            self.dates.add(readings, line, field);
        } else {
            self.words += 1;
            moment = terse::parse(field, calendar);
            self.terse_dates += usize::from(moment.is_some());
        }
        match moment {
            Some(moment) => {
                let read = |latest_year| Reading::Dates(Calendar { order, latest_year }).value(field);
                self.century.add(moment, field, entry, read);
                self.spellings.add(moment, field);
            }
            None if self.some_words.len() <= FEW_WORDS => self.some_words.push(Example { line, field: field.into() }),
            None => {}
        }
    }

    /// How to read the column, and what to tell the user about that.
    pub fn decide(&self, name: &str, habits: &Habits, entry: &DatasetEntry) -> Result<(Reading, Vec<Notice>)> {
        let column = quoted(name);
        let total = self.total();
        let gaps = self.placeholder.as_ref();
        let gaps =
            gaps.map(|gap| Notice::note(format!("{} is missing in column {column} (`not_missing`)", quoted(gap))));
        let (reading, notices) = match () {
            () if total == 0 => (Reading::Categories, vec![]),
            () if self.numbers.count == total => {
                let mark = entry.decimal.map_or_else(|| self.decimal(name, habits), Ok)?;
                let odd_mark = self.odd_decimal_mark(&column, habits);
                (Reading::Numbers(mark), vec![gaps, odd_mark, self.units.warning(name), self.spellings.warning(name)])
            }
            () if self.booleans == total => (Reading::Booleans, vec![gaps]),
            () if self.dates.count + self.terse_dates == total => {
                let order = entry.date_order.map_or_else(|| self.date_order(name, habits), Ok)?;
                let how = match order {
                    _ if !self.dates.depends_on_the_way() => "",
                    DateOrder::Mdy => ", month first (`date_order`)",
                    _ => ", day first (`date_order`)",
                };
                let note = Notice::note(format!("column {column} holds dates or times{how}; they become seconds"));
                (Reading::Dates(Calendar::new(order, entry)), vec![Some(note), self.century.warning(name)])
            }
            () => (Reading::Categories, vec![self.judge_mixture(&column)?]),
        };
        Ok((reading, notices.into_iter().flatten().collect()))
    }

    fn total(&self) -> usize {
        self.numbers.count + self.dates.count + self.booleans + self.words
    }

    /// Refuses a column of values with a stray word. Any other mixture is categorical.
    fn judge_mixture(&self, column: &str) -> Result<Option<Notice>> {
        let (total, dates) = (self.total(), self.dates.count);
        let (most, kind) = (self.numbers.count, "number").max((dates, "date")).max((self.booleans, "boolean"));
        let others = total - most;
        let has_many_values = self.some_numbers.len() > FEW_NUMBERS || dates > FEW_NUMBERS;
        let has_few_words = self.some_words.len() + self.terse_dates <= FEW_WORDS;
        let is_stray = (others == 1 && most > 2) || others * 20 <= total || (has_few_words && has_many_values);
        let word = self.some_words.first();
        if let Some(word) = word.filter(|_| is_stray) {
            let field = quoted(&word.field);
            let footer = if word.line == self.last_line { "set `skip_footer` if this row is a total, or " } else { "" };
            let message = format!(
                "column {column} has {} but also {field}; {footer}correct it, or add missing = [{field}], \
                 or list the column under `categorical` or `drop`",
                counted(most, kind)
            );
            return Err(Problem::at(word.line, message));
        }
        let example = word.map(|word| format!(" such as {}", quoted(&word.field))).unwrap_or_default();
        let mixes = |kind: &str, example: &str| {
            format!(
                "column {column} mixes {kind}s with other values{example}, so it is categorical (`missing`, `categorical`)"
            )
        };
        Ok(match () {
            () if self.terse_dates > 0 && (dates + self.terse_dates) * 10 >= total * 9 => {
                Some(Notice::warning(mixes("date", &example)))
            }
            () if most * 2 < total => None,
            () if self.some_numbers.len() > FEW_NUMBERS || others * 20 <= total => {
                Some(Notice::warning(mixes(kind, &example)))
            }
            () => Some(Notice::note(mixes(kind, ""))),
        })
    }

    fn decimal(&self, name: &str, habits: &Habits) -> Result<DecimalMark> {
        let earlier = || of_column(&habits.precedent.decimal, name).map(|mark| usize::from(mark == DecimalMark::Comma));
        let is_like_earlier = habits.precedent.delimiter == habits.delimiter.map(char::from);
        let column = quoted(name);
        let way = self.numbers.choose(&column, "decimal", |example| {
            let known = only_way(habits.decimal).or_else(|| earlier().filter(|_| is_like_earlier));
            match (known, habits.delimiter) {
                // A sheet's numbers are spelt by our own reader, always with a point.
                (_, None) if example.field.contains('.') => Ok(0),
                (Some(way), _) => Ok(way),
                (None, Some(b',')) => Ok(0),
                (None, Some(delimiter)) if delimiter != b';' && example.field.contains('.') => Ok(0),
                _ => earlier().ok_or_else(|| {
                    let message = format!(
                        "it is unclear whether {} in column {column} has a decimal mark or a thousands separator; \
                         set `decimal` to \".\" or \",\"",
                        quoted(&example.field)
                    );
                    Problem::at(example.line, message)
                }),
            }
        })?;
        Ok([DecimalMark::Point, DecimalMark::Comma][way])
    }

    /// In a file of decimal points, "1,2" is more likely two answers than one number.
    fn odd_decimal_mark(&self, column: &str, habits: &Habits) -> Option<Notice> {
        let [points, commas] = habits.decimal;
        let (odd, usual) =
            if habits.delimiter == Some(b';') && commas >= points { (0, "commas") } else { (1, "points") };
        let example = self.numbers.only[odd].as_ref().filter(|_| points > 0 && commas > 0)?;
        let value = number::readings(&example.field)[odd]?;
        Some(Notice::warning(format!(
            "{} in column {column} is read as {value}, though other columns have decimal {usual}; \
             list it under `categorical` if these are lists or codes",
            quoted(&example.field)
        )))
    }

    fn date_order(&self, name: &str, habits: &Habits) -> Result<DateOrder> {
        let earlier =
            || of_column(&habits.precedent.date_order, name).map(|order| usize::from(order == DateOrder::Mdy));
        let column = quoted(name);
        let way = self.dates.choose(&column, "date_order", |example| {
            let message = format!(
                "it is unclear whether {} in column {column} has the day or the month first; \
                 set `date_order` to \"dmy\" or \"mdy\"",
                quoted(&example.field)
            );
            only_way(habits.date_order).or_else(earlier).ok_or_else(|| Problem::at(example.line, message))
        })?;
        Ok([DateOrder::Dmy, DateOrder::Mdy][way])
    }

    /// Whether `mark` was a choice that changes some value, and is not simply the usual point.
    pub fn shows_guess(&self, mark: DecimalMark) -> bool {
        mark == DecimalMark::Comma || self.numbers.differing.as_ref().is_some_and(|example| example.field.contains(','))
    }

    /// Records what the column showed, or was told, of its decimal mark or its order of dates.
    pub fn set_precedent(&self, name: &str, reading: Reading, entry: &DatasetEntry, precedent: &mut Precedent) {
        match reading {
            Reading::Numbers(mark) if entry.decimal.is_some() || self.numbers.depends_on_the_way() => {
                precedent.decimal.insert(name.to_owned(), mark);
            }
            Reading::Dates(calendar) if entry.date_order.is_some() || self.dates.depends_on_the_way() => {
                precedent.date_order.insert(name.to_owned(), calendar.order);
            }
            _ => {}
        }
    }
}
