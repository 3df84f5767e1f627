//! The slot time that studies have used. Adding it up reads all of a study's attempts, so each sum is kept for a while.

use std::collections::HashMap;
use std::time::Instant;

use coppice_proto::status::StudyState;

use crate::error::Result;
use crate::store::{Store, StudyOverview};

/// A sum is kept for this many times as long as it took, which bounds the database's share of time spent on it.
const KEPT_FOR: u32 = 50;

#[derive(Clone, Copy, Default)]
pub struct Used {
    pub slot_seconds: f64,
    /// What the study's present jobs have taken, and the cost that was estimated for the work that they have done.
    pub present_seconds: f64,
    pub present_cost: f64,
}

struct Sum {
    used: Used,
    revision: i64,
    state: StudyState,
    good_until: Instant,
}

#[derive(Default)]
pub struct Usage(tokio::sync::Mutex<HashMap<i64, Sum>>);

impl Usage {
    /// Takes all the studies, and answers in their order.
    pub async fn of(&self, store: &Store, studies: &[StudyOverview]) -> Result<Vec<Used>> {
        let mut sums = self.0.lock().await;
        sums.retain(|id, _| studies.iter().any(|overview| overview.study.id == *id));
        let mut all = Vec::new();
        for overview in studies {
            let (id, revision, state) = (overview.study.id, overview.study.revision, overview.study.state);
            let began = Instant::now();
            let is_good = |sum: &Sum| {
                (sum.revision, sum.state) == (revision, state)
                    && (state == StudyState::Finished || began < sum.good_until)
            };
            if !sums.get(&id).is_some_and(is_good) {
                let time = store.slot_time(id).await?;
                let used = Used {
                    slot_seconds: time.total_ms.max(0) as f64 / 1000.0,
                    present_seconds: time.since_planned_ms.max(0) as f64 / 1000.0,
                    present_cost: overview.sum(|dataset| dataset.cost_done),
                };
                sums.insert(id, Sum { used, revision, state, good_until: began + began.elapsed() * KEPT_FOR });
            }
            all.push(sums[&id].used);
        }
        Ok(all)
    }
}

/// The real seconds that one estimated second of each study takes. A study that has done nothing yet goes by the
/// others, and by the estimate itself if they have done nothing either.
pub fn paces(all: &[Used]) -> Vec<f64> {
    let has_begun = |used: &&Used| used.present_cost > 0.0;
    let pace = |seconds: f64, cost: f64| (cost > 0.0).then(|| seconds / cost);
    let seconds = all.iter().filter(has_begun).map(|used| used.present_seconds).sum();
    let common = pace(seconds, all.iter().map(|used| used.present_cost).sum()).unwrap_or(1.0);
    all.iter().map(|used| pace(used.present_seconds, used.present_cost).unwrap_or(common)).collect()
}
