//! `coppice predict`.

use std::path::PathBuf;

use coppice_fit::{Model, Predictions};
use coppice_study::file::DatasetEntry;
use coppice_study::text::counted;

use crate::dataset_flags::ReadingFlags;
use crate::failure::{Failure, Outcome, fit_failure};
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
    /// The file to write: Parquet if its name ends in .parquet, and otherwise CSV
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
        && args.file.canonicalize().is_ok_and(|file| file == out)
    {
        return Err(Failure::bad_input("--out names the file of new rows, which would be lost; choose another name"));
    }
    let model = Model::load(&args.model).map_err(fit_failure)?;
    let stated = DatasetEntry { keep: args.keep, ..args.reading.entry() };
    let Predictions { table, notices } = model.predict(&args.file, &stated).map_err(fit_failure)?;
    notices.iter().for_each(note);
    let contents = match args.out.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("parquet") => coppice_outputs::write_frame(&table)?,
        _ => coppice_analysis::csv::write(&table),
    };
    coppice_outputs::replace(&args.out, &contents)?;
    note(format_args!("wrote {} to {}", counted(table.rows() as u64, "prediction"), args.out.display()));
    if args.json {
        let notices = Vec::from_iter(notices.iter().map(ToString::to_string));
        print(serde_json::json!({"rows": table.rows(), "notices": notices}))?;
    }
    Ok(())
}
