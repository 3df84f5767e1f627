//! Arrow's batches as a table, with the types and the index that their file declares.

use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field};
use coppice_study::file::DatasetEntry;
use serde_json::Value;

use super::cells::{self, Kind};
use crate::error::{Problem, Result, quoted};
use crate::formats::batches::Batches;
use crate::formats::guard::damaged;
use crate::formats::untyped::judge_text;
use crate::limits;
use crate::names::holds_labels;
use crate::precedent::Precedent;
use crate::table::{Column, Origin, Table};
use crate::values::{Interner, Unit, Values};

/// What a file says of itself.
pub struct Layout<'a> {
    pub columns: &'a [Declared],
    pub rows: usize,
    /// pandas' own description, as JSON.
    pub pandas: Option<&'a str>,
}

/// What the file says of one column.
pub struct Declared {
    pub name: String,
    pub kind: Kind,
    /// The writer held it as categories, as pandas does a `Categorical`.
    pub is_dictionary: bool,
    pub is_ordered: bool,
}

enum Builder {
    Numbers(Vec<f64>, Unit),
    Labels(Interner),
}

impl Layout<'_> {
    /// `scan` visits all rows of the columns at the indices that it is given.
    pub fn read(
        &self,
        entry: &DatasetEntry,
        precedent: &Precedent,
        batches: &mut Batches,
        scan: impl FnOnce(&[usize], &mut dyn FnMut(&RecordBatch) -> Result<()>) -> Result<()>,
    ) -> Result<Table> {
        let table = undecoded(self);
        let dropped: Vec<usize> = entry.drop.iter().filter_map(|name| table.find("drop", name).ok()).collect();
        let is_wanted =
            |index: &usize| !dropped.contains(index) && !matches!(self.columns[*index].kind, Kind::Nested(_));
        let wanted: Vec<usize> = (0..self.columns.len()).filter(is_wanted).collect();
        let batch_rows = batches.rows(wanted.len()).min(self.rows);
        let start = || wanted.iter().map(|&index| Builder::new(&self.columns[index], batch_rows, entry)).collect();
        let gathered = |builders: Vec<Builder>, rows: usize| {
            let mut table = Table { rows, ..undecoded(self) };
            for (builder, &index) in builders.into_iter().zip(&wanted) {
                let column = &mut table.columns[index];
                column.values = Ok(builder.finish());
                column.is_unjudged_text = column.origin == Origin::Plain && self.columns[index].kind == Kind::Text;
            }
            table
        };
        let (mut builders, mut rows): (Result<Vec<Builder>>, _) = (start(), 0);
        scan(&wanted, &mut |batch| {
            if rows >= batch_rows && batch.num_rows() > 0 {
                batches.hand_over(gathered(std::mem::replace(&mut builders, start())?, std::mem::take(&mut rows)))?;
            }
            rows += batch.num_rows();
            let mut columns =
                builders.as_mut().map_err(|problem| problem.clone())?.iter_mut().zip(&wanted).zip(batch.columns());
            let pushed =
                columns.try_for_each(|((builder, &index), array)| builder.push(array, &self.columns[index].kind));
            pushed.ok_or_else(|| damaged("Parquet or Feather", "a column is not of the type that it declares"))
        })?;
        let mut table = gathered(builders?, self.rows - batches.rows_taken);
        for &index in wanted.iter().filter(|_| entry.parse_text) {
            if table.columns[index].is_unjudged_text {
                judge_text(&mut table, index, entry, precedent);
            }
        }
        Ok(table)
    }
}

/// The file's columns, each with the reason why it has no values unless it is decoded.
fn undecoded(file: &Layout) -> Table {
    let pandas: Value = file.pandas.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let index_columns = pandas["index_columns"].as_array().map_or(&[][..], Vec::as_slice);
    let column = |declared: &Declared| {
        let name = declared.name.as_str();
        let origin = match () {
            () if name.starts_with("__index_level_") || index_columns.iter().any(|index| index == name) => {
                Origin::Index
            }
            () if declared.is_categorical() => Origin::Nominal,
            () => Origin::Plain,
        };
        let reason = match declared.kind {
            Kind::Nested(what) => format!("holds {what}, which cannot be used; flatten it, or list it under `drop`"),
            _ => "is under `drop`, so it was not read".to_owned(),
        };
        Column::new(name, Err(Problem::new(format!("column {} {reason}", quoted(name)))), origin)
    };
    let mut table = Table { columns: file.columns.iter().map(column).collect(), rows: file.rows, ..Table::default() };
    table.settle_names();
    table
}

impl Declared {
    pub fn new(field: &Field, kind: Kind) -> Self {
        Self {
            name: field.name().clone(),
            kind,
            is_dictionary: matches!(field.data_type(), DataType::Dictionary(..)),
            is_ordered: field.dict_is_ordered() == Some(true),
        }
    }

    /// Ordered categories that are numbers stay numbers, which keeps their order.
    fn is_categorical(&self) -> bool {
        self.is_dictionary && (self.kind == Kind::Text || (self.kind == Kind::Integer && !self.is_ordered))
    }
}

impl Builder {
    fn new(declared: &Declared, rows: usize, entry: &DatasetEntry) -> Result<Self> {
        let holds_labels = declared.is_categorical() || holds_labels(entry, &declared.name);
        let unit = match declared.kind {
            Kind::Boolean => Unit::Boolean,
            Kind::Integer if !holds_labels => Unit::Plain,
            Kind::Real => Unit::Plain,
            Kind::Moment | Kind::Span | Kind::MonthsDaysMillis => Unit::Seconds,
            _ => return Interner::with_room(rows).map(Self::Labels),
        };
        Ok(Self::Numbers(limits::room_for(rows)?, unit))
    }

    fn push(&mut self, array: &dyn Array, kind: &Kind) -> Option<()> {
        match self {
            Self::Numbers(numbers, _) => cells::push_numbers(array, numbers)?,
            Self::Labels(labels) => cells::labels(array, kind)?.iter().for_each(|label| labels.push(label.as_deref())),
        }
        Some(())
    }

    fn finish(self) -> Values {
        match self {
            Self::Numbers(numbers, unit) => Values::Numbers(numbers, unit),
            Self::Labels(labels) => labels.finish(),
        }
    }
}
