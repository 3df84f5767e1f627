//! The training rows again, stored row by row, so that a leaf's histogram reads each of its rows from one place.
//!
//! A feature is stored in one of two ways. A *spread* feature has many bins in real use, and gets a byte in every row.
//! Four of those are summed at a time, which keeps their lines in the nearest cache and costs nothing for the features
//! that a tree leaves out. The others are *packed*: a row lists the cells that it adds to, and leaves out each
//! feature's implied bin. They are summed all together, because rows that follow each other often share a bin, and
//! with few features each addition would wait for the last.

use super::QUAD_LANES;
use super::layout::Quad;
use crate::Feature;

/// A spread feature has more bins than this.
const FEWEST_SPREAD_BINS: u16 = 16;
/// At most this share of its rows are in the implied bin.
const MOST_IMPLIED_SHARE: f64 = 0.5;
/// Lists of cells are padded with cells of these lines, which follow the packed quads and are never read.
pub const SPARE_LINES: usize = 8;
/// Lists of uneven length are padded to a multiple of this.
pub const CELLS_PER_STEP: usize = 4;
/// If padding all lists to the longest leaves this share of real cells, that beats a mispredicted end of each list.
const LEAST_EVEN_FILL: f64 = 0.6;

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
    /// For each spread feature, its byte within a row.
    pub(super) spread_places: Vec<Option<usize>>,
    pub(super) spread_width: usize,
    pub(super) spread_bins: Vec<u8>,
    pub(super) packed_quads: Vec<Quad>,
    /// Every place lies within the packed quads or the spare lines.
    pub(super) packed_places: Places,
    pub(super) packed_lists: Lists,
}

impl Encoding {
    pub fn new(features: &[Feature], columns: &[Vec<u16>], rows: usize) -> Self {
        let bins_of = |index: usize| columns[index][..rows].iter().map(move |&code| features[index].bin_of(code));
        let is_spread = |&index: &usize| {
            let implied_rows = bins_of(index).filter(|&bin| bin == features[index].implied_bin).count();
            (FEWEST_SPREAD_BINS + 1..=256).contains(&features[index].bins)
                && implied_rows as f64 <= MOST_IMPLIED_SHARE * rows as f64
        };
        let (spread, packed): (Vec<usize>, Vec<usize>) = (0..features.len()).partition(is_spread);

        let mut spread_places = vec![None; features.len()];
        let mut spread_bins = vec![0; rows * spread.len()];
        for (place, &index) in spread.iter().enumerate() {
            spread_places[index] = Some(place);
            for (row, bin) in spread_bins.chunks_exact_mut(spread.len()).zip(bins_of(index)) {
                row[place] = bin as u8;
            }
        }

        let packed_quads = Quad::deal(packed, features, 0);
        let (packed_places, packed_lists) = pack(&packed_quads, features, columns, rows);
        Self { rows, spread_places, spread_width: spread.len(), spread_bins, packed_quads, packed_places, packed_lists }
    }

    pub(super) fn packed_lines(&self) -> usize {
        self.packed_quads.last().map_or(0, Quad::end_line)
    }
}

fn pack(quads: &[Quad], features: &[Feature], columns: &[Vec<u16>], rows: usize) -> (Places, Lists) {
    let mut lengths = vec![0; rows];
    for_each_cell(quads, features, columns, rows, |row, _| lengths[row] += 1);
    let longest = lengths.iter().copied().max().unwrap_or(0);
    let is_even = lengths.iter().sum::<usize>() as f64 >= LEAST_EVEN_FILL * (rows * longest) as f64;
    let mut starts = vec![0];
    for (row, length) in lengths.into_iter().enumerate() {
        starts.push(starts[row] + if is_even { longest } else { length.next_multiple_of(CELLS_PER_STEP) });
    }

    let first_spare = quads.last().map_or(0, Quad::end_line) * QUAD_LANES;
    let spare_cells = SPARE_LINES * QUAD_LANES;
    // Padding takes the spare cells in turn, so that it seldom waits for the row before.
    let mut places: Vec<u32> =
        (0..starts[rows]).map(|index| 2 * (first_spare + index % (spare_cells - 1)) as u32).collect();
    let mut ends = starts.clone();
    for_each_cell(quads, features, columns, rows, |row, cell| {
        places[ends[row]] = 2 * cell as u32;
        ends[row] += 1;
    });
    let places = match u16::try_from(2 * (first_spare + spare_cells)) {
        Ok(_) => Places::Short(places.into_iter().map(|place| place as u16).collect()),
        Err(_) => Places::Long(places),
    };
    (places, if is_even { Lists::Even { length: longest } } else { Lists::Uneven { starts } })
}

/// Visits each row and cell that packed features add to.
fn for_each_cell(
    quads: &[Quad],
    features: &[Feature],
    columns: &[Vec<u16>],
    rows: usize,
    mut visit: impl FnMut(usize, usize),
) {
    for quad in quads {
        for (lane, &index) in quad.features.iter().enumerate() {
            for (row, &code) in columns[index][..rows].iter().enumerate() {
                let bin = features[index].bin_of(code);
                if bin != features[index].implied_bin {
                    visit(row, (quad.first_line + usize::from(bin)) * QUAD_LANES + lane);
                }
            }
        }
    }
}
