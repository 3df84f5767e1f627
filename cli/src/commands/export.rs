//! `coppice export`.

use std::path::PathBuf;

use coppice_proto::Wanted;

use crate::download::Download;
use crate::failure::Outcome;
use crate::{connect, progress};

/// Write a study's results, tables and report to a folder
///
/// A study that has not finished is analysed as far as it has come. The results are written first, and stay even if
/// the analysis fails.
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
    /// Write only the results and the other tables that need no analysis
    #[arg(long)]
    results_only: bool,
    #[command(flatten)]
    connect: connect::Args,
}

pub async fn run(args: Args) -> Outcome {
    let wanted = if args.results_only { Wanted::Tables } else { Wanted::Everything };
    let download = Download { study: args.study.as_str().into(), out: &args.out, wanted, with_prepared: args.prepared };
    download.run(&args.connect.client()?).await?.map_or(Ok(()), |failure| Err(progress::not_analysed(failure)))
}
