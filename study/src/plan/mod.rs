//! Planning: from a study's configurations to runs, and from runs to jobs in the order they should start.

mod jobs;
mod parts;
mod stream;

pub use self::jobs::{Job, Peaks, PlannedJob, Run, peaks, start_of};
pub use self::parts::RunParts;
pub use self::stream::{PlanIo, jobs_of, stream_plan};
