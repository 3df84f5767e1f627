//! CSV and its kin: finding the delimiter.

use std::ops::ControlFlow;

use coppice_study::file::{DatasetEntry, Delimiter};

use super::Input;
use super::layout::{self, Layout, usual_width};
use super::untyped::{self, Rows, Visit};
use crate::error::Result;
use crate::limits;
use crate::table::Table;
use crate::text::fields::{Record, read_record};

/// On a tie the earlier wins: commas turn up inside values far more often than the others.
const CANDIDATES: [u8; 4] = [b'\t', b';', b'|', b','];

#[derive(Clone, Copy)]
struct Delimited<'a> {
    input: Input<'a>,
    entry: &'a DatasetEntry,
    delimiter: u8,
    skipped_lines: u64,
}

pub fn read(input: Input, entry: &DatasetEntry) -> Result<Table> {
    let declared = declared_delimiter(input, entry)?;
    let skipped_lines = entry.skip_rows.unwrap_or(0).max(declared.is_some().into());
    let mut file = Delimited { input, entry, delimiter: b',', skipped_lines };
    file.delimiter = entry.delimiter.or(declared).map_or_else(|| file.guess_delimiter(), Delimiter::byte);
    let mut table = untyped::read(&file, entry)?;
    if entry.delimiter.is_none() {
        let name = match file.delimiter {
            b',' => return Ok(table),
            b'\t' => "tabs".to_owned(),
            b' ' => "spaces".to_owned(),
            other => format!("\"{}\"", char::from(other)),
        };
        table.notices.insert(0, format!("values are separated by {name} (`delimiter`)"));
    }
    Ok(table)
}

/// Excel's first line, `sep=;`.
fn declared_delimiter(input: Input, entry: &DatasetEntry) -> Result<Option<Delimiter>> {
    let mut lines = input.lines(entry)?;
    lines.advance()?;
    let line = lines.line().trim_matches(['"', ' ']);
    let rest = line.split_at_checked(4).filter(|(start, _)| start.eq_ignore_ascii_case("sep=")).map(|(_, rest)| rest);
    Ok(rest.and_then(|rest| rest.get(..1)?.parse().ok()))
}

impl Delimited<'_> {
    /// The one that gives the most rows of one width.
    fn guess_delimiter(self) -> u8 {
        let score = |delimiter| {
            // A wrong delimiter may trip over a quote. If the right one does, reading the file will say so.
            let (head, _) = layout::head(&Self { delimiter, ..self });
            let (width, rows) = usual_width(&head);
            let fitting_header = head.first().is_some_and(|first| first.width() + 1 == width && first.width() > 1);
            (width > 1).then_some((rows, fitting_header, delimiter))
        };
        let best = CANDIDATES.into_iter().rev().filter_map(score).max_by_key(|&(rows, header, _)| (rows, header));
        best.or_else(|| score(b' ')).map_or(b',', |(.., delimiter)| delimiter)
    }
}

impl Rows for Delimited<'_> {
    fn scan(&self, visit: Visit) -> Result<Option<String>> {
        let (mut lines, mut record) = (self.input.lines(self.entry)?, Record::default());
        while lines.advance()? {
            if lines.number() > self.skipped_lines && !lines.line().is_empty() {
                read_record(&mut lines, self.delimiter, &mut record)?;
                if !record.is_blank() && visit(&record)? == ControlFlow::Break(()) {
                    break;
                }
            }
        }
        Ok(lines.notice())
    }

    fn check_size(&self, layout: &Layout) -> Result<()> {
        let (mut lines, mut rows) = (self.input.lines(self.entry)?, 0);
        while lines.advance()? {
            rows += usize::from(lines.number() > layout.data_after && !lines.line().is_empty());
            limits::check_shape(rows, layout.names.len())?;
        }
        Ok(())
    }

    fn delimiter(&self) -> Option<u8> {
        Some(self.delimiter)
    }
}
