//! `coppice export`.

use std::path::PathBuf;

use coppice_outputs::{check_room_for_study, check_room_for_tables};
use coppice_proto::Wanted;

use crate::download::Download;
use crate::failure::Outcome;
use crate::progress;
use crate::studies_source::Source;

/// Write a study's results, tables and report to a folder
///
/// A study that has not finished is analysed as far as it has come. The results are written first, and stay even if
/// the analysis fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coppice export churn --out churn-results --prepared
  coppice export churn.1 --from coppice-churn --out earlier")]
pub struct Args {
    /// The study's name
    study: String,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Also write each split as the learner saw it, to check results in Python
    #[arg(long)]
    prepared: bool,
    /// Write only the results and the other tables that need no analysis
    #[arg(long)]
    results_only: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(args: Args) -> Outcome {
    let wanted = match args.results_only {
        true => check_room_for_tables(&args.out).map(|()| Wanted::Tables),
        false => check_room_for_study(&args.out).map(|()| Wanted::Everything),
    }?;
    let download = Download { study: args.study.as_str().into(), out: &args.out, wanted, with_prepared: args.prepared };
    let analysis_failure = args.source.with_client(async |client| download.run(client).await).await?;
    analysis_failure.map_or(Ok(()), |failure| Err(progress::not_analysed(failure)))
}
