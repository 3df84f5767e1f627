//! When each study will end, given that they share the slots as [`crate::shares`] deals them.

/// What is left of one study that can move.
#[derive(Clone)]
pub struct Remaining<'a> {
    pub owner: Option<&'a str>,
    pub priority: i64,
    /// The time that it would take on one slot.
    pub slot_seconds: f64,
    /// Its queued and running jobs. It cannot use more slots than that.
    pub jobs: u64,
    /// The slots of the workers that are confined to it.
    pub confined_slots: u64,
}

/// The seconds until each study ends, in their order; `None` for one that would never get a slot.
///
/// It plays the future forward from one study's end to the next, dealing the slots anew each time.
pub fn seconds_left(studies: &[Remaining], shared_slots: u64) -> Vec<Option<f64>> {
    let mut left: Vec<f64> = studies.iter().map(|study| study.slot_seconds).collect();
    let (mut ends, mut now) = (vec![None; studies.len()], 0.0);
    loop {
        let open: Vec<usize> = (0..studies.len()).filter(|&index| ends[index].is_none()).collect();
        let slots = deal(studies, &open, shared_slots as f64);
        let times = open.iter().filter(|&&index| slots[index] > 0.0).map(|&index| (index, left[index] / slots[index]));
        let Some((first, seconds)) = times.min_by(|a, b| a.1.total_cmp(&b.1)) else { return ends };
        now += seconds;
        ends[first] = Some(now);
        for index in open {
            left[index] = (left[index] - seconds * slots[index]).max(0.0);
        }
    }
}

/// The mean number of slots that each of the `open` studies holds.
fn deal(studies: &[Remaining], open: &[usize], mut free: f64) -> Vec<f64> {
    let mut slots: Vec<f64> = studies.iter().map(|study| study.confined_slots.min(study.jobs) as f64).collect();
    let mut wanting = open.to_vec();
    while let Some(priority) = wanting.iter().map(|&index| studies[index].priority).max() {
        let level: Vec<usize> = wanting.iter().copied().filter(|&index| studies[index].priority == priority).collect();
        // Each owner has one part, divided among their studies.
        let part = |index: usize| {
            1.0 / level.iter().filter(|&&other| studies[other].owner == studies[index].owner).count() as f64
        };
        let parts: Vec<f64> = level.iter().map(|&index| part(index)).collect();
        let owners: f64 = parts.iter().sum();
        let until_full =
            level.iter().zip(&parts).map(|(&index, part)| (index, (studies[index].jobs as f64 - slots[index]) / part));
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

    fn study(owner: &str, slot_seconds: f64) -> Remaining<'_> {
        Remaining { owner: Some(owner), priority: 0, slot_seconds, jobs: 1000, confined_slots: 0 }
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
        let urgent = Remaining { priority: 1, jobs: 2, ..study("ana", 20.0) };
        assert_eq!(rounded(&[urgent.clone(), study("ben", 20.0)], 2), [Some(10), Some(20)]);
        assert_eq!(rounded(&[urgent, study("ben", 20.0)], 6), [Some(10), Some(5)]);
    }

    #[test]
    fn confined_workers_serve_their_study_alone() {
        let served = Remaining { confined_slots: 2, ..study("ana", 20.0) };
        assert_eq!(rounded(&[served, study("ben", 20.0)], 0), [Some(10), None]);
    }
}
