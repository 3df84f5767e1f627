//! One column's values: numbers, or categories.

use std::collections::HashMap;

use crate::error::Result;
use crate::limits;

/// The code of a missing category.
pub const MISSING: u32 = u32::MAX;

#[derive(Debug)]
pub enum Values {
    /// Missing is NaN.
    Numbers(Vec<f64>, Unit),
    Categories(Categories),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Plain,
    Boolean,
    /// Since 1970 in UTC, or since midnight for a time of day.
    Seconds,
}

#[derive(Clone, Debug, Default)]
pub struct Categories {
    pub codes: Vec<u32>,
    pub levels: Vec<String>,
}

/// One value of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Missing,
    Number(f64),
    Text(&'a str),
}

impl Values {
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Numbers(numbers, _) if numbers[row].is_nan() => Cell::Missing,
            Self::Numbers(numbers, _) => Cell::Number(numbers[row]),
            Self::Categories(categories) => {
                categories.levels.get(categories.codes[row] as usize).map_or(Cell::Missing, |l| Cell::Text(l))
            }
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        self.cell(row) == Cell::Missing
    }

    fn rows(&self) -> usize {
        match self {
            Self::Numbers(numbers, _) => numbers.len(),
            Self::Categories(categories) => categories.codes.len(),
        }
    }

    /// As many missing values of the same kind.
    fn blank(&self, rows: usize) -> Self {
        match self {
            Self::Numbers(_, unit) => Self::Numbers(vec![f64::NAN; rows], *unit),
            Self::Categories(_) => Self::Categories(Categories { codes: vec![MISSING; rows], levels: Vec::new() }),
        }
    }

    /// `None` if the two are of different kinds. Values that are all missing are of any kind.
    pub fn append(&mut self, mut more: Self) -> Option<()> {
        let is_blank = |values: &Self| (0..values.rows()).all(|row| values.is_missing(row));
        if is_blank(&more) {
            more = self.blank(more.rows());
        } else if is_blank(self) {
            *self = more.blank(self.rows());
        }
        match (self, more) {
            (Self::Numbers(numbers, unit), Self::Numbers(more, more_unit)) if *unit == more_unit => {
                numbers.extend(more)
            }
            (Self::Categories(categories), Self::Categories(more)) => categories.append(more),
            _ => return None,
        }
        Some(())
    }

    pub fn retain_rows(&mut self, kept: &[bool]) {
        match self {
            Self::Numbers(numbers, _) => retain_rows(numbers, kept),
            Self::Categories(categories) => retain_rows(&mut categories.codes, kept),
        }
    }

    /// Each distinct value as a level, in order of first appearance and with no level unused.
    pub fn to_categories(&self) -> Categories {
        let mut levels = Vec::new();
        let mut add = |level: String| {
            levels.push(level);
            levels.len() as u32 - 1
        };
        let codes = match self {
            Self::Categories(categories) => {
                let mut seen = vec![None; categories.levels.len()];
                let recode = |&code: &u32| match seen.get_mut(code as usize) {
                    Some(new) => *new.get_or_insert_with(|| add(categories.levels[code as usize].clone())),
                    None => MISSING,
                };
                categories.codes.iter().map(recode).collect()
            }
            Self::Numbers(numbers, unit) => {
                let mut seen = HashMap::new();
                let spell = |x: f64| if *unit == Unit::Boolean { (x == 1.0).to_string() } else { x.to_string() };
                let recode = |&x: &f64| match x.is_nan() {
                    true => MISSING,
                    false => *seen.entry((x + 0.0).to_bits()).or_insert_with(|| add(spell(x + 0.0))),
                };
                numbers.iter().map(recode).collect()
            }
        };
        Categories { codes, levels }
    }
}

pub fn retain_rows<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

impl Categories {
    fn append(&mut self, more: Self) {
        let known: HashMap<&String, u32> = self.levels.iter().zip(0..).collect();
        let found: Vec<Option<u32>> = more.levels.iter().map(|level| known.get(level).copied()).collect();
        let code_of = |(found, level): (Option<u32>, String)| {
            found.unwrap_or_else(|| {
                self.levels.push(level);
                self.levels.len() as u32 - 1
            })
        };
        let codes: Vec<u32> = found.into_iter().zip(more.levels).map(code_of).collect();
        self.codes.extend(more.codes.iter().map(|&code| codes.get(code as usize).copied().unwrap_or(MISSING)));
    }

    /// Gives each row the level that `merged` gives for its own, or makes it missing.
    pub fn merge(&mut self, merged: impl Fn(u32) -> u32) {
        self.codes.iter_mut().filter(|code| **code != MISSING).for_each(|code| *code = merged(*code));
    }

    /// How many rows have each level.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        self.codes.iter().filter(|&&code| code != MISSING).for_each(|&code| counts[code as usize] += 1);
        counts
    }

    /// The column as numbers, or else the first level that `parse` refuses.
    pub fn parse(&self, parse: impl Fn(&str) -> Option<f64>) -> Result<Vec<f64>, usize> {
        let parsed = self.levels.iter().enumerate().map(|(index, level)| parse(level).ok_or(index));
        let parsed = parsed.collect::<Result<Vec<f64>, usize>>()?;
        Ok(self.codes.iter().map(|&code| parsed.get(code as usize).copied().unwrap_or(f64::NAN)).collect())
    }
}

/// Builds [`Categories`] a row at a time.
#[derive(Default)]
pub struct Interner {
    codes: Vec<u32>,
    known: HashMap<Box<str>, u32>,
}

impl Interner {
    pub fn with_room(rows: usize) -> Result<Self> {
        Ok(Self { codes: limits::room_for(rows)?, known: HashMap::new() })
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn code_of(&self, level: &str) -> Option<u32> {
        self.known.get(level).copied()
    }

    pub fn declare(&mut self, level: &str) -> u32 {
        self.code_of(level).unwrap_or_else(|| {
            let code = self.known.len() as u32;
            self.known.insert(level.into(), code);
            code
        })
    }

    pub fn push_code(&mut self, code: u32) {
        self.codes.push(code);
    }

    pub fn push(&mut self, value: Option<&str>) {
        let code = value.map_or(MISSING, |level| self.declare(level));
        self.push_code(code);
    }

    pub fn finish(self) -> Values {
        let mut levels = vec![String::new(); self.known.len()];
        self.known.into_iter().for_each(|(level, code)| levels[code as usize] = level.into());
        Values::Categories(Categories { codes: self.codes, levels })
    }
}
