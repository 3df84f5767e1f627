//! The keys of a `[[datasets]]` entry as flags, for the commands that take data files directly.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;

use coppice_study::Task;
use coppice_study::file::{
    DatasetEntry, DateOrder, DecimalMark, Delimiter, Escape, FileFormat, Filter, FilterChoice, Preparation, Quote,
    TextEncoding,
};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

const COLUMNS: &str = "Columns";
const SPLITTING: &str = "Splitting";
const READING: &str = "Reading (guessed unless given)";

// Each field is named as its key, so that `init` can write the flags into a study file.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, serde::Serialize)]
pub struct DatasetFlags {
    /// The column to predict [default: the last]
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    pub target: Option<String>,
    /// binary, multiclass, regression, ranking or survival [default: told from the target]
    #[arg(long, value_parser = keyword::<Task>, help_heading = COLUMNS)]
    pub task: Option<Task>,
    /// The positive class of a binary task [default: the rarer], or the value of --event that marks the event
    #[arg(long, value_name = "CLASS", allow_negative_numbers = true, help_heading = COLUMNS)]
    pub positive: Option<String>,
    /// A number to take from every value of a regression target
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = COLUMNS)]
    pub target_offset: Option<f64>,
    /// Columns to leave out
    #[arg(long, value_name = "COL,...", value_delimiter = ',', help_heading = COLUMNS)]
    pub drop: Vec<String>,
    /// Columns to keep although they look like identifiers
    #[arg(long, value_name = "COL,...", value_delimiter = ',', help_heading = COLUMNS)]
    pub keep: Vec<String>,
    /// Keep every column that --drop does not name
    #[arg(long, help_heading = COLUMNS)]
    pub keep_all: bool,
    /// Columns whose values are categories, even if they are numbers
    #[arg(long, value_name = "COL,...", value_delimiter = ',', help_heading = COLUMNS)]
    pub categorical: Vec<String>,
    /// Columns of yes/no, y/n, t/f or 1/0 to read as true and false
    #[arg(long, value_name = "COL,...", value_delimiter = ',', help_heading = COLUMNS)]
    pub boolean: Vec<String>,
    /// Use LightGBM's own categorical splits
    #[arg(long, help_heading = COLUMNS)]
    pub native_categorical: bool,
    /// The column of row weights
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    pub weight: Option<String>,
    /// The column of each row's exposure, such as years insured; a regression then predicts for one unit of it
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    pub exposure: Option<String>,
    /// For a ranking: the column that says which rows are ranked against each other
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    pub query: Option<String>,
    /// For a ranking: how many of a query's highest rows NDCG and MAP look at [default: 10]
    #[arg(long, value_name = "N", help_heading = COLUMNS)]
    pub cutoff: Option<NonZeroU32>,
    /// For survival: the column that says whether the event was seen at the target's time
    #[arg(long, value_name = "COL", conflicts_with = "query", help_heading = COLUMNS)]
    pub event: Option<String>,
    /// Turn away a dataset that fails the thesis's filter
    #[arg(long, help_heading = COLUMNS)]
    pub filter: bool,

    /// Keep rows that share this column's value on one side of the split
    #[arg(long, value_name = "COL", help_heading = SPLITTING)]
    pub group: Option<String>,
    /// Test on the rows that are latest in this column
    #[arg(long, value_name = "COL", help_heading = SPLITTING)]
    pub time: Option<String>,
    /// The column that marks each row as train or test
    #[arg(long, value_name = "COL", conflicts_with = "time", help_heading = SPLITTING)]
    pub split_column: Option<String>,
    /// The value of that column that marks a test row
    #[arg(long, value_name = "VALUE", requires = "split_column", help_heading = SPLITTING)]
    pub test_value: Option<String>,
    /// Split rows at random, without looking for copies, groups or drift
    #[arg(long, conflicts_with_all = ["group", "time", "split_column"], help_heading = SPLITTING)]
    pub random_split: bool,
    /// recipe, or thesis for the thesis's random split and plain codes [default: recipe, or a stored study's own]
    #[arg(long, value_name = "HOW", value_parser = keyword::<Preparation>, help_heading = SPLITTING)]
    pub preparation: Option<Preparation>,

    #[command(flatten)]
    #[serde(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Clone, Debug, Default, PartialEq, clap::Args, serde::Serialize)]
pub struct ReadingFlags {
    /// csv, arff, libsvm, parquet or xlsx
    #[arg(long, value_parser = keyword::<FileFormat>, help_heading = READING)]
    pub format: Option<FileFormat>,
    /// Such as utf-8, windows-1252 or shift_jis
    #[arg(long, value_parser = keyword::<TextEncoding>, help_heading = READING)]
    pub encoding: Option<TextEncoding>,
    /// One character, or tab or space
    #[arg(long, value_name = "CHAR", help_heading = READING)]
    pub delimiter: Option<Delimiter>,
    /// What encloses a value: double, single (as well as double) or none
    #[arg(long, value_parser = keyword::<Quote>, help_heading = READING)]
    pub quote: Option<Quote>,
    /// How a quote is written inside a value: double or backslash
    #[arg(long, value_parser = keyword::<Escape>, help_heading = READING)]
    pub escape: Option<Escape>,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "MARK", value_parser = keyword::<DecimalMark>, help_heading = READING)]
    pub decimal: Option<DecimalMark>,
    /// dmy, mdy or ymd
    #[arg(long, value_name = "ORDER", value_parser = keyword::<DateOrder>, help_heading = READING)]
    pub date_order: Option<DateOrder>,
    /// Two digits stand for one of the hundred years up to this one [default: 2068]
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(u16).range(1000..), help_heading = READING)]
    pub latest_year: Option<u16>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "BOOL", help_heading = READING)]
    pub header: Option<bool>,
    /// The rows that the header takes up; the first gives the names
    #[arg(long, value_name = "N", help_heading = READING)]
    pub header_rows: Option<NonZeroUsize>,
    /// Lines above the header
    #[arg(long, value_name = "N", help_heading = READING)]
    pub skip_rows: Option<u64>,
    /// Rows below the data
    #[arg(long, value_name = "N", help_heading = READING)]
    pub skip_footer: Option<usize>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME", help_heading = READING)]
    pub sheet: Option<String>,
    /// Read a Parquet file's text columns as fields of CSV are read
    #[arg(long, help_heading = READING)]
    pub parse_text: bool,
    /// Another spelling of a missing value; may be repeated
    #[arg(long, value_name = "TEXT", allow_negative_numbers = true, help_heading = READING)]
    pub missing: Vec<String>,
    /// A usual spelling of missing, such as NA, that is a real value here
    #[arg(long, value_name = "TEXT", help_heading = READING)]
    pub not_missing: Vec<String>,
}

impl DatasetFlags {
    pub fn entry(&self, path: &Path) -> DatasetEntry {
        let flags = self.clone();
        DatasetEntry {
            path: Some(path.to_string_lossy().into_owned()),
            filter: flags.filter.then(|| FilterChoice(Some(Filter::default()))),
            task: flags.task,
            // A filter turns away the datasets of other tasks, and a positive class asks for a binary one.
            infer_task: flags.event.is_some() || !flags.filter && flags.positive.is_none(),
            target_offset: flags.target_offset,
            target: flags.target,
            positive: flags.positive,
            drop: flags.drop,
            keep: flags.keep,
            keep_all: flags.keep_all,
            categorical: flags.categorical,
            boolean: flags.boolean,
            native_categorical: flags.native_categorical.then_some(true),
            group: flags.group,
            time: flags.time,
            split_column: flags.split_column,
            test_value: flags.test_value,
            weight: flags.weight,
            exposure: flags.exposure,
            query: flags.query,
            cutoff: flags.cutoff,
            event: flags.event,
            random_split: flags.random_split,
            preparation: flags.preparation,
            ..self.reading.entry()
        }
    }
}

impl ReadingFlags {
    pub fn entry(&self) -> DatasetEntry {
        let flags = self.clone();
        DatasetEntry {
            format: flags.format,
            encoding: flags.encoding,
            delimiter: flags.delimiter,
            quote: flags.quote,
            escape: flags.escape,
            latest_year: flags.latest_year,
            header_rows: flags.header_rows,
            decimal: flags.decimal,
            date_order: flags.date_order,
            header: flags.header,
            skip_rows: flags.skip_rows,
            skip_footer: flags.skip_footer,
            sheet: flags.sheet,
            missing: flags.missing,
            not_missing: flags.not_missing,
            parse_text: flags.parse_text,
            ..DatasetEntry::default()
        }
    }
}

/// Reads a flag's value as the study file would.
pub fn keyword<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    T::deserialize(StrDeserializer::<Error>::new(text)).map_err(|error| error.to_string().replace("variant", "value"))
}
