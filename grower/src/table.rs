//! The binned rows.

use crate::InstructionSet;
use crate::feature::Feature;
use crate::histogram::Encoding;
use crate::instructions::{Vectors, with_vectors};

/// Narrow columns are padded to a multiple of this, so that vectors can sweep them with no remainder.
pub(crate) const COLUMN_PADDING: usize = 256;

/// What the training rows are fitted to.
#[derive(Clone, Debug)]
pub struct Targets {
    pub labels: Vec<f32>,
    pub weights: Option<Vec<f32>>,
}

/// A feature's code for every row. The greatest number of the type stands for [`MISSING`](crate::MISSING).
pub(crate) enum Column {
    Narrow(Vec<u8>),
    Wide(Vec<u16>),
}

/// Training rows, followed by *passengers*: rows that are scored by every tree and shape none.
pub struct Table {
    pub(crate) features: Vec<Feature>,
    pub(crate) columns: Vec<Column>,
    pub(crate) encoding: Encoding,
    pub(crate) targets: Targets,
    rows: usize,
}

impl Table {
    /// Each column has a bin or [`MISSING`](crate::MISSING) for each of `rows` rows. The first rows train, one for each target.
    /// Between equal splits, the earlier feature wins. The rows are laid out to be quickest with `instructions`.
    ///
    /// # Panics
    /// If the lengths disagree, or a feature's bins are not as [`Feature`] says.
    pub fn new(
        instructions: InstructionSet,
        features: Vec<Feature>,
        columns: Vec<Vec<u16>>,
        rows: usize,
        targets: Targets,
    ) -> Self {
        let training_rows = targets.labels.len();
        assert!(training_rows <= rows && u32::try_from(rows).is_ok());
        assert!(targets.weights.as_ref().is_none_or(|weights| weights.len() == training_rows));
        assert!(columns.len() == features.len() && columns.iter().all(|column| column.len() == rows));
        for feature in &features {
            assert!(feature.bins >= 2 && feature.implied_bin.max(feature.missing_bin().unwrap_or(0)) < feature.bins);
        }
        let encoding =
            Encoding::new(&features, &columns, training_rows, with_vectors!(instructions, simd => flag_price(simd)));
        let narrowed = |(codes, feature): (Vec<u16>, &Feature)| {
            if feature.bins > u16::from(u8::MAX) {
                return Column::Wide(codes);
            }
            let mut bytes = vec![0; rows.next_multiple_of(COLUMN_PADDING)];
            bytes.iter_mut().zip(codes).for_each(|(byte, code)| *byte = code as u8);
            Column::Narrow(bytes)
        };
        let columns = columns.into_iter().zip(&features).map(narrowed).collect();
        Self { features, columns, encoding, targets, rows }
    }

    /// Training rows and passengers together.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn training_rows(&self) -> usize {
        self.targets.labels.len()
    }
}

fn flag_price<S: Vectors>(_: S) -> f64 {
    S::FLAG_PRICE
}
