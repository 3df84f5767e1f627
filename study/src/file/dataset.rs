//! One `[[datasets]]` entry of the study file.

use std::num::{NonZeroU32, NonZeroUsize};
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use toml::Value;

use super::error::reword;
use super::split::{Preparation, checked};
use crate::Task;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DatasetEntry {
    /// A file or a glob, relative to the study file.
    pub path: Option<String>,
    pub openml: Option<OpenmlChoice>,
    /// An OpenML suite, by id or alias.
    #[serde(deserialize_with = "text")]
    pub suite: Option<String>,
    /// The most datasets to take from a search or a suite.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// OpenML ids that a suite or a search must go on without.
    pub exclude: Vec<u64>,
    #[serde(deserialize_with = "url")]
    pub openml_url: Option<String>,
    pub filter: Option<FilterChoice>,
    #[serde(deserialize_with = "name")]
    pub name: Option<String>,
    pub family: Option<String>,
    pub task: Option<Task>,
    /// Without a `task`, tell it from the target instead of taking the study's.
    pub infer_task: bool,

    #[serde(deserialize_with = "text")]
    pub target: Option<String>,
    #[serde(deserialize_with = "text")]
    pub positive: Option<String>,
    /// Taken from every value of a regression target, because LightGBM keeps only about 7 digits of a label.
    pub target_offset: Option<f64>,
    #[serde(deserialize_with = "texts")]
    pub drop: Vec<String>,
    /// Columns that stay features although they look like identifiers or free text.
    #[serde(deserialize_with = "texts")]
    pub keep: Vec<String>,
    /// The same for every column.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_all: bool,
    #[serde(deserialize_with = "texts")]
    pub categorical: Vec<String>,
    /// Columns of yes and no, 1 and 0 or the like, to be read as true and false.
    #[serde(deserialize_with = "texts")]
    pub boolean: Vec<String>,
    pub native_categorical: Option<bool>,
    pub preparation: Option<Preparation>,

    #[serde(deserialize_with = "text")]
    pub group: Option<String>,
    #[serde(deserialize_with = "text")]
    pub time: Option<String>,
    #[serde(deserialize_with = "text")]
    pub split_column: Option<String>,
    /// The value of `split_column` that marks a test row.
    #[serde(deserialize_with = "text")]
    pub test_value: Option<String>,
    #[serde(deserialize_with = "text")]
    pub weight: Option<String>,
    /// How long or how much each row was at risk. The target is then learnt for each unit of it.
    #[serde(deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub exposure: Option<String>,
    /// In a ranking, the column that says which rows are ranked against each other.
    #[serde(deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// How many of a query's highest rows its metrics look at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<NonZeroU32>,
    /// In a survival task, the column that says whether the event was seen at the target's time.
    #[serde(deserialize_with = "text", skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// Look for no copies, groups or drift.
    pub random_split: bool,
    /// Study a random sample of about this many rows, if there are more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample_rows: Option<NonZeroUsize>,

    pub format: Option<FileFormat>,
    pub encoding: Option<TextEncoding>,
    pub delimiter: Option<Delimiter>,
    pub quote: Option<Quote>,
    pub escape: Option<Escape>,
    pub decimal: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    /// Two digits stand for one of the hundred years up to this one.
    pub latest_year: Option<u16>,
    pub header: Option<bool>,
    /// The rows that the header takes up. The first gives the names.
    pub header_rows: Option<NonZeroUsize>,
    /// Lines above the header.
    pub skip_rows: Option<u64>,
    /// Rows below the data, empty ones aside.
    pub skip_footer: Option<usize>,
    #[serde(deserialize_with = "text")]
    pub sheet: Option<String>,
    /// Read a Parquet file's text columns as fields of CSV are read, so that they may be numbers, dates or missing.
    pub parse_text: bool,
    /// More spellings of a missing value.
    #[serde(deserialize_with = "texts")]
    pub missing: Vec<String>,
    /// Usual spellings of a missing value that are real values here.
    #[serde(deserialize_with = "texts")]
    pub not_missing: Vec<String>,
}

impl DatasetEntry {
    /// Checks the keys against each other. The message is shown at the entry's line.
    pub fn check(&self) -> Result<(), String> {
        let require = |holds, message: &str| if holds { Ok(()) } else { Err(message.to_owned()) };
        let sources = [self.path.is_some(), self.openml.is_some(), self.suite.is_some()];
        require(sources.contains(&true), "a dataset needs a `path`, or `openml` ids, or a `suite`")?;
        require(
            sources.iter().filter(|&&given| given).count() == 1,
            "give one of `path`, `openml` and `suite`; start another [[datasets]] for the other",
        )?;
        let is_search = self.openml == Some(OpenmlChoice::Search);
        require(!is_search || self.limit.is_some(), "a search of OpenML needs a `limit`, such as limit = 20")?;
        require(
            self.limit.is_none() || is_search || self.suite.is_some(),
            "`limit` goes with a `suite` or with openml = \"search\"",
        )?;
        require(
            self.exclude.is_empty() || self.path.is_none(),
            "`exclude` lists OpenML ids, so it goes with a `suite` or with `openml`",
        )?;
        require(self.target_offset.is_none_or(f64::is_finite), "`target_offset` must be a finite number")?;
        require(self.latest_year.is_none_or(|year| year >= 1000), "`latest_year` needs four digits, as in 2010")?;
        require(
            self.time.is_none() || self.split_column.is_none(),
            "`time` and `split_column` both decide the split; keep one",
        )?;
        require(
            !self.random_split || [&self.group, &self.time, &self.split_column].iter().all(|key| key.is_none()),
            "`random_split` contradicts `group`, `time` and `split_column`; keep one",
        )?;
        require(self.test_value.is_none() || self.split_column.is_some(), "`test_value` needs a `split_column`")
    }

    /// Whether the table must give the very splits that it gave in releases 0.1.0 and 0.2.0.
    pub fn is_thesis(&self) -> bool {
        self.preparation == Some(Preparation::Thesis)
    }

    /// The filter that this entry's datasets must pass. A search has the thesis's unless it says otherwise.
    pub fn filter(&self) -> Option<Filter> {
        match &self.filter {
            Some(FilterChoice(filter)) => filter.clone(),
            None => (self.openml == Some(OpenmlChoice::Search)).then(Filter::default),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub enum OpenmlChoice {
    Ids(Vec<u64>),
    /// Whatever the entry's filter matches.
    Search,
}

impl TryFrom<Value> for OpenmlChoice {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        if value.as_str() == Some("search") {
            return Ok(Self::Search);
        }
        let id = |item: &Value| item.as_integer().and_then(|id| u64::try_from(id).ok()).filter(|&id| id > 0);
        let ids: Option<Vec<u64>> = one_or_many(value).iter().map(id).collect();
        ids.filter(|ids| !ids.is_empty())
            .map(Self::Ids)
            .ok_or("`openml` must be dataset ids, such as [3, 31], or \"search\"; a suite goes under `suite`")
    }
}

/// Which datasets are worth studying. The defaults are the thesis's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    pub min_rows: u64,
    pub max_rows: u64,
    pub min_features: u64,
    pub max_features: u64,
    /// The greatest share of rows that have a missing value.
    pub max_missing: f64,
    /// These two bound multiclass datasets only.
    pub min_classes: u64,
    pub max_classes: u64,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            min_rows: 1000,
            max_rows: 5_000_000,
            min_features: 3,
            max_features: 1_000_000,
            max_missing: 0.2,
            min_classes: 3,
            max_classes: 1000,
        }
    }
}

impl Filter {
    pub fn check(&self) -> Result<(), String> {
        let bounds = [
            ("rows", self.min_rows, self.max_rows),
            ("features", self.min_features, self.max_features),
            ("classes", self.min_classes, self.max_classes),
        ];
        if let Some((what, low, high)) = bounds.into_iter().find(|(_, low, high)| low > high) {
            return Err(format!("the filter's `min_{what}` ({low}) is above its `max_{what}` ({high})"));
        }
        let is_share = (0.0..=1.0).contains(&self.max_missing);
        if is_share { Ok(()) } else { Err("the filter's `max_missing` is a share from 0 to 1, such as 0.2".to_owned()) }
    }
}

/// `true`, `false` or a table of bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct FilterChoice(pub Option<Filter>);

impl TryFrom<Value> for FilterChoice {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::Boolean(wanted) => Ok(Self(wanted.then(Filter::default))),
            Value::Table(_) => {
                let filter: Filter = value.try_into().map_err(|error: toml::de::Error| reword(error.message()))?;
                filter.check().map(|()| Self(Some(filter)))
            }
            _ => Err("`filter` must be true, false or bounds such as { min_rows = 500 }".to_owned()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileFormat {
    Csv,
    Arff,
    Parquet,
    Xlsx,
    Libsvm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// What may enclose a value of delimited text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Quote {
    #[serde(rename = "\"", alias = "double")]
    Double,
    /// Single quotes as well as double ones.
    #[serde(rename = "'", alias = "single")]
    Single,
    #[serde(rename = "none", alias = "")]
    None,
}

/// How a quote is written inside a quoted value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Escape {
    #[serde(rename = "\"", alias = "double", alias = "none")]
    Doubling,
    #[serde(rename = "\\", alias = "backslash")]
    Backslash,
}

/// The order of day, month and year in a date such as 01/02/03.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

/// One ASCII character. A space stands for any run of spaces and tabs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Delimiter(u8);

impl Delimiter {
    pub fn byte(self) -> u8 {
        self.0
    }
}

impl FromStr for Delimiter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(Self(b'\t')),
            b"space" => Ok(Self(b' ')),
            &[byte] if !b"\"\r\n".contains(&byte) && !byte.is_ascii_alphanumeric() => Ok(Self(byte)),
            _ => Err("`delimiter` must be one character, such as \",\" or \";\", or \"tab\" or \"space\""),
        }
    }
}

impl From<Delimiter> for String {
    fn from(delimiter: Delimiter) -> Self {
        char::from(delimiter.0).to_string()
    }
}

impl TryFrom<String> for Delimiter {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TextEncoding(pub &'static encoding_rs::Encoding);

impl TryFrom<String> for TextEncoding {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        let find = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        find(&label).or_else(|| find(&label.replace('-', ""))).map(Self).ok_or_else(|| {
            format!("unknown encoding {label:?}; use a name such as \"utf-8\", \"windows-1252\" or \"shift_jis\"")
        })
    }
}

impl From<TextEncoding> for String {
    fn from(encoding: TextEncoding) -> Self {
        encoding.0.name().to_owned()
    }
}

fn one_or_many(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        one => vec![one],
    }
}

/// Columns and classes are often named by numbers, and `positive = 1` means what `positive = "1"` does.
fn as_text<E: Error>(value: Value) -> Result<String, E> {
    match value {
        Value::String(text) => Ok(text),
        Value::Array(_) | Value::Table(_) => Err(E::custom("expected one name or value, in quotes")),
        scalar => Ok(scalar.to_string()),
    }
}

fn text<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    as_text(Value::deserialize(input)?).map(Some)
}

fn texts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    one_or_many(Value::deserialize(input)?).into_iter().map(as_text).collect()
}

fn name<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let rule = "a dataset's `name` needs 1 to 100 characters, none of them a control character";
    checked(input, |name: &String| crate::Study::check_name(name).is_ok(), rule).map(Some)
}

fn limit<'de, D: Deserializer<'de>>(input: D) -> Result<Option<usize>, D::Error> {
    checked(input, |&limit: &usize| limit > 0, "`limit` must be 1 or more").map(Some)
}

fn url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let is_http = |url: &String| url.starts_with("http://") || url.starts_with("https://");
    checked(input, is_http, "`openml_url` must start with http:// or https://").map(Some)
}
