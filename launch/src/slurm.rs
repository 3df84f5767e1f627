//! Workers as the tasks of a Slurm job array.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, Permissions};
use std::io::Write;
use std::num::NonZeroU32;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::program::{self, quote, quote_all};
use crate::worker::sha256;
use crate::{Binary, Error, HOME_FOLDER, Worker};

/// Which jobs are ours, and how long to wait for Slurm.
#[derive(clap::Args)]
pub struct Slurm {
    /// The jobs' name; --stop cancels all your jobs of this name
    #[arg(long, value_name = "NAME", default_value = "coppice-worker", value_parser = job_name)]
    job_name: String,
    /// How long one of Slurm's commands may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

/// The array to ask for.
#[derive(clap::Args)]
pub struct Array {
    /// How many workers, each one task of the array
    #[arg(long, value_name = "N", default_value = "4")]
    workers: NonZeroU32,
    /// Each worker's CPUs, and so its slots
    #[arg(long, value_name = "N", default_value = "4")]
    cpus: NonZeroU32,
    /// Each worker's memory, such as 8G [default: the cluster's]
    #[arg(long, value_name = "SIZE", visible_alias = "mem")]
    memory: Option<String>,
    /// Each worker's time limit, such as 4:00:00 [default: the partition's]
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// At its time limit, each worker queues itself again, until no work is left
    #[arg(long)]
    until_done: bool,
    /// The partition to run in
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// Any other option of sbatch, such as --sbatch-option=--qos=low; may be repeated
    #[arg(long = "sbatch-option", value_name = "OPTION", allow_hyphen_values = true)]
    sbatch_options: Vec<String>,
    /// A folder that the nodes share with this machine, for the binary, the token and the logs
    /// [default: ~/.local/share/coppice/slurm]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

/// The flags of `coppice worker` that every task has. Slots and memory come from the allocation.
pub fn worker_flags() -> Vec<String> {
    vec!["--exit-when-idle".to_owned()]
}

/// Squeue would read a comma as a list of names, and an empty name as every job.
fn job_name(text: &str) -> Result<String, &'static str> {
    let fits = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    if fits { Ok(text.to_owned()) } else { Err("use letters, digits, dots, dashes and underscores") }
}

/// Where a job's files are, as absolute paths.
struct Paths {
    folder: String,
    binary: String,
    credentials: String,
    logs: String,
}

impl Paths {
    fn new(array: &Array, binary: &Binary, worker: &Worker) -> Result<Self, Error> {
        let default = || std::env::home_dir().unwrap_or_default().join(HOME_FOLDER).join("slurm");
        let folder = array.dir.clone().unwrap_or_else(default);
        let folder = path::absolute(&folder).map_err(Error::reading(&folder))?;
        let folder = folder.to_str().ok_or_else(|| Error::BadFolder(folder.clone()))?;
        Ok(Self {
            binary: format!("{folder}/{}", binary.file_name()),
            // Queued jobs of another coordinator keep their own token.
            credentials: format!("{folder}/coordinator-{}", &sha256(worker.coordinator.as_bytes())[..16]),
            logs: format!("{folder}/logs"),
            folder: folder.to_owned(),
        })
    }

    /// The binary is copied because a job may wait for days, and the original may be rebuilt or removed meanwhile.
    fn fill(&self, binary: &Binary, worker: &Worker) -> Result<(), Error> {
        for folder in [&self.credentials, &self.logs].map(Path::new) {
            DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::writing(folder))?;
        }
        write_private(Path::new(&self.binary), &binary.bytes, 0o700)?;
        let folder = Path::new(&self.credentials);
        worker.files().try_for_each(|(name, text)| write_private(&folder.join(name), text.as_bytes(), 0o600))
    }

    /// `exec` makes the worker the process that is signalled.
    fn script(&self, array: &Array, worker: &Worker) -> String {
        let (binary, credentials) = (quote(&self.binary), quote(&self.credentials));
        let run_worker = format!("exec {binary} {}", worker.arguments(&credentials, &worker_flags()));
        let start = "#!/bin/sh\nunset COPPICE_TLS_CA";
        if !array.until_done {
            return format!("{start}\n{run_worker}\n");
        }
        let ask = format!("{binary} status {}", worker.connection_flags(&credentials));
        format!(
            "{start}\nrun_worker() {{ {run_worker}; }}\nask_coordinator() {{ {ask}; }}\n{}",
            include_str!("until_done.sh")
        )
    }
}

/// Leaves an equal file alone, since jobs on other nodes may be using it.
fn write_private(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    let write = || {
        if fs::read(path).is_ok_and(|present| present == bytes) {
            return Ok(());
        }
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::writing(path))
}

impl Slurm {
    /// Submits the array and says what became of it.
    pub async fn start(&self, array: &Array, binary: &Binary, worker: &Worker) -> Result<String, Error> {
        let paths = Paths::new(array, binary, worker)?;
        paths.fill(binary, worker)?;
        let said = self.run("sbatch", &self.sbatch_arguments(array, &paths), &paths.script(array, worker)).await?;
        // With several clusters, the number is followed by the cluster's name.
        let job = said.lines().last().unwrap_or_default().split(';').next().unwrap_or_default();
        Ok(format!("submitted job array {job}: {} x {} CPUs, logs in {}", array.workers, array.cpus, paths.logs))
    }

    /// Cancels the user's jobs of our name. Slurm sends them SIGTERM, on which a worker hands its jobs back.
    pub async fn stop(&self) -> Result<String, Error> {
        let listed = self.run("squeue", &self.squeue_arguments(), "").await?;
        let jobs: BTreeSet<_> = listed.split_whitespace().map(str::to_owned).collect();
        let jobs = Vec::from_iter(jobs);
        if jobs.is_empty() {
            return Ok(format!("you have no job named {}", self.job_name));
        }
        self.run("scancel", &jobs, "").await?;
        Ok(format!("cancelled job array {}", jobs.join(", ")))
    }

    /// The command that [`Self::start`] would run.
    pub fn describe_start(&self, array: &Array, binary: &Binary, worker: &Worker) -> Result<String, Error> {
        let paths = Paths::new(array, binary, worker)?;
        let arguments = quote_all(&self.sbatch_arguments(array, &paths));
        Ok(format!("sbatch {arguments} <<'EOF'\n{}EOF", paths.script(array, worker)))
    }

    /// The command that [`Self::stop`] would run.
    pub fn describe_stop(&self) -> String {
        format!("scancel $(squeue {})", quote_all(&self.squeue_arguments()))
    }

    fn sbatch_arguments(&self, array: &Array, paths: &Paths) -> Vec<String> {
        let mut arguments = vec![
            "--parsable".to_owned(),
            format!("--job-name={}", self.job_name),
            format!("--array=1-{}", array.workers),
            "--ntasks=1".to_owned(),
            format!("--cpus-per-task={}", array.cpus),
            format!("--chdir={}", paths.folder),
            "--output=logs/%A_%a.log".to_owned(),
            // A pre-empted task runs again later, and adds to its log.
            "--requeue".to_owned(),
            "--open-mode=append".to_owned(),
            // The warning before the time limit, on which a worker hands its jobs back.
            "--signal=B:USR1@30".to_owned(),
        ];
        let chosen = [
            ("mem", &array.memory),
            ("time", &array.time),
            ("partition", &array.partition),
            ("account", &array.account),
        ];
        arguments.extend(chosen.iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?))));
        arguments.extend_from_slice(&array.sbatch_options);
        arguments
    }

    fn squeue_arguments(&self) -> Vec<String> {
        ["--me", "--all", "--noheader", "--format=%F", &format!("--name={}", self.job_name)].map(str::to_owned).into()
    }

    async fn run(&self, program: &str, arguments: &[String], input: &str) -> Result<String, Error> {
        program::run(program, arguments, input.as_bytes(), Duration::from_secs(self.timeout.into())).await
    }
}
