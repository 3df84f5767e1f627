//! Tables for the terminal.

/// A longer cell pushes the rest of its row aside, and not the whole column.
const WIDEST: usize = 60;

/// Rows of equal length as a table. The first `text_columns` are aligned left, and the rest right.
pub fn aligned<Row: AsRef<[String]>>(rows: impl IntoIterator<Item = Row>, text_columns: usize) -> String {
    let rows = Vec::from_iter(rows);
    let width = |column: usize| rows.iter().map(|row| row.as_ref()[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, |row| row.as_ref().len())).map(width).collect();
    let cell = |(column, cell): (usize, &String)| match (column < text_columns, widths[column].min(WIDEST)) {
        (true, width) => format!("{cell:<width$}"),
        (false, width) => format!("{cell:>width$}"),
    };
    let line = |row: &Row| row.as_ref().iter().enumerate().map(cell).collect::<Vec<_>>().join("  ");
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// A table of text, set in under the line that introduces it.
pub fn indented<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let table = aligned([headings.map(str::to_owned)].into_iter().chain(rows), N);
    format!("  {}", table.replace('\n', "\n  "))
}
