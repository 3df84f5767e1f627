//! Analysing an output folder again.

use std::path::Path;

use crate::{OUTPUT, Place};

const LEDGER: &str = ".coppice-files";

fn only(names: &[&str]) -> Place {
    Place::with(|path| names.iter().any(|name| path == Path::new(name)))
}

#[test]
fn analysing_either_results_file_gives_the_runs_own_files_byte_for_byte() {
    for results in ["results.csv", "results.parquet"] {
        let place = only(&[results, "datasets.csv", "study.json", "study.toml", "costs.csv"]);
        let printed = place.succeed(&["analyze", "out"]);
        assert_eq!(printed, place.read("out/answer.txt"));
        let files = place.files("out");
        let is_left_out =
            |path: &Path| path == LEDGER || path.file_stem().is_some_and(|stem| stem == "results") && path != results;
        for (path, contents) in OUTPUT.iter().filter(|(path, _)| !is_left_out(path)) {
            assert!(files.get(path) == Some(contents), "{} differs, from {results}", path.display());
        }
        assert_eq!(files.len() + 1, OUTPUT.len());
    }
}

#[test]
fn the_tables_start_with_the_promised_columns_and_names_stay_text() {
    let place = Place::with(|_| true);
    let headers = [
        ("clusters.csv", "dataset,cluster,"),
        ("importance.csv", "dataset,metric,parameters,value,"),
        ("tunability.csv", "dataset,metric,parameters,value,held_out,"),
        (
            "scenarios.csv",
            "cluster,node,metric,datasets,levels,mean,shapiro_p,levene_p,anova_p,kruskal_h,kruskal_p,significant,\
             permutation_p,permutation_p_holm,consistent,kendall_w,median_range,note,",
        ),
    ];
    headers.iter().for_each(|(file, header)| assert!(place.read(&format!("out/{file}")).starts_with(header), "{file}"));
    assert_eq!(place.read("out/scenarios.csv").lines().count(), 1 + 3 * 7 * 3);
    for (path, contents) in
        OUTPUT.iter().filter(|(path, _)| path.extension().is_some_and(|extension| extension == "csv"))
    {
        let mut reader = csv::Reader::from_reader(&contents[..]);
        assert!(reader.records().all(|row| row.unwrap().iter().all(|cell| !cell.starts_with('='))), "{path:?}");
    }
    assert!(place.read("out/clusters.csv").contains("\n'=1+1,") && place.read("out/clusters.csv").contains("\n007,"));
    assert!(place.read("out/findings.txt").contains("`exclude` names \"gone\""));
}

#[test]
fn the_results_alone_give_the_group_all() {
    let place = only(&["results.csv"]);
    place.succeed(&["analyze", "out"]);
    let scenarios = place.read("out/scenarios.csv");
    assert_eq!(scenarios.lines().skip(1).filter(|line| line.starts_with("all,")).count(), 7 * 4);
    assert_eq!(scenarios.lines().count(), 1 + 7 * 4);
}

#[test]
fn another_analysis_removes_only_what_an_earlier_one_wrote() {
    let place = Place::with(|_| true);
    place.write("out/figures/mine.svg", "mine");
    place.write("victim", place.read("out/answer.txt"));
    let ledger = place.read(&format!("out/{LEDGER}"));
    let hash = ledger.lines().find_map(|line| line.strip_suffix("  answer.txt")).unwrap();
    place.write(&format!("out/{LEDGER}"), format!("{ledger}{hash}  ../victim\n"));
    let flags = ["--clusters", "1", "--metrics", "brier", "--levels", "value", "--clip", "0", "--exclude", "=1+1"];
    place.succeed(&[&["analyze", "out", "--conover", "all:max_depth+extra_trees:brier"], &flags[..]].concat());
    let matrix = place.read("out/tables/conover-all-extra_trees+max_depth-brier.csv");
    assert!(
        matrix.starts_with("level,\"false, 2\",\"false, 5\",\"true, 2\",\"true, 5\"\n\"false, 2\",1.0,"),
        "{matrix}"
    );
    assert!(place.read("out/scenarios.csv").contains("\nall,max_depth,brier,4,2,"));
    assert!(place.files("out").len() < OUTPUT.len());

    place.succeed(&["analyze", "out"]);
    let mut files = place.files("out");
    assert_eq!(files.remove(Path::new("figures/mine.svg")).unwrap(), b"mine");
    assert!(files == *OUTPUT && place.path("victim").exists());
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_that_leaves_the_folder() {
    let place = only(&["results.csv"]);
    place.write("elsewhere/kept", "");
    std::os::unix::fs::symlink(place.path("elsewhere"), place.path("out/tables")).unwrap();
    let (status, _, stderr) = place.run(&["analyze", "out"]);
    assert!(status == Some(1) && stderr.contains("leads out of"), "{stderr}");
    assert_eq!(place.files("elsewhere").len(), 1);
}

#[test]
fn bad_input_is_refused_and_nothing_is_overwritten() {
    let place = Place::with(|_| true);
    let cases: [(&[&str], &str); 8] = [
        (&["--exclude", "plane"], "no dataset \"plane\"; did you mean \"plain\"?"),
        (&["--metrics", "log_loss"], "did you mean \"logloss\"?"),
        (&["--clip", "5"], "at least 0 and below 0.5"),
        (&["--clusters", "0"], "1 or more"),
        (&["--levels", "rank"], "position, value"),
        (&["--conover", "max_depth"], "needs CLUSTER:NODE:METRIC"),
        (&["--conover", "9:max_depth:auc"], "no cluster \"9\""),
        (&["--conover", "all:defaults:auc"], "varies nothing"),
    ];
    for (flags, cause) in cases {
        place.refuse(&[&["analyze", "out", "--clustering", "hierarchical"], flags].concat(), cause);
    }
    assert!(place.files("out") == *OUTPUT);
    place.refuse(&["analyze", "absent"], "absent is not a folder");
    place.refuse(&["analyze", "."], "has no results.csv or results.parquet");
    place.write("out/study.json", "{\"format\": 99}");
    place.refuse(&["analyze", "out"], "upgrade Coppice");
    place.write("out/results.csv", "dataset,node\nd");
    place.refuse(&["analyze", "out"], "results.csv: line 2 has 1 fields");
}
