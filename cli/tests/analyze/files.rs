//! No command destroys a file that Coppice did not write, and a model's folder is whole or refused.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use coppice_outputs::names::{ANALYSIS_FILES, TABLES};

use crate::{OUTPUT, Place, rows};

const NOT_OURS: &str = "Coppice did not write";
const STUDY: &str = "name = 's'\n[[datasets]]\npath = 'rows.csv'\n[space]\nmax_depth = [2, 3]";
const FIT: [&str; 7] = ["recommend", "rows.csv", "--fit", "--time-budget", "0.001", "--out", "model"];
const PREDICT: [&str; 4] = ["predict", "model", "rows.csv", "--out"];

fn with_study() -> Place {
    let place = Place::empty();
    place.write("rows.csv", rows(200));
    place.write("study.toml", STUDY);
    place
}

fn with_model() -> Place {
    let place = with_study();
    place.succeed(&FIT);
    place
}

fn predicting_to(out: &str) -> Vec<&str> {
    [&PREDICT[..], &[out]].concat()
}

/// `$0` is the binary. Returns the exit status and stdout.
fn shell(place: &Place, script: &str) -> (Option<i32>, String) {
    let mut command = Command::new("sh");
    let ran = command.args(["-c", script, env!("CARGO_BIN_EXE_coppice")]).current_dir(place.path("")).output().unwrap();
    (ran.status.code(), String::from_utf8(ran.stdout).unwrap())
}

#[test]
fn every_file_beside_the_results_is_checked_before_a_run() {
    let names = OUTPUT.keys().filter_map(|path| path.to_str()).filter(|name| !name.contains('/'));
    // A study file of the user's stays as it is, and stops no run.
    for name in names.filter(|&name| !name.starts_with('.') && name != "study.toml") {
        assert!(TABLES.contains(&name) || ANALYSIS_FILES.contains(&name), "add {name} to outputs/src/names.rs");
    }
}

#[test]
fn a_run_is_refused_before_it_starts_if_a_users_file_is_in_the_way() {
    for name in ["results.csv", "study.json", "best.csv", "report.html"] {
        let place = with_study();
        for name in [name, ".scratch/notes", ".lock", ".prepared.json"] {
            place.write(name, rows(200));
        }
        let before = place.files("");
        place.refuse(&["run", "study.toml", "--out", "."], NOT_OURS);
        assert!(place.files("") == before, "{name}");
    }
}

#[test]
fn a_run_shares_a_folder_with_the_users_files_and_keeps_their_changes() {
    let place = with_study();
    let users = [".scratch/notes", ".lock", ".prepared.json", "figures/mine.svg"];
    users.iter().for_each(|name| place.write(name, "mine"));
    place.refuse(&["run", "rows.csv", "--target", "absent", "--out", "."], "absent");
    let run = ["run", "study.toml", "--out", "."];
    place.succeed(&run);
    fs::set_permissions(place.path("results.csv"), Permissions::from_mode(0o600)).unwrap();
    place.succeed(&run);
    assert_eq!(place.path("results.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(users.iter().all(|name| place.read(name) == "mine"));

    place.write("answer.txt", place.read("answer.txt") + "My notes.");
    place.refuse(&run, "answer.txt");
    place.refuse(&["analyze", "."], "answer.txt");
    assert!(place.read("answer.txt").ends_with("My notes."));
}

#[test]
fn an_analysis_writes_nothing_if_a_users_file_is_in_the_way() {
    let place = Place::with(|path| path == Path::new("results.csv"));
    place.write("out/report.html", "mine");
    place.write("notes.json", "{}");
    let before = place.files("");
    place.refuse(&["analyze", "out"], NOT_OURS);
    place.refuse(&["analyze", "out", "--summary", "notes.json"], "notes.json");
    assert!(place.files("") == before);
}

#[test]
fn a_users_file_with_the_same_contents_stays_theirs() {
    let place = Place::with(|path| TABLES.iter().chain(&["findings.txt"]).any(|name| path == Path::new(name)));
    place.succeed(&["analyze", "out"]);
    place.refuse(&["analyze", "out", "--metrics", "brier"], "findings.txt, which Coppice did not write");
}

#[test]
fn a_study_that_was_kept_is_listed_and_exported_from_its_folder() {
    let place = with_study();
    place.succeed(&["run", "study.toml", "--out", "out"]);
    let first = place.read("out/results.csv");
    place.write("study.toml", STUDY.replace("[2, 3]", "[4, 5]"));
    let (_, _, said) = place.run(&["run", "study.toml", "--out", "out"]);
    assert!(said.contains("coppice export s.1 --from out --out DIR"), "{said}");
    assert!(place.succeed(&["list", "--from", "out"]).contains("\ns.1 "));
    place.succeed(&["export", "s.1", "--from", "out", "--out", "first"]);
    assert!(place.read("first/results.csv") == first && place.path("first/report.html").exists());

    place.write("mine/results.csv", "mine");
    place.refuse(&["export", "s.1", "--from", "out/coppice.db", "--out", "mine"], NOT_OURS);
    place.refuse(&["list", "--from", "first"], "has no coppice.db");
    assert!(place.files("mine").len() == 1 && !place.path("first/coppice.db").exists());
}

#[test]
fn a_fit_is_refused_before_it_starts_if_a_users_file_is_in_the_way() {
    let place = with_study();
    place.write("model/params.json", "mine");
    let (status, _, said) = place.run(&FIT);
    assert!(status == Some(2) && said.contains(NOT_OURS) && !said.contains("Cross-validating"), "{said}");
    assert!(place.read("model/params.json") == "mine" && place.files("model").len() == 1);
}

#[test]
fn a_model_is_whole_or_refused() {
    let place = with_model();
    let (first, predictions) = (place.files("model"), place.succeed(&predicting_to("-")));
    let refit = format!("{} --drop a", FIT.join(" "));
    // A limit on the size of files stands in for the full disk. The small files fit, and the model does not.
    assert_eq!(shell(&place, &format!("trap '' XFSZ; ulimit -f 8; \"$0\" {refit}")).0, Some(1));
    assert!(place.files("model") == first);

    place.succeed(&Vec::from_iter(refit.split(' ')));
    let refitted = place.succeed(&predicting_to("-"));
    assert_ne!(refitted, predictions);
    let second = place.files("model");
    let changed = Vec::from_iter(first.iter().filter(|(name, old)| second.get(*name) != Some(old)));
    assert!(changed.len() >= 6);
    for (name, old) in changed {
        let path = format!("model/{}", name.display());
        place.write(&path, old);
        // These only describe the model.
        if ["model.html", "scores.json", "out-of-fold.csv"].iter().any(|page| name.ends_with(page)) {
            assert_eq!(place.succeed(&predicting_to("-")), refitted);
        } else {
            place.refuse(&predicting_to("-"), "is not a whole model");
        }
        place.write(&path, &second[name]);
    }
}

#[test]
fn predictions_replace_only_earlier_predictions() {
    let place = with_model();
    place.write("train.csv", rows(50));
    symlink("rows.csv", place.path("link.csv")).unwrap();
    let before = place.files("");
    place.refuse(&predicting_to("model/model.txt"), NOT_OURS);
    place.refuse(&predicting_to("train.csv"), NOT_OURS);
    place.refuse(&predicting_to("link.csv"), "would be lost");
    assert!(place.files("") == before);
    for out in ["p.csv", "p.csv", "p.parquet", "p.parquet"] {
        place.succeed(&predicting_to(out));
    }
}

#[test]
fn out_writes_through_links_pipes_and_devices_and_keeps_a_mode() {
    let place = with_model();
    let predictions = place.succeed(&predicting_to("-"));
    assert_eq!(predictions.lines().count(), 201);
    symlink("real.csv", place.path("link.csv")).unwrap();
    place.succeed(&predicting_to("link.csv"));
    fs::set_permissions(place.path("real.csv"), Permissions::from_mode(0o640)).unwrap();
    place.succeed(&predicting_to("link.csv"));
    assert!(place.path("link.csv").is_symlink() && place.read("real.csv") == predictions);
    assert_eq!(place.path("real.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let predict = format!("\"$0\" {}", PREDICT.join(" "));
    let through_pipe = shell(&place, &format!("mkfifo pipe; {predict} pipe & cat pipe; wait $! && test -p pipe"));
    assert_eq!(through_pipe, (Some(0), predictions.clone()));
    let appended = shell(&place, &format!("echo first >log; {predict} /dev/stdout >>log && cat log"));
    assert_eq!(appended, (Some(0), format!("first\n{predictions}")));
    assert_eq!(shell(&place, &format!("{predict} /dev/stdout")), (Some(0), predictions));
}

#[test]
fn what_a_killed_command_leaves_is_visible_and_goes_with_the_next() {
    let place = with_model();
    let before = place.files("");
    // Past the limit on the size of files, the system kills it in the middle of writing.
    let killed = shell(&place, &format!("ulimit -c 0; ulimit -f 1; exec \"$0\" {} p.csv", PREDICT.join(" ")));
    let new_files = || Vec::from_iter(place.files("").into_keys().filter(|name| !before.contains_key(name)));
    assert_eq!(killed.0, None);
    assert!(matches!(&new_files()[..], [left] if left.to_string_lossy().starts_with("coppice.partial.")));
    place.succeed(&predicting_to("p.csv"));
    assert_eq!(new_files(), [Path::new("p.csv")]);
}
