//! The description of a dataset: its columns, and the characteristics that it is clustered on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The thesis's ten characteristics, in its order.
pub const CHARACTERISTICS: [&str; 10] = [
    "num_rows",
    "num_features",
    "mean_skewness",
    "mean_variance",
    "num_categorical",
    "sum_cardinality_over_categorical",
    "categorical_ratio",
    "numeric_ratio",
    "boolean_ratio",
    "constant_ratio",
];

/// Computed for every dataset, and clustered on only when a study asks for them.
pub const MORE_CHARACTERISTICS: [&str; 5] =
    ["class_entropy", "minority_share", "dimensionality", "mean_kurtosis", "missing_share"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnKind {
    Constant,
    Boolean,
    Categorical,
    Numeric,
}

/// One feature, over all rows. A statistic that does not apply or is undefined is `None`, never NaN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnProfile {
    pub name: String,
    pub kind: ColumnKind,
    pub missing: u64,
    pub infinite: u64,
    /// Distinct values, missing ones aside. Counting may stop at 65,536.
    pub distinct: u64,
    pub mean: Option<f64>,
    /// The least value, the 25th, 50th and 75th percentiles, and the greatest value.
    pub percentiles: Option<[f64; 5]>,
    pub skewness: Option<f64>,
    pub kurtosis: Option<f64>,
    pub cardinality: Option<u64>,
    pub variability: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub rows: u64,
    /// A finite value for each of [`CHARACTERISTICS`] and [`MORE_CHARACTERISTICS`].
    pub characteristics: BTreeMap<String, f64>,
    /// The features, in the order in which LightGBM sees them.
    pub columns: Vec<ColumnProfile>,
    /// The columns that the recipe makes of them, which follow them in a split: each one's name, such as
    /// `weekday(sold_on)`, and about how many values it has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<(String, u64)>,
}

impl Profile {
    /// The name and the number of distinct values of each column of a split.
    pub fn matrix_columns(&self) -> impl Iterator<Item = (&str, u64)> {
        let added = self.added.iter().map(|(name, distinct)| (name.as_str(), *distinct));
        self.columns.iter().map(|column| (column.name.as_str(), column.distinct)).chain(added)
    }
}
