//! Importance, tunability and tuning ranges.

use coppice_learner::lightgbm;
use coppice_study::{Random, Task};

use crate::tables::*;

#[test]
fn importance_matches_the_worked_example() {
    let rows = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(x, y)| format!("\nd,x+y,{x},{y},{}", x + y + x * y));
    let file = format!("dataset,node,x,y,test_logloss{}", rows.concat());
    let shares = numbers(&table(&analysed(&from_csv(&file)), "importance.csv"), "value");
    assert_eq!(shares.len(), 3);
    for (share, nineteenths) in shares.into_iter().zip([9.0, 9.0, 1.0]) {
        assert_close(share.unwrap(), nineteenths / 19.0, 1e-12, "share");
    }
}

#[test]
fn shares_add_up_to_one_and_shapley_values_to_the_whole_gain() {
    let space = "[space]\nmax_depth = [3, 8]\nlearning_rate = [0.05, 0.2]\nlambda_l1 = [1, 2]\nlambda_l2 = [1, 2, 3]\n\
                 extra_trees = [true, false]\nboosting = ['gbdt', 'dart']";
    for cap in ["", "max_node_size = 2"] {
        let study = study(&format!("{space}\n{cap}"), [(Task::Regression, 1000)]);
        let analysis = analysed(&run(&study, |_, params| Some(1.0 + Random::new(0, &params.to_string()).unit())));
        let part = &analysis.parts[0];
        let gains: Vec<_> = part.tunability.iter().filter(|tunability| tunability.metric == 0).collect();
        let (whole, shapley) =
            (gains[gains.len() - 1], Vec::from_iter(gains.iter().filter_map(|tunability| tunability.shapley)));
        assert!(whole.parameters.len() == 6 && shapley.len() == 6 && whole.gain.value > 0.0);
        assert_close(shapley.iter().map(|gain| gain.value).sum(), whole.gain.value, 1e-12, "Shapley");
        assert_close(
            shapley.iter().filter_map(|gain| gain.held_out).sum(),
            whole.gain.held_out.unwrap(),
            1e-12,
            "held out",
        );
        let shares = part
            .importance
            .iter()
            .filter(|importance| importance.metric == 0)
            .filter_map(|importance| importance.share);
        assert_close(shares.sum(), 1.0, 1e-12, "shares");
    }
}

#[test]
fn a_tuning_range_spans_the_best_values() {
    let space = "[space]\nmax_depth = [3, 4, 5, 6, 7, 8]\nboosting = ['gbdt', 'dart']";
    let analysis = analysed(&run(&study(space, [(Task::Binary, 1000); 3]), |dataset, params| {
        let is_dart = params.get("boosting").is_some_and(|kind| kind.to_string() == "dart");
        Some(
            (lightgbm::number(params, "max_depth") - [4.0, 5.0, 7.0][dataset]).abs() / 100.0
                + f64::from(is_dart == (dataset > 0)) / 100.0,
        )
    }));
    let [boosting, depth] = [0, 1].map(|parameter| analysis.parts[0].worth[parameter].range.clone().unwrap());
    assert_eq!((boosting.values, &*boosting.label), (None, "dart (1) and gbdt (2)"));
    assert_eq!((depth.values, depth.positions), (Some((4.0, 7.0)), (1, 4)));
}
