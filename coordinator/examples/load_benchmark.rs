//! The coordinator under load from simulated workers, on loopback and on a Postgres that syncs to disk.
//!
//! ```text
//! load_benchmark [empty] [stored] [crowd] [--seconds N] [--database-url URL]
//! ```
//!
//! `empty` is the cost of a job that trains nothing; `stored` compares 1,000,000 stored jobs with 10,000; `crowd` runs 500
//! workers for five minutes, or `--seconds`. With none named, it runs all three. It starts a private Postgres, but `empty`
//! can use an empty database of yours, so that a peer can be timed on the same server.

#[path = "../tests/coordinator/fixture.rs"]
mod fixture;

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use coppice_coordinator::{Config, Coordinator};
use coppice_outputs::{AnalystCommand, FolderPublisher};
use coppice_process::Program;
use coppice_proto::{Action, Assignment, Claimed, Client, Connection, Lease, Offer, Session, WorkerInfo};
use coppice_study::{Random, Rows, RunResults, Task};
use coppice_testkit::postgres::Postgres;
use futures_util::future::{join_all, try_join_all};
use sqlx::{AnyConnection, Connection as _};
use tokio::sync::Mutex;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const STUDY: &str = "load benchmark";
const CROWD: u64 = 500;
const CROWD_SLOTS: u32 = 4;

#[tokio::main]
async fn main() -> Result<()> {
    let (mut parts, mut seconds, mut own_database) = (Vec::new(), 300, None);
    let mut args = std::env::args().skip(1);
    while let Some(arg) = args.next() {
        match &*arg {
            "--seconds" => seconds = args.next().unwrap_or_default().parse::<u64>()?.clamp(10, 3600),
            "--database-url" => own_database = args.next(),
            "empty" | "stored" | "crowd" => parts.push(arg),
            _ => return Err("usage: load_benchmark [empty] [stored] [crowd] [--seconds N] [--database-url URL]".into()),
        }
    }
    let postgres = std::cell::LazyCell::new(Postgres::durable);
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|asked| asked == part);
    if wanted("empty") {
        println!("{}", empty(own_database.unwrap_or_else(|| postgres.fresh_database())).await?);
    }
    if wanted("stored") {
        println!("{}", stored(&postgres).await?);
    }
    if wanted("crowd") {
        println!("{}", crowd(postgres.fresh_database(), seconds).await?);
    }
    Ok(())
}

struct Bench {
    coordinator: Coordinator,
    client: Client,
    database_url: String,
}

impl Bench {
    /// A coordinator with a study of this many jobs, over 20 datasets. Each job is one run with these tree counts.
    async fn start(database_url: String, jobs: u32, trees: &[i64]) -> Result<Self> {
        // The analysis is no part of what is measured.
        let analyst = AnalystCommand { program: Program::new("/bin/false"), memory: None };
        let publisher = FolderPublisher { scratch: std::env::temp_dir(), analyst };
        let coordinator = Coordinator::start(Config::new(database_url.parse()?, Arc::new(publisher))).await?;
        let client = Client::new(&Connection::new(coordinator.url(), Some(coordinator.token().clone())))?;
        let (spool, names) = (tempfile::tempdir()?, Vec::from_iter((0..20).map(|number| format!("dataset-{number}"))));
        let datasets: Vec<_> = names.iter().map(String::as_str).zip(0..).collect();
        let study = fixture::study(STUDY, &datasets, jobs / 20 - 1, trees, spool.path());
        let queued: u64 = client
            .submit(&study, spool.path(), &Default::default())
            .await?
            .datasets
            .iter()
            .map(|dataset| dataset.jobs)
            .sum();
        if queued != u64::from(jobs) {
            return Err(format!("{queued} jobs were queued in place of {jobs}; is the database empty?").into());
        }
        Ok(Self { coordinator, client, database_url })
    }

    /// On a connection of its own.
    async fn worker(&self, number: u64, slots: u32) -> Result<Session> {
        let client = Client::new(&Connection::new(self.coordinator.url(), Some(self.coordinator.token().clone())))?;
        Ok(client.register(&WorkerInfo { slots, ..fixture::worker(&format!("worker-{number}")) }).await?)
    }

    async fn sql(&self, statement: &'static str) -> Result<Option<i64>> {
        let mut connection = AnyConnection::connect(&self.database_url).await?;
        Ok(sqlx::query_scalar(statement).fetch_optional(&mut connection).await?)
    }

    async fn stop(self) -> Result<()> {
        self.client.control(STUDY, Action::Delete).await?;
        self.coordinator.shutdown().await;
        Ok(())
    }
}

/// Like a real worker, it names the split of its last job.
async fn claim(worker: &Session, last: Option<&Assignment>) -> Result<Assignment> {
    let held = Vec::from_iter(last.map(|job| job.split.clone()));
    match worker.claim(&Offer { splits: held, ..Offer::of_memory(u64::MAX) }, Duration::from_secs(10)).await? {
        Claimed::Job(job) => Ok(job),
        _ => Err("the jobs ran out".into()),
    }
}

async fn report(worker: &Session, lease: Lease, results: RunResults) -> Result<()> {
    if worker.report(lease, &[results]).await? { Ok(()) } else { Err("a lease was lost".into()) }
}

/// The sixteen scores that a binary task has for each tree count.
fn full_results(job: &Assignment) -> RunResults {
    let (mut results, mut random) = (fixture::results(&job.runs[0]), Random::new(job.lease.job as u64, "scores"));
    for (_, outcome) in &mut results.by_trees {
        let names = Task::Binary.metrics().iter().flat_map(|metric| Rows::ALL.map(|rows| metric.column(rows)));
        outcome.scores.extend(names.map(|name| (name, Ok(random.unit()))));
    }
    results
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}

fn quantile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).or(values.last()).copied().unwrap_or(f64::NAN)
}

/// Claims and reports `count` jobs one after another, and returns the milliseconds of each.
async fn cycle(worker: &Session, count: usize, results: fn(&Assignment) -> RunResults) -> Result<Vec<f64>> {
    let (mut times, mut last) = (Vec::new(), None);
    for _ in 0..count {
        let start = Instant::now();
        let job = claim(worker, last.as_ref()).await?;
        report(worker, job.lease, results(&job)).await?;
        times.push(milliseconds(start));
        last = Some(job);
    }
    Ok(times)
}

/// The jobs a second that 16 workers reach together.
async fn flat_out(bench: &Bench, each: usize, results: fn(&Assignment) -> RunResults) -> Result<f64> {
    let workers = try_join_all((1..=16).map(|number| bench.worker(number, 1))).await?;
    let start = Instant::now();
    try_join_all(workers.iter().map(|worker| cycle(worker, each, results))).await?;
    Ok((16 * each) as f64 / start.elapsed().as_secs_f64())
}

async fn empty(database_url: String) -> Result<String> {
    let empty = |job: &Assignment| fixture::results(&job.runs[0]);
    let bench = Bench::start(database_url.clone(), 10_000, &[100]).await?;
    let worker = bench.worker(0, 1).await?;
    cycle(&worker, 200, empty).await?;
    let mut times = cycle(&worker, 2000, empty).await?;
    let empty_per_second = flat_out(&bench, 250, empty).await?;
    bench.stop().await?;

    let bench = Bench::start(database_url, 2000, &Vec::from_iter((1..=20).map(|step| step * 20))).await?;
    let full_per_second = flat_out(&bench, 100, full_results).await?;
    let bytes = bench.sql("SELECT pg_total_relation_size('results') / count(*) FROM results").await?;
    bench.stop().await?;
    Ok(format!(
        "An empty job, claimed and durably reported: {:.3} ms (the mean of 2,000; the median is {:.3})\n\
         16 workers flat out: {empty_per_second:.0} empty jobs a second, or {full_per_second:.0} with 20 results each\n\
         A stored result: {} bytes",
        times.iter().sum::<f64>() / times.len() as f64,
        quantile(&mut times, 0.5),
        bytes.unwrap_or_default(),
    ))
}

/// Half of the jobs are done, with their results, and the database is vacuumed as autovacuum would have left it.
async fn half_done(postgres: &Postgres, jobs: u32) -> Result<(Bench, Session)> {
    let bench = Bench::start(postgres.fresh_database(), jobs, &[100]).await?;
    for statement in [
        "INSERT INTO results SELECT split, '4.7.0', md5(runs), 100, '', '', '{}' FROM jobs WHERE dataset < 10",
        "UPDATE jobs SET state = 'done', runs_left = 0, runs = '[]' WHERE dataset < 10",
        "UPDATE datasets SET jobs_done = jobs_total, results_done = results_total WHERE dataset < 10",
        "VACUUM ANALYZE",
    ] {
        bench.sql(statement).await?;
    }
    let worker = bench.worker(0, 1).await?;
    Ok((bench, worker))
}

async fn stored(postgres: &Postgres) -> Result<String> {
    let sizes = [half_done(postgres, 10_000).await?, half_done(postgres, 1_000_000).await?];
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let (mut claims, mut statuses, mut last) = ([vec![], vec![]], [vec![], vec![]], [None, None]);
    // In turns, so that whatever else the machine does slows both alike.
    for size in [0, 1].repeat(1000) {
        let (bench, worker) = &sizes[size];
        let start = Instant::now();
        let job = claim(worker, last[size].as_ref()).await?;
        claims[size].push(milliseconds(start));
        let start = Instant::now();
        agent.get(format!("{}/status", bench.coordinator.url())).call()?.body_mut().read_to_vec()?;
        statuses[size].push(milliseconds(start));
        report(worker, job.lease, fixture::results(&job.runs[0])).await?;
        last[size] = Some(job);
    }
    let [claim, status] = [claims, statuses].map(|times| times.map(|mut times| quantile(&mut times, 0.5)));
    for (bench, _) in sizes {
        bench.coordinator.shutdown().await;
    }
    let line = |what, [few, many]: [f64; 2]| {
        format!("{what}: {few:.3} ms with 10,000 jobs stored and {many:.3} ms with 1,000,000; {:.2} times", many / few)
    };
    Ok(format!("{}\n{}", line("The median claim", claim), line("The median /status", status)))
}

#[derive(Default)]
struct Tally {
    jobs: AtomicU64,
    errors: AtomicU64,
    heartbeat_ms: Mutex<Vec<f64>>,
}

impl Tally {
    fn count(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            eprintln!("{error}");
            self.errors.fetch_add(1, Relaxed);
        }
    }
}

/// Each slot holds its jobs for up to 30 seconds, so a third of them live only by their heartbeats.
async fn simulate(worker: Session, number: u64, until: Instant, tally: Arc<Tally>) {
    let leases = Mutex::new(Vec::new());
    let slot = async |slot: u32| -> Result<()> {
        let (mut random, mut last) = (Random::new(number, &slot.to_string()), None);
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            let job = claim(&worker, last.as_ref()).await?;
            leases.lock().await.push(job.lease);
            tokio::time::sleep(Duration::from_secs_f64(30.0 * random.unit()).min(left + Duration::from_secs(1))).await;
            leases.lock().await.retain(|lease| *lease != job.lease);
            report(&worker, job.lease, full_results(&job)).await?;
            tally.jobs.fetch_add(1, Relaxed);
            last = Some(job);
        }
        Ok(())
    };
    let heartbeats = async {
        loop {
            tokio::time::sleep(worker.heartbeat_interval()).await;
            let held = Vec::from_iter(leases.lock().await.iter().map(|&lease| lease.into()));
            let start = Instant::now();
            tally.count(worker.heartbeat(&held, None).await.map(drop).map_err(Into::into));
            tally.heartbeat_ms.lock().await.push(milliseconds(start));
        }
    };
    tokio::select! {
        outcomes = join_all((0..CROWD_SLOTS).map(slot)) => outcomes.into_iter().for_each(|outcome| tally.count(outcome)),
        () = heartbeats => {}
    }
}

/// Of this process, which holds the coordinator and all the workers.
fn resident_megabytes() -> Result<u64> {
    let output =
        std::process::Command::new("ps").args(["-o", "rss=", "-p", &std::process::id().to_string()]).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse::<u64>()? * 1024 / 1_000_000)
}

async fn crowd(database_url: String, seconds: u64) -> Result<String> {
    let bench = Bench::start(database_url, 6000 + 200 * seconds as u32, &[100]).await?;
    let (tally, mut workers) = (Arc::new(Tally::default()), Vec::new());
    for number in 0..CROWD {
        workers.push((bench.worker(number, CROWD_SLOTS).await?, number));
    }
    let (start, length) = (Instant::now(), Duration::from_secs(seconds));
    let start_one = |(worker, number)| tokio::spawn(simulate(worker, number, start + length, tally.clone()));
    let (tasks, mut memory) = (Vec::from_iter(workers.into_iter().map(start_one)), Vec::new());
    for step in 1..=100 {
        tokio::time::sleep_until((start + length * step / 100).into()).await;
        tally.count(bench.client.status().await.map(drop).map_err(Into::into));
        if step % 10 == 0 {
            memory.push(resident_megabytes()?);
        }
    }
    try_join_all(tasks).await?;
    let mut heartbeats = tally.heartbeat_ms.lock().await;
    Ok(format!(
        "{CROWD} workers of {CROWD_SLOTS} slots for {seconds} s: {} jobs acknowledged, {} stored, {} leases lost, {} errors\n\
         Heartbeats: a median of {:.1} ms, and {:.0} ms at worst\n\
         Resident MB after each tenth of the time: {memory:?}",
        tally.jobs.load(Relaxed),
        bench.sql("SELECT count(*) FROM results").await?.unwrap_or(-1),
        bench.sql("SELECT count(*) FROM attempts WHERE outcome <> 'done'").await?.unwrap_or(-1),
        tally.errors.load(Relaxed),
        quantile(&mut heartbeats, 0.5),
        quantile(&mut heartbeats, 1.0),
    ))
}
