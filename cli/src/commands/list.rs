//! `coppice list`: one line for each study.

use coppice_proto::status::{StudyStatus, human_count};

use crate::connect;
use crate::failure::Outcome;
use crate::studies_source::Source;
use crate::table::aligned;
use crate::terminal::print;

const HEADINGS: [&str; 8] = ["study", "owner", "state", "submitted", "finished", "priority", "results", "CPU-hours"];
const TEXT_COLUMNS: usize = 5;

/// List a coordinator's studies, with their owners, their times and the CPU-hours that they used
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  coppice list\n  coppice list --owner ana --json\n  coppice list --from coppice-churn"
)]
pub struct Args {
    /// Only this owner's studies
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Print the studies of the status document, as an array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub async fn run(args: Args) -> Outcome {
    let status = args.source.with_client(async |client| client.status().await.map_err(connect::failure));
    let mut studies = status.await?.studies;
    studies.retain(|study| args.owner.is_none() || study.owner == args.owner);
    match (args.json, studies.is_empty(), args.owner) {
        (true, ..) => print(serde_json::to_string_pretty(&studies)?),
        (false, true, Some(owner)) => print(format_args!("{owner} owns no study.")),
        (false, true, None) => print("No study yet. Send one with `coppice submit study.toml`."),
        (false, false, _) => {
            print(aligned([HEADINGS.map(str::to_owned)].into_iter().chain(studies.iter().map(row)), TEXT_COLUMNS))
        }
    }
}

fn row(study: &StudyStatus) -> [String; HEADINGS.len()] {
    let or_dash = |text: &Option<String>| text.clone().unwrap_or_else(|| "-".to_owned());
    [
        study.name.clone(),
        or_dash(&study.owner),
        study.condition().name().to_owned(),
        or_dash(&study.submitted_at),
        or_dash(&study.finished_at),
        study.priority.to_string(),
        format!("{} of {}", human_count(study.results_done), human_count(study.results_total)),
        format!("{:.2}", study.cpu_hours),
    ]
}
