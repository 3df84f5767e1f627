//! CSV and its kin: finding the delimiter and the style of quotes.

use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, Delimiter, Escape, Quote};

use super::batches::Batches;
use super::input::Text;
use super::layout::{self, usual_width};
use super::rows::{Rows, Visit};
use super::untyped;
use crate::error::Result;
use crate::limits;
use crate::precedent::Precedent;
use crate::table::Table;
use crate::text::fields::{Dialect, Record, read_record};

/// On a tie the earlier wins: commas turn up inside values far more often than the others.
const CANDIDATES: [u8; 4] = [b'\t', b';', b'|', b','];

/// With so few columns, a last row may well have every value missing.
const FEW_COLUMNS: usize = 3;

/// The standard way of quoting, and then those of Spark and Weka.
const QUOTING: [(Quote, Escape); 4] = [
    (Quote::Double, Escape::Doubling),
    (Quote::Double, Escape::Backslash),
    (Quote::Single, Escape::Doubling),
    (Quote::Single, Escape::Backslash),
];

#[derive(Clone, Copy)]
struct Delimited<'a> {
    text: Text<'a>,
    dialect: Dialect,
    skipped_lines: u64,
    keeps_empty_rows: bool,
    keeps_last_empty_rows: bool,
}

/// Reads the file in the first way of quoting under which every row is whole.
pub fn read(text: Text, entry: &DatasetEntry, precedent: &Precedent, batches: &mut Batches) -> Result<Table> {
    let declared = declared_delimiter(text)?;
    let skipped_lines = entry.skip_rows.unwrap_or(0).max(declared.is_some().into());
    let read_as = |(quote, escape), batches: &mut Batches| {
        let dialect = Dialect { delimiter: b',', quote, escape };
        let keeps_empty_rows = precedent.is_for_prediction;
        let keeps_last_empty_rows = keeps_empty_rows && entry.skip_footer.is_none();
        let mut file = Delimited { text, dialect, skipped_lines, keeps_empty_rows, keeps_last_empty_rows };
        file.dialect.delimiter = entry.delimiter.or(declared).map_or_else(|| file.guess_delimiter(), Delimiter::byte);
        let mut table = untyped::read(&file, entry, precedent, batches)?;
        table.notices.splice(..0, guesses(file.dialect, entry).into_iter().map(Notice::note));
        Ok(table)
    };
    let ways = QUOTING.map(|(quote, escape)| (entry.quote.unwrap_or(quote), entry.escape.unwrap_or(escape)));
    let first: Result<Table> = read_as(ways[0], batches);
    if first.as_ref().is_err_and(|problem| problem.line.is_some()) {
        for index in (1..ways.len()).filter(|&index| !ways[..index].contains(&ways[index])) {
            let other = read_as(ways[index], batches);
            // Rows are handed over only once all of them are known to be whole.
            if other.is_ok() || batches.next.is_some() {
                return other;
            }
        }
    }
    first
}

fn guesses(dialect: Dialect, entry: &DatasetEntry) -> Vec<String> {
    let delimiter = match dialect.delimiter {
        b',' => None,
        b'\t' => Some("tabs".to_owned()),
        b' ' => Some("spaces".to_owned()),
        other => Some(format!("\"{}\"", char::from(other))),
    };
    let mut guesses = Vec::new();
    if let Some(name) = delimiter.filter(|_| entry.delimiter.is_none()) {
        guesses.push(format!("values are separated by {name} (`delimiter`)"));
    }
    if entry.quote.is_none() && dialect.quote == Quote::Single {
        guesses.push("single quotes enclose values (`quote`)".to_owned());
    }
    if entry.escape.is_none() && dialect.escape == Escape::Backslash {
        guesses.push("a backslash makes a quote or a delimiter part of a value (`escape`)".to_owned());
    }
    guesses
}

/// Excel's first line, `sep=;`.
fn declared_delimiter(text: Text) -> Result<Option<Delimiter>> {
    let mut lines = text.lines()?;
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
            let (head, _) = layout::head(&Self { dialect: Dialect { delimiter, ..self.dialect }, ..self });
            let (width, rows) = usual_width(&head);
            let fitting_header = head.first().is_some_and(|first| first.width() + 1 == width && first.width() > 1);
            (width > 1).then_some((rows, fitting_header, delimiter))
        };
        let best = CANDIDATES.into_iter().rev().filter_map(score).max_by_key(|&(rows, header, _)| (rows, header));
        best.or_else(|| score(b' ')).map_or(b',', |(.., delimiter)| delimiter)
    }
}

impl Rows for Delimited<'_> {
    fn scan(&self, data_after: Option<u64>, visit: Visit) -> Result<()> {
        let (mut lines, mut record) = (self.text.lines()?, Record::default());
        // Empty rows wait for a row below them, because editors and spreadsheets leave some under a table.
        let (mut waiting, mut has_gaps, mut width) = (Vec::new(), false, 0);
        while lines.advance()? {
            if lines.number() <= self.skipped_lines {
                continue;
            }
            let is_empty_line = lines.line().trim_matches(' ').is_empty();
            read_record(&mut lines, self.dialect, &mut record)?;
            if !record.is_blank() {
                (has_gaps, width) = (has_gaps || !waiting.is_empty(), record.width());
                for row in std::mem::take(&mut waiting).iter().map(|(row, _)| row).chain([&record]) {
                    if visit(row)?.is_break() {
                        return Ok(());
                    }
                }
            } else if self.keeps_empty_rows
                && (1..=record.width()).contains(&width)
                && data_after.is_some_and(|line| record.line > line)
            {
                waiting.push((record.clone(), is_empty_line));
            }
        }
        if self.keeps_last_empty_rows && (has_gaps || width <= FEW_COLUMNS) {
            for (row, _) in waiting.iter().filter(|(_, is_empty_line)| !is_empty_line) {
                if visit(row)?.is_break() {
                    break;
                }
            }
        }
        Ok(())
    }

    fn check_size(&self, data_after: u64, width: usize) -> Result<()> {
        let (mut lines, mut rows) = (self.text.lines()?, 0);
        while lines.advance()? {
            rows += usize::from(lines.number() > data_after && !lines.line().is_empty());
            limits::check_shape(rows, width)?;
        }
        Ok(())
    }

    fn delimiter(&self) -> Option<u8> {
        Some(self.dialect.delimiter)
    }
}
