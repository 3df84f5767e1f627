//! Who submits a study and how urgently, and what came of it.

use crate::{Change, DatasetPlan, KeptStudy, wire};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SubmitOptions {
    /// The owner of a new study. A member's token overrides it with the member's name.
    pub owner: Option<String>,
    /// Studies of a higher priority get free slots first. Without one, a study keeps its own, which starts at 0.
    pub priority: Option<i32>,
}

impl SubmitOptions {
    /// The owner is the user who runs this process, if the system has a name for them.
    pub fn of_this_user() -> Self {
        Self { owner: whoami::username().ok(), priority: None }
    }
}

/// What a submission did, or would do.
#[derive(Clone, Debug, PartialEq)]
pub struct Submitted {
    /// 0 for a dry run.
    pub study_id: i64,
    pub change: Change,
    /// In the study's order.
    pub datasets: Vec<DatasetPlan>,
    /// The study that had the name, if the new one does not hold all of it.
    pub kept: Option<KeptStudy>,
}

impl Submitted {
    pub fn results_total(&self) -> u64 {
        self.datasets.iter().map(|dataset| dataset.results_total).sum()
    }

    pub fn results_recorded(&self) -> u64 {
        self.datasets.iter().map(|dataset| dataset.results_recorded).sum()
    }

    pub fn results_new(&self) -> u64 {
        self.results_total().saturating_sub(self.results_recorded())
    }
}

impl From<Submitted> for wire::SubmitReply {
    fn from(Submitted { study_id, change, datasets, kept }: Submitted) -> Self {
        Self { study_id, change: change.into(), datasets, kept }
    }
}

impl From<wire::SubmitReply> for Submitted {
    fn from(reply: wire::SubmitReply) -> Self {
        Self { study_id: reply.study_id, change: reply.change(), datasets: reply.datasets, kept: reply.kept }
    }
}
