//! The spread over splits and seeds, and named configurations.

use coppice_analysis::{Summary, Tally};
use coppice_learner::lightgbm;
use coppice_study::{Params, Random, Task};

use crate::tables::*;

#[test]
fn the_spread_over_splits_is_nadeau_and_bengios() {
    // The gains are 0.01, 0.02 and 0.06: their mean is 0.03, and their variance 0.0007.
    let rows = [0.49, 0.48, 0.44].iter().enumerate().map(|(repeat, loss)| {
        format!("\nd,{repeat},defaults,,0.5\nd,{repeat},max_depth,5,0.5\nd,{repeat},max_depth,8,{loss}")
    });
    let analysis =
        analysed(&from_csv(&format!("dataset,repeat,node,max_depth,test_logloss{}", String::from_iter(rows))));
    let expected = (0.0007f64 * (1.0 / 3.0 + 3.0 / 7.0)).sqrt();
    for (path, row) in [("tunability.csv", 0), ("effects.csv", 1)] {
        assert_close(numbers(&table(&analysis, path), "standard_error")[row].unwrap(), expected, 1e-5, path);
    }
    let interval = analysis.parts[0].answers[0].ranking[0].gain.unwrap().interval.unwrap();
    assert_close(interval.high, 0.03 + 4.302653 * expected, 1e-5, "Student's interval with two degrees of freedom");
}

#[test]
fn a_seed_makes_replicates_and_is_never_a_parameter_to_tune() {
    let study =
        study("[space]\nmax_depth = [3, 5, 8]\nseed = [1, 2, 3]", (0..4).map(|index| (Task::Binary, 1000 + index)));
    let loss = |dataset: usize, params: &Params| {
        Some(
            0.3 - lightgbm::number(params, "max_depth") / 100.0
                + Random::new(dataset as u64, &params.to_string()).unit() / 100.0,
        )
    };
    let folder = run(&study, loss);
    let analysis = analysed(&folder);
    let part = &analysis.parts[0];
    assert_eq!((&part.parameters[..], part.nodes.len()), (&["max_depth".to_owned()][..], 2));
    assert_eq!(part.datasets[0].replicates.in_words().unwrap(), "4 seeds");
    assert!(part.tunability.iter().all(|gain| gain.spread.unwrap().standard_error > 0.0));
    let advice = Summary::new(&folder.input, &analysis).advise(Task::Binary, &profile(1000), None).unwrap();
    assert!(advice.tuning.len() == 1 && advice.configurations.iter().all(|pick| pick.params.get("seed").is_none()));
}

#[test]
fn named_configurations_are_compared_with_the_defaults_and_each_other() {
    let named = "[[configurations]]\nname = 'ours+1'\nlambda_l2 = 7\n[[configurations]]\nname = 'paper'\nlambda_l2 = 9";
    let study = study(&format!("[space]\nmax_depth = [3]\n{named}"), (0..8).map(|index| (Task::Binary, 1000 + index)));
    let analysis = analysed(&run(&study, |dataset, params| {
        let (step, sign) = ((dataset + 1) as f64 / 1000.0, if dataset.is_multiple_of(2) { 1.0 } else { -1.0 });
        Some(match lightgbm::number(params, "lambda_l2") as u8 {
            7 => 0.3 - 2.0 * step,
            9 => 0.3 + sign * step,
            _ => 0.3,
        })
    }));
    let [ours, paper, between] = &analysis.parts[0].comparisons[..3] else { unreachable!() };
    assert_eq!(
        (ours.tally, ours.p, ours.p_holm),
        (Tally { wins: 8, ties: 0, losses: 0 }, Some(2.0 / 256.0), Some(6.0 / 256.0))
    );
    // SciPy's wilcoxon gives 0.84375 for 1, -2, 3, ... -8.
    assert_eq!((paper.tally.wins, paper.p, between.against, between.tally.wins), (4, Some(0.84375), Some(1), 8));
    assert_close(ours.gain.value, 0.009, 1e-9, "gain");
    assert_says(
        &findings(&analysis),
        "\"ours+1\" won 8 and lost 0, and gains +0.009 on average. That is more than chance",
    );
    assert_eq!(table(&analysis, "comparisons.csv").rows(), 9);
}
