//! The LIBSVM (svmlight) format: each line is a label, perhaps `qid:N`, and `index:value` for the values that are not 0.
//!
//! The table has a column for each index, under that number; `qid`, if the rows have queries; and then `label`.

use std::path::Path;

use super::input::{Input, Text};
use crate::error::{Problem, Result, counted, quoted};
use crate::limits;
use crate::precedent::Precedent;
use crate::table::{Column, Origin, Table};
use crate::values::{Interner, Unit, Values};

/// What LightGBM and XGBoost add to a file's name, for the file that lists its queries' sizes.
const SIDE_FILES: [&str; 2] = ["query", "group"];

pub fn read(input: Input, text: Text, precedent: &Precedent) -> Result<Table> {
    let (mut table, mut labels, mut queries) = (Table::default(), Vec::new(), Interner::default());
    // Rows to predict may be 0 in all of a model's last columns.
    let known =
        precedent.range.keys().filter_map(|name| name.parse::<usize>().ok()).filter(|&index| index < limits::COLUMNS);
    let mut first_index = known.clone().min().unwrap_or(1).min(1);
    let mut by_index: Vec<Vec<(u32, f64)>> = vec![Vec::new(); known.max().map_or(0, |last| last + 1)];
    let mut lines = text.lines()?;
    while lines.advance()? {
        let refuse = |message: String| Problem::at(lines.number(), message);
        let mut words = lines.line().split('#').next().unwrap_or_default().split_whitespace().peekable();
        let Some(label) = words.next() else { continue };
        let not_a_label = |_| refuse(format!("{} is not one number, as a LIBSVM label must be", quoted(label)));
        labels.push(label.parse::<f64>().map_err(not_a_label)?);
        let query = words.next_if(|word| word.starts_with("qid:")).map(|word| &word["qid:".len()..]);
        if table.rows > 0 && query.is_some() == queries.is_empty() {
            return Err(refuse("some rows have a qid and others have none; give every row one".to_owned()));
        }
        queries.push(query);
        for word in words {
            let pair =
                word.split_once(':').and_then(|(index, value)| index.parse::<usize>().ok().zip(value.parse().ok()));
            let (index, value) = pair.ok_or_else(|| {
                refuse(format!(
                    "{} is not a whole index and a number, as in 3:0.5; set `format` if this is not LIBSVM",
                    quoted(word)
                ))
            })?;
            limits::check_shape(table.rows, index)?;
            first_index = first_index.min(index);
            by_index.resize(by_index.len().max(index + 1), Vec::new());
            if by_index[index].last().is_some_and(|&(row, _)| row as usize == table.rows) {
                return Err(refuse(format!("the index {index} stands twice; keep one")));
            }
            by_index[index].push((table.rows as u32, value));
        }
        table.lines.push(lines.number() as u32);
        table.rows += 1;
        limits::check_shape(table.rows, by_index.len())?;
    }

    let numbers = |name: &str, numbers| Column::new(name, Ok(Values::Numbers(numbers, Unit::Plain)), Origin::Plain);
    for (index, cells) in by_index.into_iter().enumerate().skip(first_index) {
        let mut values = limits::room_for(table.rows)?;
        values.resize(table.rows, 0.0);
        cells.into_iter().for_each(|(row, value)| values[row as usize] = value);
        table.columns.push(numbers(&index.to_string(), values));
    }
    let queries = match input {
        _ if !queries.is_empty() => Some(queries.finish()),
        Input::File(path) => queries_beside(path, &mut table)?,
        Input::Bytes(_) => None,
    };
    table.columns.extend(queries.map(|queries| Column::new("qid", Ok(queries), Origin::Query)));
    table.columns.push(numbers("label", labels));
    Ok(table)
}

/// Each row's query, from a side file such as `train.txt.query`, which has the size of each query in turn.
fn queries_beside(path: &Path, table: &mut Table) -> Result<Option<Values>> {
    let unpacked =
        if path.extension().is_some_and(|last| last == "gz") { path.with_extension("") } else { path.to_owned() };
    let mut candidates =
        [path, &unpacked].into_iter().flat_map(|path| SIDE_FILES.map(|added| path.with_added_extension(added)));
    let Some(side_file) = candidates.find(|path| path.is_file()) else { return Ok(None) };
    let name = quoted(&side_file.file_name().unwrap_or_default().to_string_lossy());

    let (mut lines, mut sizes) = (Input::File(&side_file).text(None)?.lines()?, Vec::new());
    while lines.advance()? {
        for word in lines.line().split_whitespace() {
            let not_a_size = |_| Problem::new(format!("{name} has {}, which is not a query's size", quoted(word)));
            sizes.push(word.parse::<u32>().map_err(not_a_size)?);
        }
    }
    let total: u64 = sizes.iter().copied().map(u64::from).sum();
    if total != table.rows as u64 {
        let rows = counted(table.rows, "row");
        return Err(Problem::new(format!(
            "the sizes in {name} add up to {total}, and this file has {rows}; correct one"
        )));
    }
    table.note(format!("the queries are those of {name}"));
    let queries =
        sizes.into_iter().zip(1u32..).flat_map(|(size, query)| std::iter::repeat_n(query.into(), size as usize));
    Ok(Some(Values::Numbers(queries.collect(), Unit::Plain)))
}
