//! `coppice pause`, `resume`, `cancel`, `retry` and `delete`.

use coppice_proto::{Action, ControlReply};
use coppice_words::text::counted;

use crate::connect;
use crate::failure::Outcome;
use crate::terminal::print;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start no more of a study's jobs; those that are running go on
    #[command(after_help = "Example:\n  coppice pause churn")]
    Pause(Args),
    /// Go on with a paused or cancelled study
    #[command(after_help = "Example:\n  coppice resume churn")]
    Resume(Args),
    /// Stop a study and its running jobs; its results are kept
    #[command(after_help = "Example:\n  coppice cancel churn")]
    Cancel(Args),
    /// Queue a study's failed jobs again, or repeat its failed analysis
    #[command(after_help = "Example:\n  coppice retry churn")]
    Retry(Args),
    /// Remove a study for good, with the splits and results that no other study uses
    #[command(after_help = "Example:\n  coppice export churn --out churn && coppice delete churn")]
    Delete(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The study's name
    study: String,
    #[command(flatten)]
    connect: connect::Args,
}

pub async fn run(command: Command) -> Outcome {
    let (action, args) = match command {
        Command::Pause(args) => (Action::Pause, args),
        Command::Resume(args) => (Action::Resume, args),
        Command::Cancel(args) => (Action::Cancel, args),
        Command::Retry(args) => (Action::Retry, args),
        Command::Delete(args) => (Action::Delete, args),
    };
    let client = args.connect.client()?;
    let before = client.status_of(args.study.as_str()).await.map_err(connect::failure)?;
    let reply = client.control(&args.study, action).await.map_err(connect::failure)?;
    let ControlReply { jobs, splits, results } = reply;
    let outcome = match action {
        Action::Pause => "paused; jobs that are running will finish".to_owned(),
        Action::Cancel => format!("cancelled; {} stopped, and the results are kept", counted(jobs, "running job")),
        Action::Retry if jobs == 0 && before.studies.iter().any(|study| study.analysis_error.is_some()) => {
            "its analysis starts again".to_owned()
        }
        Action::Retry => format!("{} queued again", counted(jobs, "failed job")),
        Action::Delete => {
            format!("deleted, which freed {} and {}", counted(splits, "split"), counted(results, "result"))
        }
        Action::Resume | Action::Unspecified => "resumed".to_owned(),
    };
    print(format_args!("{}: {outcome}", args.study))
}
