//! Finding a column by which rows depend on each other: one that names their group, or gives their time.
//!
//! Names and structure make a column a suspect. It counts only if holding out its groups, or its latest rows, makes a
//! small model clearly worse than holding out rows at random does.

use std::collections::HashMap;

use super::probe::Probe;
use crate::examples::{Examples, Feature};
use crate::variance::share_between;

#[rustfmt::skip]
const GROUP_WORDS: [&str; 31] = [
    "id", "uid", "uuid", "nbr", "mrn", "patient", "subject", "person", "participant", "respondent", "individual",
    "customer", "client", "user", "member", "account", "household", "student", "employee", "player", "speaker", "animal",
    "machine", "device", "sensor", "unit", "serial", "session", "batch", "patientid", "userid",
];
#[rustfmt::skip]
pub const TIME_WORDS: [&str; 14] = [
    "date", "datetime", "time", "timestamp", "ts", "t", "day", "week", "month", "quarter", "year", "period", "created",
    "step",
];
const BIRTH_WORDS: [&str; 4] = ["birth", "born", "dob", "birthday"];
/// With fewer rows, no two scores differ clearly.
const ENOUGH_ROWS: usize = 60;
const FEWEST_GROUPS: usize = 8;
const FEWEST_TIMES: usize = 6;
/// Of each kind.
const MOST_SUSPECTS: usize = 2;
/// A feature with this share of its variance between groups describes the group and not the row.
const TRAIT_SHARE: f64 = 0.5;
const TARGET_SHARE: f64 = 0.9;
/// Traits are looked for among so many features, on about so many rows.
const MOST_COMPARED: (usize, usize) = (50, 20_000);

/// How the rows depend on each other through a feature, which is named by its index.
pub enum Dependence {
    Groups { feature: usize, units: Vec<u32> },
    Drift { feature: usize, times: Vec<f64> },
}

/// The one that flatters most. `copies` has each row's unit.
pub fn find_dependence(examples: &Examples, copies: Option<&[u32]>) -> Option<Dependence> {
    if examples.rows() < ENOUGH_ROWS {
        return None;
    }
    let flattery = |suspect: Dependence| {
        let probe = Probe { examples, copies };
        let share = match &suspect {
            Dependence::Groups { units, .. } => probe.flattery_of_groups(units),
            Dependence::Drift { times, .. } => probe.flattery_of_drift(times),
        };
        Some((share?, suspect))
    };
    let suspects = possible_groups(examples, copies).into_iter().chain(possible_times(examples));
    suspects.filter_map(flattery).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, suspect)| suspect)
}

/// A category such as a state is no group, since new rows have the same ones. So a suspect is named as people and
/// machines are, or else it has many small groups that each have traits or one target.
fn possible_groups(examples: &Examples, copies: Option<&[u32]>) -> Vec<Dependence> {
    let (rows, outcome) = (examples.rows(), examples.outcomes(1)[0]);
    let mut suspects = Vec::new();
    for (index, feature) in examples.features.iter().enumerate().filter(|_| examples.features.len() > 1) {
        let (is_named_so, count) = (names_groups(feature), feature.distinct());
        let has_small_groups = count * count >= rows && count >= 2 * FEWEST_GROUPS;
        let has_the_sizes = (FEWEST_GROUPS..rows * 9 / 10).contains(&count) && (is_named_so || has_small_groups);
        if !has_the_sizes || !(feature.is_category() || feature.is_whole()) {
            continue;
        }
        let units = units_of(feature, rows, copies);
        let mut sorted = Vec::from_iter(0..rows);
        sorted.sort_by_key(|&row| units[row]);
        let groups = Vec::from_iter(sorted.chunk_by(|&a, &b| units[a] == units[b]));
        let largest = groups.iter().map(|group| group.len()).max().unwrap_or(0);
        // A measurement in whole numbers has gaps, and some values far commoner than others. A numbering has neither.
        let is_numbering =
            |[least, .., most]: [f64; 5]| most - least < 1.2 * count as f64 && largest * count <= 3 * rows;
        if largest > rows / 4 || !(is_named_so || feature.profile.percentiles.is_none_or(is_numbering)) {
            continue;
        }
        let share = |value: &dyn Fn(usize) -> f64| {
            let sample = groups.iter().step_by(rows.div_ceil(MOST_COMPARED.1).min(groups.len().div_ceil(100)));
            share_between(sample.map(|group| group.iter().map(|&row| value(row))))
        };
        let is_trait = |other: &Feature| match other.numbers() {
            Some(numbers) => share(&|row| numbers[row]) >= TRAIT_SHARE,
            // Whether a row has the first row's category is as good a trait as any.
            None => share(&|row| f64::from(other.key(row) == other.key(0))) >= TRAIT_SHARE,
        };
        let mut others = examples.features.iter().take(MOST_COMPARED.0).filter(|other| other.name() != feature.name());
        let of_target = share(&|row| outcome.of(examples.labels[row]));
        if is_named_so || of_target >= TARGET_SHARE || others.any(|other| is_trait(other)) {
            let suspicion = f64::from(is_named_so) + f64::from(feature.is_category()) / 4.0 + of_target;
            suspects.push((suspicion, Dependence::Groups { feature: index, units }));
            suspects.sort_by(|a, b| b.0.total_cmp(&a.0));
            suspects.truncate(MOST_SUSPECTS);
        }
    }
    suspects.into_iter().map(|(_, suspect)| suspect).collect()
}

fn names_groups(feature: &Feature) -> bool {
    let is_a_label = feature.is_named_as_id() || feature.name_ends_in(&["name", "code"]);
    feature.name_ends_in(&GROUP_WORDS) || (is_a_label && feature.is_named(&GROUP_WORDS))
}

/// For each row, the first row of its group. One without a value is a group of its own, with its copies.
fn units_of(feature: &Feature, rows: usize, copies: Option<&[u32]>) -> Vec<u32> {
    let mut first_rows = HashMap::new();
    let unit = |row: usize| match feature.key(row) {
        Some(key) => *first_rows.entry(key).or_insert(row as u32),
        None => copies.map_or(row as u32, |copies| copies[row]),
    };
    (0..rows).map(unit).collect()
}

/// A row's own time is a date that the file is sorted by or that is named so, or a number that is both.
fn possible_times(examples: &Examples) -> impl Iterator<Item = Dependence> {
    let is_time = |feature: &Feature| {
        let is_usable = feature.distinct() >= FEWEST_TIMES && feature.profile.missing as usize <= examples.rows() / 20;
        match (feature.is_date(), feature.is_named(&TIME_WORDS)) {
            _ if !is_usable || feature.is_named(&BIRTH_WORDS) => false,
            (true, true) => true,
            (false, false) => false,
            _ => follows_rows(feature),
        }
    };
    let mut indices = Vec::from_iter((0..examples.features.len()).filter(|&index| is_time(&examples.features[index])));
    indices.sort_by_key(|&index| (!follows_rows(&examples.features[index]), !examples.features[index].is_date()));
    indices.into_iter().take(MOST_SUSPECTS).filter_map(|feature| {
        // A row without a time can only train.
        let known = |&time: &f64| if time.is_finite() { time + 0.0 } else { f64::MIN };
        Some(Dependence::Drift { feature, times: examples.features[feature].numbers()?.iter().map(known).collect() })
    })
}

/// Whether the file is sorted by these numbers, or very nearly, in either direction.
pub fn follows_rows(feature: &Feature) -> bool {
    let Some(numbers) = feature.numbers() else { return false };
    // Far enough apart that ties are few, and that a cycle such as the hour does not pass.
    let spaced = Vec::from_iter(numbers.iter().step_by(numbers.len().div_ceil(100)));
    let steps = |is_step: fn(&f64, &f64) -> bool| spaced.windows(2).filter(|pair| is_step(pair[0], pair[1])).count();
    let (rising, falling) = (steps(f64::lt), steps(f64::gt));
    rising.max(falling) > 20 * rising.min(falling)
}
