//! `coppice predict`.

use std::path::{Path, PathBuf};

use coppice_fit::{Model, Predictions};
use coppice_outputs::{Destination, read_model};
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
  coppice predict churn-model new.parquet --keep customer_id --out predictions.parquet")]
pub struct Args {
    /// The folder that `recommend --fit` wrote
    #[arg(value_name = "MODEL_DIR")]
    model: PathBuf,
    /// The rows to predict
    file: PathBuf,
    /// The file to write: Parquet if its name ends in .parquet, and otherwise CSV; - is stdout
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Columns to copy into it, such as an id
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    keep: Vec<String>,
    /// Print the number of rows and the notices as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(args: Args) -> Outcome {
    if let Ok(out) = args.out.canonicalize()
        && args.file.canonicalize().is_ok_and(|rows| out.is_file() && out.starts_with(rows))
    {
        return Err(Failure::bad_input("--out names the file of new rows, which would be lost; choose another name"));
    }
    let destination = Destination::check(&args.out, holds_predictions).bad_input()?;
    if args.json && matches!(destination, Destination::Stdout) {
        return Err(Failure::bad_input("--json and --out - both write to stdout; give --out a file"));
    }
    let model = read_model(&args.model, || Model::load(&args.model))?.map_err(fit_failure)?;
    let stated = DatasetEntry { keep: args.keep, ..args.reading.entry() };
    let Predictions { table, notices } = model.predict(&args.file, &stated).map_err(fit_failure)?;
    notices.iter().for_each(note);
    let contents = match is_parquet(&args.out) {
        true => coppice_outputs::write_frame(&table)?,
        false => coppice_analysis::csv::write(&table),
    };
    destination.write(&contents)?;
    note(format_args!("wrote {} to {}", counted(table.rows() as u64, "prediction"), args.out.display()));
    if args.json {
        let warnings = Vec::from_iter(notices.iter().filter(|notice| notice.is_warning()).map(|warning| &warning.text));
        let notices = Vec::from_iter(notices.iter().map(ToString::to_string));
        print(serde_json::json!({"rows": table.rows(), "notices": notices, "warnings": warnings}))?;
    }
    Ok(())
}

fn is_parquet(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("parquet"))
}

fn holds_predictions(path: &Path) -> bool {
    const COLUMN: &str = "prediction";
    if is_parquet(path) {
        return coppice_outputs::read_frame(path).is_ok_and(|table| table.column(COLUMN).is_some());
    }
    let header = csv::Reader::from_path(path).and_then(|mut table| table.headers().cloned());
    header.is_ok_and(|names| names.iter().any(|name| name == COLUMN))
}
