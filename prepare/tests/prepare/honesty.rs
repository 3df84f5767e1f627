//! What is found about a table that would make its scores flatter, and what is left alone.

use std::collections::HashSet;

use coppice_prepare::{LoadedDataset, Separation};
use coppice_study::file::SplitSettings;
use coppice_study::{Part, Random};

use crate::support::*;

/// Uniform on [0, 1), and the same for the same arguments.
pub fn noise(index: usize, purpose: &str) -> f64 {
    Random::new(index as u64, purpose).unit()
}

const REGRESSION: &str = "task = 'regression'";

fn first_column(part: &Part) -> HashSet<u64> {
    part.values[..part.rows()].iter().map(|value| value.to_bits()).collect()
}

/// How many values of the first feature are on both sides of the first split.
fn shared_values(dataset: &LoadedDataset) -> usize {
    let split = dataset.validation_split(42).unwrap();
    first_column(&split.train).intersection(&first_column(&split.test)).count()
}

#[test]
fn copies_stay_on_one_side_even_under_ids_of_their_own() {
    let row = |case: usize| format!("{},{},{}", noise(case, "a"), noise(case, "b"), u8::from(noise(case, "y") < 0.4));
    let copied = csv("a,b,y", 600, |index| row(index % 200));
    let dataset = load(&copied, "");
    assert_eq!((dataset.separation(), shared_values(&dataset)), (Separation::Copies, 0));
    assert_notice(&dataset.notices, &["400 copies", "`random_split`"]);
    for keys in ["random_split = true", "preparation = 'thesis'"] {
        assert!(shared_values(&load(&copied, keys)) > 100);
    }
    let numbered = csv("a,b,y,visit", 600, |index| format!("{},{}", row(index % 200), 1000 + index * 7 % 600));
    assert_eq!(shared_values(&load(numbered, "target = 'y'")), 0);
}

#[test]
fn copies_are_told_from_the_repeats_of_few_values() {
    let level =
        |case: usize, column: usize, levels: f64| format!("v{}", (noise(case, &column.to_string()) * levels) as u8);
    let row = |case: usize, columns: usize, levels: f64| {
        let features = Vec::from_iter((0..columns).map(|column| level(case, column, levels))).join(",");
        format!("{features},{}", u8::from(noise(case, "0") + noise(case, "y") / 4.0 < 0.6))
    };
    let separation = |text: String| load(text, "").separation();
    assert_eq!(separation(csv("a,b,y", 900, |case| row(case, 2, 3.0))), Separation::Random);
    assert_eq!(separation(csv("a,b,c,d,e,y", 900, |case| row(case, 5, 5.0))), Separation::Random);
    assert_eq!(separation(csv("a,b,c,d,e,y", 900, |case| row(case % 300, 5, 5.0))), Separation::Copies);
}

/// 150 groups of five rows, whose target is mostly the group's own.
fn grouped(header: &str, name: impl Fn(usize) -> String, trait_weight: f64) -> LoadedDataset {
    let row = |row: usize| {
        let (group, x) = (row * 7 % 150, noise(row, "x"));
        let height = trait_weight * noise(group, "height") + noise(row, "height");
        format!("{},{height},{x},{}", name(group), 2.0 * noise(group, "y") + x + noise(row, "y"))
    };
    load(csv(header, 750, row), REGRESSION)
}

#[test]
fn groups_are_found_by_their_name_or_their_traits() {
    let by_name = grouped("machineID,height,x,y", |group| (500 + group).to_string(), 0.0);
    let by_traits = grouped("who,height,x,y", |group| format!("w{group}"), 10.0);
    for (dataset, name) in [(by_name, "\"machineID\""), (by_traits, "\"who\"")] {
        assert_eq!(dataset.separation(), Separation::Groups);
        assert_notice(&dataset.notices, &["150 groups", name, "`random_split`"]);
        assert_eq!(dataset.familiar().unwrap().1.separation(), Separation::Random);
    }
    for header in ["town,height,x,y", "device_type,height,x,y"] {
        assert_eq!(grouped(header, |group| format!("t{group}"), 0.0).separation(), Separation::Random);
    }
}

#[test]
fn groups_that_do_not_change_the_score_are_left_alone() {
    let row = |row: usize| format!("p{},{},{}", row % 150, noise(row, "x"), noise(row, "x") + noise(row, "y"));
    assert_eq!(load(csv("patient,x,y", 750, row), REGRESSION).separation(), Separation::Random);
}

pub fn day(index: usize) -> String {
    format!("{}-{:02}-{:02}", 2020 + index / 336, 1 + index / 28 % 12, 1 + index % 28)
}

#[test]
fn drift_is_found_in_a_rows_own_time_only() {
    let separation = |name: &str, stride: usize, slope: f64| {
        let row = |row: usize| {
            let time = row * stride % 500;
            format!(
                "{},{},{}",
                day(time),
                noise(row, "x"),
                slope * time as f64 + 3.0 * noise(row, "x") + noise(row, "y")
            )
        };
        load(csv(&format!("{name},x,y"), 500, row), REGRESSION).separation()
    };
    assert_eq!([separation("sold", 1, 0.02), separation("order_date", 177, 0.02)], [Separation::Time; 2]);
    assert_eq!([separation("sold", 1, 0.0), separation("birth_date", 177, 0.02)], [Separation::Random; 2]);
}

#[test]
fn a_stated_time_stays_a_feature_unless_it_is_dropped() {
    let text = csv("when,x,y", 100, |row| format!("{},{},{}", day(row), noise(row, "x"), row % 2));
    assert_eq!(features(&load(&text, "time = 'when'")), ["when", "x"]);
    for keys in ["time = 'when'\ndrop = 'when'", "time = 'when'\npreparation = 'thesis'"] {
        assert_eq!(features(&load(&text, keys)), ["x"]);
    }
}

#[test]
fn a_caution_that_would_refuse_a_study_gives_way_with_a_warning() {
    let class = |row: usize| if row < 6 { 2 } else { u8::from(noise(row / 4, "y") < 0.5) };
    let row = |row: usize| format!("p{},{},{}", if row < 6 { 0 } else { row / 4 }, noise(row, "x"), class(row));
    let mut dataset = load(csv("patient,x,y", 600, row), "task = 'multiclass'");
    assert!(dataset.separation() == Separation::Groups && dataset.validation_split(42).is_err());
    dataset.suit(&SplitSettings::default(), 42);
    assert!(dataset.validation_split(42).is_ok());
    assert_notice(&dataset.notices, &["warning: scores may flatter", "\"patient\""]);
}

#[test]
fn an_id_is_dropped_where_it_follows_a_sorted_target() {
    let kept = |name: &str, keys: &str, id: &dyn Fn(usize) -> usize, y: &dyn Fn(usize) -> f64| {
        let text = csv(&format!("x,{name},y"), 300, |row| format!("{},{},{}", noise(row, "x"), id(row), y(row)));
        features(&load(text, keys)).contains(&name)
    };
    let (with_gaps, shuffled) = (|row: usize| 9000 + 3 * row, |row: usize| 9000 + row * 77 % 300);
    assert!(!kept("ticket", "", &with_gaps, &|row| f64::from(row >= 100)));
    assert!(!kept("ticket", "", &shuffled, &|row| f64::from(shuffled(row) >= 9100)));
    assert!(!kept("listing", REGRESSION, &with_gaps, &|row| (row as f64).sqrt()));
    assert!(kept("ticket", "keep = 'ticket'", &with_gaps, &|row| f64::from(row >= 100)));
    assert!(kept("ticket", "", &with_gaps, &|row| f64::from(noise(row, "y") < 0.5)));
    let views = |row: usize| (1e7 * noise(row, "views")) as usize;
    assert!(kept("num_views", "", &views, &|row| f64::from(views(row) > 4_000_000)));
}

#[test]
fn a_column_filled_for_one_class_is_dropped_and_a_strong_one_is_not() {
    let with = |value: &dyn Fn(usize, bool) -> String| {
        load(csv("x,c,y", 400, |row| format!("{},{},{}", noise(row, "x"), value(row, row % 3 == 0), row % 3 == 0)), "")
    };
    let reasons = with(&|row, left| if left && row % 2 == 0 { "moved" } else { "" }.to_owned());
    let refunds = with(&|row, left| (f64::from(left) * noise(row, "refund")).to_string());
    for dataset in [reasons, refunds] {
        assert_eq!(features(&dataset), ["x"]);
        assert_notice(&dataset.notices, &["warning: dropped \"c\"", "only for class \"true\"", "`keep`"]);
    }
    let odours =
        with(&|row, poisonous| if poisonous { ["foul", "fishy"] } else { ["none", "anise"] }[row % 2].to_owned());
    assert_eq!(features(&odours), ["x", "c"]);
}

#[test]
fn repeats_within_a_group_are_copies_only_if_their_targets_agree() {
    let separation_for_known_groups = |visit_noise: f64| {
        let row = |row: usize| {
            let (case, shop) = (row / 2, row / 2 % 100);
            format!("s{shop},{},{}", noise(case, "x"), 3.0 * noise(shop, "y") + visit_noise * noise(row, "y"))
        };
        load(csv("shop_id,x,y", 800, row), REGRESSION).familiar().unwrap().1.separation()
    };
    assert_eq!([0.0, 0.5].map(separation_for_known_groups), [Separation::Copies, Separation::Random]);
}

#[test]
fn an_exposure_turns_the_target_into_a_weighted_rate() {
    let keys = "task = 'regression'\nexposure = 'years'";
    let (dataset, rows) = (load("x,years,y\n5,0.5,1\n3,1.5,0\n4,1,3\n", keys), [2.0, 0.0, 3.0]);
    let part = dataset.all_rows().0;
    assert_eq!((features(&dataset), part.labels, part.weights), (vec!["x"], rows.into(), Some(vec![0.5, 1.5, 1.0])));
    assert_refused("x,years,y\n5,0.5,1\n3,0,0\n4,1,3\n", keys, &["line 3", "above 0"]);
}

#[test]
fn whole_numbers_are_groups_if_they_number_them_and_not_if_they_measure() {
    let separation = |name: fn(usize) -> String| grouped("n,height,x,y", name, 10.0).separation();
    assert_eq!(separation(|group| (500 + group).to_string()), Separation::Groups);
    assert_eq!(separation(|group| (group * group).to_string()), Separation::Random);
}
