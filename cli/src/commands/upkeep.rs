//! `coppice backup` and `coppice restore`.

use std::path::PathBuf;

use anyhow::Context;
use coppice_coordinator::{Copied, backup, restore};
use coppice_outputs::Scratch;
use coppice_words::text::counted;

use super::serve::{DEFAULT_DATABASE, DatabaseArgs, failure};
use crate::failure::{BadInput, Outcome};
use crate::terminal::print;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Copy a coordinator's database, Postgres or SQLite, to one new file; the coordinator may keep running
    #[command(
        after_help = "Example:\n  coppice backup monday.backup --database-url postgres://coppice@localhost/coppice"
    )]
    Backup(Args),
    /// Fill an empty database, Postgres or SQLite, from a backup
    #[command(after_help = "Example:\n  coppice restore monday.backup --database-url sqlite:restored.db")]
    Restore(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The backup
    file: PathBuf,
    #[command(flatten)]
    database: DatabaseArgs,
}

pub async fn run(command: Command) -> Outcome {
    let (Command::Backup(args) | Command::Restore(args)) = &command;
    let (database, file) = (args.database.or_sqlite(DEFAULT_DATABASE)?, args.file.display());
    let (copied, done) = match command {
        Command::Backup(_) => {
            let scratch = Scratch::beside(&args.file).context("cannot write the backup").bad_input()?;
            (backup(&database, &args.file, scratch.path()).await, format!("backed up {database} to {file}"))
        }
        Command::Restore(_) => (restore(&args.file, &database).await, format!("restored {file} into {database}")),
    };
    let Copied { studies, splits, results } = copied.map_err(failure)?;
    let studies = counted(studies, "study").replace("studys", "studies");
    print(format_args!("{done}: {studies}, {} and {}", counted(splits, "split"), counted(results, "result")))
}
