//! Reading a table of results from any kind of file that a dataset may come in.

use std::path::Path;

use coppice_read::{Categories, Input, Unit, Values, read_table};
use coppice_study::file::DatasetEntry;
use coppice_study::{Column, Frame};

use crate::error::Result;

/// These columns hold names, which keep their spelling even where they look like numbers or dates.
const NAMES: [&str; 3] = ["dataset", "node", "method"];
/// Up to here, every whole number is a float.
const LARGEST_WHOLE: f64 = 9e15;

/// A date or a duration comes back as seconds, and a column that holds no single values is left out.
pub fn read_frame(path: &Path) -> Result<Frame> {
    let entry = DatasetEntry { categorical: NAMES.map(str::to_owned).into(), ..DatasetEntry::default() };
    let table = read_table(Input::File(path), &entry).map_err(|problem| problem.of(path.display()))?;
    let columns = table.columns.into_iter().filter_map(|column| Some((column.name, column_of(column.values.ok()?))));
    Ok(Frame { columns: columns.collect() })
}

fn column_of(values: Values) -> Column {
    let cell = |number: f64| (!number.is_nan()).then_some(number);
    let is_whole = |number: &f64| number.is_nan() || (number.fract() == 0.0 && number.abs() < LARGEST_WHOLE);
    match values {
        Values::Numbers(flags, Unit::Boolean) => {
            Column::Bool(flags.into_iter().map(|flag| Some(cell(flag)? != 0.0)).collect())
        }
        Values::Numbers(numbers, _) if numbers.iter().all(is_whole) => {
            Column::Int(numbers.into_iter().map(|number| Some(cell(number)? as i64)).collect())
        }
        Values::Numbers(numbers, _) => Column::Float(numbers),
        Values::Categories(Categories { mut codes, levels }) => {
            let missing = levels.len() as u32;
            codes.iter_mut().for_each(|code| *code = (*code).min(missing));
            let has_gap = codes.contains(&missing);
            let values = Column::Text(levels.into_iter().map(Some).chain(has_gap.then_some(None)).collect());
            Column::Coded { values: values.into(), codes }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::write_frame;

    #[test]
    fn a_frame_survives_parquet() {
        let texts = |cells: [Option<&str>; 3]| Column::Text(cells.map(|cell| cell.map(str::to_owned)).into());
        let columns = vec![
            ("dataset".into(), texts(["2024-01-01", "2024-01-02", "2024-01-03"].map(Some))),
            ("int".into(), Column::Int(vec![Some(-1), None, Some(0)])),
            ("float".into(), Column::floats([Some(0.1 + 0.2), None, Some(1.0)])),
            ("bool".into(), Column::Bool(vec![Some(true), None, Some(false)])),
            ("^text.*$".into(), texts([Some("=é"), None, Some("1,0")])),
            ("empty".into(), texts([None; 3])),
        ];
        let (frame, file) = (Frame { columns }, tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&file, write_frame(&frame).unwrap()).unwrap();
        assert_eq!(read_frame(file.path()).unwrap(), frame);
    }
}
