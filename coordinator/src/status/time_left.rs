//! When each study will end, given that they share the slots as the scheduler deals them.

/// Jobs that end within this factor of each other's time count as ending together, which keeps a thousand of them from
/// costing a thousand deals.
const TOGETHER: f64 = 1.02;

/// What is left of one study.
#[derive(Clone)]
pub struct Remaining<'a> {
    pub owner: Option<&'a str>,
    pub priority: i64,
    /// The seconds that each of its running jobs still needs. None is stopped for another study.
    pub running: Vec<f64>,
    /// The time that its queued jobs would take on one slot.
    pub queued_seconds: f64,
    /// They cannot use more slots than that.
    pub queued_jobs: u64,
    /// The slots of the workers that are confined to it.
    pub confined_slots: u64,
}

/// Of a job that should take `whole` seconds. One that is overdue is taken to need as long again as it is late.
pub fn seconds_left_of_job(whole: f64, busy: f64) -> f64 {
    (whole - busy).abs().max(busy / 20.0)
}

/// The seconds until each study ends, in their order; `None` for one that would never get a slot.
///
/// It plays the future forward from the end of one running job or one queue to the next, dealing the slots anew each time.
pub fn seconds_left(studies: &[Remaining], shared_slots: u64) -> Vec<Option<f64>> {
    let (mut studies, mut now) = (studies.to_vec(), 0.0);
    let mut ends = vec![None; studies.len()];
    loop {
        for (study, end) in studies.iter().zip(&mut ends) {
            if study.queued_jobs == 0 && study.running.is_empty() {
                end.get_or_insert(now);
            }
        }
        let slots = deal(&studies, shared_slots as f64);
        let until_drained = |(study, &slots): (&Remaining, &f64)| (slots > 0.0).then(|| study.queued_seconds / slots);
        let drained: Vec<Option<f64>> = studies.iter().zip(&slots).map(until_drained).collect();
        let running = studies.iter().flat_map(|study| study.running.iter().map(|end| (end - now).max(0.0)));
        let Some(step) = running.chain(drained.iter().flatten().copied()).min_by(f64::total_cmp) else { return ends };
        now += step;
        for ((study, slots), drained) in studies.iter_mut().zip(slots).zip(drained) {
            study.running.retain(|&end| end > now * TOGETHER);
            study.queued_seconds = (study.queued_seconds - step * slots).max(0.0);
            if drained.is_some_and(|seconds| seconds.total_cmp(&step).is_le()) {
                study.queued_jobs = 0;
            }
        }
    }
}

/// The mean number of slots that each study's queued jobs get, of those that no running job holds.
fn deal(studies: &[Remaining], shared_slots: f64) -> Vec<f64> {
    let held = |study: &Remaining| study.running.len() as u64;
    let held_of_shared = |study: &Remaining| held(study).saturating_sub(study.confined_slots) as f64;
    let mut free = (shared_slots - studies.iter().map(held_of_shared).sum::<f64>()).max(0.0);
    let own_slots = |study: &Remaining| study.confined_slots.saturating_sub(held(study)).min(study.queued_jobs) as f64;
    let mut slots: Vec<f64> = studies.iter().map(own_slots).collect();
    let mut wanting = Vec::from_iter((0..studies.len()).filter(|&index| studies[index].queued_jobs > 0));
    while let Some(priority) = wanting.iter().map(|&index| studies[index].priority).max() {
        let level: Vec<usize> = wanting.iter().copied().filter(|&index| studies[index].priority == priority).collect();
        // Each owner has one part, divided among their studies.
        let part = |index: usize| {
            1.0 / level.iter().filter(|&&other| studies[other].owner == studies[index].owner).count() as f64
        };
        let parts: Vec<f64> = level.iter().map(|&index| part(index)).collect();
        let owners: f64 = parts.iter().sum();
        let until_full = level
            .iter()
            .zip(&parts)
            .map(|(&index, part)| (index, (studies[index].queued_jobs as f64 - slots[index]) / part));
        let Some((fullest, room)) = until_full.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        let for_each_owner = room.min(free / owners);
        for (&index, part) in level.iter().zip(&parts) {
            slots[index] += for_each_owner * part;
        }
        if for_each_owner < room {
            break;
        }
        free = (free - for_each_owner * owners).max(0.0);
        wanting.retain(|&index| index != fullest);
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;

    fn study(owner: &str, queued_seconds: f64) -> Remaining<'_> {
        Remaining {
            owner: Some(owner),
            priority: 0,
            running: Vec::new(),
            queued_seconds,
            queued_jobs: 1000,
            confined_slots: 0,
        }
    }

    fn rounded(studies: &[Remaining], slots: u64) -> Vec<Option<u32>> {
        seconds_left(studies, slots).into_iter().map(|end| end.map(|seconds| seconds.round() as u32)).collect()
    }

    #[test]
    fn a_study_speeds_up_as_the_others_end() {
        let studies = [study("ana", 10.0), study("ben", 20.0), study("cy", 40.0)];
        assert_eq!(rounded(&studies, 1), [Some(30), Some(50), Some(70)]);
    }

    #[test]
    fn an_owner_with_two_studies_has_no_more_slots_than_one_with_one() {
        let studies = [study("ana", 100.0), study("ana", 100.0), study("ben", 100.0)];
        assert_eq!(rounded(&studies, 4), [Some(75), Some(75), Some(50)]);
    }

    #[test]
    fn an_urgent_study_takes_the_slots_that_it_can_use() {
        let urgent = Remaining { priority: 1, queued_jobs: 2, ..study("ana", 20.0) };
        assert_eq!(rounded(&[urgent.clone(), study("ben", 20.0)], 2), [Some(10), Some(20)]);
        assert_eq!(rounded(&[urgent, study("ben", 20.0)], 6), [Some(10), Some(5)]);
    }

    #[test]
    fn even_an_urgent_study_waits_for_a_running_job_to_end() {
        let blocker = Remaining { running: vec![100.0, 300.0], queued_jobs: 0, ..study("ana", 0.0) };
        let urgent = Remaining { priority: 1, ..study("ben", 10.0) };
        assert_eq!(rounded(&[blocker.clone(), urgent.clone()], 2), [Some(300), Some(110)]);
        assert_eq!(rounded(&[blocker, urgent], 3), [Some(300), Some(10)]);
    }

    #[test]
    fn confined_workers_serve_their_study_alone() {
        let served = Remaining { confined_slots: 2, ..study("ana", 20.0) };
        assert_eq!(rounded(&[served, study("ben", 20.0)], 0), [Some(10), None]);
    }
}
