use std::path::PathBuf;
use std::pin::pin;

use anyhow::Context;
use clap::Args as _;
use coppice_launch::{Binary, Error, Worker, slurm, ssh};
use coppice_proto::{Address, Connection};
use tokio_stream::{Stream, StreamExt};

use crate::connect;
use crate::failure::{BadInput, Failure, Outcome};
use crate::terminal::{note, print};

const SSH_EXAMPLES: &str = "Examples:
  coppice launch ssh lab1 lab2 ana@lab3:2222 --coordinator head:7420 --token-file token
  coppice launch ssh --hosts hosts.txt --keep --coordinator head:7420 -- --cache-dir /tmp/coppice
  coppice launch ssh --hosts hosts.txt --stop";

const SLURM_EXAMPLES: &str = "Examples:
  coppice launch slurm --workers 10 --cpus 8 --memory 16G --time 4:00:00 --coordinator head:7420
  coppice launch slurm --stop";

/// Start or stop workers on other machines
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coppice launch ssh lab1 lab2 --coordinator head:7420
  coppice launch slurm --workers 10 --coordinator head:7420")]
pub struct Args {
    #[command(subcommand)]
    engine: Engine,
}

#[derive(clap::Subcommand)]
enum Engine {
    /// Run one low-priority worker on each host; run it again to upgrade them or change their settings
    #[command(after_help = SSH_EXAMPLES)]
    Ssh(SshArgs),
    /// Submit a job array of workers, which exit when no work is left
    #[command(after_help = SLURM_EXAMPLES)]
    Slurm(SlurmArgs),
    /// Print the token that can only work and watch, for workers that you start some other way
    #[command(after_help = "Example:\n  (umask 077; coppice launch token > worker.token)")]
    Token(connect::Args),
}

#[derive(clap::Args)]
struct SshArgs {
    /// NAME, USER@NAME or USER@NAME:PORT; ssh must reach each without a password
    #[arg(value_name = "HOST")]
    names: Vec<String>,
    /// A file with one host a line, each followed by slots=N and memory=SIZE if you like
    #[arg(long, value_name = "FILE", visible_alias = "hosts-file")]
    hosts: Option<PathBuf>,
    #[command(flatten)]
    start: ssh::Start,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    ssh: ssh::Ssh,
}

#[derive(clap::Args)]
struct SlurmArgs {
    #[command(flatten)]
    array: slurm::Array,
    #[command(flatten)]
    slurm: slurm::Slurm,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// Stop the workers instead; they hand their jobs back
    #[arg(long)]
    stop: bool,
    /// Print what would be done, and contact nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    connect: connect::Args,
    /// The coordinator's address as the workers see it [default: --coordinator]
    #[arg(long, value_name = "URL")]
    advertise: Option<String>,
    /// The coppice binary for the workers [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// The Python that has the other learners, by its path on the workers
    #[arg(long, value_name = "PATH", env = "COPPICE_PYTHON")]
    python: Option<String>,
    /// More flags of `coppice worker`
    #[arg(last = true, value_name = "WORKER FLAGS")]
    worker_flags: Vec<String>,
}

pub async fn run(args: Args) -> Outcome {
    match args.engine {
        Engine::Ssh(args) => over_ssh(args).await,
        Engine::Slurm(args) => on_slurm(args).await,
        Engine::Token(connect) => print(worker_token(&connect).await?),
    }
}

async fn over_ssh(SshArgs { names, hosts, start, common, ssh }: SshArgs) -> Outcome {
    let hosts = ssh::hosts(&names, hosts.as_deref()).map_err(failure)?;
    if common.stop && common.dry_run {
        return hosts.iter().try_for_each(|host| print(ssh.describe_stop(host)));
    }
    if common.stop {
        return report(ssh.on_each(&hosts, |host| ssh.stop(host)), hosts.len()).await;
    }
    hosts.iter().try_for_each(|host| common.check_worker_flags(&start.worker_flags(host)))?;
    let (binary, worker) = (common.binary()?, common.worker().await?);
    if common.dry_run {
        return hosts.iter().try_for_each(|host| print(ssh.describe_start(host, &binary, &worker, &start)));
    }
    note(format_args!("Starting workers for {}", worker.coordinator));
    report(ssh.on_each(&hosts, |host| ssh.start(host, &binary, &worker, &start)), hosts.len()).await
}

async fn report(outcomes: impl Stream<Item = (&ssh::Host, Result<String, Error>)>, total: usize) -> Outcome {
    let mut outcomes = pin!(outcomes);
    let mut failed = Vec::new();
    while let Some((host, outcome)) = outcomes.next().await {
        let text = outcome.unwrap_or_else(|error| {
            failed.push(host.name.as_str());
            format!("FAILED: {error}")
        });
        print(format_args!("{}: {}", host.name, text.replace('\n', "\n  ")))?;
    }
    failed.sort_unstable();
    match failed.len() {
        0 => Ok(()),
        count => Err(Failure::other(format!("{count} of {total} hosts failed: {}", failed.join(" ")))),
    }
}

async fn on_slurm(SlurmArgs { array, slurm, common }: SlurmArgs) -> Outcome {
    let outcome = match (common.stop, common.dry_run) {
        (true, true) => Ok(slurm.describe_stop()),
        (true, false) => slurm.stop().await,
        (false, dry_run) => {
            common.check_worker_flags(&slurm::worker_flags())?;
            let (binary, worker) = (common.binary()?, common.worker().await?);
            if dry_run {
                slurm.describe_start(&array, &binary, &worker)
            } else {
                slurm.start(&array, &binary, &worker).await
            }
        }
    };
    print(outcome.map_err(failure)?)
}

impl Common {
    /// A Python among the workers' own flags goes before the one that launch was given.
    fn flags(&self) -> Vec<String> {
        let has_own = self.worker_flags.iter().any(|flag| flag.split('=').next() == Some("--python"));
        let python = self.python.iter().filter(|_| !has_own).map(|python| format!("--python={python}"));
        python.chain(self.worker_flags.iter().cloned()).collect()
    }

    /// A mistake is found here, not on every host or after hours in a queue.
    fn check_worker_flags(&self, engine_flags: &[String]) -> Outcome {
        let command = super::worker::Args::augment_args(clap::Command::new("coppice worker").no_binary_name(true));
        let flags = ["--coordinator=given-by-launch".to_owned()];
        let matches = command.try_get_matches_from([&flags, engine_flags, &self.flags()].concat());
        let refusal = |error: clap::Error| {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").lines().next().unwrap_or_default();
            Failure::bad_input(format!("a worker would not start: {cause}\nhint: see `coppice worker --help`"))
        };
        matches.map(drop).map_err(refusal)
    }

    fn binary(&self) -> Outcome<Binary> {
        let path = self.binary.clone().map_or_else(std::env::current_exe, Ok)?;
        Binary::read(&path).map_err(failure)
    }

    async fn worker(&self) -> Outcome<Worker> {
        let connection = self.connect.connection()?;
        let url = self.advertise.clone().unwrap_or_else(|| connection.url.clone());
        let Address { url: coordinator, is_loopback, .. } =
            Connection { url, ..connection }.address().map_err(connect::failure)?;
        if self.advertise.is_none() && is_loopback {
            return Err(Failure::bad_input(format!(
                "to a worker, {coordinator} is its own machine\nhint: run `coppice serve --listen 0.0.0.0:7420`, and \
                 give its machine's name here, as in --coordinator head:7420; for a tunnel, use --advertise"
            )));
        }
        let read =
            |path: &PathBuf| std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()));
        let tls_ca = self.connect.tls_ca.as_ref().map(read).transpose().bad_input()?;
        // A dry run shows only the name of the token's file.
        let token = if self.dry_run { String::new() } else { worker_token(&self.connect).await? };
        Ok(Worker { coordinator, token, tls_ca, flags: self.flags() })
    }
}

/// Trades the user's token, which can do everything, for the one that can only work and watch.
async fn worker_token(connect: &connect::Args) -> Outcome<String> {
    Ok(connect.client()?.worker_token().await.map_err(connect::failure)?.reveal())
}

fn failure(error: Error) -> Failure {
    if error.is_bad_input() { Failure::BadInput(error.into()) } else { error.into() }
}
