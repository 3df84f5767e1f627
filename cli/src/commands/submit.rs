//! `coppice submit`.

use tokio_util::sync::CancellationToken;

use crate::failure::Outcome;
use crate::terminal::{note, print};
use crate::{connect, download, input, progress};

/// Prepare a study's datasets and hand it to a coordinator
///
/// Submitting the same study again resumes it. A changed study trains only what is not recorded yet. If it asks for
/// less than the study that has its name, that one is kept as NAME.1.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  coppice submit study.toml\n  coppice submit study.toml --coordinator head:7420 --wait"
)]
#[command(mut_arg("allow", |arg| arg.hide(true)))]
pub struct Args {
    /// Show progress until the study ends, and print its answer
    #[arg(long)]
    wait: bool,
    /// Get free slots before every study of a lower priority; alone it means 1 [default: 0, or what the study has]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", allow_negative_numbers = true)]
    priority: Option<i32>,
    #[command(flatten)]
    connect: connect::Args,
    #[command(flatten)]
    input: input::Args,
}

pub async fn run(args: Args) -> Outcome {
    let (input, client) = (args.input.read()?, args.connect.client()?);
    // Preparing can take an hour, which would be lost on a coordinator that is not there.
    client.status().await.map_err(connect::failure)?;
    let input = input.resuming(&client).await;
    let prepared = match input.cached_memo() {
        Some(memo) => input.prepare_for(&client, &memo, &std::env::temp_dir()).await?,
        None => input.prepare(&std::env::temp_dir())?,
    };
    let id = progress::submit(&client, prepared, args.priority, None).await?;
    if !args.wait {
        note(format_args!("follow it with `coppice status --watch`, or at {}", client.url()));
        return Ok(());
    }
    let study = progress::follow(&client, id, &CancellationToken::new()).await?;
    if let Some(report) = &study.report {
        print(download::answer(&client, id).await?.trim_end())?;
        note(format_args!("\nthe report is at {}{report}; `coppice export` writes it with the tables", client.url()));
    }
    progress::verdict(&study)
}
