//! Where a table starts among the first rows of a file, and what its columns are called.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

use coppice_study::file::DatasetEntry;

use super::rows::Rows;
use crate::error::{Problem, Result, counted, listed, quoted};
use crate::names::same_name;
use crate::text::fields::Record;
use crate::text::{date, number, words};

const HEAD_ROWS: usize = 200;
const HEAD_BYTES: usize = 8 << 20;

pub struct Layout {
    /// An empty name is a column that the header leaves unnamed.
    pub names: Vec<String>,
    pub header: Option<Record>,
    /// The line of the last row that is not data, or 0.
    pub data_after: u64,
    /// The first column is R's row names, which the header leaves out.
    pub has_row_names: bool,
    pub notices: Vec<String>,
    /// The first row of data has words where the others have values.
    pub second_header: Option<Problem>,
}

/// The first rows, and what stopped them short if anything did.
pub fn head(file: &dyn Rows) -> (Vec<Record>, Option<Problem>) {
    let (mut head, mut bytes) = (Vec::new(), 0);
    let outcome = file.scan(None, &mut |record| {
        head.push(record.clone());
        bytes += record.bytes();
        Ok(if head.len() < HEAD_ROWS && (bytes < HEAD_BYTES || head.len() < 5) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    });
    (head, outcome.err())
}

/// The commonest width, the wider on a tie, and how many rows have it.
pub fn usual_width(rows: &[Record]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    rows.iter().for_each(|row| *counts.entry(row.width()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

impl Layout {
    pub fn guess(file: &dyn Rows, entry: &DatasetEntry) -> Result<Self> {
        let head = match head(file) {
            (_, Some(problem)) => return Err(problem),
            (head, None) => head,
        };
        // A sheet's rows end at their last value.
        let width = match file.delimiter() {
            Some(_) => usual_width(&head).0,
            None => head.iter().map(Record::width).max().unwrap_or(0),
        };
        let is_title = |&index: &usize| entry.skip_rows.is_none() && is_title(&head[index..], width, entry);
        let titles = (0..head.len()).take_while(is_title).count();
        let Some((first, body)) = head[titles..].split_first() else {
            return Err(Problem::new("the file has no rows"));
        };
        let (written, first) = (first, &without_comment_mark(first, width));
        let more_header_rows = entry.header_rows.map_or(0, |rows| rows.get() - 1).min(body.len());
        let (more_header, body) = body.split_at(more_header_rows);
        let mut notices = Vec::new();
        if titles > 0 {
            notices.push(format!(
                "{} above line {} skipped as a title (`skip_rows`)",
                counted(titles, "row"),
                first.line
            ));
        }
        let lacks_a_name = file.delimiter().is_some() && first.width() + 1 == width;
        let has_row_names = lacks_a_name && body.iter().any(|row| !row.get(width - 1).is_empty());
        let stated = entry.header.or(entry.header_rows.map(|_| true));
        if !stated.map_or_else(|| if has_row_names { Ok(true) } else { is_header(first, body, entry) }, Ok)? {
            if entry.header.is_none() {
                notices.push(format!(
                    "line {} is data, not a header, so the columns are named 0, 1, 2... (`header`)",
                    first.line
                ));
            }
            let names = (0..width).map(|index| index.to_string()).collect();
            let data_after = first.line - 1;
            return Ok(Self { names, header: None, data_after, has_row_names: false, notices, second_header: None });
        }
        let mut names: Vec<String> = first.fields().map(str::to_owned).collect();
        if has_row_names {
            // Otherwise the header has merely lost a name, and every column would be shifted.
            let mut seen = HashSet::new();
            if !body.iter().all(|row| seen.insert(row.get(0))) {
                let message = format!(
                    "the header has {} and the rows have {width} values; name every column",
                    counted(names.len(), "name")
                );
                return Err(Problem::at(first.line, message));
            }
            names.insert(0, String::new());
        } else if file.delimiter().is_none() {
            names.resize(width, String::new());
        }
        while names.len() > width && names.pop_if(|name| name.is_empty()).is_some() {}
        let data_after = more_header.last().unwrap_or(first).line;
        let second_header = second_header(body, entry);
        Ok(Self { names, header: Some(written.clone()), data_after, has_row_names, notices, second_header })
    }
}

/// NumPy writes its header as a comment, `# a b y`. A first column called `#` or `# of rooms` keeps its name.
fn without_comment_mark(row: &Record, width: usize) -> Record {
    let is_extra = row.width() == width + 1;
    row.edited(|index, field| match field.strip_prefix('#').filter(|_| index == 0) {
        Some("") if is_extra => None,
        Some(rest) => Some(rest.strip_prefix(' ').filter(|name| !name.contains(' ')).unwrap_or(field)),
        None => Some(field),
    })
}

fn second_header(body: &[Record], entry: &DatasetEntry) -> Option<Problem> {
    let (row, below) = body.split_first()?;
    let votes = Votes::count(row, below, entry);
    let looks_so = votes.words_over_values > 0 && votes.values_over_values == 0 && votes.recurring == 0;
    let header_rows = entry.header_rows.map_or(1, |rows| rows.get()) + 1;
    let message = format!(
        "this row, with {}, looks like a second header; set `skip_rows` to {} to take the names from it, \
         or `header_rows` to {header_rows} to pass over it",
        listed(row.fields().filter(|field| !field.is_empty())),
        row.line - 1
    );
    (looks_so && row.fields().filter(|field| !field.is_empty()).count() > 1).then(|| Problem::at(row.line, message))
}

/// Whether the first of `rows` is a title or a comment above a table of `width` columns.
fn is_title(rows: &[Record], width: usize, entry: &DatasetEntry) -> bool {
    let [row, next, body @ ..] = rows else { return false };
    let filled = |row: &Record| row.fields().filter(|field| !field.is_empty()).count();
    let is_narrow = row.width() + 1 < width || (row.width() == 1 && width == 2);
    let is_sparse =
        filled(row) <= 2 && filled(row) * 2 < width && !row.fields().any(|field| names_target(field, entry));
    let starts_with_words = row.fields().find(|field| !field.is_empty()).is_some_and(|field| !is_typed(field));
    if starts_with_words && is_narrow && (filled(row) <= 2 || row.get(0).starts_with('#')) {
        return true;
    }
    // Anything else might be a header with names missing, unless a better one follows.
    let is_odd =
        (row.width() != width || filled(row) < filled(next)) && !row.fields().any(|field| names_target(field, entry));
    let header_follows = || {
        let votes = Votes::count(next, body, entry);
        // A class can be called as its column is: spam, say.
        let has_target = votes.recurring == 0 && next.fields().any(|field| names_target(field, entry));
        votes.words_over_values > votes.values_over_values || (has_target && votes.values_over_values == 0)
    };
    (starts_with_words && is_sparse && (filled(row) == 1 || filled(next) <= 2)) || (is_odd && header_follows())
}

fn names_target(field: &str, entry: &DatasetEntry) -> bool {
    !is_typed(field) && entry.target.as_ref().is_some_and(|target| same_name(target, field))
}

fn is_typed(field: &str) -> bool {
    let has_reading = |readings: [Option<f64>; 2]| readings != [None; 2];
    has_reading(number::readings(field))
        || has_reading(date::readings(field, &DatasetEntry::default()))
        || words::boolean(field).is_some()
}

/// How a row compares with those below it, column by column.
#[derive(Default)]
struct Votes {
    words_over_values: usize,
    values_over_values: usize,
    /// In a column of a few categories, a word that is one of them, and one that is not.
    recurring: usize,
    foreign: usize,
}

impl Votes {
    fn count(row: &Record, body: &[Record], entry: &DatasetEntry) -> Self {
        let is_present = |field: &&str| !words::is_missing(field, entry) && !words::is_placeholder(field, entry);
        // Files that were joined end to end repeat their header.
        let body: Vec<_> = body.iter().filter(|other| !other.has_fields_of(row)).collect();
        let mut votes = Self::default();
        for (index, field) in row.fields().enumerate().filter(|(_, field)| is_present(field)) {
            let below: Vec<&str> = body.iter().map(|row| row.get(index)).filter(is_present).collect();
            if below.contains(&field) && !is_typed(field) {
                votes.recurring += 1;
            } else if below.iter().filter(|field| is_typed(field)).count() * 2 > below.len() {
                *(if is_typed(field) { &mut votes.values_over_values } else { &mut votes.words_over_values }) += 1;
            } else if below.len() > 4 * below.iter().collect::<HashSet<_>>().len() {
                votes.foreign += 1;
            }
        }
        votes
    }
}

fn is_header(first: &Record, body: &[Record], entry: &DatasetEntry) -> Result<bool> {
    let votes = Votes::count(first, body, entry);
    let numbered_from = |start: usize| {
        let names = first.fields().skip_while(|name| name.is_empty());
        first.width() > 2 && names.zip(start..).all(|(name, index)| name == index.to_string())
    };
    if first.fields().any(|field| names_target(field, entry)) || numbered_from(0) || numbered_from(1) {
        return Ok(true);
    }
    match votes {
        Votes { words_over_values: 1.., .. } => Ok(true),
        Votes { values_over_values: 0, recurring, foreign, .. } => Ok(recurring <= foreign),
        Votes { recurring, foreign, .. } if recurring >= foreign => Ok(false),
        _ => Err(Problem::at(
            first.line,
            format!(
                "it is unclear whether this row, which starts with {}, names the columns; set `header` to true or false",
                quoted(first.get(0))
            ),
        )),
    }
}
