//! A small lab on loopback: a coordinator on Postgres, a proxy in front of each, and workers.

mod process;
mod proxy;
mod study;

use std::cell::Cell;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use coppice_proto::Status;
use coppice_proto::status::{StudyState, StudyStatus, WorkerStatus};
use rustix::process::Signal;
use sqlx::postgres::PgRow;
use sqlx::{Connection, FromRow, PgConnection};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub use self::process::{Process, Trainer};
pub use self::proxy::Proxy;
pub use self::study::{Study, command};

pub const TOKEN: &str = "the-token-of-the-fault-tests";
const DEADLINE: Duration = Duration::from_secs(180);

pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let (start, mut pause) = (Instant::now(), Duration::from_millis(5));
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}");
        sleep(pause);
        pause = (2 * pause).min(Duration::from_millis(200));
    }
}

/// The address and port in the URL of a test's database.
fn server_of(database: &str) -> &str {
    database.split(['@', '/']).nth(3).unwrap()
}

/// A lease that has ended, as the database records it.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub job: i64,
    pub worker: String,
    pub outcome: String,
    pub reason: String,
}

pub struct Lab {
    pub study: Arc<Study>,
    pub proxy: Proxy,
    pub database_proxy: Proxy,
    coordinator: Option<(Process, SocketAddr)>,
    database: String,
    flags: Vec<String>,
    started: Cell<u32>,
    runtime: Runtime,
    folder: TempDir,
}

impl Lab {
    pub fn new(study: Arc<Study>, database: String, flags: &[&str]) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (proxy, folder) = (Proxy::start(&runtime), tempfile::tempdir().unwrap());
        let flags = flags.iter().map(ToString::to_string).collect();
        let database_proxy = Proxy::start(&runtime);
        database_proxy.point_at(Some(server_of(&database).parse().unwrap()));
        let mut lab = Self {
            study,
            proxy,
            database_proxy,
            coordinator: None,
            database,
            flags,
            started: 0.into(),
            runtime,
            folder,
        };
        lab.start_coordinator();
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Each one starts in a new, empty folder.
    pub fn start_coordinator(&mut self) {
        let mut command = self.command(&self.study.binary);
        command.current_dir(TempDir::new_in(&self.folder).unwrap().keep());
        let database = self.database.replace(server_of(&self.database), &self.database_proxy.address.to_string());
        command.args(["serve", "--listen=127.0.0.1:0", "--database-url", &database]).args(&self.flags);
        let process = self.start(&mut command, "coordinator");
        let address = process.logged("listening on http://").parse().unwrap();
        self.proxy.point_at(Some(address));
        self.coordinator = Some((process, address));
    }

    pub fn kill_coordinator(&mut self) {
        self.proxy.point_at(None);
        assert!(self.coordinator.take().unwrap().0.is_running(), "the coordinator had ended by itself");
    }

    pub fn coordinator(&self) -> &Process {
        &self.coordinator.as_ref().unwrap().0
    }

    /// A copy of the binary, set to reach this lab's coordinator through the proxy.
    pub fn command(&self, binary: &Path) -> Command {
        let mut command = command(binary, self.folder.path());
        command.env("COPPICE_COORDINATOR", self.proxy.address.to_string()).env("COPPICE_TOKEN", TOKEN);
        command
    }

    pub fn start(&self, command: &mut Command, name: &str) -> Process {
        Process::start(command, self.path(&format!("{name}-{}.log", self.started.replace(self.started.get() + 1))))
    }

    pub fn try_coppice(&self, arguments: &[&str]) -> Output {
        self.command(&self.study.binary).args(arguments).output().unwrap()
    }

    pub fn coppice(&self, arguments: &[&str]) {
        let output = self.try_coppice(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Submits the study, with at most its first `datasets`.
    pub fn submit_part(&self, datasets: usize) {
        self.study.write(self.folder.path(), datasets);
        self.coppice(&["submit", "study.toml"]);
    }

    pub fn submit(&self) {
        self.submit_part(usize::MAX);
    }

    /// A worker with the cache `cache`, and one slot unless `flags` say otherwise.
    pub fn spawn_worker(&self, name: &str, flags: &[&str]) -> Process {
        let mut command = self.command(&self.study.binary);
        command.args(["worker", "--name", name, "--cache-dir=cache"]).args(flags);
        command.args((!flags.iter().any(|flag| flag.starts_with("--slots"))).then_some("--slots=1"));
        self.start(&mut command, name)
    }

    /// Waits until it has registered.
    pub fn worker(&self, name: &str, flags: &[&str]) -> Process {
        let worker = self.spawn_worker(name, flags);
        self.wait_for_worker(name, |_| true);
        worker
    }

    /// Starts a worker and the study, and returns once some results are in and the worker is held in a job.
    ///
    /// Its trainer is frozen before the study starts and only ever runs for moments, so the study cannot slip past
    /// however slow the test is.
    pub fn worker_held_midway(&self, name: &str, flags: &[&str]) -> (Process, Trainer) {
        let worker = self.worker(name, flags);
        let trainer = worker.trainer();
        trainer.signal(Signal::STOP);
        self.submit();
        self.hold_after(name, trainer, 0);
        (worker, trainer)
    }

    /// Lets a frozen trainer go on until more than `results` are recorded, and leaves it frozen in a job.
    pub fn hold_after(&self, name: &str, trainer: Trainer, results: u64) {
        wait_for("more results", || {
            trainer.step();
            (self.progress()?.results_done > results).then_some(())
        });
        // The trainer may have just finished a job, whose report is on its way.
        let mut seen = (Instant::now(), None);
        wait_for("the worker to settle in one job", || {
            let running = self.wait_for_worker(name, |_| true).running;
            let now = <[_; 1]>::try_from(running).ok().map(|[job]| (job.job, job.runs_left));
            if now.is_none() || now != seen.1 {
                seen = (Instant::now(), now);
            }
            (seen.0.elapsed() > Duration::from_millis(800)).then_some(())
        });
    }

    /// `None` while the coordinator cannot answer.
    pub fn status(&self) -> Option<Status> {
        let request = ureq::get(format!("http://{}/status", self.coordinator.as_ref()?.1));
        let request = request.header("authorization", format!("Bearer {TOKEN}"));
        let request = request.config().proxy(None).timeout_global(Some(Duration::from_secs(5))).build();
        Some(serde_json::from_str(&request.call().ok()?.body_mut().read_to_string().ok()?).unwrap())
    }

    pub fn progress(&self) -> Option<StudyStatus> {
        self.status()?.studies.pop()
    }

    pub fn wait_for_study(&self, holds: impl Fn(&StudyStatus) -> bool) -> StudyStatus {
        wait_for("the study", || self.progress().filter(&holds))
    }

    pub fn wait_for_worker(&self, name: &str, holds: impl Fn(&WorkerStatus) -> bool) -> WorkerStatus {
        wait_for(name, || self.status()?.workers.into_iter().find(|worker| worker.id == name && holds(worker)))
    }

    /// The job that this worker is running.
    pub fn job_of(&self, name: &str) -> i64 {
        self.wait_for_worker(name, |worker| worker.running.len() == 1).running[0].job
    }

    pub fn query<Row: for<'a> FromRow<'a, PgRow> + Send + Unpin>(&self, sql: &'static str) -> Vec<Row> {
        self.runtime.block_on(async {
            sqlx::query_as(sql).fetch_all(&mut PgConnection::connect(&self.database).await.unwrap()).await.unwrap()
        })
    }

    /// The leases that ended before their job did, the oldest first.
    pub fn setbacks(&self) -> Vec<Attempt> {
        let rows =
            self.query("SELECT job, worker, outcome, reason FROM attempts WHERE outcome <> 'done' ORDER BY ended");
        rows.into_iter().map(|(job, worker, outcome, reason)| Attempt { job, worker, outcome, reason }).collect()
    }

    /// Returns its reason.
    pub fn assert_only_setback(&self, job: i64, worker: &str, outcome: &str) -> String {
        let mut setbacks = self.setbacks();
        let found: Vec<_> = setbacks.iter().map(|setback| (setback.job, &*setback.worker, &*setback.outcome)).collect();
        assert_eq!(found, [(job, worker, outcome)], "{setbacks:?}");
        setbacks.remove(0).reason
    }

    /// Waits for the study's end, and returns the output folder.
    pub fn export(&self) -> PathBuf {
        self.wait_for_study(|study| study.state == StudyState::Finished);
        let out = TempDir::new_in(&self.folder).unwrap().keep();
        // A cut from before the study's end can still fail it.
        let output = wait_for("an export that reaches the database", || {
            let output = self.try_coppice(&["export", Study::NAME, "--out", out.to_str().unwrap()]);
            (!String::from_utf8_lossy(&output.stderr).contains("is not available")).then_some(output)
        });
        assert!(out.join("report.html").is_file(), "{}", String::from_utf8_lossy(&output.stderr));
        out
    }

    /// Waits for the study's end, and checks that nothing was lost, changed or counted twice.
    pub fn assert_undisturbed(&self) {
        let results = std::fs::read_to_string(self.export().join("results.csv")).unwrap();
        assert!(results == self.study.undisturbed, "results.csv differs; setbacks: {:?}", self.setbacks());
        let study = self.wait_for_study(|_| true);
        assert_eq!((study.results_done, study.jobs.failed), (results.lines().count() as u64 - 1, 0));
        let done: Vec<(i64, i64)> =
            self.query("SELECT count(*), count(DISTINCT job) FROM attempts WHERE outcome = 'done'");
        assert_eq!(done[0].0, done[0].1, "a job was finished twice");
    }
}
