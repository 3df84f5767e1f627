//! Fields that can be read in two ways, and what a column shows of which is meant.

use crate::error::{Problem, Result, quoted};

/// How many times larger or smaller than any in training a new number may well be.
const SLACK: f64 = 10.0;

/// The first field of some kind.
#[derive(Clone)]
pub struct Example {
    pub line: u64,
    pub field: String,
}

/// Fields that can be read in two ways: with a point or a comma, with the day or the month first.
#[derive(Default)]
pub struct TwoWays {
    pub count: usize,
    pub only: [Option<Example>; 2],
    pub differing: Option<Example>,
    /// The least and the greatest size of the fields that differ, read in the first way and in the second.
    sizes: [[f64; 2]; 2],
}

impl TwoWays {
    pub fn add(&mut self, readings: [Option<f64>; 2], line: u64, field: &str) {
        let example = match readings {
            [None, None] => return,
            [Some(_), None] => Some(&mut self.only[0]),
            [None, Some(_)] => Some(&mut self.only[1]),
            [Some(first), Some(second)] if first != second => {
                for (sizes, size) in self.sizes.iter_mut().zip([first.abs(), second.abs()]) {
                    *sizes =
                        if self.differing.is_none() { [size; 2] } else { [sizes[0].min(size), sizes[1].max(size)] };
                }
                Some(&mut self.differing)
            }
            _ => None,
        };
        if let Some(example) = example {
            example.get_or_insert_with(|| Example { line, field: field.to_owned() });
        }
        self.count += 1;
    }

    /// The only way in which the fields that differ are about the size of those in `range`.
    pub fn way_within(&self, [least, most]: [f64; 2]) -> Option<usize> {
        let smallest = if least <= 0.0 && most >= 0.0 { 0.0 } else { least.abs().min(most.abs()) };
        let (floor, ceiling) = (smallest / SLACK, least.abs().max(most.abs()) * SLACK);
        only_way(self.sizes.map(|[low, high]| usize::from(low >= floor && high <= ceiling)))
    }

    /// Takes in what other fields of the column show.
    pub fn absorb(&mut self, other: &Self) {
        for (own, others) in self.only.iter_mut().zip(&other.only) {
            *own = own.take().or_else(|| others.clone());
        }
        if self.differing.is_none() {
            (self.differing, self.sizes) = (other.differing.clone(), other.sizes);
        }
    }

    pub fn depends_on_the_way(&self) -> bool {
        self.only.iter().any(Option::is_some) || self.differing.is_some()
    }

    /// Which way the column's own fields call for, or else `fallback` where that makes a difference.
    pub fn choose(&self, column: &str, key: &str, fallback: impl Fn(&Example) -> Result<usize>) -> Result<usize> {
        match &self.only {
            [Some(a), Some(b)] => {
                let (early, late) = if a.line < b.line { (a, b) } else { (b, a) };
                let message = format!(
                    "column {column} has {} here but {} on line {}, and no one `{key}` reads both; \
                     write them alike, or list the column under `categorical`",
                    quoted(&late.field),
                    quoted(&early.field),
                    early.line
                );
                Err(Problem::at(late.line, message))
            }
            [Some(_), None] => Ok(0),
            [None, Some(_)] => Ok(1),
            [None, None] => self.differing.as_ref().map_or(Ok(0), fallback),
        }
    }
}

/// The way that has votes, if the other has none.
pub fn only_way(votes: [usize; 2]) -> Option<usize> {
    match votes {
        [(1..), 0] => Some(0),
        [0, (1..)] => Some(1),
        _ => None,
    }
}
