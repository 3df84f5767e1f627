//! Small cases on which a worker compares the two engines before it trusts the grower on its machine.
//!
//! The engines could part where a compiler has fused a multiply with an add in LightGBM, as is usual on Arm, or where
//! a processor or its C library is faulty.

use coppice_study::{Part, Random, Split, Task};

use crate::{InstructionSet, grower_raw_scores, plain};

const TEST_ROWS: usize = 60;
const TREES: u32 = 2;
const PLAIN: &str = "learning_rate=0.3 min_data_in_leaf=5 num_leaves=12";
const SAMPLED: &str = "bagging_fraction=0.7 bagging_freq=1 extra_trees=true feature_fraction=0.7 lambda_l1=0.1 \
                       lambda_l2=1.5 min_data_in_leaf=5";

#[derive(Clone, Copy)]
enum Column {
    Dense,
    Levels(u8),
    Sparse,
    Patchy,
}

const MIXED: &[(usize, Column)] =
    &[(5, Column::Dense), (2, Column::Levels(4)), (1, Column::Sparse), (1, Column::Patchy)];

/// A task, its training rows, how many columns it has of each kind, and its settings.
type Case = (Task, usize, &'static [(usize, Column)], &'static str);

/// Between them, these take every path of the grower.
const CASES: &[Case] = &[
    (Task::Binary, 300, MIXED, PLAIN),
    (Task::Binary, 300, MIXED, SAMPLED),
    (Task::Multiclass, 300, MIXED, "min_data_in_leaf=5 num_leaves=12 zero_as_missing=true"),
    (Task::Regression, 300, MIXED, SAMPLED),
    (Task::Regression, 100, MIXED, "objective=huber"),
    (Task::Regression, 100, MIXED, "objective=poisson"),
    (Task::Regression, 100, MIXED, "objective=gamma"),
    (Task::Regression, 100, MIXED, "objective=tweedie"),
    // Flagged cells that fill each number of registers.
    (Task::Binary, 100, &[(111, Column::Levels(2))], PLAIN),
    (Task::Binary, 100, &[(39, Column::Levels(2))], PLAIN),
    (Task::Binary, 100, &[(23, Column::Levels(2))], PLAIN),
    (Task::Binary, 100, &[(15, Column::Levels(2))], PLAIN),
    // Lists of uneven length.
    (Task::Binary, 300, &[(20, Column::Sparse)], PLAIN),
    // Bins of 16 bits, and a tree too large to sweep.
    (
        Task::Regression,
        700,
        &[(1, Column::Dense), (1, Column::Patchy)],
        "max_bin=600 min_data_in_bin=1 min_data_in_leaf=1 num_leaves=300",
    ),
    // Rows that are fetched ahead, and more cells than 16 bits can number.
    (
        Task::Regression,
        16_500,
        &[(1, Column::Dense), (1, Column::Levels(40))],
        "max_bin=9000 min_data_in_bin=1 num_leaves=16",
    ),
];

/// The first case on which the grower does not give LightGBM's raw scores, bit for bit.
pub fn first_difference(instructions: InstructionSet) -> Option<String> {
    let bits = |scores: [Vec<f64>; 2]| Vec::from_iter(scores.concat().into_iter().map(f64::to_bits));
    let differs = |case: &&Case| {
        let (split, params) = (split(case), case.3);
        let grown = grower_raw_scores(instructions, &split, params, TREES).ok().flatten().map(bits);
        grown.is_none() || grown != plain::raw_scores(&split, params, TREES).ok().map(bits)
    };
    CASES.iter().find(differs).map(|(task, rows, _, params)| format!("a {task} task of {rows} rows with {params}"))
}

fn split(&(task, rows, kinds, _): &Case) -> Split {
    let columns = Vec::from_iter(kinds.iter().flat_map(|&(count, kind)| std::iter::repeat_n(kind, count)));
    let mut random = Random::new(0, "checkup");
    Split {
        task,
        classes: [2, 3, 0][task as usize],
        features: columns.len(),
        categorical: Vec::new(),
        train: part(task, &columns, rows, &mut random),
        valid: None,
        test: part(task, &columns, TEST_ROWS, &mut random),
        half_a_rows: TEST_ROWS / 2,
    }
}

fn part(task: Task, columns: &[Column], rows: usize, random: &mut Random) -> Part {
    let value = |index: usize| match (columns[index / rows], random.unit()) {
        (Column::Dense, draw) => draw - 0.4,
        (Column::Levels(count), draw) => (f64::from(count) * draw).floor(),
        (Column::Sparse, draw) => (draw - 0.8).max(0.0),
        (Column::Patchy, draw) => Some(draw).filter(|&draw| draw >= 0.2).unwrap_or(f64::NAN),
    };
    let values = Vec::from_iter((0..rows * columns.len()).map(value));
    let label = |row: usize| {
        let sum: f64 = values[row..].iter().step_by(rows).filter(|value| !value.is_nan()).sum();
        match (task, (3.0 * sum).sin()) {
            (Task::Binary, signal) => f64::from(signal > 0.1),
            (Task::Multiclass, signal) => f64::from(signal > -0.5) + f64::from(signal > 0.5),
            (_, signal) => 3.0 + 2.0 * signal,
        }
    };
    let (labels, weights) = ((0..rows).map(label).collect(), Some((0..rows).map(|_| 0.5 + random.unit()).collect()));
    Part { values, labels, weights, queries: None }
}
