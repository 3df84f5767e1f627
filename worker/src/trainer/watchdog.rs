//! Telling a hung trainer from a slow one.
//!
//! Silence alone proves nothing: binning a large dataset is one long step, and a low-priority trainer on a busy desktop
//! may get little of the processor. So a silent trainer is judged by its CPU time.

use std::time::Duration;

use coppice_process::Activity;

/// Idleness is counted in checks, not read off a clock, so that a worker that was suspended with its trainers does not
/// find them hung when it wakes.
const IDLE_CHECKS: u32 = 4;
/// One step may use this many times the patience, or the whole job's estimate, before it counts as an endless loop.
const LONGEST_STEP: f64 = 10.0;

#[derive(Debug, thiserror::Error)]
pub enum Hang {
    #[error("it used no CPU for {} s", .0.as_secs_f64())]
    Idle(Duration),
    #[error("it spent over {0:.0} s of CPU on one step")]
    Spinning(f64),
}

/// Watches one stretch of silence.
pub struct Watchdog {
    patience: Duration,
    longest_step_seconds: f64,
    /// CPU seconds at the first check and at the last.
    cpu: Option<(f64, f64)>,
    idle_checks: u32,
}

impl Watchdog {
    pub fn new(patience: Duration, job_seconds: f64) -> Self {
        let longest_step_seconds = LONGEST_STEP * patience.as_secs_f64().max(job_seconds);
        Self { patience, longest_step_seconds, cpu: None, idle_checks: 0 }
    }

    pub fn check_every(&self) -> Duration {
        self.patience / IDLE_CHECKS
    }

    /// A trainer that cannot be looked up is taken to be using all of a core.
    pub fn check(&mut self, activity: Option<Activity>) -> Result<(), Hang> {
        let assumed = self.cpu.map_or(0.0, |(_, last)| last) + self.check_every().as_secs_f64();
        let (now, wants_cpu) = activity.map_or((assumed, true), |activity| (activity.cpu_seconds, activity.wants_cpu));
        let (first, last) = self.cpu.unwrap_or((now, f64::NEG_INFINITY));
        self.cpu = Some((first, now));
        self.idle_checks = if wants_cpu || now > last { 0 } else { self.idle_checks + 1 };
        if self.idle_checks >= IDLE_CHECKS {
            Err(Hang::Idle(self.patience))
        } else if now - first > self.longest_step_seconds {
            Err(Hang::Spinning(self.longest_step_seconds))
        } else {
            Ok(())
        }
    }
}
