//! Weka's ARFF, dense and sparse.

use std::collections::HashSet;

use coppice_study::file::{DatasetEntry, DateOrder};

use super::arff_date::DateFormat;
use super::arff_tokens::Tokens;
use super::century::Century;
use super::input::Text;
use super::untyped;
use crate::error::{Problem, Result, counted, quoted};
use crate::names::holds_labels;
use crate::precedent::Precedent;
use crate::table::{Column, Origin, Table};
use crate::text::date::Calendar;
use crate::text::lines::Lines;
use crate::values::{Interner, MISSING, Unit, Values};
use crate::{limits, loss};

struct Attribute {
    name: String,
    store: Store,
}

enum Store {
    Numeric(Vec<f64>),
    Date(Vec<f64>, DateFormat, Century),
    Nominal(Interner),
    /// Numbers that the study treats as labels.
    Labels(Interner),
    Text(Interner),
    Relational(Interner),
}

pub fn read(text: Text, entry: &DatasetEntry, precedent: &Precedent) -> Result<Table> {
    let mut lines = text.lines()?;
    let mut attributes = read_header(&mut lines, entry)?;
    // A small sparse file can stand for a table that no memory holds, so count before reading.
    let (data_line, mut rows) = (lines.number(), 0);
    while next_statement(&mut lines)? {
        rows += 1;
        limits::check_shape(rows, attributes.len())?;
    }
    for attribute in &mut attributes {
        if let Store::Numeric(numbers) | Store::Date(numbers, ..) = &mut attribute.store {
            *numbers = limits::room_for(rows)?;
        }
    }

    let (mut lines, mut table, mut weights) = (text.lines()?, Table::default(), Vec::new());
    while next_statement(&mut lines)? {
        if lines.number() > data_line {
            let row = read_row(&mut Tokens::new(lines.line()), &mut attributes, entry);
            weights.push(row.map_err(|message| Problem::at(lines.number(), message))?);
            table.lines.push(lines.number() as u32);
        }
    }
    table.rows = table.lines.len();
    for (index, attribute) in attributes.into_iter().enumerate() {
        let is_text = matches!(attribute.store, Store::Text(_));
        table.columns.push(attribute.finish(entry));
        if is_text {
            untyped::judge_text(&mut table, index, entry, precedent);
        }
    }
    table.weights = weights.iter().any(|&weight| weight != 1.0).then_some(Values::Numbers(weights, Unit::Plain));
    Ok(table)
}

/// Moves past empty lines and comments.
fn next_statement(lines: &mut Lines) -> Result<bool> {
    while lines.advance()? {
        if !Tokens::new(lines.line()).is_done() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_header(lines: &mut Lines, entry: &DatasetEntry) -> Result<Vec<Attribute>> {
    let (mut attributes, mut names) = (Vec::new(), HashSet::new());
    // The attributes inside a relational one describe its text, and are not columns.
    let mut depth = 0usize;
    while next_statement(lines)? {
        let problem = |message| Problem::at(lines.number(), message);
        let mut tokens = Tokens::new(lines.line());
        let keyword = tokens.word("@attribute or @data").map_err(problem)?.text;
        match keyword.to_lowercase().as_str() {
            "@relation" => {}
            "@attribute" => {
                let (attribute, is_relational) = read_attribute(&mut tokens, entry).map_err(problem)?;
                if depth == 0 {
                    if !names.insert(attribute.name.clone()) {
                        return Err(problem(format!(
                            "attribute {} is declared twice; rename one",
                            quoted(&attribute.name)
                        )));
                    }
                    attributes.push(attribute);
                    limits::check_shape(0, attributes.len())?;
                }
                depth += usize::from(is_relational);
            }
            "@end" if depth > 0 => depth -= 1,
            "@data" if depth > 0 => return Err(problem("a relational attribute has no @end".into())),
            "@data" if attributes.is_empty() => return Err(problem("no @attribute comes before @data".into())),
            "@data" => return tokens.expect_end().map(|()| attributes).map_err(problem),
            _ => return Err(problem(format!("expected @attribute or @data, and found {}", quoted(&keyword)))),
        }
    }
    Err(Problem::at(lines.number().max(1), "the file ends before its @data line"))
}

/// The attribute, and whether it is relational.
fn read_attribute(tokens: &mut Tokens, entry: &DatasetEntry) -> Result<(Attribute, bool), String> {
    let name = tokens.word("the attribute's name")?.text.into_owned();
    if tokens.take('{') {
        let mut levels = Interner::default();
        // Spaces part the values of a list only if commas do not.
        let has_commas = tokens.has_comma();
        while !tokens.take('}') {
            levels.declare(&tokens.phrase(|_| has_commas).map_or_else(|| tokens.word("a value or }"), Ok)?.text);
            tokens.take(',');
        }
        return tokens.expect_end().map(|()| (Attribute { name, store: Store::Nominal(levels) }, false));
    }
    let kind = tokens.word("the attribute's type")?.text.to_lowercase();
    // A range may follow, as in `integer [0,9]`. Weka ignores it too.
    let store = match kind.split(['[', '(']).next().unwrap_or_default() {
        "numeric" | "real" | "integer" if holds_labels(entry, &name) => Store::Labels(Interner::default()),
        "numeric" | "real" | "integer" => Store::Numeric(Vec::new()),
        "string" => Store::Text(Interner::default()),
        "relational" => Store::Relational(Interner::default()),
        "date" if tokens.is_done() => Store::Date(Vec::new(), DateFormat::Iso, Century::default()),
        "date" => Store::Date(Vec::new(), DateFormat::new(&tokens.word("a date format")?.text)?, Century::default()),
        _ => {
            return Err(format!(
                "attribute {} has the type {}; use numeric, string, date or {{a,b,c}}, and quote a name with spaces",
                quoted(&name),
                quoted(&kind)
            ));
        }
    };
    Ok((Attribute { name, store }, kind == "relational"))
}

/// Gives the row's weight.
fn read_row(tokens: &mut Tokens, attributes: &mut [Attribute], entry: &DatasetEntry) -> Result<f64, String> {
    let width = attributes.len();
    if tokens.take('{') {
        read_sparse(tokens, attributes, entry)?;
        tokens.take(',');
    } else {
        for (index, attribute) in attributes.iter_mut().enumerate() {
            if tokens.is_done() {
                return Err(format!("the row has {} and the header declares {width}", counted(index, "value")));
            }
            attribute.read(tokens, entry)?;
            tokens.take(',');
        }
    }
    if tokens.is_done() {
        return Ok(1.0);
    }
    if !tokens.take('{') {
        return Err(format!(
            "the row has more values than the {width} that the header declares; quote a value with spaces or commas"
        ));
    }
    let weight = tokens.word("a weight")?.text;
    match weight.parse() {
        Ok(weight) if tokens.take('}') => tokens.expect_end().map(|()| weight),
        _ => Err(format!("expected a weight such as {{2}}, and found {}", quoted(&weight))),
    }
}

fn read_sparse(tokens: &mut Tokens, attributes: &mut [Attribute], entry: &DatasetEntry) -> Result<(), String> {
    let mut given = Vec::new();
    while !tokens.take('}') {
        let index = tokens.word("an index or }")?.text;
        let last = attributes.len() - 1;
        let unknown = || format!("{} is not an attribute's index; they run from 0 to {last}", quoted(&index));
        let index: usize = index.parse().ok().filter(|&index| index <= last).ok_or_else(unknown)?;
        attributes[index].read(tokens, entry)?;
        given.push(index);
        tokens.take(',');
    }
    given.sort_unstable();
    if let Some(pair) = given.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(format!("the row gives index {} twice", pair[0]));
    }
    let mut given = given.into_iter().peekable();
    let left_out = attributes.iter_mut().enumerate().filter(|(index, _)| given.next_if_eq(index).is_none());
    left_out.for_each(|(_, attribute)| attribute.push_zero());
    Ok(())
}

impl Attribute {
    fn read(&mut self, tokens: &mut Tokens, entry: &DatasetEntry) -> Result<(), String> {
        let declared = match &self.store {
            Store::Nominal(levels) => tokens.phrase(|text| levels.code_of(text).is_some()),
            _ => None,
        };
        let word = declared.map_or_else(|| tokens.word("a value (? if it is missing)"), Ok)?;
        let value = (!word.is_missing()).then_some(word.text.as_ref());
        let wrong = |what| format!("{} is not {what} attribute {}", quoted(&word.text), quoted(&self.name));
        match &mut self.store {
            Store::Numeric(numbers) => {
                let number = value.map_or(Ok(f64::NAN), |text| text.trim().parse());
                numbers.push(number.map_err(|_| wrong("a number, as it must be for"))?);
            }
            Store::Date(times, format, century) => {
                let calendar = Calendar::new(DateOrder::Ymd, entry);
                let time = value.map_or(Some(f64::NAN), |text| format.parse(text, calendar));
                let time = time.ok_or_else(|| wrong("a date in the format of"))?;
                let read = |latest_year| format.parse(&word.text, Calendar { latest_year, ..calendar });
                if value.is_some() {
                    century.add(time, read);
                }
                times.push(time);
            }
            Store::Nominal(levels) => {
                let code = value.map_or(Some(MISSING), |level| levels.code_of(level));
                levels.push_code(code.ok_or_else(|| wrong("among the declared values of"))?);
            }
            Store::Labels(texts) | Store::Text(texts) | Store::Relational(texts) => texts.push(value),
        }
        Ok(())
    }

    /// What a sparse row leaves out.
    fn push_zero(&mut self) {
        match &mut self.store {
            Store::Numeric(numbers) | Store::Date(numbers, ..) => numbers.push(0.0),
            Store::Nominal(levels) => levels.push_code(if levels.is_empty() { MISSING } else { 0 }),
            Store::Labels(texts) | Store::Text(texts) | Store::Relational(texts) => texts.push(Some("0")),
        }
    }

    fn finish(self, entry: &DatasetEntry) -> Column {
        let mut notices = Vec::new();
        let (values, origin) = match self.store {
            Store::Numeric(numbers) => (Values::Numbers(numbers, Unit::Plain), Origin::Plain),
            Store::Date(times, _, century) => {
                if let Some(year) = century.better_latest_year().filter(|_| entry.latest_year.is_none()) {
                    let name = quoted(&self.name);
                    let message = format!(
                        "column {name} has years of two digits that could be 2030 or later; set `latest_year`, as to {year}"
                    );
                    if let Err(problem) = loss::refuse(entry, &mut notices, Problem::new(message)) {
                        return Column::new(&self.name, Err(problem), Origin::Plain);
                    }
                }
                (Values::Numbers(times, Unit::Seconds), Origin::Plain)
            }
            Store::Nominal(levels) | Store::Labels(levels) => (levels.finish(), Origin::Nominal),
            Store::Text(texts) => (texts.finish(), Origin::Plain),
            Store::Relational(texts) => (texts.finish(), Origin::FreeText),
        };
        Column { notices, ..Column::new(&self.name, Ok(values), origin) }
    }
}
