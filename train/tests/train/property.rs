//! Every saving together, over random datasets and grids.

use coppice_study::{Random, Task};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::support::*;

/// Settings under which runs share trees.
const STEADY: &[&str] = &[
    "boost_from_average=false",
    "lambda_l1=0.3 lambda_l2=2.0",
    "max_bin=7",
    "max_delta_step=0.4",
    "min_gain_to_split=0.4",
    "path_smooth=3.0",
    "interaction_constraints=[0,1],[2,3,4]",
    "feature_contri=1,0.5,1,0.2,1",
    "bin_construct_sample_cnt=40",
    "use_missing=false",
    "zero_as_missing=true",
    "min_data_per_group=3 cat_smooth=1.0",
    "seed=5",
];

/// Settings under which they must not.
const UNSTEADY: &[&str] = &[
    "bagging_fraction=0.4 bagging_freq=2",
    "feature_fraction=0.5",
    "feature_fraction_bynode=0.5",
    "extra_trees=true",
    "boosting=dart",
    "boosting=rf feature_fraction=0.6",
    "data_sample_strategy=goss",
    "cegb_penalty_split=0.001",
    "cegb_penalty_feature_coupled=1,2,1,0,1",
    "histogram_pool_size=0.01",
    "use_quantized_grad=true",
    "monotone_constraints=1,0,0,1,0 monotone_constraints_method=advanced",
];

fn objectives(task: Task) -> Vec<&'static str> {
    match task {
        Task::Binary => vec!["", "", "objective=cross_entropy", "is_unbalance=true", "sigmoid=0.71234567"],
        Task::Multiclass => vec!["", "objective=multiclassova"],
        _ => {
            vec!["", "objective=regression_l1", "objective=huber", "objective=poisson", "reg_sqrt=true"]
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_fast_path_equals_plain_training(
        (task, objective) in select(&Task::BY_ROW[..]).prop_flat_map(|task| (Just(task), select(objectives(task)))),
        (rows, seed, weighted, native) in (60..500usize, any::<u64>(), any::<bool>(), any::<bool>()),
        (rate, min_data) in (select(&[0.02, 0.1, 0.6][..]), select(&[1, 5, 20][..])),
        steady in subsequence(STEADY, 0..3),
        unsteady in prop::option::weighted(0.35, select(UNSTEADY)),
        limits in prop::collection::btree_map((-1..12i32, 2..200u32), prop::collection::btree_set(1..30u32, 1..3), 1..5),
    ) {
        // LightGBM refuses this pair.
        prop_assume!(!(objective.contains("l1") && unsteady.is_some_and(|setting| setting.contains("monotone"))));
        let mut split = noisy(task, rows, seed);
        let mut random = Random::new(seed, "weights");
        for part in [&mut split.train, &mut split.test].into_iter().filter(|_| weighted) {
            part.weights = Some((0..part.rows()).map(|_| 0.1 + 2.0 * random.unit()).collect());
        }
        split.categorical = if native { vec![2] } else { vec![] };
        let common = format!("{objective} learning_rate={rate} min_data_in_leaf={min_data} {} {}", steady.join(" "), unsteady.unwrap_or(""));
        let to_run = |((depth, leaves), trees)| run(format!("{common} max_depth={depth} num_leaves={leaves}"), &Vec::from_iter(trees));
        assert_exact(&split, &Vec::from_iter(limits.into_iter().map(to_run)));
    }
}
