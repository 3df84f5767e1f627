//! Where `list` and `export` find studies: on a coordinator, or in a folder's own database.

use std::path::PathBuf;

use coppice_coordinator::Database;
use coppice_proto::Client;

use crate::commands::run::start_coordinator;
use crate::commands::serve::{AnalysisArgs, DEFAULT_DATABASE};
use crate::connect;
use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Source {
    /// A folder that `run` wrote or `serve` used, or its SQLite file, in place of a running coordinator
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    #[command(flatten)]
    connect: connect::Args,
}

impl Source {
    pub async fn with_client<T>(&self, work: impl AsyncFnOnce(&Client) -> Outcome<T>) -> Outcome<T> {
        let Some(from) = &self.from else { return work(&self.connect.client()?).await };
        let file = if from.is_file() { from.clone() } else { from.join(DEFAULT_DATABASE) };
        if !file.is_file() {
            return Err(Failure::bad_input(format!(
                "{} has no {DEFAULT_DATABASE}; give --from the folder that `coppice run` wrote",
                from.display()
            )));
        }
        let publisher = AnalysisArgs::default().publisher(std::env::temp_dir())?;
        let (coordinator, client) = start_coordinator(Database::sqlite(file), publisher).await?;
        let outcome = work(&client).await;
        coordinator.shutdown().await;
        outcome
    }
}
