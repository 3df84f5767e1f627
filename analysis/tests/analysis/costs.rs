//! Loss against cost.

use coppice_analysis::Cost;
use coppice_learner::lightgbm;

use crate::tables::*;

/// The halves put the noise of a difference at about 0.003.
fn results(cost: &str) -> String {
    format!(
        "dataset,node,num_leaves,test_logloss,half_a_logloss,half_b_logloss,{cost}
d,defaults,31,0.310,0.313,0.307,30
d,num_leaves,4,0.350,0.353,0.347,4
d,num_leaves,16,0.302,0.305,0.299,16
d,num_leaves,64,0.301,0.298,0.304,64
d,num_leaves,256,0.300,0.300,0.300,256"
    )
}

#[test]
fn the_cheapest_configuration_within_noise_is_named() {
    let analysis = analysed(&from_csv(&results("leaves")));
    let found = &analysis.parts[0].cheapest[0];
    assert_close(found.noise, 0.003, 1e-9, "noise");
    assert_eq!(
        (found.best.cost, found.cheapest.cost, lightgbm::number(&found.params, "num_leaves")),
        (256.0, 16.0, 16.0)
    );
    assert_says(&findings(&analysis), "within noise of the best takes 6% of the best one's leaves");
    assert_says(&analysis.answer_text(), "num_leaves 16. It is within noise of the best, takes 6% of the leaves");
}

#[test]
fn an_imported_time_is_a_cost_and_no_score() {
    for column in ["seconds", "fit_time", "test_seconds"] {
        let part = analysed(&from_csv(&results(column))).parts.remove(0);
        assert_eq!((part.metrics.len(), part.cost()), (1, Some(Cost::Seconds)), "{column}");
    }
}
