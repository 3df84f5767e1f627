//! `coppice worker`, and the hidden `coppice trainer` that it starts.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use coppice_proto::Client;
use coppice_proto::status::{human_bytes, human_count};
use coppice_worker::train::Engine;
use coppice_worker::{Config, Summary, WorkerError};
use tokio_util::sync::CancellationToken;

use crate::failure::{BadInput, Failure, Outcome};
use crate::{connect, python, units};

const LONGEST_NAME: usize = 200;
/// No job's estimate is lower, so a smaller `--memory` is a slip such as a missing unit.
const LEAST_MEMORY: u64 = 20_000_000;

/// Train a coordinator's jobs on this machine
///
/// The worker waits out outages of the coordinator. Ctrl-C, SIGTERM and SIGUSR1 make it hand its jobs back and exit.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice worker\n  \
    coppice worker --coordinator head:7420 --token-file worker.token --slots 8 --memory 16G --nice 19")]
pub struct Args {
    #[command(flatten)]
    connect: connect::Args,
    /// How many jobs to train at once [default: the cores of the machine, cgroup or Slurm allocation]
    #[arg(long, value_name = "N")]
    slots: Option<NonZeroUsize>,
    /// The memory for all slots together, such as 16G [default: the cgroup's or the Slurm allocation's, up to 80% of
    /// the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
    /// Where to keep datasets; workers can share it, over NFS too [default: ~/.cache/coppice/splits]
    #[arg(long, value_name = "DIR", env = "COPPICE_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// The most that the cache keeps [default: 10G]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    cache_size: Option<u64>,
    /// The worker's name in the status. It replaces any worker of that name, whose jobs are freed at once
    /// [default: a new name, from the host and the process id]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Train only this study's jobs
    #[arg(long, value_name = "STUDY")]
    study: Option<String>,
    /// Exit when no job is left that this worker could take, or after 15 minutes of being unable to work
    #[arg(long)]
    exit_when_idle: bool,
    /// Train at this niceness, from 0 to 19
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..=19))]
    nice: Option<i32>,
    /// Stop a trainer that has used no CPU for this long in the middle of a job [default: 1m]
    #[arg(long, value_name = "TIME", value_parser = units::time_above_zero)]
    hung_after: Option<Duration>,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    python: python::Args,
}

#[derive(clap::Args)]
pub struct EngineArgs {
    /// What grows the trees: grower, or lightgbm for LightGBM itself. The results are the same. To choose the grower's
    /// instructions, write grower-avx512, grower-avx2 or grower-portable
    #[arg(long, value_name = "ENGINE", env = "COPPICE_ENGINE", default_value = "grower")]
    pub engine: Engine,
}

pub async fn run(args: Args) -> Outcome {
    let client = once_token_is_known(&args.connect).await?;
    let defaults = Config::new(args.cache_dir.unwrap_or_else(default_cache_dir))?;
    let config = Config {
        id: args.name.unwrap_or(defaults.id),
        slots: args.slots.unwrap_or(defaults.slots),
        memory: args.memory.unwrap_or(defaults.memory),
        cache_size: args.cache_size.unwrap_or(defaults.cache_size),
        study: args.study,
        exit_when_idle: args.exit_when_idle,
        nice: args.nice,
        hung_after: args.hung_after.unwrap_or(defaults.hung_after),
        trainer: args.python.trainer_of_any_study(args.engine.engine)?,
        ..defaults
    };
    let (signal, stop) = (coppice_worker::stop_signal()?, CancellationToken::new());
    tokio::spawn({
        let stop = stop.clone();
        async move {
            signal.await;
            tracing::info!("stopping, and handing back unfinished jobs");
            stop.cancel();
        }
    });
    let Config { id, slots, memory, .. } = &config;
    tracing::info!("worker {id} starts for {}; slots: {slots}, memory: {}", client.url(), human_bytes(*memory));
    config.trainer.tools().iter().for_each(|tool| tracing::info!("it can also run {} as {}", tool.title(), tool.name));
    let Summary { jobs, runs, boosting_seconds } = match coppice_worker::run(config, client, stop).await {
        Err(error) if matches!(&error, WorkerError::TurnedAway(cause) if cause.is_bad_input()) => {
            Err(error).bad_input()
        }
        outcome => outcome.map_err(Failure::from),
    }?;
    let (jobs, runs) = (human_count(jobs), human_count(runs));
    tracing::info!("worker ends; jobs: {jobs}, runs: {runs}, CPU seconds spent growing trees: {boosting_seconds:.3}");
    Ok(())
}

/// The user's own coordinator on this machine leaves its token only once it has started.
async fn once_token_is_known(connect: &connect::Args) -> Outcome<Client> {
    let mut has_said_so = false;
    loop {
        match connect.client() {
            Err(Failure::Other(away)) if !has_said_so => tracing::warn!("waiting, with no token: {away}"),
            Err(Failure::Other(_)) => {}
            outcome => return outcome,
        }
        has_said_so = true;
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

pub fn run_trainer() -> Outcome {
    Ok(coppice_worker::serve_as_trainer()?)
}

fn default_cache_dir() -> PathBuf {
    let base = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    base.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache")).join("coppice").join("splits")
}

fn parse_name(text: &str) -> Result<String, String> {
    let is_valid = !text.trim().is_empty() && text.len() <= LONGEST_NAME && !text.contains(char::is_control);
    is_valid.then(|| text.to_owned()).ok_or_else(|| format!("a name has 1 to {LONGEST_NAME} bytes of plain text"))
}

pub fn parse_memory(text: &str) -> Result<u64, String> {
    match units::size(text)? {
        ..LEAST_MEMORY => Err(format!("no job fits in under {}; write a size such as 16G", human_bytes(LEAST_MEMORY))),
        bytes => Ok(bytes),
    }
}
