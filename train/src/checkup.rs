//! Small cases on which a worker compares the two engines before it trusts the grower on its machine.
//!
//! The engines could part where a compiler has fused a multiply with an add in LightGBM, as is usual on Arm, or where
//! a processor or its C library is faulty.

use coppice_study::{Part, Random, Split, Task};

use crate::{InstructionSet, grower_raw_scores, plain};

const TRAINING_ROWS: usize = 300;
const TEST_ROWS: usize = 60;
const FEATURES: usize = 9;
const TREES: u32 = 3;
/// Between them, these take every path of the grower's arithmetic.
const SETTINGS: [&str; 2] = [
    "learning_rate=0.3 min_data_in_leaf=5 num_leaves=12",
    "bagging_fraction=0.7 bagging_freq=1 extra_trees=true feature_fraction=0.7 lambda_l1=0.1 lambda_l2=1.5 \
     min_data_in_leaf=5",
];

/// The first case on which the grower does not give LightGBM's raw scores, bit for bit.
pub fn first_difference(instructions: InstructionSet) -> Option<String> {
    let bits = |scores: [Vec<f64>; 2]| Vec::from_iter(scores.concat().into_iter().map(f64::to_bits));
    splits().find_map(|split| {
        let differs = |params: &&str| {
            let grown = grower_raw_scores(instructions, &split, params, TREES).ok().flatten().map(bits);
            grown.is_none() || grown != plain::raw_scores(&split, params, TREES).ok().map(bits)
        };
        SETTINGS.into_iter().find(differs).map(|params| format!("a {} task with {params}", split.task))
    })
}

/// One split for each task, with dense, sparse, coarse and patchy columns.
fn splits() -> impl Iterator<Item = Split> {
    Task::ALL.into_iter().map(|task| {
        let mut random = Random::new(0, "checkup");
        Split {
            task,
            classes: [2, 3, 0][task as usize],
            features: FEATURES,
            categorical: Vec::new(),
            train: part(task, TRAINING_ROWS, &mut random),
            valid: None,
            test: part(task, TEST_ROWS, &mut random),
            half_a_rows: TEST_ROWS / 2,
        }
    })
}

fn part(task: Task, rows: usize, random: &mut Random) -> Part {
    let value = |index: usize| match (index / rows, random.unit()) {
        (0..5, draw) => draw - 0.4,
        (5 | 6, draw) => (4.0 * draw).floor(),
        (7, draw) => (draw - 0.8).max(0.0),
        (_, draw) if draw < 0.2 => f64::NAN,
        (_, draw) => draw,
    };
    let values: Vec<f64> = (0..rows * FEATURES).map(value).collect();
    let label = |row: usize| {
        let signal: f64 = values[row..].iter().step_by(rows).filter(|value| !value.is_nan()).sum();
        match task {
            Task::Binary => f64::from(signal > 4.0),
            Task::Multiclass => f64::from(signal > 3.0) + f64::from(signal > 5.0),
            Task::Regression => signal,
        }
    };
    Part {
        labels: (0..rows).map(label).collect(),
        weights: Some((0..rows).map(|_| 0.5 + random.unit()).collect()),
        values,
    }
}
