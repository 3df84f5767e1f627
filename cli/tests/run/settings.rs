//! Settings that cannot work are caught before any training.

use crate::support::*;

/// The dataset has six features, all of them categorical.
fn desk(top: &str, settings: &str) -> Desk {
    Desk::with(&format!("{top}\n{}{settings}\n", datasets(&["car"])))
}

#[test]
fn settings_that_lightgbm_cannot_train_are_refused_by_plan_and_by_run() {
    let cases = [
        ("", "[fixed]\nboosting = 'rf'", "`boosting = \"rf\"` needs sampling"),
        ("", "[space]\nboosting = ['gbdt', 'rf']\nfeature_fraction = [0.5]", "in the node boosting: `boosting"),
        ("", "[fixed]\nmonotone_constraints = [1, 1]", "`monotone_constraints` has 2 values for 6 features"),
        ("native_categorical = true", "[fixed]\nmonotone_constraints = [0, 1, 0, 0, 0, 0]", "feature 1 (counting"),
        ("", "[fixed]\nuse_quantized_grad = true\nnum_grad_quant_bins = 128", "must be from 2 to 127"),
        ("", "[fixed]\nuse_quantized_grad = true\nnum_grad_quant_bins = 1", "must be from 2 to 127"),
        ("", "[[configurations]]\nname = 'a'\nis_unbalance = true\nscale_pos_weight = 2", "set only one"),
    ];
    for (top, settings, cause) in cases {
        for command in ["plan", "run"] {
            let stderr = desk(top, settings).coppice(&format!("{command} study.toml")).exits(2).stderr;
            assert!(stderr.contains(cause), "{stderr}");
        }
    }
}

#[test]
fn settings_that_change_nothing_get_a_warning() {
    let warnings = |top: &str, fixed: &str| {
        let stderr = desk(top, &format!("[space]\nnum_estimators = [3]\n[fixed]\n{fixed}"))
            .coppice("plan study.toml")
            .exits(0)
            .stderr;
        Vec::from_iter(stderr.lines().filter(|line| line.contains("changes nothing")).map(str::to_owned)).join("\n")
    };
    let cases = [
        ("cat_smooth = 1", "`cat_smooth` changes nothing: it needs a categorical feature"),
        ("objective = 'cross_entropy'\nscale_pos_weight = 2", "`scale_pos_weight` changes nothing"),
        ("boosting = 'rf'\nfeature_fraction = 0.5\nlearning_rate = 0.3", "`learning_rate` changes nothing"),
        ("seed = 3", "`seed` changes nothing"),
        ("interaction_constraints = [0, 1]", "ignores a flat list"),
    ];
    for (fixed, warning) in cases {
        assert!(warnings("", fixed).contains(warning), "{fixed}");
    }
    let in_effect = "cat_smooth = 1\nseed = 3\nfeature_fraction = 0.5\ninteraction_constraints = [[0, 1], [2]]";
    assert_eq!(warnings("native_categorical = true", in_effect), "");
}
