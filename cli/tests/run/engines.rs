//! The two engines give one result, and users need not take that on trust.

use std::fs;
use std::process::Command;

use crate::support::*;

const SAMPLING: &str = "[fixed]\nbagging_fraction = 0.8\nbagging_freq = 1\nfeature_fraction = 0.7\n";

#[test]
fn a_study_begun_on_one_engine_finishes_on_the_other() {
    for (first, second) in [("grower", "lightgbm"), ("lightgbm", "grower-portable")] {
        let data = datasets(&["car", "yeast"]) + SAMPLING;
        let desk = Desk::with(&(data.clone() + "[space]\nmax_depth = [3]\nnum_estimators = [10]\n"));
        desk.coppice(&format!("run study.toml --engine {first}")).exits(0);
        desk.edit(&(data + SMALL_SPACE));
        assert_eq!(desk.coppice(&format!("run study.toml --engine {second}")).exits(0).number_after("of which "), 8);
        desk.assert_equal_to_a_fresh_run();
    }
}

#[test]
fn an_unknown_engine_is_refused_with_the_known_ones() {
    let stderr = Desk::with("").coppice("run study.toml --engine xgboost").exits(2).stderr;
    assert!(stderr.contains("grower-portable, lightgbm"), "{stderr}");
}

#[test]
fn plan_names_the_engine_and_what_rules_the_grower_out() {
    let desk = Desk::with(&(datasets(&["car"]) + SMALL_SPACE + SAMPLING));
    assert!(desk.coppice("plan study.toml").exits(0).stdout.contains("The grower will train every run"));
    assert!(desk.coppice("plan study.toml --engine lightgbm").exits(0).stdout.contains("LightGBM itself will train,"));
    desk.edit(&(datasets(&["car"]) + SMALL_SPACE + "path_smooth = [0, 2]\n"));
    assert!(desk.coppice("plan study.toml").exits(0).stdout.contains("will train the runs with `path_smooth`"));
    let plan: serde_json::Value = serde_json::from_str(&desk.coppice("plan study.toml --json").stdout).unwrap();
    assert_eq!(plan["datasets"][0]["engine"], "lightgbm");
    assert_eq!(plan["datasets"][0]["grower_ruled_out_by"], serde_json::json!(["path_smooth"]));
}

#[test]
fn verify_confirms_a_study_and_notices_one_changed_digit() {
    let named = "[[configurations]]\nname = 'ours'\nnum_leaves = 5\n";
    let desk =
        Desk::with(&(datasets(&["car", "yeast"]) + SMALL_SPACE + "extra_trees = [false, true]\n" + SAMPLING + named));
    desk.coppice("run study.toml").exits(0);
    let stdout = desk.coppice("verify coppice-s --sample 1000").exits(0).stdout;
    assert!(stdout.contains("56 results drawn from 56: plain LightGBM 4.7.0 gives the same bits"), "{stdout}");
    assert!(desk.coppice("verify coppice-s --sample 3 --seed 5").exits(0).stdout.contains("3 results drawn from 56"));

    let results = desk.read("coppice-s/results.csv");
    let (rest, last_cell) = results.trim_end().rsplit_once(',').unwrap();
    let changed = last_cell.parse::<f64>().unwrap().next_down();
    fs::write(desk.path("coppice-s/results.csv"), format!("{rest},{changed}\n")).unwrap();
    let ran = desk.coppice("verify coppice-s --sample 1000").exits(1);
    assert!(
        ran.stdout.contains(&format!("is {changed} in results.csv, and {last_cell} when trained alone")),
        "{}",
        ran.stdout
    );
    assert!(ran.stderr.contains("gives other numbers for 1."), "{}", ran.stderr);

    fs::remove_file(desk.path("coppice-s/coppice.db")).unwrap();
    assert!(desk.coppice("verify coppice-s").exits(2).stderr.contains("--coordinator or --database-url"));
    assert!(desk.coppice("verify study.toml").exits(2).stderr.contains("name an output folder"));
}

#[test]
fn verify_holds_early_stopping_to_lightgbm() {
    let space = "[space]\nlearning_rate = [0.2, 0.5]\n[fixed]\nnum_estimators = 300\nearly_stopping_round = 5\n";
    let desk = Desk::with(&(datasets(&["yeast"]) + space));
    desk.coppice("run study.toml").exits(0);
    desk.coppice("verify coppice-s").exits(0);
}

/// LightGBM takes `exp` from the C library and the grower mostly does not, so a faulty one parts them.
#[cfg(target_os = "linux")]
#[test]
fn a_worker_whose_engines_differ_says_so_and_trains_on_lightgbm() {
    let desk = Desk::with(&(datasets(&["car"]) + SMALL_SPACE));
    let source = "double expm1(double); double exp(double x) { return (expm1(x) + 1) * 1.00001; }";
    fs::write(desk.path("faulty.c"), source).unwrap();
    let compile = ["-shared", "-fPIC", "-fno-builtin", "-o", "faulty.so", "faulty.c", "-lm"];
    assert!(Command::new("cc").args(compile).current_dir(desk.path("")).status().unwrap().success());
    let run = |line: &str| {
        let output = desk.command(line).env("LD_PRELOAD", desk.path("faulty.so")).output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    let stderr = run("run study.toml --out checked");
    assert!(
        stderr.contains("failed its checkup on this machine") && stderr.contains("training on LightGBM"),
        "{stderr}"
    );
    assert!(!run("run study.toml --out asked --engine lightgbm").contains("checkup"));
    assert!(desk.read("checked/results.csv") == desk.read("asked/results.csv"));
    assert!(!desk.coppice("run study.toml").exits(0).stderr.contains("checkup"));
}
