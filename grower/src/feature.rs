//! One feature's bins.

/// In a column, the code of a value that a split sends its default way.
pub const MISSING: u16 = u16::MAX;
/// The most bins that a feature may have.
pub const MOST_BINS: usize = MISSING as usize;

/// The bin in which a feature's missing values are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Never,
    /// NaN, which has the last bin to itself.
    InLastBin,
    /// Zero counts as missing, and this is its bin.
    InBinOfZero(u16),
}

#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// From 2 to [`MOST_BINS`].
    pub bins: u16,
    /// LightGBM's `most_freq_bin`. It is never summed: it gets what the other bins leave of the leaf's sums.
    pub implied_bin: u16,
    pub missing: Missing,
    /// The feature's place in LightGBM's own order, which seeds its thresholds under `extra_trees`.
    pub stream: usize,
}

impl Feature {
    pub fn missing_bin(&self) -> Option<u16> {
        match self.missing {
            Missing::Never => None,
            Missing::InLastBin => Some(self.bins - 1),
            Missing::InBinOfZero(bin) => Some(bin),
        }
    }

    /// The bin in which a training row with this code is counted.
    pub(crate) fn bin_of(&self, code: u16) -> u16 {
        if code == MISSING { self.missing_bin().unwrap_or(0) } else { code.min(self.bins - 1) }
    }
}
