//! Studies with too little in them. [`Rendered`] checks each for NaN; these check that it says what is the matter.

use coppice_learner::lightgbm;
use coppice_study::Random;
use coppice_study::file::{AnalysisSettings, Levels};
use coppice_study::results::FailedJob;

use crate::rendered::{Rendered, small_study};
use crate::synthetic::{self, bowl};

#[track_caller]
fn assert_says(html: &str, words: &str) {
    assert!(html.contains(words), "the page does not say {words:?}");
}

#[test]
fn one_dataset() {
    let report = Rendered::of(&synthetic::input(small_study(1)));
    assert_says(&report.front, "It scores a test AUC of");
    assert_says(&report.front, "When half of the test rows choose and the other half score");
    let chapters = report.front.split("<section id=\"files\">").next().unwrap();
    for words in ["median dataset", "too few", "K-means", "Kendall", "significant", "agree", "untested"] {
        assert!(!chapters.contains(words), "a report of one dataset says {words:?}");
    }
    assert!(report.pages.is_empty());
    assert!(report.files.contains_key("figures/dataset-dataset_000-auc-together.svg"));
}

#[test]
fn flat_metrics() {
    let report = Rendered::of(&synthetic::results(small_study(8), 0.0, |_, _, _| Some(0.25)));
    assert_says(&report.front, "There is no importance to show");
    let page = &report.pages["scenario-all-learning_rate-max_depth-auc"];
    assert_says(page, "The metric is the same at every level, on every dataset.");
    assert!(!page.contains("best:") && !page.contains("the best mean is"));
}

#[test]
fn missing_results() {
    let mut folder = synthetic::results(small_study(8), 0.002, |index, dataset, params| {
        bowl(index, dataset, params).filter(|_| index > 0 && lightgbm::number(params, "max_depth") != 5.0)
    });
    let (dataset, reason) = ("dataset-000".to_owned(), "the trainer ran out of memory".to_owned());
    let job = FailedJob { dataset, repeat: 0, runs: vec![String::new(); 2], attempts: 3, reason };
    folder.input.record.as_mut().unwrap().failed_jobs.push(job);
    let report = Rendered::of(&folder);
    assert_says(&report.front, &format!("Partial: {} of 512 results", folder.results.rows()));
    assert_says(&report.front, "parameters on 7 datasets");
    assert_says(&report.front, "Without results: dataset-000.");
    assert_says(&report.front, "2 runs of repeat 0 failed after 3 attempts");
    assert_says(&report.front, "the trainer ran out of memory");
    assert_says(&report.pages["dataset-dataset_000-auc"], "This dataset has no results to draw");
    assert_says(&report.pages["scenario-all-max_depth-auc"], "so there is nothing to draw");
}

#[test]
fn no_results() {
    let report = Rendered::of(&synthetic::results(small_study(3), 0.0, |_, _, _| None));
    assert_says(&report.front, "Partial: 0 of 192 results");
    assert_says(&report.front, "nothing to analyse");
}

#[test]
fn more_clusters_than_datasets() {
    let settings = AnalysisSettings { clusters: Some(9), ..AnalysisSettings::default() };
    let report = Rendered::with(&synthetic::input(small_study(3)), &settings);
    assert_says(&report.front, "gave 3 clusters");
    assert!(report.analysis.notes.iter().any(|note| note.contains("cluster") && report.front.contains(note)));
    assert_says(&report.pages["scenario-3-max_depth-auc"], "Too few datasets");
}

#[test]
fn a_bare_table_from_another_tool() {
    let report = Rendered::of(&synthetic::Folder::from(
        "dataset,node,kernel,test_F1,test_f1\n\
         a,kernel,<b>,0.5,1e200\na,kernel,rbf,0.6,-1e200\nb,kernel,<b>,0.7,1e-200\nb,kernel,rbf,0.9,\n",
    ));
    assert_says(&report.front, "There are no clusters");
    assert_says(&report.files["figures/effects-f1.svg"], ">&lt;b&gt;</text>");
    assert!(report.pages.contains_key("scenario-all-kernel-f1_2"));
}

#[test]
fn a_table_of_defaults_alone() {
    let report = Rendered::of(&synthetic::Folder::from("dataset,node,test_auc\na,defaults,0.5\nb,defaults,0.7\n"));
    assert_says(&report.front, "The results vary no parameter");
}

#[test]
fn any_holes_with_any_settings() {
    let mut random = Random::new(7, "holes");
    for round in 0..16 {
        let (kept, salt) = (random.unit(), random.bits());
        let mut study = small_study(1 + random.below(9));
        for dataset in study.datasets.iter_mut().skip(1).step_by(2) {
            dataset.space[round % 3].values.remove(random.below(3));
        }
        let folder = synthetic::results(study, 0.002 * (round % 2) as f64, |index, dataset, params| {
            bowl(index, dataset, params).filter(|_| Random::new(salt, &format!("{index} {params}")).unit() < kept)
        });
        let settings = AnalysisSettings {
            clusters: Some(1 + random.below(4)),
            levels: if round % 4 < 2 { Levels::Position } else { Levels::Value },
            clip: 0.2 * random.below(3) as f64,
            exclude: Vec::from_iter((round % 5 == 1).then(|| "dataset-000".to_owned())),
            ..AnalysisSettings::default()
        };
        let report = Rendered::with(&folder, &settings);
        assert_says(&report.front, "Partial: ");
    }
}
