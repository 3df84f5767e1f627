//! A file as it was read: typed columns that have no roles yet.

use std::collections::{HashMap, HashSet};

use coppice_study::Notice;
use coppice_words::suggest;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Problem, Result, listed, quoted};
use crate::limits;
use crate::names::same_name;
use crate::precedent::Precedent;
use crate::spellings::Spellings;
use crate::text::date;
use crate::values::{Cell, Unit, Values};

/// How pandas starts the name of a column that has none.
pub const UNNAMED: &str = "Unnamed: ";

/// More seconds than this, about a year, are spelt as a date.
pub const LONGEST_SPAN: f64 = 3e7;

#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// In a batch, the rows of the earlier ones.
    pub rows_above: usize,
    /// Each row's place among the file's rows, from 0. Empty until some row is left out.
    pub places: Vec<u32>,
    /// Each row's line. Empty for a format that has no lines.
    pub lines: Vec<u32>,
    pub notices: Vec<Notice>,
    /// The likely cause of whatever else is wrong with the table.
    pub second_header: Option<Problem>,
    pub precedent: Precedent,
    /// The rows' weights, where the file gives them apart from its columns.
    pub weights: Option<Values>,
}

#[derive(Debug)]
pub struct Column {
    pub name: String,
    /// A column that cannot be read matters only if the study uses it.
    pub values: Result<Values>,
    pub origin: Origin,
    /// Shown only if the study uses the column.
    pub notices: Vec<Notice>,
    pub spellings: Spellings,
    /// The values as typed, where reading them as numbers merges some.
    pub labels: Option<Values>,
    /// A usual word for a missing value that is a level here.
    pub missing_as_level: Option<String>,
    /// The file declares text, and no one has yet looked for numbers in it.
    pub(crate) is_unjudged_text: bool,
}

/// What the file says of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Plain,
    Nominal,
    FreeText,
    /// R's row names or pandas' index.
    Index,
    Unnamed,
    /// The queries of a LIBSVM file.
    Query,
}

impl Table {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub fn retain_rows(&mut self, kept: &[bool]) {
        self.columns
            .iter_mut()
            .flat_map(Column::stores)
            .chain(&mut self.weights)
            .for_each(|values| values.retain_rows(kept));
        crate::values::retain_rows(&mut self.lines, kept);
        self.places = Vec::from_iter((0..self.rows).filter(|&row| kept[row]).map(|row| self.place(row)));
        self.rows = kept.iter().filter(|&&is_kept| is_kept).count();
    }

    pub fn place(&self, row: usize) -> u32 {
        self.places.get(row).copied().unwrap_or((self.rows_above + row) as u32)
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.tell([Notice::note(text)]);
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.tell([Notice::warning(text)]);
    }

    pub fn tell(&mut self, notices: impl IntoIterator<Item = Notice>) {
        self.notices.extend(notices);
    }

    /// Every column's name, and every category.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let levels = self.columns.iter().flat_map(|column| match &column.values {
            Ok(Values::Categories(categories)) => categories.levels.as_slice(),
            _ => &[],
        });
        levels.map(String::as_str).chain(self.names())
    }

    /// The values of the column at `index`, which must exist.
    pub fn cells(&self, index: usize) -> Result<Vec<Cell<'_>>> {
        let values = self.columns[index].values.as_ref().map_err(Clone::clone)?;
        Ok((0..self.rows).map(|row| values.cell(row)).collect())
    }

    /// The column of this name, or else the only one of a like name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names().position(|exact| exact == name).or_else(|| {
            let mut alike = (0..self.columns.len()).filter(|&index| same_name(&self.columns[index].name, name));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// The column that the setting `key` names.
    pub fn find(&self, key: &str, name: &str) -> Result<usize> {
        if let Some(index) = self.position(name) {
            return Ok(index);
        }
        let alike: Vec<_> = self.names().enumerate().filter(|(_, column)| same_name(column, name)).collect();
        let hint = match alike.as_slice() {
            [] => {
                let nearest = suggest::nearest(name, self.names().filter(|column| column.len() < 200));
                let opening = nearest.map_or("the".to_owned(), |meant| format!("did you mean {}? The", quoted(meant)));
                format!("{opening} columns are {}", listed(self.names()))
            }
            _ => format!("it could be {}, so match the letter case", listed(alike.iter().map(|(_, column)| column))),
        };
        Err(Problem::new(format!("`{key}` names {}, and there is no such column; {hint}", quoted(name))))
    }

    pub fn problem_in_row(&self, row: usize, message: String) -> Problem {
        match self.lines.get(row) {
            Some(&line) => Problem::at(line.into(), message),
            None => Problem::new(format!("row {}: {message}", self.place(row) + 1)),
        }
    }

    /// Adds the rows of `other` below. `None` if it lacks one of this table's columns.
    pub(crate) fn append(&mut self, mut other: Self) -> Result<Option<()>> {
        self.rows += other.rows;
        limits::check_shape(self.rows, self.columns.len())?;
        let mut more: HashMap<_, _> = other.columns.drain(..).map(|column| (column.name, column.values)).collect();
        for column in &mut self.columns {
            column.labels = None;
            match (&mut column.values, more.remove(&column.name)) {
                (_, None) => return Ok(None),
                (Err(_), _) => {}
                (_, Some(Err(problem))) => column.values = Err(problem),
                (Ok(values), Some(Ok(more))) => {
                    if values.append(more).is_none() {
                        let message =
                            "has different types in different parts; write them alike, or list it under `drop`";
                        column.values = Err(Problem::new(format!("column {} {message}", quoted(&column.name))));
                    }
                }
            }
        }
        Ok(Some(()))
    }

    /// Unicode has two ways to write é, which look the same and mean the same.
    pub(crate) fn merge_unicode_twins(&mut self) {
        for column in &mut self.columns {
            let Ok(Values::Categories(categories)) = &mut column.values else { continue };
            let (mut first_of, mut merged_into) = (HashMap::new(), HashMap::new());
            for (code, level) in (0u32..).zip(&categories.levels).filter(|(_, level)| !level.is_ascii()) {
                let first = *first_of.entry(String::from_iter(level.nfc())).or_insert(code);
                merged_into.extend((first != code).then_some((code, first)));
            }
            if let Some(&example) = merged_into.values().min() {
                categories.merge(|code| *merged_into.get(&code).unwrap_or(&code));
                let (level, name) = (quoted(&categories.levels[example as usize]), quoted(&column.name));
                let text = format!("{level} has two Unicode spellings in column {name}, which are one category");
                column.notices.push(Notice::note(text));
            }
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
            self.note(format!("repeated column names became {}", listed(renamed)));
        }
    }
}

impl Column {
    pub fn new(name: &str, values: Result<Values>, origin: Origin) -> Self {
        Self {
            name: name.to_owned(),
            values,
            origin,
            notices: Vec::new(),
            spellings: Spellings::default(),
            labels: None,
            missing_as_level: None,
            is_unjudged_text: false,
        }
    }

    /// Whatever has a value for each row.
    pub fn stores(&mut self) -> impl Iterator<Item = &mut Values> {
        self.values.iter_mut().chain(&mut self.labels)
    }

    /// One of the column's numbers as it was typed, or else as a person would write it.
    pub fn spell(&self, number: f64) -> String {
        match (self.spellings.of(number), &self.values) {
            (Some(typed), _) => typed.to_owned(),
            (None, Ok(Values::Numbers(_, Unit::Seconds))) if number.abs() >= LONGEST_SPAN => date::spell(number),
            _ => number.to_string(),
        }
    }
}
