//! Linear orthogonal arrays (Hedayat, Sloane and Stufken, *Orthogonal Arrays*, 1999, chapter 3).
//!
//! Over a field of q elements, give each parameter a vector of m digits, its *column*. Run number x, written in base q,
//! then gives the parameter the level x · column. In the q^m runs, any t parameters take all combinations of their
//! levels equally often exactly if their columns are independent; the largest t for which that always holds is the
//! array's *strength*. A dependence among some columns is a *word*.
//!
//! Adding a digit to every column keeps the earlier runs, since their new digit is 0. So each array grows from the one
//! before it, by the digits that undo most short words. It starts afresh only where that reaches a higher strength.

use super::balance::Usage;
use crate::Random;

/// The sizes of field that there are arrays for.
const ORDERS: [usize; 5] = [2, 3, 4, 5, 7];
/// Words are not looked for among more combinations of columns than this.
const MOST_COMBINATIONS: f64 = 1e6;
/// Each search gives up after about this many steps.
const SEARCH_STEPS: usize = 20_000_000;
const MOST_RESTARTS: usize = 3000;
/// A run of a part-filled block is the best of this many.
const WINDOW: usize = 128;

#[derive(Clone, Copy)]
struct Field {
    order: usize,
}

impl Field {
    fn add(self, a: usize, b: usize) -> usize {
        if self.order == 4 { a ^ b } else { (a + b) % self.order }
    }

    fn multiply(self, a: usize, b: usize) -> usize {
        const FOUR: [[usize; 4]; 4] = [[0, 0, 0, 0], [0, 1, 2, 3], [0, 2, 3, 1], [0, 3, 1, 2]];
        if self.order == 4 { FOUR[a][b] } else { a * b % self.order }
    }

    /// `vector + factor * other`. A vector is the number that has its digits.
    fn add_multiple(self, mut vector: usize, factor: usize, mut other: usize) -> usize {
        let (mut sum, mut place) = (0, 1);
        while vector > 0 || other > 0 {
            sum += place * self.add(vector % self.order, self.multiply(factor, other % self.order));
            (vector, other, place) = (vector / self.order, other / self.order, place * self.order);
        }
        sum
    }

    fn dot(self, mut a: usize, mut b: usize) -> usize {
        let mut sum = 0;
        while a > 0 && b > 0 {
            sum = self.add(sum, self.multiply(a % self.order, b % self.order));
            (a, b) = (a / self.order, b / self.order);
        }
        sum
    }
}

#[derive(Clone, Copy)]
struct Term {
    column: usize,
    factor: usize,
}

/// Multiples of some columns that add up to zero.
type Word = Vec<Term>;

struct Array {
    field: Field,
    /// A power of the field's order.
    runs: usize,
    columns: Vec<usize>,
}

/// `count` runs, which are fewer than all combinations; `None` if no array has parameters with these numbers of
/// levels. Between two arrays' sizes, they are whole shifted copies of the smaller, and then part of one more.
pub(super) fn runs(levels: &[usize], count: usize) -> Option<Vec<Vec<usize>>> {
    // A parameter of two levels takes a column of four, folded in half.
    let order = ORDERS.into_iter().find(|order| levels.iter().all(|count| order.is_multiple_of(*count)))?;
    let varied = Vec::from_iter((0..levels.len()).filter(|&parameter| levels[parameter] > 1));
    let mut array = Array { field: Field { order }, runs: order, columns: vec![1; varied.len()] };
    while array.runs * order <= count {
        array = array.grown()?;
        while let Some(stronger) = array.afresh(array.strength()? + 1) {
            array = stronger;
        }
    }
    let block = array.runs;
    let array = if block == count { array } else { array.grown()? };
    let run = |number: usize| {
        let mut run = vec![0; levels.len()];
        for (&parameter, &column) in varied.iter().zip(&array.columns) {
            run[parameter] = array.field.dot(number, column) % levels[parameter];
        }
        run
    };
    let in_whole_blocks = count / block * block;
    let mut runs: Vec<_> = (0..in_whole_blocks).map(run).collect();
    let mut rest: Vec<_> = (in_whole_blocks..in_whole_blocks + block).map(run).collect();
    Random::new(0, "part of a block").shuffle(&mut rest);
    let mut usage = Usage::new(levels);
    while runs.len() < count {
        let evenest = (0..rest.len().min(WINDOW)).min_by_key(|&index| usage.crowding(&rest[index]))?;
        usage.add(&rest[evenest]);
        runs.push(rest.swap_remove(evenest));
    }
    Some(runs)
}

impl Array {
    /// Every word of exactly `length` columns, each once; `None` if there are too many to look through.
    fn words(&self, length: usize) -> Option<Vec<Word>> {
        let choices = (0..length).map(|taken| self.columns.len().saturating_sub(taken) as f64 / (taken + 1) as f64);
        if choices.product::<f64>() * ((self.field.order - 1) as f64).powi(length as i32 - 1) > MOST_COMBINATIONS {
            return None;
        }
        let mut words = Vec::new();
        self.complete_word(&mut Vec::new(), 0, length, &mut words);
        Some(words)
    }

    fn complete_word(&self, start: &mut Word, sum: usize, length: usize, words: &mut Vec<Word>) {
        if start.len() == length {
            words.extend((sum == 0).then(|| start.clone()));
            return;
        }
        // A multiple of a word is the same word, so the first factor is 1.
        let factors = if start.is_empty() { 1..2 } else { 1..self.field.order };
        let first = start.last().map_or(0, |term| term.column + 1);
        for column in first..=self.columns.len().saturating_sub(length - start.len()) {
            for factor in factors.clone().filter(|_| column < self.columns.len()) {
                start.push(Term { column, factor });
                self.complete_word(start, self.field.add_multiple(sum, factor, self.columns[column]), length, words);
                start.pop();
            }
        }
    }

    /// Where it is too high to find out, the strength that is certain. `None` for an array of every combination.
    fn strength(&self) -> Option<usize> {
        let has_word = |&length: &usize| self.words(length).is_none_or(|words| !words.is_empty());
        (2..=self.columns.len()).find(has_word).map(|length| length - 1)
    }

    /// The array of q times as many runs that starts with this one.
    fn grown(&self) -> Option<Self> {
        let (field, shortest) = (self.field, self.strength()? + 1);
        let words = [self.words(shortest)?, self.words(shortest + 1).unwrap_or_default()].concat();
        // One of the shortest words outweighs all the longer ones.
        let harm = |word: &Word, digits: &[usize]| {
            let sum = word.iter().fold(0, |sum, term| field.add(sum, field.multiply(term.factor, digits[term.column])));
            usize::from(sum == 0) * if word.len() == shortest { words.len() } else { 1 }
        };
        let has_column = |column| words.iter().filter(move |word| word.iter().any(|term| term.column == column));
        let by_column: Vec<Vec<&Word>> = (0..self.columns.len()).map(|column| has_column(column).collect()).collect();
        let mut random = Random::new(0, "longer array");
        let descend = |_| {
            let mut digits: Vec<_> = self.columns.iter().map(|_| random.below(field.order)).collect();
            loop {
                let before = digits.clone();
                for (column, words) in by_column.iter().enumerate() {
                    let harm_of = |&digit: &usize| {
                        digits[column] = digit;
                        words.iter().map(|word| harm(word, &digits)).sum::<usize>()
                    };
                    // The present digit comes first and wins a tie, so the descent ends.
                    let others = (0..field.order).filter(|&digit| digit != before[column]);
                    digits[column] = [before[column]].into_iter().chain(others).min_by_key(harm_of).unwrap_or(0);
                }
                if digits == before {
                    return digits;
                }
            }
        };
        let restarts = (SEARCH_STEPS / (words.len() * field.order * 60 + 1)).clamp(1, 200);
        let harm_of = |digits: &Vec<usize>| words.iter().map(|word| harm(word, digits)).sum::<usize>();
        let digits = (0..restarts).map(descend).min_by_key(harm_of)?;
        let columns = self.columns.iter().zip(digits).map(|(column, digit)| column + digit * self.runs).collect();
        Some(Self { field, runs: self.runs * field.order, columns })
    }

    /// Another array of this size with the given strength, if a random search finds one.
    fn afresh(&self, strength: usize) -> Option<Self> {
        let (field, wanted) = (self.field, self.columns.len());
        self.words(strength)?;
        let mut random = Random::new(0, "new array");
        let attempt = |_| {
            // For each vector, the fewest chosen columns that it is a combination of.
            let mut fewest = vec![usize::MAX; self.runs];
            fewest[0] = 0;
            let mut columns = Vec::new();
            while columns.len() < wanted {
                // Columns that reach new vectors come first, or the array would repeat its runs.
                let least = if fewest.contains(&usize::MAX) { usize::MAX } else { strength };
                let free = Vec::from_iter((0..self.runs).filter(|&vector| fewest[vector] >= least));
                let column = *free.get(random.below(free.len()))?;
                for (vector, count) in fewest.clone().into_iter().enumerate().filter(|&(_, count)| count < usize::MAX) {
                    for factor in 1..field.order {
                        let reached = &mut fewest[field.add_multiple(vector, factor, column)];
                        *reached = (*reached).min(count + 1);
                    }
                }
                columns.push(column);
            }
            Some(Self { field, runs: self.runs, columns })
        };
        (0..(SEARCH_STEPS / (self.runs * wanted * field.order)).clamp(1, MOST_RESTARTS)).find_map(attempt)
    }
}
