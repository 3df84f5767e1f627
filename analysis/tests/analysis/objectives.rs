//! The metric follows the objective, and no metric's direction is guessed.

use coppice_study::file::Better;
use coppice_study::{Metric, Rows, Study, Task};

use crate::folder::Folder;
use crate::tables::{analysed, analysed_with, assert_says, from_csv, study, table};

pub fn regression(space: &str, fixed: &str) -> Study {
    study(&format!("task = 'regression'\n[space]\n{space}\n[fixed]\n{fixed}"), [(Task::Regression, 1000)])
}

/// Every result has the metrics that its objective records.
pub fn trained(study: Study) -> Folder {
    let learner = study.learner.clone();
    Folder::of_study(study, |_, dataset, params| {
        let own = learner.losses(params, dataset.task).into_iter().map(|loss| loss.metric());
        let metrics = dataset.task.metrics().iter().copied().chain(own);
        Some(metrics.flat_map(|metric| Rows::ALL.map(|rows| (metric.column(rows), Ok(0.5)))).collect())
    })
}

/// The leading metric, and the warnings.
fn ranking(folder: &Folder) -> (String, String) {
    let analysis = analysed(folder);
    (analysis.parts[0].metrics[0].name.clone(), analysis.warnings().join(" "))
}

#[test]
fn the_loss_that_every_configuration_trains_for_leads() {
    let of = |space, fixed| ranking(&trained(regression(space, fixed)));
    for (space, fixed, leading) in [
        ("max_depth = [2, 3]", "", "rmse"),
        ("max_depth = [2, 3]", "objective = 'quantile'", "pinball"),
        ("max_depth = [2, 3]", "objective = 'regression_l1'", "mae"),
        ("max_depth = [2, 3]", "objective = 'tweedie'", "tweedie_deviance"),
        ("tweedie_variance_power = [1.2, 1.7]", "objective = 'tweedie'", "poisson_deviance"),
    ] {
        assert_eq!(of(space, fixed), (leading.to_owned(), String::new()), "{fixed}");
    }
    let (leading, warnings) = of("alpha = [0.1, 0.9]", "objective = 'quantile'");
    assert_eq!(leading, "rmse");
    assert_says(&warnings, "not by the pinball loss that the models train for: its configurations set it differently");
}

#[test]
fn a_named_configuration_at_another_quantile_is_not_compared_on_the_pinball_loss() {
    let fixed = "objective = 'quantile'\n[[configurations]]\nname = 'median'\nalpha = 0.5";
    let comparisons = table(&analysed(&trained(regression("max_depth = [2]", fixed))), "comparisons.csv");
    let metrics = comparisons.column("metric").unwrap().values().flatten().map(|metric| metric.to_string());
    assert_eq!(Vec::from_iter(metrics), ["rmse", "mae", "r2"]);
}

#[test]
fn a_loss_that_older_results_lack_never_ranks_in_silence() {
    let grown = Folder::of_study(regression("max_depth = [2, 3]", "objective = 'quantile'"), |_, _, params| {
        let metrics = [Metric::Rmse].into_iter().chain(params.get("max_depth").map(|_| Metric::Pinball));
        Some(metrics.flat_map(|metric| Rows::ALL.map(|rows| (metric.column(rows), Ok(0.5)))).collect())
    });
    let mut stored = grown.clone();
    stored.results.columns.retain(|(name, _)| !name.ends_with("pinball"));
    stored.input.record.as_mut().unwrap().unrecorded_losses.clear();
    for (leading, warnings) in [&grown, &stored].map(ranking) {
        assert_eq!(leading, "rmse");
        assert_says(&warnings, "not by the pinball loss that the models train for: older releases did not record it");
    }
    let asked = analysed_with(&grown, |settings| settings.metrics = vec!["pinball".to_owned()]);
    assert_says(&asked.warnings().join(" "), "The pinball loss is missing from the results");
}

#[test]
fn a_metric_whose_name_does_not_say_which_way_is_better_is_asked_about() {
    let table = |metric: &str| from_csv(&format!("dataset,node,test_{metric}\na,defaults,0.5\n"));
    for (metric, is_higher) in [("val_acc", true), ("mlogloss", false), ("neg_log_loss", true), ("neg_auc", false)] {
        assert_eq!(analysed(&table(metric)).parts[0].metrics[0].higher_is_better, is_higher, "{metric}");
    }
    for metric in ["crps", "score", "auc_loss"] {
        assert_says(&table(metric).analyze(&Default::default()).unwrap_err().to_string(), "--better");
        let told = analysed_with(&table(metric), |settings| settings.better = Some(Better::Lower));
        assert!(!told.parts[0].metrics[0].higher_is_better);
    }
}
