//! The edges. The worker's tests compare every metric with scikit-learn on real models.

use coppice_study::{Loss, Part, Scores, Split, Task, metrics};

fn score(task: Task, labels: &[f64], predictions: &[f64]) -> Scores {
    let part = Part { values: vec![0.0; labels.len()], labels: labels.to_vec(), weights: None, queries: None };
    let classes = [2, 3, 0][task as usize];
    let split = Split {
        task,
        classes,
        features: 1,
        categorical: vec![],
        train: part.clone(),
        valid: None,
        test: part,
        half_a_rows: 2,
    };
    metrics::score(&split, &[], predictions, predictions)
}

/// The expected values are from scikit-learn 1.9, and for the last three from LightGBM, which rounds labels to `f32`.
#[test]
fn the_objectives_losses_equal_the_references() {
    let (predicted, weights) = ([0.4, 1.5, 2.0, 0.5, 4.5, 3.0], vec![1.0, 2.0, 0.5, 1.0, 3.0, 0.25]);
    let measure = |loss: Loss, shift: f64| {
        let labels = [0.0, 1.0, 3.0, 0.5, 7.0, 2.0].map(|label| label + shift).into();
        let part = Part { labels, weights: Some(weights.clone()), ..Part::default() };
        metrics::Predicted::new(Task::Regression, &part, &predicted, 0).loss(loss)[0]
    };
    for (loss, shift, expected) in [
        (Loss::Pinball { quantile: 0.9 }, 0.0, 0.9503225806451613),
        (Loss::Poisson, 0.0, 0.6511026296133313),
        (Loss::Tweedie { power: 1.0 }, 0.0, 0.6511026296133313),
        (Loss::Tweedie { power: 1.3 }, 0.0, 0.5493093673531037),
        (Loss::Gamma, 1.0, 0.6031140153712296),
        (Loss::Relative, 0.0, 0.3565284178187404),
        (Loss::Huber { threshold: 0.9 }, 0.0, 0.8046774193548387),
        (Loss::Fair { threshold: 2.0 }, 0.0, 0.7532912830180729),
    ] {
        let found = measure(loss, shift).unwrap();
        assert!((found - expected).abs() < 1e-14, "{loss:?} is {found}");
    }
    assert_eq!(measure(Loss::Gamma, 0.0), Err("the gamma deviance needs targets above 0"));
    assert_eq!(measure(Loss::Poisson, -1.0), Err("a deviance needs targets of 0 or more"));
}

#[test]
fn ties_count_one_half() {
    let scores = score(Task::Binary, &[0.0, 1.0, 0.0, 1.0], &[0.2, 0.2, 0.1, 0.9]);
    assert_eq!([&scores["test_auc"], &scores["half_a_auc"], &scores["half_b_auc"]], [&Ok(0.875), &Ok(0.5), &Ok(1.0)]);
}

#[test]
fn log_loss_is_clipped() {
    let loss = score(Task::Binary, &[1.0, 1.0], &[0.0, 0.0])["test_logloss"].clone().unwrap();
    assert!((loss - 15.0 * 10f64.ln()).abs() < 1e-12);
}

#[test]
fn an_undefined_metric_is_missing_with_its_reason() {
    let reason = |scores: Scores, name: &str| scores[name].clone().unwrap_err();
    assert!(reason(score(Task::Binary, &[0.0, 0.0, 1.0], &[0.1, 0.2, 0.3]), "half_a_auc").contains("one class"));
    assert!(reason(score(Task::Binary, &[0.0, 1.0], &[0.1, 0.2]), "half_b_brier").contains("no rows"));
    assert!(reason(score(Task::Regression, &[0.1; 3], &[0.1, 0.2, 0.3]), "test_r2").contains("does not vary"));
    assert!(reason(score(Task::Regression, &[1.0, 2.0], &[f64::NAN, 0.2]), "test_mae").contains("not finite"));
    assert!(reason(score(Task::Regression, &[1e300, 2.0], &[0.0, 0.2]), "test_rmse").contains("too large"));
}

#[test]
fn multiclass_auc_averages_over_the_classes_that_are_there() {
    let scores = score(Task::Multiclass, &[0.0, 1.0], &[0.6, 0.3, 0.1, 0.2, 0.3, 0.5]);
    assert_eq!([&scores["test_auc"], &scores["test_accuracy"]], [&Ok(1.0), &Ok(0.5)]);
}
