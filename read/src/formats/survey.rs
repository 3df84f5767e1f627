//! Deciding what a column of text holds, from all of its values.

use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, DateOrder, DecimalMark};

use super::century::Century;
use super::two_ways::{Example, TwoWays, only_way};
use super::units::Units;
use crate::error::{Problem, Result, counted, quoted};
use crate::loss;
use crate::precedent::{Precedent, of_column};
use crate::spellings::Spellings;
use crate::text::date::{self, Calendar};
use crate::text::{number, terse, unit, words};
use crate::values::Unit;

/// A column with more distinct numbers than this is not a list of codes.
const FEW_NUMBERS: usize = 20;
const FEW_WORDS: usize = 3;
const HOPELESS_WORDS: usize = 100;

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
            Self::Numbers(mark) => number::parse(field, mark).or_else(|| number::parse(unit::split(field)?.0, mark)),
            Self::Dates(calendar) => date::parse(field, calendar).or_else(|| terse::parse(field, calendar)),
            Self::Booleans => words::boolean(field),
            Self::Categories => None,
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
    /// Those of the words that are numbers with a unit, if nearly the whole column is.
    measures: TwoWays,
    /// The first word that is no such number.
    plain_word: Option<Example>,
    placeholder: Option<String>,
    /// The first few distinct ones.
    some_numbers: Vec<u64>,
    some_measures: Vec<u64>,
    some_words: Vec<Example>,
    last_line: u64,
    units: Units,
    century: Century,
    pub spellings: Spellings,
    /// A word that is read as missing, but could be a code.
    pub missing_code: Option<&'static str>,
    pub has_empty_fields: bool,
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

impl Survey {
    /// It remembers how the first `spellings` distinct values were typed.
    pub fn new(spellings: usize) -> Self {
        Self { spellings: Spellings::with_room(spellings), ..Self::default() }
    }

    /// `is_number` says that a sheet holds the field as a number.
    pub fn add(&mut self, field: &str, is_number: bool, line: u64, entry: &DatasetEntry) {
        self.last_line = line;
        if words::is_missing(field, entry) {
            self.has_empty_fields |= field.is_empty();
            self.missing_code = self.missing_code.or_else(|| words::as_code(field, entry));
        } else if words::is_placeholder(field, entry) {
            self.placeholder.get_or_insert_with(|| field.to_owned());
        } else if self.some_words.iter().any(|word| word.field == field) {
            self.add_word(field, line, entry);
        } else if !self.add_number(field, is_number, line, entry) {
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
    fn add_number(&mut self, field: &str, is_number: bool, line: u64, entry: &DatasetEntry) -> bool {
        let readings = if is_number { [field.parse().ok(); 2] } else { number_readings(field, entry) };
        let Some(value) = readings[0].or(readings[1]) else { return false };
        self.numbers.add(readings, line, field);
        remember(&mut self.some_numbers, value);
        self.spellings.add(value, field);
        self.units.add(value, unit::symbol(field), field);
        true
    }

    fn add_word(&mut self, field: &str, line: u64, entry: &DatasetEntry) {
        self.words += 1;
        // Most columns of words show at once that they hold no measures.
        let is_hopeless = self.words > 2 * self.measures.count + HOPELESS_WORDS;
        let parts = if is_hopeless { None } else { unit::split(field) };
        let readings = parts.as_ref().map_or([None; 2], |(number, _)| number_readings(number, entry));
        match (readings[0].or(readings[1]), parts) {
            (Some(value), Some((_, unit))) => {
                self.measures.add(readings, line, field);
                remember(&mut self.some_measures, value);
                self.units.add(value, &unit, field);
            }
            _ => _ = self.plain_word.get_or_insert_with(|| Example { line, field: field.into() }),
        }
    }

    fn add_date_or_word(&mut self, field: &str, line: u64, entry: &DatasetEntry) {
        let readings = date::readings(field, entry);
        let order = entry.date_order.unwrap_or(if readings[0].is_some() { DateOrder::Dmy } else { DateOrder::Mdy });
        let calendar = Calendar::new(order, entry);
        let mut moment = readings[0].or(readings[1]);
        if moment.is_some() {
            self.dates.add(readings, line, field);
        } else {
            self.add_word(field, line, entry);
            moment = terse::parse(field, calendar);
            self.terse_dates += usize::from(moment.is_some());
        }
        match moment {
            Some(moment) => {
                let read = |latest_year| Reading::Dates(Calendar { order, latest_year }).value(field);
                self.century.add(moment, read);
                self.spellings.add(moment, field);
            }
            None if self.some_words.len() <= FEW_WORDS => self.some_words.push(Example { line, field: field.into() }),
            None => {}
        }
    }

    /// How to read the column, and what to tell the user about that.
    pub fn decide(&mut self, name: &str, habits: &Habits, entry: &DatasetEntry) -> Result<(Reading, Vec<Notice>)> {
        let (column, total, mut notices) = (quoted(name), self.total(), Vec::new());
        let reading = match () {
            () if total == 0 => Reading::Categories,
            () if self.numbers.count == total => self.as_numbers(name, habits, entry, &mut notices)?,
            () if self.booleans == total => Reading::Booleans,
            () if self.dates.count + self.terse_dates == total => self.as_dates(name, habits, entry, &mut notices)?,
            () if !entry.is_thesis() && self.holds_measures(habits) => {
                if let Some(word) = &self.plain_word {
                    return Err(self.stray(word, &column, &counted(self.measures.count, "number")));
                }
                self.numbers.absorb(&self.measures);
                let unit = quoted(self.units.first().unwrap_or_default());
                notices.push(Notice::note(format!("column {column} holds numbers in {unit} (`categorical`)")));
                self.as_numbers(name, habits, entry, &mut notices)?
            }
            () => {
                notices.extend(self.judge_mixture(&column)?);
                Reading::Categories
            }
        };
        if let (Some(gap), Reading::Numbers(_) | Reading::Booleans) = (&self.placeholder, reading) {
            notices.push(Notice::note(format!("{} is missing in column {column} (`not_missing`)", quoted(gap))));
        }
        Ok((reading, notices))
    }

    /// The last field, if it is a word such as "Total" below nothing but numbers or dates.
    pub fn label_of_totals(&self) -> Option<&str> {
        let is_alone = self.words - self.terse_dates == 1 && self.total() > FEW_WORDS;
        let word = self.some_words.first().filter(|word| is_alone && word.line == self.last_line)?;
        (words::names_a_sum(&word.field) || words::names_a_mean(&word.field)).then_some(&word.field)
    }

    /// Whether categories would lose an order that matters, or hide a doubt about values that are all of one kind.
    pub fn is_more_than_labels(&self) -> bool {
        self.has_many_values() || self.some_measures.len() > FEW_NUMBERS || self.plain_word.is_none()
    }

    fn has_many_values(&self) -> bool {
        self.some_numbers.len() > FEW_NUMBERS || self.dates.count > FEW_NUMBERS
    }

    /// A few levels such as "36 months" lose nothing as categories.
    fn holds_measures(&self, habits: &Habits) -> bool {
        let are_many = self.some_measures.len() > FEW_NUMBERS || habits.precedent.is_for_prediction;
        let others = self.total() - self.numbers.count - self.measures.count;
        let are_others_stray = others == self.words - self.measures.count && others * 20 <= self.total();
        are_many && self.measures.count > 0 && are_others_stray && self.units.are_plausible()
    }

    fn as_numbers(
        &self,
        name: &str,
        habits: &Habits,
        entry: &DatasetEntry,
        notices: &mut Vec<Notice>,
    ) -> Result<Reading> {
        let mark = entry.decimal.map_or_else(|| self.decimal(name, habits), Ok)?;
        self.units.mixture(name).map_or(Ok(()), |problem| loss::refuse(entry, notices, problem))?;
        // In a file of decimal points, "1,2" is more likely two answers than one number.
        if let Some(found) = self.odd_decimal_mark(name, habits).filter(|_| !habits.precedent.is_for_prediction) {
            if self.has_many_values() {
                notices.push(Notice::note(format!("{found}; it is read as a number (`categorical`)")));
            } else if loss::avoid(entry, notices, &found, "its few values are categories") {
                return Ok(Reading::Categories);
            }
        }
        Ok(Reading::Numbers(mark))
    }

    fn as_dates(
        &self,
        name: &str,
        habits: &Habits,
        entry: &DatasetEntry,
        notices: &mut Vec<Notice>,
    ) -> Result<Reading> {
        let order = entry.date_order.map_or_else(|| self.date_order(name, habits), Ok)?;
        let how = match order {
            _ if !self.dates.depends_on_the_way() => "",
            DateOrder::Mdy => ", month first (`date_order`)",
            _ => ", day first (`date_order`)",
        };
        let (column, mut calendar) = (quoted(name), Calendar::new(order, entry));
        notices.push(Notice::note(format!("column {column} holds dates or times{how}")));
        let found = format!("column {column} has years of two digits");
        match of_column(&habits.precedent.range, name) {
            _ if entry.latest_year.is_some() => {}
            Some(range) => {
                let unclear = || format!("{found}, and the model's own span over a century; set `latest_year`");
                calendar.latest_year = self.century.latest_year_around(range).ok_or_else(|| Problem::new(unclear()))?;
            }
            None if habits.precedent.is_for_prediction => {}
            None => {
                if let Some(year) = self.century.better_latest_year() {
                    let found = format!("{found} that could be 2030 or later");
                    if loss::avoid(
                        entry,
                        notices,
                        &found,
                        &format!("they are read as {year} or before (`latest_year`)"),
                    ) {
                        calendar.latest_year = year;
                    }
                }
            }
        }
        Ok(Reading::Dates(calendar))
    }

    fn stray(&self, word: &Example, column: &str, values: &str) -> Problem {
        let field = quoted(&word.field);
        let footer = if word.line == self.last_line { "set `skip_footer` if this row is a total, or " } else { "" };
        let message = format!(
            "column {column} has {values} but also {field}; {footer}correct it, or add missing = [{field}], \
             or list the column under `categorical` or `drop`"
        );
        Problem::at(word.line, message)
    }

    fn total(&self) -> usize {
        self.numbers.count + self.dates.count + self.booleans + self.words
    }

    /// Refuses a column of values with a stray word. Any other mixture is categorical.
    fn judge_mixture(&self, column: &str) -> Result<Option<Notice>> {
        let (total, dates) = (self.total(), self.dates.count);
        let (most, kind) = (self.numbers.count, "number").max((dates, "date")).max((self.booleans, "boolean"));
        let others = total - most;
        let has_few_words = self.some_words.len() + self.terse_dates <= FEW_WORDS;
        let is_stray = (others == 1 && most > 2) || others * 20 <= total || (has_few_words && self.has_many_values());
        let word = self.some_words.first();
        if let Some(word) = word.filter(|_| is_stray) {
            return Err(self.stray(word, column, &counted(most, kind)));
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
            // The way in which the example's own mark is the decimal one.
            let own = usize::from(example.field.contains(','));
            let is_plain_point = own == 0 && habits.delimiter != Some(b';');
            let by_size = || self.numbers.way_within(of_column(&habits.precedent.range, name)?);
            let known = only_way(habits.decimal)
                .or_else(|| earlier().filter(|&way| is_like_earlier && way == own))
                .or_else(|| by_size().filter(|_| !is_plain_point || earlier() == Some(1)))
                .or_else(|| earlier().filter(|_| is_like_earlier));
            match (known, habits.delimiter) {
                (_, None) if is_plain_point => Ok(0),
                (Some(way), _) => Ok(way),
                (None, delimiter) if is_plain_point || delimiter == Some(b',') => Ok(0),
                _ => earlier().filter(|&way| way == own || habits.precedent.range.is_empty()).ok_or_else(|| {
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

    fn odd_decimal_mark(&self, name: &str, habits: &Habits) -> Option<String> {
        let [points, commas] = habits.decimal;
        let (odd, usual) =
            if habits.delimiter == Some(b';') && commas >= points { (0, "commas") } else { (1, "points") };
        let example = self.numbers.only[odd].as_ref().filter(|_| points > 0 && commas > 0)?;
        Some(format!("column {} has {} where other columns have decimal {usual}", quoted(name), quoted(&example.field)))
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

    /// Records what the column showed, or was told, of its unit, its decimal mark or its order of dates.
    pub fn set_precedent(&self, name: &str, reading: Reading, entry: &DatasetEntry, precedent: &mut Precedent) {
        if let (Reading::Numbers(_), Some(unit)) = (reading, self.units.first()) {
            precedent.unit.insert(name.to_owned(), unit.to_owned());
        }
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

fn number_readings(field: &str, entry: &DatasetEntry) -> [Option<f64>; 2] {
    entry.decimal.map_or_else(|| number::readings(field), |mark| [number::parse(field, mark); 2])
}

/// Keeps the first few distinct numbers.
fn remember(some: &mut Vec<u64>, value: f64) {
    if some.len() <= FEW_NUMBERS && !some.contains(&value.to_bits()) {
        some.push(value.to_bits());
    }
}
