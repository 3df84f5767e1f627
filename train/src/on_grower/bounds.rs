//! The bins that LightGBM has chosen, read from the serialised form of a dataset without its rows.
//!
//! The form is that of `Dataset::SerializeReference` in LightGBM 4.7.0: fields in the machine's byte order, each padded
//! to eight bytes.

use coppice_grower::model::{MissingValue, Test, ZERO};
use coppice_grower::{Feature, MISSING, Missing, Rule};

const TOKEN: &[u8] = b"______LightGBM_Binary_Serialized_Token______\n";

/// A column that LightGBM uses.
pub struct Bounds {
    pub column: usize,
    pub feature: Feature,
    /// The features of one bundle share a byte in LightGBM. Where two of them leave their implied bins in one row, the
    /// later column overwrites the earlier.
    pub bundle: Option<usize>,
    /// The upper bound of every bin of numbers but the last.
    upper: Vec<f64>,
    /// The least and the greatest of the values that the bins were chosen on.
    pub range: [f64; 2],
}

impl Bounds {
    fn bin_of(&self, number: f64) -> u16 {
        self.upper.partition_point(|&upper| upper < number) as u16
    }

    /// The code by which LightGBM trains on a value.
    pub fn training_code(&self, value: f64) -> u16 {
        let bin = match self.feature.missing {
            Missing::InLastBin if value.is_nan() => return MISSING,
            _ => self.bin_of(if value.is_nan() { 0.0 } else { value }),
        };
        self.code_of(bin)
    }

    pub fn code_of(&self, bin: u16) -> u16 {
        if self.feature.missing_bin() == Some(bin) { MISSING } else { bin }
    }

    /// The code that takes a value where `predict` would. That differs where zero is missing and shares its bin.
    pub fn predicting_code(&self, value: f64) -> u16 {
        let is_zero = value.is_nan() || value.abs() <= ZERO;
        match self.feature.missing {
            Missing::InLastBin if value.is_nan() => MISSING,
            Missing::InBinOfZero(_) if is_zero => MISSING,
            _ => self.bin_of(if is_zero { 0.0 } else { value }),
        }
    }

    /// The test on values that sends them where `rule` sends their predicting codes.
    pub fn test(&self, rule: Rule) -> Test {
        let missing = match self.feature.missing {
            Missing::Never => MissingValue::Nothing,
            Missing::InBinOfZero(_) => MissingValue::Zero,
            Missing::InLastBin => MissingValue::Nan,
        };
        let threshold = self.upper.get(usize::from(rule.threshold)).copied().unwrap_or(f64::INFINITY);
        Test::AtMost { threshold, missing, missing_left: rule.missing_left }
    }

    /// Whether the two codes are sure to be the same.
    pub fn codes_agree(&self, value: f64) -> bool {
        value != -ZERO && !matches!(self.feature.missing, Missing::InBinOfZero(_))
    }
}

/// The used columns in rising order. `None` if the bytes are not as expected, or a feature has too many bins.
pub fn read(bytes: &[u8]) -> Option<Vec<Bounds>> {
    let mut fields = Fields(bytes);
    (fields.take(TOKEN.len())? == TOKEN && fields.take(2)? == b"v1").then_some(())?;
    let mut header = fields.section()?;
    let (_rows, used, columns) = (header.count()?, header.count()?, header.count()?);
    // Seven settings, then each column's feature.
    header.take(7 * 8)?;
    header.take(4 * columns)?;
    let groups = header.count()?;
    let mut column_of_feature = header.take(4 * used)?.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes));

    let mut all = Vec::with_capacity(used);
    for group in 0..groups {
        let mut group_fields = fields.section()?;
        let (keeps_features_apart, _dense, _sparse) =
            (group_fields.flag()?, group_fields.flag()?, group_fields.flag()?);
        let members = group_fields.count()?;
        for _ in 0..members {
            let bundle = (members > 1 && !keeps_features_apart).then_some(group);
            all.push(read_feature(&mut group_fields, column_of_feature.next()? as usize, all.len(), bundle)?);
        }
    }
    all.sort_by_key(|bounds| bounds.column);
    Some(all)
}

fn read_feature(fields: &mut Fields, column: usize, stream: usize, bundle: Option<usize>) -> Option<Bounds> {
    let (bins, missing_kind) = (u16::try_from(fields.count()?).ok()?, fields.count()?);
    // Whether it is trivial, its sparsity, and its kind of bins.
    fields.take(3 * 8)?;
    let range = [fields.number()?, fields.number()?];
    let (bin_of_zero, implied_bin) = (fields.count()? as u16, fields.count()? as u16);
    let missing = *[Missing::Never, Missing::InBinOfZero(bin_of_zero), Missing::InLastBin].get(missing_kind)?;
    let upper = fields.take(8 * usize::from(bins))?.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes));
    let bins_of_numbers = bins.checked_sub((missing == Missing::InLastBin).into())?;
    let upper = upper.take(bins_of_numbers.checked_sub(1)?.into()).collect();
    Some(Bounds { column, feature: Feature { bins, implied_bin, missing, stream }, bundle, upper, range })
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let (field, rest) = self.0.split_at_checked(length.next_multiple_of(8))?;
        self.0 = rest;
        Some(&field[..length])
    }

    fn count(&mut self) -> Option<usize> {
        Some(u32::from_ne_bytes(self.take(4)?.try_into().ok()?) as usize)
    }

    fn number(&mut self) -> Option<f64> {
        Some(f64::from_ne_bytes(self.take(8)?.try_into().ok()?))
    }

    fn flag(&mut self) -> Option<bool> {
        Some(self.take(1)? != [0])
    }

    /// Fields that follow their own length.
    fn section(&mut self) -> Option<Self> {
        let length = usize::from_ne_bytes(self.take(8)?.try_into().ok()?);
        self.take(length).map(Self)
    }
}
