//! The pull loop: keeping every slot busy within the worker's memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use coppice_proto::status::human_seconds;
use coppice_proto::{Assignment, Claimed, ClientError, Offer};
use coppice_study::SplitHash;
use tokio::sync::watch;
use tokio::task::{JoinError, JoinSet};
use tokio::time::{sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::context::{Context, PATIENCE};
use crate::delivery::Delivery;
use crate::health::Health;
use crate::outcome::{Summary, WorkerError};
use crate::slot::{Slot, Verdict};

/// How long the coordinator holds the claim of a worker that has nothing to do.
const IDLE_CLAIM: Duration = Duration::from_secs(25);
/// A worker with jobs running does not leave a claim waiting, because the memory that it offered would go stale.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(1);
const MOST_CLAIMS_AT_ONCE: usize = 8;
const MOST_HELD_SPLITS: usize = 16;
/// Training stays only so far ahead of a coordinator that is slow to acknowledge.
const UNDELIVERED_JOBS_PER_SLOT: usize = 4;
/// An idle trainer is ended after this, to give its memory back.
const KEEP_IDLE_TRAINER: Duration = Duration::from_secs(30);
/// For checkpoints and the last results. With the time to leave, it stays under the 10 seconds that Docker gives.
const LAST_DELIVERIES: Duration = Duration::from_millis(6500);

pub struct Dispatcher {
    context: Arc<Context>,
    /// The most recently used last.
    idle: Vec<Slot>,
    busy: JoinSet<(Slot, Verdict)>,
    busy_memory: u64,
    halt: CancellationToken,
    claims: JoinSet<Result<Claimed, ClientError>>,
    last_answer: Answer,
    deliveries: JoinSet<u64>,
    health: Health,
    benched: watch::Sender<Option<String>>,
    summary: Summary,
}

/// What the coordinator last said to a claim.
#[derive(Clone, Copy)]
enum Answer {
    /// Ask at once, with all free memory and without waiting.
    Stale,
    Job {
        memory: u64,
    },
    Nothing {
        at: Instant,
    },
}

impl Dispatcher {
    pub fn new(context: Arc<Context>, slot: Slot, benched: watch::Sender<Option<String>>) -> Self {
        Self {
            context,
            idle: vec![slot],
            busy: JoinSet::new(),
            busy_memory: 0,
            halt: CancellationToken::new(),
            claims: JoinSet::new(),
            last_answer: Answer::Stale,
            deliveries: JoinSet::new(),
            health: Health::default(),
            benched,
            summary: Summary::default(),
        }
    }

    /// Ends only on an error, or when there is no work left and the worker should then exit. It can be dropped safely.
    pub async fn run(&mut self) -> Result<(), WorkerError> {
        loop {
            self.idle.retain(|slot| slot.idle_since.elapsed() < KEEP_IDLE_TRAINER);
            let look_again = self.start_what_is_due()?;
            tokio::select! {
                biased;
                Some(ended) = self.busy.join_next() => self.slot_ended(joined(ended)),
                Some(claimed) = self.claims.join_next() => match joined(claimed)? {
                    Claimed::Job(job) => self.start(job),
                    Claimed::NoWorkLeft if self.context.config.exit_when_idle && self.is_empty() => return Ok(()),
                    // That claim offered only a share of the free memory.
                    _ if !self.claims.is_empty() => self.last_answer = Answer::Stale,
                    _ => self.last_answer = Answer::Nothing { at: Instant::now() },
                },
                Some(runs) = self.deliveries.join_next() => self.summary.runs += joined(runs),
                () = sleep_until(look_again.into()) => {}
            }
        }
    }

    /// Stops the trainers, and delivers their results and checkpoints if the coordinator takes it soon.
    pub async fn finish(mut self) -> Summary {
        let deadline = tokio::time::Instant::now() + LAST_DELIVERIES;
        self.halt.cancel();
        while let Some(ended) = self.busy.join_next().await {
            self.slot_ended(joined(ended));
        }
        for slot in &mut self.idle {
            slot.trainer.retire().await;
        }
        let deliver = async {
            while let Some(runs) = self.deliveries.join_next().await {
                self.summary.runs += joined(runs);
            }
        };
        if timeout_at(deadline, deliver).await.is_err() {
            tracing::warn!("the coordinator did not acknowledge the last results; they will be trained again");
        }
        self.summary
    }

    fn is_empty(&self) -> bool {
        self.busy.is_empty() && self.claims.is_empty()
    }

    /// Starts claims or a checkup. Returns when to call it again if nothing else happens.
    fn start_what_is_due(&mut self) -> Result<Instant, WorkerError> {
        let (now, config) = (Instant::now(), &self.context.config);
        let later = now + KEEP_IDLE_TRAINER;
        if let Some(bench) = self.health.bench() {
            if config.exit_when_idle && now - bench.since > PATIENCE {
                return Err(WorkerError::Unfit(bench.reason.clone()));
            } else if now < bench.until {
                return Ok(bench.until.min(later));
            } else if self.busy.len() < config.slots.get() && !self.health.is_being_checked() && self.claims.is_empty()
            {
                self.start_checkup();
            }
            return Ok(later);
        }
        let slots = if self.health.on_probation() { 1 } else { config.slots.get() };
        let free_slots = slots.saturating_sub(self.busy.len());
        let is_ahead = self.deliveries.len() / UNDELIVERED_JOBS_PER_SLOT >= config.slots.get();
        if free_slots == 0 || is_ahead || !self.claims.is_empty() {
            return Ok(later);
        }
        let free_memory = config.memory.saturating_sub(self.busy_memory);
        match self.last_answer {
            Answer::Nothing { .. } if self.busy.is_empty() => self.claim(free_memory, IDLE_CLAIM),
            Answer::Nothing { at } if now < at + ASK_AGAIN_AFTER => return Ok(at + ASK_AGAIN_AFTER),
            Answer::Nothing { .. } | Answer::Stale => self.claim(free_memory, Duration::ZERO),
            // One claim at a time could not feed many slots. Each offers its own share, so all can be granted.
            Answer::Job { memory } => {
                let shares = (free_memory / memory.max(1)).clamp(1, free_slots.min(MOST_CLAIMS_AT_ONCE) as u64);
                (0..shares).for_each(|_| self.claim(free_memory / shares, Duration::ZERO));
            }
        }
        Ok(later)
    }

    fn claim(&mut self, memory: u64, wait: Duration) {
        let in_memory = self.idle.iter().rev().filter_map(|slot| slot.trainer.split().cloned());
        let mut held: Vec<SplitHash> = Vec::new();
        for split in in_memory.chain(self.context.cache.held(MOST_HELD_SPLITS)) {
            if held.len() < MOST_HELD_SPLITS && !held.contains(&split) {
                held.push(split);
            }
        }
        let context = Arc::clone(&self.context);
        let claim = async move {
            // Slots can end while an outage holds the claim up, so each try names them anew.
            let offer = || Offer { free_memory: memory, splits: held.clone(), vacated: context.leases.vacated() };
            context.link.persist(|| async { context.session.claim(&offer(), wait).await }).await
        };
        self.claims.spawn(claim);
    }

    fn start(&mut self, job: Assignment) {
        self.last_answer = Answer::Job { memory: job.memory };
        let warm = self.idle.iter().rposition(|slot| slot.trainer.split() == Some(&job.split));
        let slot = warm.map(|index| self.idle.remove(index)).or_else(|| self.idle.pop());
        let mut slot = slot.unwrap_or_else(Slot::new);
        slot.memory = job.memory;
        self.busy_memory = self.busy_memory.saturating_add(job.memory);
        // The claim offered the memory that idle trainers still hold.
        let mut left = self.context.config.memory.saturating_sub(self.busy_memory);
        self.idle.retain(|idle| left.checked_sub(idle.memory).map(|rest| left = rest).is_some());

        let (outbox, delivery) = Delivery::open(&self.context, job.lease);
        let (context, halt) = (Arc::clone(&self.context), self.halt.clone());
        let span = attempt_span(&job);
        let work = async move {
            let lease = job.lease;
            let verdict = slot.work(&context, job, outbox, &halt).await;
            context.leases.vacate(lease);
            (slot, verdict)
        };
        self.busy.spawn(work.instrument(span.clone()));
        let context = Arc::clone(&self.context);
        self.deliveries.spawn(async move { delivery.run(&context).await }.instrument(span));
    }

    fn start_checkup(&mut self) {
        self.health.checkup_started();
        // Their processes may be sound where a new one is not.
        self.idle.clear();
        let (context, halt, mut slot) = (Arc::clone(&self.context), self.halt.clone(), Slot::new());
        self.busy.spawn(async move {
            let verdict = match halt.run_until_cancelled(slot.checkup(&context.config, &context.cache)).await {
                Some(outcome) => Verdict::Checkup(outcome.map_err(|fault| fault.to_string())),
                None => Verdict::Nothing,
            };
            (slot, verdict)
        });
    }

    fn slot_ended(&mut self, (mut slot, verdict): (Slot, Verdict)) {
        let now = Instant::now();
        self.busy_memory = self.busy_memory.saturating_sub(slot.memory);
        self.summary.boosting_seconds += slot.trainer.take_boosting_seconds();
        slot.idle_since = now;
        self.idle.push(slot);
        if let Answer::Nothing { .. } = self.last_answer {
            self.last_answer = Answer::Stale;
        }
        match verdict {
            Verdict::JobSucceeded => {
                self.summary.jobs += 1;
                self.health.job_succeeded();
            }
            Verdict::JobFailed { job, split, cause } => self.health.job_failed(job, split, &cause, now),
            Verdict::WorkerFailed(cause) => self.health.worker_failed(cause, now),
            Verdict::Checkup(outcome) => self.health.checkup_ended(outcome, now),
            Verdict::Nothing => {}
        }
        self.announce_bench(now);
    }

    fn announce_bench(&self, now: Instant) {
        let bench = self.health.bench();
        if self.benched.borrow().as_ref() == bench.map(|bench| &bench.reason) {
            return;
        }
        self.benched.send_replace(bench.map(|bench| bench.reason.clone()));
        match bench {
            Some(bench) => {
                let rest = human_seconds((bench.until - now).as_secs_f64());
                tracing::warn!("benched for {rest}, and then until a checkup passes: {}", bench.reason);
            }
            None => tracing::info!("the checkup passed; taking jobs again"),
        }
    }
}

/// At the level of warnings, so that a log of those alone still says which job each is about.
fn attempt_span(job: &Assignment) -> tracing::Span {
    let study = tracing::warn_span!("study", name = ?job.study);
    let job_span = tracing::warn_span!(parent: &study, "job", id = job.lease.job, dataset = ?job.dataset);
    tracing::warn_span!(parent: &job_span, "attempt", number = job.lease.attempt)
}

/// Nothing aborts these tasks while their set is alive, so one that failed has panicked.
fn joined<T>(outcome: Result<T, JoinError>) -> T {
    outcome.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
