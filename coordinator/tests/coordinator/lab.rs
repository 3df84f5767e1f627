//! A coordinator on a database of its own, and shorthand for what the tests do to it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use coppice_coordinator::{Config, Coordinator, Encryption, Policy};
use coppice_outputs::{AnalystCommand, FolderPublisher};
use coppice_process::Program;
use coppice_proto::status::{StudyState, StudyStatus};
use coppice_proto::{Assignment, Claimed, Client, Connection, Offer, Session, Submitted, Token, Wanted};
use coppice_study::Study;
use coppice_testkit::browser::Browser;
use coppice_testkit::postgres::Postgres;
use sqlx::{AnyConnection, AssertSqlSafe, Connection as _};
use tempfile::TempDir;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;

use crate::fixture;

pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Lab {
    pub folder: TempDir,
    pub database_url: String,
    pub config: Config,
    pub coordinator: Option<Coordinator>,
    pub client: Client,
}

/// Stands in for the analysis, whose output folder is `$1`. Like a real report, this one names an icon, so that a browser
/// does not ask for one.
pub const ANALYSIS: &str = r#"mkdir "$1"; : >"$1/empty"
    echo '<!doctype html><link rel=icon href=data:,><title>The report</title><h1>Findings</h1>' >"$1/report.html""#;

/// The binary's publisher, with a shell script for its child process.
pub fn publisher(script: &str) -> Arc<FolderPublisher> {
    let analyst = AnalystCommand { program: Program::new("/bin/sh").arguments(["-c", script]), memory: None };
    Arc::new(FolderPublisher { scratch: std::env::temp_dir(), analyst })
}

impl Lab {
    pub async fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::on(format!("sqlite://{}/coppice.db", folder.path().display()), folder).await
    }

    pub async fn postgres() -> Self {
        Self::on(Postgres::shared().fresh_database(), tempfile::tempdir().unwrap()).await
    }

    /// No lease runs out by itself, however busy the machine: a test backdates the ones that should.
    pub async fn on(database_url: String, folder: TempDir) -> Self {
        let policy = Policy { lease: Duration::from_secs(3600), backoff: Duration::ZERO, ..Policy::default() };
        let mut config = Config { policy, ..Config::new(database_url.parse().unwrap(), publisher(ANALYSIS)) };
        let coordinator = Coordinator::start(config.clone()).await.unwrap();
        config.listen = coordinator.address();
        let client = Client::new(&Connection::new(coordinator.url(), Some(coordinator.token().clone()))).unwrap();
        Self { folder, database_url, config, coordinator: Some(coordinator), client }
    }

    pub async fn stop(&mut self) {
        if let Some(coordinator) = self.coordinator.take() {
            coordinator.shutdown().await;
        }
    }

    /// Starts a new coordinator with changed settings, on a new port. Old sessions are no use afterwards.
    pub async fn restart(&mut self, change: impl FnOnce(&mut Config)) {
        self.stop().await;
        self.config.listen.set_port(0);
        change(&mut self.config);
        let coordinator = Coordinator::start(self.config.clone()).await.unwrap();
        self.config.listen = coordinator.address();
        self.client = self.client_with(Some(coordinator.token().clone()));
        self.coordinator = Some(coordinator);
    }

    pub fn client_with(&self, token: Option<Token>) -> Client {
        let tls_ca =
            if let Encryption::Own(tls) = &self.config.encryption { Some(tls.certificate.clone()) } else { None };
        Client::new(&Connection { url: self.url(""), token, tls_ca }).unwrap()
    }

    /// Opens the live page as the admin, by the link that `serve` prints.
    pub fn open_page(&self, browser: &mut Browser) {
        browser.open(&self.coordinator.as_ref().unwrap().sign_in_link(&self.url("")));
        browser.wait_for("location.pathname == '/' && document.readyState == 'complete'");
    }

    /// For a generated client, with the admin token.
    pub async fn channel(&self) -> InterceptedService<Channel, impl Interceptor + use<>> {
        let bearer: AsciiMetadataValue = self.bearer().parse().unwrap();
        let channel = Channel::from_shared(self.url("")).unwrap().connect().await.unwrap();
        InterceptedService::new(channel, move |mut request: tonic::Request<()>| {
            request.metadata_mut().insert("authorization", bearer.clone());
            Ok(request)
        })
    }

    fn bearer(&self) -> String {
        format!("Bearer {}", self.coordinator.as_ref().unwrap().token().reveal())
    }

    pub fn url(&self, path: &str) -> String {
        let scheme = if matches!(self.config.encryption, Encryption::Own(_)) { "https" } else { "http" };
        format!("{scheme}://127.0.0.1:{}{path}", self.config.listen.port())
    }

    /// Its datasets each have `rates + 1` jobs, and three results for each job.
    pub fn study(&self, name: &str, datasets: &[(&str, u64)], rates: u32) -> Study {
        fixture::study(name, datasets, rates, &[10, 20], self.folder.path())
    }

    pub async fn submit(&self, study: &Study) -> Submitted {
        self.client.submit(study, self.folder.path(), &Default::default()).await.unwrap()
    }

    /// Submits the study `s`, of one dataset with this many jobs.
    pub async fn queue(&self, jobs: u32) {
        self.submit(&self.study("s", &[("a", 1)], jobs - 1)).await;
    }

    /// Submits the study `s`, of one job with this many runs.
    pub async fn queue_one_job(&self, runs: u32) {
        let mut study = self.study("s", &[("a", 1)], runs - 1);
        study.datasets[0].splits[0].train_rows = 8;
        self.submit(&study).await;
    }

    pub async fn worker(&self, id: &str) -> Session {
        self.client.register(&fixture::worker(id)).await.unwrap()
    }

    pub async fn status(&self, name: &str) -> StudyStatus {
        self.client.status_of(name).await.unwrap().studies.remove(0)
    }

    pub async fn wait_for(&self, name: &str, condition: impl Fn(&StudyStatus) -> bool) -> StudyStatus {
        eventually(async || Some(self.status(name).await).filter(&condition)).await
    }

    pub async fn finished(&self, name: &str) -> StudyStatus {
        self.wait_for(name, |study| study.state == StudyState::Finished).await
    }

    /// The study's output folder, by path.
    pub async fn files(&self, study: &str) -> BTreeMap<String, Vec<u8>> {
        let mut export = self.client.export(study, Wanted::Everything).await.unwrap();
        let mut files = BTreeMap::<_, Vec<u8>>::new();
        while let Some(piece) = export.next_piece().await.unwrap() {
            files.entry(piece.path).or_default().extend(piece.data);
        }
        files
    }

    pub async fn file(&self, study: &str, path: &str) -> String {
        String::from_utf8(self.files(study).await.remove(path).unwrap()).unwrap()
    }

    /// The rows of the study's `results.csv`, by column. No cell may hold a comma.
    pub async fn results(&self, study: &str) -> Vec<BTreeMap<String, String>> {
        let table = self.file(study, "results.csv").await;
        let mut lines = table.lines().map(|line| line.split(',').map(str::to_owned));
        let names = lines.next().unwrap();
        lines.map(|cells| names.clone().zip(cells).collect()).collect()
    }

    /// Runs a statement behind the coordinator's back, and returns the number that it selects, if any.
    pub async fn sql(&self, statement: &str) -> Option<i64> {
        let mut connection = AnyConnection::connect(&self.database_url).await.unwrap();
        let mut numbers = sqlx::query_scalar(AssertSqlSafe(statement)).fetch_all(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        numbers.pop()
    }

    pub async fn count(&self, rows: &str) -> i64 {
        self.sql(&format!("SELECT count(*) FROM {rows}")).await.unwrap()
    }

    /// Moves the job's deadline into the past, and waits for the sweep.
    pub async fn expire(&self, job: &Assignment) {
        self.sql(&format!("UPDATE jobs SET deadline = started - 1 WHERE id = {}", job.lease.job)).await;
        let running = format!("jobs WHERE id = {} AND state = 'running'", job.lease.job);
        eventually(async || (self.count(&running).await == 0).then_some(())).await;
    }

    /// [`Self::get`] with the admin token.
    pub async fn read(&self, path: &str) -> (u16, String) {
        self.get(path, &[("Authorization", &self.bearer())]).await
    }

    /// The status code and the body.
    pub async fn get(&self, path: &str, headers: &[(&str, &str)]) -> (u16, String) {
        let request =
            headers.iter().fold(agent().get(self.url(path)), |request, (name, value)| request.header(*name, *value));
        let send = move || {
            let mut response = request.call().unwrap();
            (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
        };
        tokio::task::spawn_blocking(send).await.unwrap()
    }

    /// The status code.
    pub async fn post(&self, path: &str, headers: &[(&str, &str)]) -> u16 {
        let request =
            headers.iter().fold(agent().post(self.url(path)), |request, (name, value)| request.header(*name, *value));
        tokio::task::spawn_blocking(move || request.send_empty().unwrap().status().as_u16()).await.unwrap()
    }

    /// Signs in as the page's script does.
    pub async fn sign_in(&self, token: &str) -> SignIn {
        let (request, token) =
            (agent().post(self.url("/login")).header("Accept", "application/json"), token.to_owned());
        let send = move || {
            let mut response = request.send_form([("token", token)]).unwrap();
            let cookie = response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
            let body: serde_json::Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
            SignIn { cookie, steering_key: body["steering_key"].as_str().unwrap().to_owned() }
        };
        tokio::task::spawn_blocking(send).await.unwrap()
    }
}

pub struct SignIn {
    /// As `NAME=VALUE`.
    pub cookie: String,
    pub steering_key: String,
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent()
}

pub async fn eventually<T>(mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "the condition never came true");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

pub async fn try_claim(worker: &Session) -> Claimed {
    worker.claim(&Offer::of_memory(u64::MAX), Duration::ZERO).await.unwrap()
}

pub async fn claim(worker: &Session) -> Assignment {
    match try_claim(worker).await {
        Claimed::Job(job) => job,
        other => panic!("expected a job, and got {other:?}"),
    }
}

/// Reports every run of the job, and returns whether that was accepted.
pub async fn complete(worker: &Session, job: &Assignment) -> bool {
    worker.report(job.lease, &Vec::from_iter(job.runs.iter().map(fixture::results))).await.unwrap()
}

/// Does every job that can be had now, and returns them.
pub async fn drain(worker: &Session) -> Vec<Assignment> {
    let mut jobs = Vec::new();
    while let Claimed::Job(job) = try_claim(worker).await {
        assert!(complete(worker, &job).await);
        jobs.push(job);
    }
    jobs
}
