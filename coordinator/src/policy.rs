//! How long leases last, and what becomes of a job whose lease ends early.

use std::time::Duration;

use crate::SetupError;

const LONGEST_BACKOFF: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub lease: Duration,
    pub heartbeat: Duration,
    /// A job fails when its trainer has crashed this often.
    pub attempts: u32,
    /// A job fails when it has lost this many workers without recording a run in between.
    pub losses: u32,
    /// The wait after a job's first crash. It doubles with each one.
    pub backoff: Duration,
    /// How often workers save the state of a long job.
    pub checkpoint_every: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        // With the time to finish a round and to send the state, a killed worker loses under five minutes.
        let checkpoint_every = seconds(240);
        Self {
            lease: seconds(20),
            heartbeat: seconds(5),
            attempts: 3,
            losses: 10,
            backoff: seconds(2),
            checkpoint_every,
        }
    }
}

/// Why a lease ended with runs left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setback {
    Returned,
    Crashed,
    OutOfMemory,
    Hung,
    Failed,
    Rejected,
    /// The worker vanished. That is seldom the job's fault, so it is counted apart from crashes.
    Lost,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Strikes {
    pub crashes: u32,
    pub losses: u32,
}

pub(crate) struct Verdict {
    pub strikes: Strikes,
    /// `None` if the job has failed.
    pub retry_after: Option<Duration>,
}

impl Setback {
    pub const ALL: [Self; 7] =
        [Self::Returned, Self::Crashed, Self::OutOfMemory, Self::Hung, Self::Failed, Self::Rejected, Self::Lost];

    /// Every way for a trainer to fail costs the job the same.
    pub fn counts_as(self) -> Self {
        if matches!(self, Self::OutOfMemory | Self::Hung | Self::Failed) { Self::Crashed } else { self }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Returned => "returned",
            Self::Crashed => "crashed",
            Self::OutOfMemory => "out_of_memory",
            Self::Hung => "hung",
            Self::Failed => "failed",
            Self::Rejected => "rejected",
            Self::Lost => "lost",
        }
    }
}

impl Policy {
    pub(crate) fn check(&self) -> Result<(), SetupError> {
        let problem = if !(Duration::from_millis(100)..=Duration::from_secs(86_400)).contains(&self.lease) {
            "the lease must last from 0.1 seconds to a day"
        } else if self.heartbeat.is_zero() || self.heartbeat > self.lease / 2 {
            "the heartbeat must be above zero and at most half of the lease"
        } else if self.attempts == 0 || self.losses == 0 {
            "a job needs at least one attempt and one loss"
        } else {
            return Ok(());
        };
        Err(SetupError::BadSettings(problem.to_owned()))
    }

    pub(crate) fn judge(&self, setback: Setback, mut strikes: Strikes) -> Verdict {
        let retry_after = match setback {
            Setback::Returned => Some(Duration::ZERO),
            Setback::Lost => {
                strikes.losses += 1;
                (strikes.losses < self.losses).then_some(Duration::ZERO)
            }
            Setback::Crashed | Setback::OutOfMemory | Setback::Hung | Setback::Failed | Setback::Rejected => {
                let wait = self.backoff.saturating_mul(2u32.saturating_pow(strikes.crashes)).min(LONGEST_BACKOFF);
                strikes.crashes += 1;
                (setback != Setback::Rejected && strikes.crashes < self.attempts).then_some(wait)
            }
        };
        Verdict { strikes, retry_after }
    }

    /// How long a job holds out for another worker before the one that it failed on may take it again.
    pub(crate) fn patience(&self) -> Duration {
        self.lease * 15
    }

    /// The time between sweeps for expired leases.
    pub(crate) fn tick(&self) -> Duration {
        (self.lease / 10).min(Duration::from_millis(500))
    }

    /// A gap between sweeps that is longer than this was an outage, during which workers could not renew.
    pub(crate) fn outage(&self) -> Duration {
        self.lease / 3
    }
}
