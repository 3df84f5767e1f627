//! `coppice export`.

use std::path::PathBuf;

use crate::connect;
use crate::download::download;
use crate::failure::Outcome;

/// Write a study's results, tables and report to a folder
///
/// A study that has not finished is analysed as far as it has come.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  coppice export churn --out churn-results --prepared")]
pub struct Args {
    /// The study's name
    study: String,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also write each split as LightGBM saw it, to check results in Python
    #[arg(long)]
    prepared: bool,
    #[command(flatten)]
    connect: connect::Args,
}

pub async fn run(args: Args) -> Outcome {
    download(&args.connect.client()?, &args.study, &args.out, args.prepared).await
}
