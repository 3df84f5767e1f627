//! `coppice run`: a coordinator and a worker in one process, on loopback.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use coppice_coordinator::{Coordinator, Database, random_token};
use coppice_outputs::FolderPublisher;
use coppice_prepare::Memo;
use coppice_proto::status::{StudyStatus, human_count};
use coppice_proto::{Action, Client, Connection, Wanted};
use coppice_worker::{Summary, TrainerCommand};
use tokio_util::sync::CancellationToken;

use crate::commands::serve::{self, AnalysisArgs, DEFAULT_DATABASE, DatabaseArgs};
use crate::commands::worker::{EngineArgs, parse_memory};
use crate::download::Download;
use crate::failure::{Failure, Outcome};
use crate::input::{self, Input};
use crate::progress;
use crate::run_folder::RunFolder;
use crate::terminal::note;
use crate::welcome::Welcome;

const MEMO: &str = ".coppice-prepared.json";
/// How long a run waits for a database that cannot be written. A server may be restarting or failing over.
const SERVER_PATIENCE: Duration = Duration::from_secs(600);
const FILE_PATIENCE: Duration = Duration::from_secs(15);

/// Run a study on this machine, through to the report
///
/// The same command goes on where it stopped, after Ctrl-C or a crash, and tries failed jobs again. After a change to
/// the study it trains only what is new.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice run study.toml\n  coppice run data/*.csv --target class --out results")]
pub struct Args {
    #[command(flatten)]
    local: Local,
    #[command(flatten)]
    input: input::Args,
}

/// Where a run keeps its state.
#[derive(clap::Args)]
pub struct Storage {
    /// The output folder, which also holds the database unless --database-url names one [default: coppice-NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(clap::Args)]
pub struct Local {
    #[command(flatten)]
    pub storage: Storage,
    /// How many jobs to train at once [default: the cores of the machine, cgroup or Slurm allocation]
    #[arg(long, value_name = "N")]
    slots: Option<NonZeroUsize>,
    /// The memory for all slots together, such as 16G [default: as for `coppice worker`]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
    #[command(flatten)]
    engine: EngineArgs,
    /// Also write each split as the learner saw it, to check results in Python
    #[arg(long)]
    prepared: bool,
    #[command(flatten)]
    analysis: AnalysisArgs,
}

pub async fn run(args: Args) -> Outcome {
    args.local.run(args.input.read()?).await
}

impl Storage {
    pub fn out(&self, study: &str) -> PathBuf {
        self.out.clone().unwrap_or_else(|| format!("coppice-{}", coppice_outputs::folder_name(study)).into())
    }

    /// Whether a run would find a database, and not start a new one.
    fn has_database(&self, study: &str) -> bool {
        self.database.is_named() || self.out(study).join(DEFAULT_DATABASE).exists()
    }

    /// A coordinator on what a run would find, if there is anything.
    pub async fn open(&self, study: &str) -> Outcome<Option<(Coordinator, Client)>> {
        let database = self.database.or_sqlite(self.out(study).join(DEFAULT_DATABASE))?;
        if !self.has_database(study) {
            return Ok(None);
        }
        start_coordinator(database, AnalysisArgs::default().publisher(std::env::temp_dir())?).await.map(Some)
    }
}

/// On loopback, with a token that ends with this process. The port is its own, so its client needs no TLS.
pub async fn start_coordinator(database: Database, publisher: Arc<FolderPublisher>) -> Outcome<(Coordinator, Client)> {
    let token = Some(random_token().map_err(serve::failure)?);
    let config = coppice_coordinator::Config::new(database, publisher);
    let coordinator = Coordinator::start(coppice_coordinator::Config { token: token.clone(), ..config })
        .await
        .map_err(serve::failure)?;
    let client = Client::new(&Connection::new(coordinator.url(), token))?;
    Ok((coordinator, client))
}

/// Ends once the database has been in trouble for all of `patience`.
async fn lasting_trouble(coordinator: &Coordinator, patience: Duration) -> Failure {
    let mut last_well = Instant::now();
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        match coordinator.database_trouble() {
            None => last_well = Instant::now(),
            Some(trouble) if last_well.elapsed() > patience => {
                return Failure::other(format!(
                    "{trouble}\nhint: nothing recorded is lost; mend that, and the same command goes on"
                ));
            }
            Some(_) => {}
        }
    }
}

impl Local {
    pub async fn run(&self, input: Input) -> Outcome {
        let trainer = input.python.trainer_of(&input.file.toolset(), self.engine.engine)?;
        let out = self.storage.out(&input.file.name);
        let database = self.storage.database.or_sqlite(out.join(DEFAULT_DATABASE))?;
        let folder = RunFolder::claim(&out)?;
        // A study that is refused should leave no database behind.
        let is_new = !self.storage.has_database(&input.file.name);
        let prepare_anew = || {
            let memo = Memo::new(out.join(MEMO), &input.file, &input.base);
            input.prepare(&folder.scratch).inspect(|prepared| memo.keep(&prepared.study))
        };
        let fresh = is_new.then(prepare_anew).transpose()?;
        let (coordinator, client) =
            start_coordinator(database, self.analysis.publisher(folder.scratch.clone())?).await?;
        let input = if is_new { input } else { input.resuming(&client).await };
        let prepared = match fresh {
            Some(prepared) => prepared,
            None => {
                input
                    .prepare_for(&client, &Memo::new(out.join(MEMO), &input.file, &input.base), &folder.scratch)
                    .await?
            }
        };
        let name = prepared.study.name.clone();
        let id = progress::submit(&client, prepared, None, (!self.storage.database.is_named()).then_some(&out)).await?;
        client.control(&name, Action::Retry).await?;
        input.copy_to(&out)?;
        let welcome = Welcome::new(&coordinator);
        note(format_args!("watch it at {} by opening {}", coordinator.url(), welcome.link(&coordinator.url())));
        let outcome = async {
            let patience = if self.storage.database.is_named() { SERVER_PATIENCE } else { FILE_PATIENCE };
            let study = tokio::select! {
                study = self.train(trainer, &client, id, &name, &folder) => study?,
                failure = lasting_trouble(&coordinator, patience) => return Err(failure),
            };
            let download =
                Download { study: id.into(), out: &out, wanted: Wanted::Everything, with_prepared: self.prepared };
            let analysis_failure = download.run(&client).await?;
            progress::verdict(&study)?;
            analysis_failure.map_or(Ok(()), |failure| Err(progress::not_analysed(failure)))
        };
        let outcome = outcome.await;
        drop(welcome);
        coordinator.shutdown().await;
        outcome
    }

    /// Trains until the study has finished, or until what is left is beyond this machine.
    async fn train(
        &self,
        trainer: TrainerCommand,
        client: &Client,
        id: i64,
        name: &str,
        folder: &RunFolder,
    ) -> Outcome<StudyStatus> {
        let defaults = coppice_worker::Config::new(folder.scratch.join("splits"))?;
        let config = coppice_worker::Config {
            id: self.worker_id(&folder.scratch),
            slots: self.slots.unwrap_or(defaults.slots),
            memory: self.memory.unwrap_or(defaults.memory),
            study: Some(name.to_owned()),
            exit_when_idle: true,
            trainer,
            ..defaults
        };
        let (signal, stop) = (coppice_worker::stop_signal()?, CancellationToken::new());
        let mut worker = std::pin::pin!(coppice_worker::run(config, client.clone(), stop.clone()));
        let mut summary = None;
        let idle = CancellationToken::new();
        let work = async {
            summary = Some(worker.as_mut().await?);
            idle.cancel();
            Ok(())
        };
        let ended = tokio::select! {
            both = async { tokio::try_join!(work, progress::follow(client, id, &idle)) } => Some(both?.1),
            () = signal => None,
        };
        if summary.is_none() {
            stop.cancel();
            summary = Some(worker.await?);
        }
        if let Some(Summary { runs: runs @ 1.., boosting_seconds, .. }) = summary {
            note(format_args!(
                "trained {} runs, with {boosting_seconds:.2} CPU seconds spent growing trees",
                human_count(runs)
            ));
        }
        ended.ok_or_else(|| {
            Failure::other("interrupted; nothing recorded is lost, and the same command goes on from here")
        })
    }

    /// The same for each start of this run, so that the coordinator frees the leases of the last one at once.
    fn worker_id(&self, scratch: &Path) -> String {
        if !self.storage.database.is_named() {
            return "run".to_owned();
        }
        let mut hasher = DefaultHasher::new();
        (rustix::system::uname().nodename(), scratch.canonicalize().ok()).hash(&mut hasher);
        format!("run-{:016x}", hasher.finish())
    }
}
