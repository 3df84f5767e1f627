//! Rows that are copies of each other, as a faulty join or oversampling leaves them.
//!
//! Where features have few values, rows repeat by chance, new rows will repeat them too, and keeping them together would
//! be as wrong. So the repeats are compared with those that are left once each column is shuffled.

use coppice_study::Random;

use crate::examples::{Examples, Feature};

/// Copies are at least so many times the repeats of chance, or leave at most half as many distinct rows.
const BEYOND_CHANCE: usize = 3;
/// Repeats whose targets differ more than this, on the scale of [`Examples::disagreement`], give little to memorise.
const MOST_DISAGREEMENT: f64 = 0.5;

pub struct Copies {
    /// For each row, the first of its copies.
    pub units: Vec<u32>,
    /// The rows that repeat an earlier one.
    pub repeats: usize,
    /// Those of them that have another target.
    pub differing: usize,
}

/// A hash of each of `rows` rows, from the keys of its columns.
pub fn fingerprints<Keys: Iterator<Item = u64>>(rows: usize, columns: impl Iterator<Item = Keys>) -> Vec<u64> {
    let mut hashes = vec![0u64; rows];
    for keys in columns {
        for (hash, key) in hashes.iter_mut().zip(keys) {
            let product = u128::from(*hash ^ key ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
            *hash = product as u64 ^ (product >> 64) as u64;
        }
    }
    hashes
}

pub fn find_copies(examples: &Examples) -> Option<Copies> {
    let rows = examples.rows();
    // Copies are often given ids of their own.
    let is_id = |feature: &Feature| feature.distinct() == rows && (feature.is_whole() || feature.is_category());
    let compared = Vec::from_iter(examples.features.iter().filter(|feature| !is_id(feature)));
    let key = |feature: &Feature, row: usize| feature.key(row).unwrap_or(u64::MAX);
    let hashes = fingerprints(rows, compared.iter().map(|feature| (0..rows).map(|row| key(feature, row))));
    let mut sorted = Vec::from_iter(hashes.into_iter().zip(0u32..));
    sorted.sort_unstable();
    let sets = || sorted.chunk_by(|a, b| a.0 == b.0);
    let distinct = sets().count();
    // So few distinct rows are the kinds of row that there are, not cases that were copied.
    if distinct == rows || distinct * distinct < 4 * rows {
        return None;
    }

    let (mut random, mut order) = (Random::new(0, "shuffled columns"), Vec::from_iter(0..rows));
    let shuffled = compared.iter().map(|feature| {
        random.shuffle(&mut order);
        Vec::from_iter(order.iter().map(|&row| key(feature, row))).into_iter()
    });
    let mut by_chance = fingerprints(rows, shuffled);
    by_chance.sort_unstable();
    by_chance.dedup();
    if rows - distinct <= BEYOND_CHANCE * (rows - by_chance.len()) && 2 * distinct > by_chance.len() {
        return None;
    }

    // A row that makes up a good part of the table, such as one of zeros, will come again.
    let copied = || sets().filter(|set| set.len() <= (rows / 10).max(2));
    let pairs = || copied().flat_map(|set| set[1..].iter().map(|copy| (set[0].1, copy.1)));
    let mut units = Vec::from_iter(0..rows as u32);
    pairs().for_each(|(first, copy)| units[copy as usize] = first);
    let differing = pairs().filter(|&(a, b)| examples.labels[a as usize] != examples.labels[b as usize]).count();
    (examples.disagreement(pairs()) < MOST_DISAGREEMENT).then(|| Copies { units, repeats: pairs().count(), differing })
}
