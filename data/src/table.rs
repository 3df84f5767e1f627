//! A file as it was read: typed columns that have no roles yet.

use std::collections::{HashMap, HashSet};

use coppice_study::suggest;

use crate::error::{Problem, Result, listed, quoted};
use crate::limits;

/// The code of a missing category.
pub(crate) const MISSING: u32 = u32::MAX;
/// How pandas starts the name of a column that has none.
pub(crate) const UNNAMED: &str = "Unnamed: ";

#[derive(Debug, Default)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    /// Each row's line. Empty for a format that has no lines.
    pub(crate) lines: Vec<u32>,
    pub(crate) notices: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Column {
    pub name: String,
    /// A column that cannot be read matters only if the study uses it.
    pub values: Result<Values>,
    pub origin: Origin,
    /// Shown only if the study uses the column.
    pub notice: Option<String>,
}

/// What the file says of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Plain,
    Nominal,
    FreeText,
    /// R's row names or pandas' index.
    Index,
    Unnamed,
}

#[derive(Debug)]
pub(crate) enum Values {
    /// Missing is NaN.
    Numbers(Vec<f64>, Unit),
    Categories(Categories),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Plain,
    Boolean,
    /// Since 1970 in UTC, or since midnight for a time of day.
    Seconds,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Categories {
    pub codes: Vec<u32>,
    pub levels: Vec<String>,
}

/// One value of a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Missing,
    Number(f64),
    Text(&'a str),
}

impl Table {
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The values of the column at `index`, which must exist.
    pub fn cells(&self, index: usize) -> Result<Vec<Cell<'_>>> {
        let values = self.columns[index].values.as_ref().map_err(Clone::clone)?;
        Ok((0..self.rows).map(|row| values.cell(row)).collect())
    }

    /// The column that the setting `key` names.
    pub(crate) fn find(&self, key: &str, name: &str) -> Result<usize> {
        if let Some(exact) = self.names().position(|own| own == name) {
            return Ok(exact);
        }
        let alike: Vec<_> = self.names().enumerate().filter(|(_, own)| same_name(own, name)).collect();
        let hint = match alike.as_slice() {
            [(index, _)] => return Ok(*index),
            [] => {
                let nearest = suggest::nearest(name, self.names().filter(|own| own.len() < 200)).unwrap_or_default();
                format!("did you mean {}? The columns are {}", quoted(nearest), listed(self.names()))
            }
            _ => format!("it could be {}, so match the letter case", listed(alike.iter().map(|(_, own)| own))),
        };
        Err(Problem::new(format!("`{key}` names {}, and there is no such column; {hint}", quoted(name))))
    }

    pub(crate) fn problem_in_row(&self, row: usize, message: String) -> Problem {
        match self.lines.get(row) {
            Some(&line) => Problem::at(line.into(), message),
            None => Problem::new(format!("row {}: {message}", row + 1)),
        }
    }

    /// Gives empty and repeated names the ones that pandas would.
    pub(crate) fn settle_names(&mut self) {
        let given: HashSet<String> = self.names().map(str::to_owned).collect();
        let mut repeats = HashMap::new();
        let mut renamed = Vec::new();
        for (index, column) in self.columns.iter_mut().enumerate() {
            if column.name.is_empty() {
                column.name = format!("{UNNAMED}{index}");
            }
            let count = repeats.entry(column.name.clone()).and_modify(|count| *count += 1).or_insert(0usize);
            if *count > 0 {
                while given.contains(&format!("{}.{count}", column.name)) {
                    *count += 1;
                }
                column.name = format!("{}.{count}", column.name);
                renamed.push(column.name.clone());
            }
        }
        if !renamed.is_empty() {
            self.notices.push(format!("repeated column names became {}", listed(renamed)));
        }
    }
}

/// Equal but for letter case and the spaces around them.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}

impl Column {
    pub fn new(name: &str, values: Result<Values>, origin: Origin) -> Self {
        Self { name: name.to_owned(), values, origin, notice: None }
    }
}

impl Values {
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Numbers(numbers, _) if numbers[row].is_nan() => Cell::Missing,
            Self::Numbers(numbers, _) => Cell::Number(numbers[row]),
            Self::Categories(own) => own.levels.get(own.codes[row] as usize).map_or(Cell::Missing, |l| Cell::Text(l)),
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        self.cell(row) == Cell::Missing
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
            Self::Categories(own) => {
                let mut seen = vec![None; own.levels.len()];
                let recode = |&code: &u32| match seen.get_mut(code as usize) {
                    Some(new) => *new.get_or_insert_with(|| add(own.levels[code as usize].clone())),
                    None => MISSING,
                };
                own.codes.iter().map(recode).collect()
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

pub(crate) fn retain_rows<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

impl Categories {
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
pub(crate) struct Interner {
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
