//! Random tables and random settings that the grower covers, and the comparison of its raw scores with LightGBM's.

use coppice_study::{Part, Random, Split, Task};
use coppice_train::{InstructionSet, grower_raw_scores, plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    SameBits,
    /// The grower gave the run to LightGBM, which trained it.
    Declined,
    /// Neither trained it.
    BothFailed,
    Different,
}

/// Compares every instruction set.
pub fn compare(split: &Split, params: &str, trees: u32) -> Verdict {
    let bits = |scores: [Vec<f64>; 2]| Vec::from_iter(scores.concat().into_iter().map(f64::to_bits));
    let expected = plain::raw_scores(split, params, trees).ok().map(bits);
    let verdict = |instructions| match (grower_raw_scores(instructions, split, params, trees).ok().flatten(), &expected)
    {
        (None, None) => Verdict::BothFailed,
        (None, Some(_)) => Verdict::Declined,
        (Some(found), Some(expected)) if bits(found.clone()) == *expected => Verdict::SameBits,
        (Some(_), _) => Verdict::Different,
    };
    InstructionSet::available().into_iter().map(verdict).max().unwrap()
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

/// The table, the settings and the tree count of a numbered case.
pub fn case(number: u64) -> (Split, String, u32) {
    let mut random = Random::new(number, "case");
    // From 10,000 rows, LightGBM bundles features that clash.
    let rows = if random.unit() < 0.02 { 25_000 } else { pick(&mut random, &[12, 60, 150, 300, 700, 2500]) };
    let split = table(&mut random, rows);
    let params = settings(&mut random, &split);
    let trees = pick(&mut random, if rows > 1000 { &[1, 3, 6] } else { &[2, 8, 40] });
    (split, params, trees)
}

pub fn settings(random: &mut Random, split: &Split) -> String {
    let mut params = vec![
        format!("learning_rate={}", pick(random, &["0.1", "0.3", "1.0", "0.0333333333333333", "0.12345678901234568"])),
        format!("num_leaves={}", pick(random, &[2, 5, 15, 31, 64, 300, 3000])),
        format!("min_data_in_leaf={}", pick(random, &[0, 1, 2, 5, 20, 20])),
    ];
    let sometimes: &[(f64, &[&str])] = &[
        (0.4, &["max_depth=1", "max_depth=2", "max_depth=4", "max_depth=6", "max_depth=12"]),
        (0.2, &["min_sum_hessian_in_leaf=0.0", "min_sum_hessian_in_leaf=1e-7", "min_sum_hessian_in_leaf=2.5"]),
        (0.15, &["min_gain_to_split=0.01", "min_gain_to_split=3.0"]),
        (0.25, &["lambda_l1=0.3", "lambda_l1=1.7e-5", "lambda_l1=5.0"]),
        (0.25, &["lambda_l2=1.0", "lambda_l2=3.3e-9", "lambda_l2=20.7"]),
        (0.35, &["feature_fraction=0.05", "feature_fraction=0.3", "feature_fraction=0.55", "feature_fraction=0.9"]),
        (0.25, &["extra_trees=true", "extra_trees=true extra_seed=-7"]),
        (0.35, &["bagging_fraction=0.3", "bagging_fraction=0.75", "bagging_fraction=0.99", "neg_bagging_fraction=0.4"]),
        (0.8, &["bagging_freq=1", "bagging_freq=3"]),
        (0.2, &["seed=0", "seed=42", "seed=9 bagging_seed=5", "feature_fraction_seed=2147483647"]),
        (0.3, &["max_bin=2", "max_bin=3", "max_bin=15", "max_bin=63", "max_bin=256", "max_bin=2000"]),
        (0.2, &["min_data_in_bin=1", "min_data_in_bin=10"]),
        (0.15, &["bin_construct_sample_cnt=10", "bin_construct_sample_cnt=100 data_random_seed=3"]),
        (0.15, &["use_missing=false", "zero_as_missing=true", "zero_as_missing=true"]),
        (0.15, &["enable_bundle=false", "is_enable_sparse=false", "feature_pre_filter=false"]),
        (0.3, &["scale_pos_weight=3.7", "is_unbalance=true", "sigmoid=0.7", "pos_bagging_fraction=0.6"]),
        (0.05, &["cat_l2=1.0 cat_smooth=2.0 max_cat_threshold=3 max_cat_to_onehot=9 min_data_per_group=2"]),
    ];
    for &(chance, choices) in sometimes {
        if random.unit() < chance {
            params.push(pick(random, choices).to_owned());
        }
    }
    if split.task == Task::Regression {
        let for_any = ["", "objective=huber", "objective=huber alpha=0.13"];
        let for_positive = [
            "objective=poisson",
            "objective=poisson poisson_max_delta_step=0.1",
            "objective=gamma",
            "objective=tweedie",
            "objective=tweedie tweedie_variance_power=1.0",
            "objective=tweedie tweedie_variance_power=1.83",
        ];
        let is_positive = split.train.labels.iter().all(|&label| label > 0.0);
        params.push(pick(random, if is_positive { &for_positive[..] } else { &for_any }).to_owned());
    }
    if random.unit() < 0.03 {
        let bins = Vec::from_iter((0..split.features).map(|_| pick(random, &["2", "9", "400"])));
        params.push(format!("max_bin_by_feature={}", bins.join(",")));
    }
    params.join(" ")
}

fn table(random: &mut Random, rows: usize) -> Split {
    let (task, features) = (pick(random, &Task::BY_ROW), pick(random, &[1, 2, 3, 5, 9, 14, 30]));
    let classes = [2, pick(random, &[3, 5]), 0][task as usize];
    // Rows in which exactly one of the exclusive columns has a value.
    let owners = Vec::from_iter((0..rows).map(|_| random.below(features)));
    let favourite = random.below(KINDS);
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for feature in 0..features {
        let kind = if random.unit() < 0.4 { favourite } else { random.below(KINDS) };
        let column = match columns.last() {
            Some(previous) if random.unit() < 0.08 => previous.clone(),
            _ => column(random, kind, &Vec::from_iter(owners.iter().map(|&owner| owner == feature))),
        };
        columns.push(column);
    }

    let (noise, slopes) = (pick(random, &[0.0, 0.3, 3.0]), Vec::from_iter((0..features).map(|_| random.unit() - 0.5)));
    let is_positive = random.unit() < 0.5;
    let effect = |value: f64| if value.is_nan() { 0.8 } else { (3.0 * value.clamp(-9.0, 9.0)).sin() };
    let label = |row: usize| {
        let signal: f64 = columns.iter().zip(&slopes).map(|(column, slope)| slope * effect(column[row])).sum();
        let signal = signal + noise * (random.unit() - 0.5);
        match task {
            Task::Binary => f64::from(signal > 0.05),
            Task::Multiclass => (2.0 * signal + 1.5).clamp(0.0, classes as f64 - 1.0).floor(),
            _ if is_positive => (2.0 * signal).exp(),
            _ if noise == 0.0 => signal.round(),
            _ => 100.0 * signal,
        }
    };
    let labels = Vec::from_iter((0..rows).map(label));
    let weight_choices = pick(random, &[&[][..], &[], &[0.0, 1.0, 1.0], &[0.1, 0.7, 2.3, 50.0]]);
    let weights = (!weight_choices.is_empty()).then(|| Vec::from_iter((0..rows).map(|_| pick(random, weight_choices))));
    let part = |range: std::ops::Range<usize>| Part {
        values: columns.iter().flat_map(|column| &column[range.clone()]).copied().collect(),
        labels: labels[range.clone()].to_vec(),
        weights: weights.as_ref().map(|weights| weights[range].to_vec()),
        queries: None,
    };
    let cut = rows * 7 / 10;
    let (train, test, half_a_rows) = (part(0..cut), part(cut..rows), (rows - cut) / 2);
    Split { task, classes, features, categorical: Vec::new(), train, valid: None, test, half_a_rows }
}

const KINDS: usize = 12;

fn column(random: &mut Random, kind: usize, is_owned: &[bool]) -> Vec<f64> {
    const EXTREMES: [f64; 9] =
        [f64::INFINITY, f64::NEG_INFINITY, f64::MAX, -1e301, 1e-36, -1e-36, -1e-35_f32 as f64, 0.0, 1.0];
    let (levels, missing_share) =
        (pick(random, &[2.0, 3.0, 7.0, 40.0]), pick(random, &[0.0, 0.0, 0.0, 0.01, 0.3, 0.8]));
    let value = |&is_owned: &bool| {
        let draw = random.unit();
        let value = match kind {
            0 => draw,
            1 => draw - 0.5,
            2 => -draw,
            3 => (draw * levels).floor(),
            4 => (draw * levels).floor() - 2.0,
            5 => (draw - 0.85).max(0.0),
            6 => (draw - 0.8).max(0.0) - 0.1,
            7 => (1.0 - draw).min(0.2),
            8 => pick(random, &EXTREMES),
            9 if levels == 2.0 => f64::NAN,
            9 => levels,
            // Exclusive but for a rare clash, and never missing, so that they are bundled.
            _ => return f64::from(is_owned || random.unit() < 5e-5) * (draw * levels).ceil(),
        };
        if random.unit() < missing_share { f64::NAN } else { value }
    };
    is_owned.iter().map(value).collect()
}
