//! `coppice predict`.

use std::path::{Path, PathBuf};

use coppice_fit::{Model, OUT_OF_FOLD, PAGE, SCORES, Wanted};
use coppice_outputs::{Destination, TableWriter, read_model};
use coppice_read::Input;
use coppice_study::Notice;
use coppice_study::file::DatasetEntry;
use coppice_words::text::counted;

use crate::dataset_flags::ReadingFlags;
use crate::failure::{BadInput, Failure, Outcome, fit_failure};
use crate::terminal::{note, print};

/// Predict new rows with a model from `coppice recommend --fit`
///
/// Reads the rows as the training file was read, from any format and in any order of columns. Writes a row for each:
/// `prediction`, and for classes a `p_CLASS` with the probability of each.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coppice predict churn-model new.csv --out predictions.csv
  coppice predict churn-model new.parquet --keep customer_id --out predictions.parquet
  coppice predict churn-model new.csv --threshold 0.2 --explain --out reasons.csv")]
pub struct Args {
    /// The folder that `recommend --fit` wrote
    #[arg(value_name = "MODEL_DIR")]
    model: PathBuf,
    /// The rows to predict
    file: PathBuf,
    /// The file to write: Parquet if its name ends in .parquet, and otherwise CSV; - is stdout
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Print the number of rows and the notices as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

/// What to make of the rows, and how to read them.
#[derive(clap::Args)]
pub struct Options {
    /// Columns to copy into the output, such as an id
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    keep: Vec<String>,
    /// Predict the positive class from this probability up [default: the model's own, or the likeliest class]
    #[arg(long, value_name = "P", value_parser = probability)]
    threshold: Option<f64>,
    /// Add `base` and a `contribution_COL` for each of your columns, which add up to the row's raw score
    #[arg(long)]
    explain: bool,
    /// Write the matrix that model.txt takes, and no predictions
    #[arg(long, conflicts_with_all = ["threshold", "explain"])]
    features: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    let cure = "give a probability from 0 to 1; a goal such as f1 is for `recommend --fit --threshold`";
    text.parse().ok().filter(|probability| (0.0..=1.0).contains(probability)).ok_or(cure)
}

impl Options {
    pub fn entry(&self) -> DatasetEntry {
        DatasetEntry { keep: self.keep.clone(), ..self.reading.entry() }
    }

    pub fn wanted(&self) -> Wanted {
        Wanted { threshold: self.threshold, contributions: self.explain, features: self.features }
    }
}

pub fn load(folder: &Path) -> Outcome<Model> {
    read_model(folder, &[PAGE, SCORES, OUT_OF_FOLD], || Model::load(folder))?.map_err(fit_failure)
}

pub fn warnings(notices: &[Notice]) -> Vec<&str> {
    notices.iter().filter(|notice| notice.is_warning()).map(|warning| warning.text.as_str()).collect()
}

pub fn run(args: Args) -> Outcome {
    if let Ok(out) = args.out.canonicalize()
        && args.file.canonicalize().is_ok_and(|rows| out.is_file() && out.starts_with(rows))
    {
        return Err(Failure::bad_input("--out names the file of new rows, which would be lost; choose another name"));
    }
    let (model, wanted) = (load(&args.model)?, args.options.wanted());
    // The user's own table can look just like a matrix of features, so no file is taken for an earlier one.
    let is_earlier_output = |path: &Path| !wanted.features && holds_predictions(path);
    let destination = Destination::check(&args.out, is_earlier_output).bad_input()?;
    if args.json && matches!(destination, Destination::Stdout) {
        return Err(Failure::bad_input("--json and --out - both write to stdout; give --out a file"));
    }
    let (mut table, mut rows) = (TableWriter::new(&destination, is_parquet(&args.out))?, 0);
    let source = (Input::File(&args.file), &*args.file.to_string_lossy());
    let notices = model.predict(source, &args.options.entry(), wanted, &mut |piece| {
        rows += piece.rows() as u64;
        table.add(&piece)
    });
    let notices = notices.map_err(fit_failure)?;
    notices.iter().for_each(note);
    table.finish()?;
    note(format_args!(
        "wrote {} to {}",
        counted(rows, if wanted.features { "row" } else { "prediction" }),
        args.out.display()
    ));
    if args.json {
        let texts = Vec::from_iter(notices.iter().map(ToString::to_string));
        print(serde_json::json!({"rows": rows, "notices": texts, "warnings": warnings(&notices)}))?;
    }
    Ok(())
}

fn is_parquet(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("parquet"))
}

fn holds_predictions(path: &Path) -> bool {
    const COLUMN: &str = "prediction";
    if is_parquet(path) {
        return coppice_outputs::has_column(path, COLUMN);
    }
    let header = csv::Reader::from_path(path).and_then(|mut table| table.headers().cloned());
    header.is_ok_and(|names| names.iter().any(|name| name == COLUMN))
}
