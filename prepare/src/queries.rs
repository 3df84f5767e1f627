//! A ranking's queries: which rows each has, and their order in a split.

use coppice_read::{Problem, Result, Table, counted, quoted};
use coppice_study::file::DatasetEntry;
use coppice_study::{Queries, Random};

use crate::roles;

const USUAL_CUTOFF: u32 = 10;

#[derive(Clone, Debug)]
pub struct RowQueries {
    /// For each row, numbered as they first appear.
    of_row: Vec<u32>,
    cutoff: u32,
}

impl RowQueries {
    pub fn read(table: &mut Table, column: usize, relevances: &[f64], entry: &DatasetEntry) -> Result<Self> {
        let queries = roles::complete(table, column, "query")?.to_categories();
        let (name, sizes) = (quoted(&table.columns[column].name), queries.counts());
        if let Some(query) = sizes.iter().position(|&size| size > Queries::MOST_ROWS) {
            let (query, rows, limit) = (quoted(&queries.levels[query]), sizes[query], Queries::MOST_ROWS);
            return Err(Problem::new(format!(
                "query {query} of column {name} has {rows} rows, and the limit is {limit}; keep fewer of its rows"
            )));
        }
        let mut ranges = vec![(f64::MAX, f64::MIN); sizes.len()];
        for (&query, &relevance) in queries.codes.iter().zip(relevances) {
            let (least, most) = &mut ranges[query as usize];
            (*least, *most) = (least.min(relevance), most.max(relevance));
        }
        let unordered = ranges.iter().filter(|(least, most)| least == most).count();
        if unordered == sizes.len() {
            return Err(Problem::new(format!(
                "no query of column {name} has rows that differ in relevance, so there is nothing to rank; set `query`"
            )));
        }
        let cutoff = entry.cutoff.map_or(USUAL_CUTOFF, u32::from);
        table.note(format!("NDCG and MAP look at each query's highest {} (`cutoff`)", counted(cutoff as usize, "row")));
        if unordered > 0 {
            table.note(format!(
                "any order scores 1 on {unordered} of the {} queries, whose rows do not differ in relevance",
                sizes.len()
            ));
        }
        Ok(Self { of_row: queries.codes, cutoff })
    }

    /// Brings each query's rows together, in random order. The metrics give a tie to the earlier row, so a file that
    /// lists the relevant rows first would make a model that knows nothing look perfect.
    pub fn arrange(&self, rows: &mut [u32]) {
        Random::new(0, "rows of queries").shuffle(rows);
        rows.sort_by_key(|&row| self.of_row[row as usize]);
    }

    /// Of rows that have been [arranged](Self::arrange).
    pub fn of(&self, rows: &[u32]) -> Queries {
        let queries = rows.chunk_by(|&a, &b| self.of_row[a as usize] == self.of_row[b as usize]);
        Queries { sizes: queries.map(|rows| rows.len() as u32).collect(), cutoff: self.cutoff }
    }

    pub fn count(&self) -> usize {
        self.of_row.iter().max().map_or(0, |&last| last as usize + 1)
    }
}
