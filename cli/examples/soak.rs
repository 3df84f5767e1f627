//! A seeded soak: random, overlapping faults hit a busy lab, and every study must still end with the undisturbed
//! results. It takes minutes, so it is not among the tests.
//!
//!     cargo build --release --workspace --bin coppice --example soak && target/release/examples/soak [SEED] [FAULTS]

#[allow(dead_code, unused_imports, reason = "the fault tests use the rest")]
#[path = "../tests/faults/lab/mod.rs"]
mod lab;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use clap::Parser;
use coppice_study::Random;
use coppice_testkit::postgres::Postgres;
use rustix::process::Signal;

use self::lab::{Lab, Process, Study, wait_for};

const WORKERS: usize = 3;
const LEASE_SECONDS: f64 = 2.0;
/// Its runs sample and are long, so that most faults meet one that has a checkpoint.
const SPACE: &str = "[space]\nlearning_rate = [0.01, 0.03]\nmax_depth = [3, 6]\nnum_estimators = [50, 400, 1500]\n\
    [fixed]\nbagging_fraction = 0.7\nbagging_freq = 2\nfeature_fraction = 0.8\n";

#[derive(Parser)]
struct Args {
    /// It fixes the kinds of fault, their victims and their lengths, but not what each interrupts
    #[arg(default_value_t = 1)]
    seed: u64,
    #[arg(default_value_t = 100)]
    faults: usize,
    /// The coppice to strike [default: the one that was built with this]
    #[arg(long)]
    binary: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillWorker,
    StopWorker,
    FreezeWorker,
    KillTrainers,
    FreezeTrainers,
    KillCoordinator,
    FreezeCoordinator,
    CrashPostgres,
    CutLink,
    CutDatabase,
    CutStatement,
    ResetLink,
    DamageCache,
    DamageCheckpoints,
}

impl Fault {
    const ALL: [Self; 14] = [
        Self::KillWorker,
        Self::StopWorker,
        Self::FreezeWorker,
        Self::KillTrainers,
        Self::FreezeTrainers,
        Self::KillCoordinator,
        Self::FreezeCoordinator,
        Self::CrashPostgres,
        Self::CutLink,
        Self::CutDatabase,
        Self::CutStatement,
        Self::ResetLink,
        Self::DamageCache,
        Self::DamageCheckpoints,
    ];
}

struct Soak {
    workers: Vec<Process>,
    /// When each worker was last started.
    started: [Instant; WORKERS],
    lab: Lab,
    postgres: Postgres,
    /// The most results that the current study has shown.
    acknowledged: u64,
    studies: u32,
    statements_cut: u32,
    setbacks: BTreeMap<String, u32>,
    checkpoints_used: usize,
    checkpoints_ignored: usize,
}

impl Soak {
    fn new(binary: &Path) -> Self {
        let (study, postgres) = (Arc::new(Study::with_space(binary, 8, 1200, SPACE)), Postgres::new());
        // Faults this dense can hit one healthy job more often than any real lab would.
        let flags = [
            &format!("--lease={LEASE_SECONDS}"),
            "--backoff=0.05",
            "--attempts=100",
            "--losses=100",
            "--checkpoint-every=0.02",
        ];
        let lab = Lab::new(study, postgres.fresh_database(), &flags);
        lab.submit();
        let workers = (0..WORKERS).map(|index| start_worker(&lab, index)).collect();
        Self {
            workers,
            started: [Instant::now(); WORKERS],
            lab,
            postgres,
            acknowledged: 0,
            studies: 0,
            statements_cut: 0,
            setbacks: BTreeMap::new(),
            checkpoints_used: 0,
            checkpoints_ignored: 0,
        }
    }

    /// Waits until jobs are running, so that no fault hits an idle lab. A study that has ended is checked and begun anew.
    fn wait_until_busy(&mut self) {
        wait_for("running jobs", || {
            assert!(self.workers.iter_mut().all(Process::is_running), "a worker ended by itself");
            let recorded = self.lab.query::<(i64,)>("SELECT count(*) FROM results")[0].0 as u64;
            assert!(recorded >= self.acknowledged, "acknowledged results were lost");
            self.acknowledged = recorded;
            let jobs = self.lab.progress()?.jobs;
            if jobs.queued + jobs.running == 0 {
                self.check_study();
                self.begin_anew();
                self.acknowledged = 0;
            }
            (jobs.running > 0).then_some(())
        });
    }

    /// A cut that is still waiting can fail either command, before or after its commit.
    fn begin_anew(&self) {
        wait_for("the deletion", || {
            self.lab.try_coppice(&["delete", Study::NAME]);
            self.lab.query::<(i64,)>("SELECT id FROM studies").is_empty().then_some(())
        });
        wait_for("the submission", || self.lab.try_coppice(&["submit", "study.toml"]).status.success().then_some(()));
    }

    fn check_study(&mut self) {
        // The deadline is for each step, since a loaded machine can take long over all that is left.
        let mut study = self.lab.wait_for_study(|_| true);
        while study.results_done < study.results_total {
            study = self.lab.wait_for_study(|now| now.results_done > study.results_done);
        }
        self.lab.assert_undisturbed();
        self.studies += 1;
        for setback in self.lab.setbacks() {
            *self.setbacks.entry(setback.outcome).or_default() += 1;
        }
    }

    fn replace_worker(&mut self, index: usize) {
        self.workers[index].wait();
        self.count_checkpoints(index);
        self.workers[index] = start_worker(&self.lab, index);
        self.started[index] = Instant::now();
    }

    fn count_checkpoints(&mut self, index: usize) {
        let log = self.workers[index].log();
        self.checkpoints_used += log.matches("goes on from its checkpoint").count();
        self.checkpoints_ignored += log.matches("its checkpoint is damaged").count();
    }

    /// Says whether there was anything to hit. What a fault leaves behind, such as a dead link, overlaps the next.
    fn inject(&mut self, fault: Fault, victim: usize, length: Duration) -> bool {
        let worker = &mut self.workers[victim];
        match fault {
            Fault::KillWorker | Fault::StopWorker => {
                // Until then it may not be listening for signals.
                worker.logged("starts for");
                let trainers = worker.trainers();
                if fault == Fault::KillWorker {
                    worker.signal(Signal::KILL);
                } else {
                    worker.signal_group(Signal::TERM);
                }
                assert_eq!(worker.wait().success(), fault == Fault::StopWorker);
                trainers.into_iter().for_each(|trainer| trainer.wait_until_gone());
                sleep(length);
                self.replace_worker(victim);
            }
            Fault::FreezeWorker => freeze(worker, length),
            Fault::FreezeCoordinator => freeze(self.lab.coordinator(), length),
            Fault::KillTrainers | Fault::FreezeTrainers => {
                let signal = if fault == Fault::KillTrainers { Signal::KILL } else { Signal::STOP };
                // An older job is its predecessor's, and a worker whose first checkup is killed rightly exits.
                let ages = self.started.map(|started| started.elapsed().as_secs_f64());
                let listed = self.lab.status().map(|status| status.workers).unwrap_or_default();
                let is_busy = |&index: &usize| {
                    let mut jobs =
                        listed.iter().filter(|worker| worker.id == name(index)).flat_map(|worker| &worker.running);
                    jobs.any(|job| job.seconds < ages[index])
                };
                let busy = (victim..victim + WORKERS).map(|index| index % WORKERS).find(is_busy);
                let trainers = busy.map(|index| self.workers[index].trainers()).unwrap_or_default();
                return trainers.into_iter().filter(|trainer| trainer.signal(signal)).count() > 0;
            }
            Fault::KillCoordinator => {
                self.lab.kill_coordinator();
                sleep(length);
                self.lab.start_coordinator();
            }
            Fault::CrashPostgres => {
                self.postgres.stop();
                sleep(length);
                self.postgres.start();
            }
            Fault::CutLink => self.lab.proxy.cut_silently(),
            Fault::CutDatabase => self.lab.database_proxy.cut_silently(),
            // Each is in a transaction that holds locks. The cut comes when the statement next does.
            Fault::CutStatement => {
                self.statements_cut += u32::from(self.lab.database_proxy.has_cut());
                self.lab.database_proxy.cut_silently_at(["COMMIT", "COMMIT", "results.csv"][victim]);
            }
            Fault::ResetLink => self.lab.proxy.reset(),
            Fault::DamageCache => {
                let files = std::fs::read_dir(self.lab.path("cache")).unwrap().flatten().map(|file| file.path());
                let splits = files.filter(|path| path.extension().is_some_and(|end| end == "split"));
                return splits.filter(|path| std::fs::write(path, "damaged").is_ok()).count() > 0;
            }
            Fault::DamageCheckpoints => {
                // With their writers gone, the damaged ones are what the next attempts get.
                self.workers.iter().for_each(|worker| worker.signal_group(Signal::STOP));
                let damage = "UPDATE checkpoints SET data = set_byte(data, 99, get_byte(data, 99) # 1) RETURNING job";
                let is_hit = !self.lab.query::<(i64,)>(damage).is_empty();
                for index in 0..WORKERS {
                    if is_hit {
                        self.workers[index].signal_group(Signal::KILL);
                        self.replace_worker(index);
                    } else {
                        self.workers[index].signal_group(Signal::CONT);
                    }
                }
                return is_hit;
            }
        }
        true
    }
}

fn name(index: usize) -> String {
    format!("worker{index}")
}

/// The workers share one cache.
fn start_worker(lab: &Lab, index: usize) -> Process {
    lab.spawn_worker(&name(index), &["--slots=2", "--hung-after=4"])
}

fn freeze(process: &Process, length: Duration) {
    process.signal_group(Signal::STOP);
    sleep(length);
    process.signal_group(Signal::CONT);
}

fn main() {
    let (Args { seed, faults, binary }, start) = (Args::parse(), Instant::now());
    let binary = binary.unwrap_or_else(|| std::env::current_exe().unwrap().with_file_name("../coppice"));
    let (mut random, mut soak) = (Random::new(seed, "soak"), Soak::new(&binary.canonicalize().unwrap()));
    let mut counts: BTreeMap<Fault, u32> = BTreeMap::new();
    for number in 1..=faults {
        let (fault, victim) = (Fault::ALL[random.below(Fault::ALL.len())], random.below(WORKERS));
        // Half of the outages outlast a lease.
        let length = Duration::from_secs_f64(2.0 * LEASE_SECONDS * random.unit());
        sleep(Duration::from_secs_f64(random.unit()));
        wait_for("something to hit", || {
            soak.wait_until_busy();
            soak.inject(fault, victim, length).then_some(())
        });
        eprintln!("{number:3} {fault:?}, with {} results recorded", soak.acknowledged);
        *counts.entry(fault).or_default() += 1;
    }
    soak.check_study();
    println!("seed {seed}: {faults} faults in {} s: {counts:?}", start.elapsed().as_secs());
    println!("{} studies ended with the undisturbed results; leases cut short: {:?}", soak.studies, soak.setbacks);
    let statements_cut = (soak.statements_cut + u32::from(soak.lab.database_proxy.has_cut())).saturating_sub(1);
    println!("{statements_cut} transactions were cut off in the middle");
    (0..WORKERS).for_each(|index| soak.count_checkpoints(index));
    println!(
        "{} attempts went on from a checkpoint, and {} ignored a damaged one",
        soak.checkpoints_used, soak.checkpoints_ignored
    );
}
