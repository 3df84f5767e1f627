//! Outputs, exit statuses and help.

use coppice_study::StudyFile;

use crate::support::*;

#[test]
fn a_study_of_mixed_tasks_gets_every_metric_and_one_report() {
    let other = |name, task, target| datasets(&[name]) + &format!("task = '{task}'\ntarget = '{target}'\n");
    let study =
        datasets(&["car"]) + &other("cmc", "multiclass", "Wife_education") + &other("yeast", "regression", "mcg");
    let desk = Desk::with(&(study + SMALL_SPACE));
    assert!(desk.coppice("run study.toml").exits(0).stdout.contains("max_depth"));
    let results = desk.read("coppice-s/results.csv");
    assert!(results.starts_with(
        "dataset,repeat,node,max_depth,num_estimators,num_leaves,train_auc,test_auc,half_a_auc,half_b_auc,"
    ));
    let filled: Vec<_> =
        results.lines().step_by(9).map(|row| row.split(',').filter(|cell| !cell.is_empty()).count()).collect();
    assert_eq!(filled, [6 + 32, 6 + 16, 6 + 16, 6 + 12]);
    assert!(desk.read("coppice-s/report.html").contains("egression"));
}

#[test]
fn prepared_splits_stay_inside_the_output_folder() {
    let desk = Desk::with(
        &(datasets(&["cmc"]) + "name = '../../x'\nweight = 'Wife_age'\n" + SMALL_SPACE + "[fixed]\nmax_bins = 9"),
    );
    desk.coppice("run study.toml --prepared").exits(0);
    let folder = "coppice-s/prepared/_.._.._x/0";
    let read = |name| coppice_outputs::read_frame(&desk.path(format!("{folder}/{name}.parquet"))).unwrap();
    let (train, test) = (read("train"), read("test"));
    assert_eq!((train.rows() + test.rows(), read("train_weights").rows()), (1473, train.rows()));
    assert!(matches!(&train.columns[..], [.., (name, y)] if name == "class" && y.numbers().any(|y| y == Some(1.0))));
    let params: serde_json::Value = serde_json::from_str(&desk.read(&format!("{folder}/params.json"))).unwrap();
    assert_eq!((params["objective"].as_str(), params["max_bin"].as_u64()), (Some("binary"), Some(9)));
}

#[test]
fn a_failed_job_fails_the_command_and_the_rest_is_reported() {
    let space = "[space]\nobjective = ['regression', 'poisson']\nnum_leaves = [4, 8]";
    let desk = Desk::with(&format!("[[datasets]]\npath = 'signed.csv'\ntask = 'regression'\n{space}"));
    let rows: String = (0..200).map(|row| format!("{},{}.5\n", row % 17, row % 23 - 9)).collect();
    std::fs::write(desk.path("signed.csv"), format!("x,y\n{rows}")).unwrap();
    assert!(desk.coppice("run study.toml").exits(1).stderr.contains("so 3 results are missing"));
    assert_eq!(desk.read("coppice-s/results.csv").lines().count(), 1 + 6);
    assert!(
        desk.read("coppice-s/study.json").contains("label is negative") && desk.path("coppice-s/report.html").exists()
    );
}

#[test]
fn a_run_says_when_a_job_needs_more_memory_than_it_has() {
    let desk = Desk::with(&(datasets(&["splice"]) + SMALL_SPACE));
    assert!(desk.coppice("run study.toml --memory 21M").exits(1).stderr.contains("splice needs about"));
    assert_eq!(desk.coppice("run study.toml").exits(0).number_after("trained "), 3);
}

#[test]
fn bad_input_is_refused_before_any_work() {
    let desk = Desk::with(&(datasets(&["car"]) + "[space]\nmax_dept = [3]"));
    std::fs::write(desk.path("missing.toml"), "name = 'm'\n[[datasets]]\npath = 'a.csv'\n[[datasets]]\npath = 'b.csv'")
        .unwrap();
    let lines = [
        "run study.toml",
        "plan nothing.toml",
        "run study.toml --target y",
        "run study.toml a.csv",
        "run missing.toml",
    ];
    let errors = lines.map(|line| desk.coppice(line).exits(2).stderr.replace(EXAMPLES, "examples"));
    insta::assert_snapshot!(errors.join("\n"));
    assert!(!desk.path("coppice-s").exists() && !desk.path("coppice-m").exists());
}

#[test]
fn every_example_study_is_valid_and_has_no_warning() {
    let files = std::fs::read_dir(EXAMPLES).unwrap().map(|entry| entry.unwrap().path());
    let studies: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect();
    assert!(studies.len() >= 5);
    for path in studies {
        let file = StudyFile::parse(&std::fs::read_to_string(&path).unwrap());
        assert_eq!(file.map(|file| file.warnings), Ok(Vec::new()), "{}", path.display());
    }
}

#[test]
fn every_help_has_an_example_and_a_short_form() {
    let (desk, mut waiting, mut seen) = (Desk::with(""), vec![String::new()], 0);
    while let Some(command) = waiting.pop() {
        let help = desk.coppice(&format!("{command}--help")).exits(0).stdout;
        assert!(help.contains("\nExample"), "coppice {command}--help has no example");
        let short = desk.coppice(&format!("{command}-h")).exits(0).stdout;
        let flags = |help: &str| help.lines().filter(|line| line.starts_with("      --")).count();
        assert!(flags(&short) <= 10, "{short}");
        assert!(flags(&short) == flags(&help) || short.contains("see more with '--help'"), "{short}");
        let listed = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        waiting.extend(names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command}{name} ")));
        seen += 1;
    }
    assert!(seen > 20);
}
