//! The training rows again, stored row by row, so that a leaf's histogram reads each of its rows from one place.
//!
//! A *spread* feature has many bins in real use, and gets a byte in every row's record. Four of those are summed at a
//! time, which keeps their lines in the nearest cache and costs nothing for the features that a tree leaves out.
//!
//! The other features are *packed*, and their implied bins are left out. Of their other cells, those that many rows add
//! to are *flagged*: each has a bit in the record. Every row then lists the remaining cells that it adds to.

use std::cmp::Reverse;

use super::flagged::FLAGS_PER_BYTE;
use super::quad::Quad;
use super::{QUAD_LANES, slot};
use crate::Feature;

/// A spread feature has more bins than this.
const FEWEST_SPREAD_BINS: u16 = 16;
/// At most this share of its rows are in the implied bin.
const MOST_IMPLIED_SHARE: f64 = 0.5;
/// Lists of cells are padded with cells of these lines, which follow the packed quads and are never read.
pub const SPARE_LINES: usize = 8;
/// Lists of uneven length are padded to a multiple of this.
pub const CELLS_PER_STEP: usize = 4;
/// Records are copied in pieces of this size, so that many bytes follow the last one.
pub const COPIED_BYTES: usize = 32;
/// If padding all lists to the longest leaves this share of real cells, that beats a mispredicted end of each list.
const LEAST_EVEN_FILL: f64 = 0.5;
/// The time that a row's list takes beside that of its cells, in listed cells.
const LIST_PRICE: f64 = 3.0;

/// A cell's place in a histogram, counted in doubles, which a processor can scale within an address.
pub enum Places {
    Short(Vec<u16>),
    Long(Vec<u32>),
}

/// Where each row's list of cells is.
pub enum Lists {
    Even { length: usize },
    Uneven { starts: Vec<usize> },
}

pub struct Encoding {
    pub(super) rows: usize,
    /// For each row, the bits of the flagged cells and then the bins of the spread features.
    pub(super) records: Vec<u8>,
    pub(super) record_width: usize,
    /// For each spread feature, its byte within a record.
    pub(super) spread_places: Vec<Option<usize>>,
    pub(super) packed_quads: Vec<Quad>,
    /// For each bit, its cell.
    pub(super) flagged_cells: Vec<usize>,
    /// Every place lies within the packed quads or the spare lines.
    pub(super) listed_places: Places,
    pub(super) lists: Lists,
}

/// The training rows' bins.
#[derive(Clone, Copy)]
struct Source<'a> {
    features: &'a [Feature],
    columns: &'a [Vec<u16>],
    rows: usize,
}

impl Source<'_> {
    fn bins(self, index: usize) -> impl Iterator<Item = u16> {
        let feature = self.features[index];
        self.columns[index][..self.rows].iter().map(move |&code| feature.bin_of(code))
    }

    fn is_spread(self, index: usize) -> bool {
        let Feature { bins, implied_bin, .. } = self.features[index];
        let implied_rows = || self.bins(index).filter(|&bin| bin == implied_bin).count() as f64;
        (FEWEST_SPREAD_BINS + 1..=256).contains(&bins) && implied_rows() <= MOST_IMPLIED_SHARE * self.rows as f64
    }

    /// Visits each row and cell that packed features add to.
    fn for_each_cell(self, quads: &[Quad], mut visit: impl FnMut(usize, usize)) {
        for quad in quads {
            for (lane, &index) in quad.features.iter().enumerate() {
                let implied_bin = self.features[index].implied_bin;
                for (row, bin) in self.bins(index).enumerate().filter(|&(_, bin)| bin != implied_bin) {
                    visit(row, (quad.first_line + usize::from(bin)) * QUAD_LANES + slot(lane));
                }
            }
        }
    }
}

impl Encoding {
    /// `flag_price` is the time that a byte of flags takes, in listed cells. It decides only the speed.
    pub fn new(features: &[Feature], columns: &[Vec<u16>], rows: usize, flag_price: f64) -> Self {
        let source = Source { features, columns, rows };
        let (spread, packed): (Vec<usize>, Vec<usize>) =
            (0..features.len()).partition(|&index| source.is_spread(index));
        let packed_quads = Quad::deal(packed, features, 0);
        let packed_cells = packed_quads.last().map_or(0, Quad::end_line) * QUAD_LANES;
        let mut rows_in_cell = vec![0; packed_cells];
        source.for_each_cell(&packed_quads, |_, cell| rows_in_cell[cell] += 1);
        let flagged_cells = worth_flagging(&rows_in_cell, rows, flag_price);

        let flag_bytes = flagged_cells.len().div_ceil(FLAGS_PER_BYTE);
        let record_width = flag_bytes + spread.len();
        let (mut records, mut spread_places) =
            (vec![0; rows * record_width + COPIED_BYTES], vec![None; features.len()]);
        for (place, &index) in (flag_bytes..).zip(&spread) {
            spread_places[index] = Some(place);
            for (record, bin) in records.chunks_exact_mut(record_width).zip(source.bins(index)) {
                record[place] = bin as u8;
            }
        }

        let (mut bit_of_cell, mut list_lengths) = (vec![None; packed_cells], vec![0; rows]);
        flagged_cells.iter().enumerate().for_each(|(bit, &cell)| bit_of_cell[cell] = Some(bit));
        source.for_each_cell(&packed_quads, |row, cell| match bit_of_cell[cell] {
            Some(bit) => records[row * record_width + bit / FLAGS_PER_BYTE] |= 1 << (bit % FLAGS_PER_BYTE),
            None => list_lengths[row] += 1,
        });
        let (listed_places, lists) = list(source, &packed_quads, &bit_of_cell, &list_lengths);
        Self { rows, records, record_width, spread_places, packed_quads, flagged_cells, listed_places, lists }
    }

    pub(super) fn packed_lines(&self) -> usize {
        self.packed_quads.last().map_or(0, Quad::end_line)
    }
}

/// The fullest cells, as many as make a row quickest.
fn worth_flagging(rows_in_cell: &[usize], rows: usize, flag_price: f64) -> Vec<usize> {
    let mut cells = Vec::from_iter((0..rows_in_cell.len()).filter(|&cell| rows_in_cell[cell] > 0));
    cells.sort_by_key(|&cell| Reverse(rows_in_cell[cell]));
    let mut listed: usize = rows_in_cell.iter().sum();
    let price = |bytes: usize, listed: usize| {
        bytes as f64 * flag_price + if listed > 0 { LIST_PRICE + listed as f64 / rows as f64 } else { 0.0 }
    };
    let (mut best_bytes, mut best_price) = (0, price(0, listed));
    for (bytes, byte) in (1..).zip(cells.chunks(FLAGS_PER_BYTE)) {
        listed -= byte.iter().map(|&cell| rows_in_cell[cell]).sum::<usize>();
        if price(bytes, listed) < best_price {
            (best_bytes, best_price) = (bytes, price(bytes, listed));
        }
    }
    cells.truncate(best_bytes * FLAGS_PER_BYTE);
    cells
}

/// Lists each row's cells that have no bit. `lengths` counts them.
fn list(source: Source, quads: &[Quad], bit_of_cell: &[Option<usize>], lengths: &[usize]) -> (Places, Lists) {
    let longest = lengths.iter().copied().max().unwrap_or(0);
    let fill = lengths.iter().sum::<usize>() as f64 / (source.rows * longest).max(1) as f64;
    let is_even = longest <= CELLS_PER_STEP || fill >= LEAST_EVEN_FILL;
    let mut starts = vec![0];
    for (row, length) in lengths.iter().enumerate() {
        starts.push(starts[row] + if is_even { longest } else { length.next_multiple_of(CELLS_PER_STEP) });
    }

    let (first_spare, spare_cells) = (bit_of_cell.len(), SPARE_LINES * QUAD_LANES);
    // Padding takes the spare cells in turn, so that it seldom waits for the row before.
    let padding = |index: usize| 2 * (first_spare + index % (spare_cells - 1)) as u32;
    let (mut places, mut ends) = (Vec::from_iter((0..starts[source.rows]).map(padding)), starts.clone());
    if longest > 0 {
        source.for_each_cell(quads, |row, cell| {
            if bit_of_cell[cell].is_none() {
                places[ends[row]] = 2 * cell as u32;
                ends[row] += 1;
            }
        });
    }
    let places = match u16::try_from(2 * (first_spare + spare_cells)) {
        Ok(_) => Places::Short(places.into_iter().map(|place| place as u16).collect()),
        Err(_) => Places::Long(places),
    };
    (places, if is_even { Lists::Even { length: longest } } else { Lists::Uneven { starts } })
}
