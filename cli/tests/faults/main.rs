//! Real processes on real Postgres, killed, frozen and cut off. Each test proves that its fault fired, and ends with the
//! results of an undisturbed run.

mod cache;
mod checkpoints;
mod cluster;
mod databases;
mod lab;
mod sharing;
mod worker;

use std::sync::{Arc, LazyLock};

use coppice_testkit::postgres::Postgres;

use self::lab::{Lab, Study};

const BINARY: &str = env!("CARGO_BIN_EXE_coppice");
/// Short enough to wait out, and long enough for the heartbeats of a loaded machine.
const LEASE: &str = "--lease=4";
const LEASE_TIME: std::time::Duration = std::time::Duration::from_secs(4);

/// Each dataset is one job.
const JOBS: usize = 5;

static STUDY: LazyLock<Arc<Study>> = LazyLock::new(|| Arc::new(Study::new(BINARY.as_ref(), JOBS, 800)));

/// A coordinator with these flags, on a database of its own in the shared Postgres.
fn lab(flags: &[&str]) -> Lab {
    Lab::new(Arc::clone(&STUDY), Postgres::shared().fresh_database(), flags)
}
