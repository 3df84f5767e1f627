//! `coppice compare`, and `coppice analyze` of other tools' trials.

use std::path::Path;

use crate::Place;

/// Optuna 5.1's `trials_dataframe().to_csv()` for 80 decision trees, of which one failed and three were pruned.
const OPTUNA: &str = include_str!("optuna.csv");

#[test]
fn two_folders_are_compared_and_neither_is_written_to() {
    let place = Place::with(|path| !path.starts_with("figures"));
    for (path, contents) in place.files("out") {
        place.write(&format!("copy/{}", path.display()), contents);
    }
    let before = place.files("out");
    place.refuse(&["compare", "out", "copy", "--out", "out"], "holds a study");
    place.refuse(&["compare", "out"], "two or more studies");
    place.refuse(&["compare", "out", "copy", "--metric", "rmse"], "no test scores for rmse");
    let answer = place.succeed(&["compare", "out", "copy", "--out", "both", "--fits", "5"]);
    assert!(answer.starts_with("With 5 fits each, out has the same AUC as copy on every dataset."), "{answer}");
    assert!(place.files("out") == before);
    assert!(place.read("both/by_dataset.csv").contains("\nfits,'=1+1,out,auc,0."));
    assert!(place.path("both/figures/against-time.pdf").exists());

    place.write("scores.csv", "name;old;new\n007;0,5;0,75\nb;0,25;0,5\n");
    place.refuse(&["compare", "scores.csv"], "--better");
    place.succeed(&["compare", "scores.csv", "--better", "lower", "--out", "both"]);
    assert!(place.read("both/ranks.csv").contains("\ngiven,old,1.0,0.375,0.0,"));
    assert!(!place.files("both").contains_key(Path::new("curves.csv")));
}

#[test]
fn optunas_trials_give_its_best_trial_and_no_setting_that_was_not_tried() {
    let place = Place::empty();
    place.write("trials.csv", OPTUNA);
    place.refuse(&["analyze", "trials.csv", "--out", "out"], "--better higher or --better lower");
    let answer = place.succeed(&["analyze", "trials.csv", "--out", "out", "--better", "lower"]);
    assert!(answer.starts_with("Over 76 trials, min_samples_leaf explains the most"), "{answer}");
    let best = r#"{"max_depth": 7, "max_features": 0.8567275385941602, "min_samples_leaf": 16, "splitter": "random"}"#;
    assert!(answer.contains("The lowest value is 60.25") && answer.contains(best), "{answer}");
    for name in ["report.html", "findings.txt", "best.csv"] {
        let text = place.read(&format!("out/{name}")).to_lowercase();
        assert!(!text.contains("lightgbm") && !text.contains("num_leaves"), "{name}");
    }
    place.write("folder/results.csv", OPTUNA);
    assert_eq!(place.succeed(&["analyze", "folder", "--better", "lower"]), answer);
}

#[test]
fn ray_tunes_columns_are_told_apart() {
    let mut table =
        ",mean_loss,accuracy,timestamp,checkpoint_dir_name,done,training_iteration,trial_id,time_total_s,pid,\
                     config/eta,config/booster,logdir\n"
            .to_owned();
    for trial in 0..40 {
        let (eta, booster) = (f64::from(trial * 7 % 40 + 1) / 41.0, ["dart", "gbtree"][trial as usize % 2]);
        table +=
            &format!("{trial},{eta},{},170000{trial},,False,1,a_{trial},2.{trial},{trial},{eta},{booster},a\n", -eta);
    }
    let place = Place::empty();
    place.write("ray.csv", table);
    place.refuse(&["analyze", "ray.csv", "--out", "out"], "mean_loss and accuracy");
    // An accuracy below zero was negated so that it could be minimised, or else so that it could be maximised.
    place.refuse(&["analyze", "ray.csv", "--out", "out", "--metric", "accuracy"], "--better");
    let answer = place.succeed(&["analyze", "ray.csv", "--out", "out", "--metric", "mean_loss"]);
    assert!(
        answer.contains("eta explains the most")
            && answer.contains(r#"{"eta": 0.024390243902439025, "booster": "dart"}"#),
        "{answer}"
    );
}
