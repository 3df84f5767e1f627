//! What the report holds, and that it shows the analysis's own numbers.

use coppice_analysis::Verdict;
use coppice_learner::lightgbm;
use coppice_study::file::AnalysisSettings;
use coppice_study::{Space, Task};

use crate::rendered::{Rendered, between, small_study};
use crate::synthetic;

#[test]
fn the_same_input_gives_the_same_bytes() {
    let render = || {
        let folder = synthetic::input(small_study(9));
        coppice_report::render(&folder.input, &folder.analyze(&Default::default()).unwrap())
    };
    assert!(render() == render());
}

#[test]
fn every_figure_and_table_of_the_thesis_has_its_file() {
    let report = Rendered::in_clusters(&synthetic::input(small_study(8)));
    let figures = "sizes feature-types cardinality skewness search-space tree map dendrogram ridgeline-num_rows \
                   dataset-dataset_000-auc-curves dataset-dataset_000-auc-pairs dataset-dataset_000-auc-together \
                   scenario-all-max_depth-auc-deltas scenario-all-max_depth-auc-model scenario-all-max_depth-auc-qq \
                   scenario-all-max_depth-auc-conover effects-auc effects-by-cluster-auc effect-sizes-auc \
                   importance-auc tunability-auc shapley-auc interaction-auc tuning-ranges-auc worth-by-cluster-auc \
                   regret-auc ranking-auc around-auc";
    let tables = "clusters datasets scenario-all-max_depth-auc thesis-verdicts thesis-by-size thesis-by-cluster \
                  thesis-by-metric p-values-all p-values-2 verdicts worth-auc portfolio-auc evidence-auc ranking-auc";
    let figures = figures.split(' ').map(|name| format!("figures/{name}.svg"));
    for path in figures.chain(tables.split(' ').map(|name| format!("tables/{name}.tex"))) {
        assert!(report.files.contains_key(&path), "there is no {path}");
    }
    for figure in report.files.keys().filter_map(|path| path.strip_suffix(".svg")) {
        let pdf = String::from_utf8_lossy(&report.pdfs[&format!("{figure}.pdf")]);
        assert!(pdf.starts_with("%PDF-1.4") && pdf.contains("/MediaBox [0 0 240 "), "{figure}");
        let fonts = pdf.matches("/Subtype /Type0").count();
        assert!(fonts > 0 && fonts == pdf.matches("/FontFile2").count(), "{figure}");
    }
    for (path, _) in report.analysis.tables() {
        assert!(report.front.contains(&format!("href=\"{path}\"")), "nothing links to {path}");
    }
}

#[test]
fn the_report_has_every_finding_and_its_grids_show_each_verdict() {
    let report = Rendered::in_clusters(&synthetic::input(small_study(12)));
    let answers = between(&report.front, "<section id=\"findings\">", "</section>").next().unwrap();
    let answers = answers.replace("<var>", "").replace("</var>", "");
    for finding in report.analysis.findings() {
        assert!(answers.contains(&maud::html! { (finding.text) }.0), "{finding:?} is not among the answers");
    }
    let part = &report.analysis.parts[0];
    assert!(part.scenarios.iter().any(|scenario| scenario.agreement == Verdict::Agree));
    assert!(part.scenarios.iter().any(|scenario| scenario.agreement == Verdict::TooFewDatasets));
    let disagreements =
        part.scenarios.iter().filter(|scenario| scenario.significant != (scenario.agreement == Verdict::Agree));
    assert!(report.front.contains(&format!("The two methods disagree on {} scenarios", disagreements.count())));
    for scenario in &part.scenarios {
        let (group, node) = (&part.groups[scenario.group].name, part.nodes[scenario.node].name.replace('+', "-"));
        let link = format!("href=\"#scenario-{group}-{node}-{}\">", part.metrics[scenario.metric].name);
        let is_in_a_grid = |cell: &&str| cell.starts_with(['●', '○', '?', '✓', '×', '≠', '–']);
        let cells: Vec<_> = between(&report.front, &link, "<").filter(is_in_a_grid).collect();
        assert_eq!(cells[0].starts_with('●'), scenario.agreement == Verdict::Agree, "{link}");
        assert_eq!(cells[0].starts_with('?'), scenario.agreement == Verdict::TooFewDatasets, "{link}");
        let range: f64 = cells[0].split_once(' ').unwrap().1.parse().unwrap();
        assert!((range - scenario.permutation.unwrap().median_range).abs() < 1e-4, "{link}");
        assert_eq!(cells[1] == "✓", scenario.significant, "{link}");
    }
}

/// Depths 3, 5 and 8 lose 0.3, 0.2 and 0.15 on every dataset.
fn by_depth(tasks: &[Task]) -> Rendered {
    let mut study = synthetic::study(tasks.len(), &synthetic::space(&[("max_depth", "3 5 8")]));
    study.datasets.iter_mut().zip(tasks).for_each(|(dataset, &task)| dataset.task = task);
    Rendered::of(&synthetic::results(study, 0.0, |_, _, params| match lightgbm::number(params, "max_depth") as i64 {
        3 => Some(0.3),
        8 => Some(0.15),
        _ => Some(0.2),
    }))
}

#[test]
fn the_best_level_is_drawn_high_for_a_score_and_for_a_loss_alike() {
    let report = by_depth(&[Task::Binary; 3]);
    for metric in ["auc", "brier"] {
        let svg = &report.files[&format!("figures/scenario-all-max_depth-{metric}-model.svg")];
        let y = |label: &str| -> f64 {
            let element = between(svg, "<text", "</text>").find(|text| text.ends_with(label)).unwrap();
            between(element, " y=\"", "\"").next().unwrap().parse().unwrap()
        };
        assert!(y(">best: 8") < y(">worst: 3"), "{metric}");
    }
}

#[test]
fn mixed_tasks_are_reported_apart_and_regression_in_percent() {
    let report = by_depth(&[Task::Binary, Task::Multiclass, Task::Regression].repeat(2));
    for path in
        ["figures/binary-effects-auc.svg", "figures/multiclass-effects-auc.svg", "tables/regression-verdicts.tex"]
    {
        assert!(report.files.contains_key(path), "there is no {path}");
    }
    let table = &report.files["tables/regression-scenario-all-max_depth-rmse.tex"];
    let rows: Vec<_> = between(table, "\\midrule\n", "\\bottomrule").flat_map(str::lines).collect();
    let expected = [
        r"3 & 2 & \textit{$-$50.0\%} & $-$50.0\% to $-$50.0\% & $-$50.0\% & $-$41.7\% \\",
        r"5 & 2 & 0.0\% & 0.0\% to 0.0\% & 0.0\% & 8.3\% \\",
        r"8 & 2 & \textbf{25.0\%} & 25.0\% to 25.0\% & 25.0\% & 33.3\% \\",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn a_study_of_many_parameters_of_every_type_stays_within_size() {
    let six_clusters = AnalysisSettings { clusters: Some(6), ..AnalysisSettings::default() };
    let report = Rendered::with(&synthetic::input(synthetic::study(40, &synthetic::wide_space())), &six_clusters);
    assert_eq!(report.analysis.parts[0].scenarios.len(), 63 * 3 * 7);
    assert!(report.files["report.html"].len() < 20_000_000);
    let pages = report.pages.keys().filter(|id| id.starts_with("scenario-") || id.starts_with("dataset-"));
    let left_out = 63 * 3 * 7 + 40 * 3 - pages.count();
    assert!(left_out > 0 && report.front.contains(&format!("has no page for {left_out} of")), "{left_out}");
    assert_eq!(report.pages.keys().filter(|id| id.starts_with("scenario-all-")).count(), 63 * 3);
    let all = "scenario-all-boosting-extra_trees-lambda_l2-learning_rate-min_data_in_leaf-num_leaves-auc";
    assert!(report.pages[all].contains("are held at their best"));
    for label in ["dart", "gbdt", "false", "true"] {
        assert!(report.files["figures/effects-auc.svg"].contains(&format!(">{label}</text>")), "{label}");
    }
}

#[test]
fn the_first_screen_ranks_the_parameters_in_plain_words_and_real_values() {
    let mut study = synthetic::study(10, &Space::thesis());
    study.datasets[3].notices.push(coppice_study::Notice::warning("`leak` gives away the target"));
    let report = Rendered::of(&synthetic::input(study));
    let screen = between(&report.front, "<section id=\"answers\">", "</section>").next().unwrap();
    let shown: String =
        screen.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect::<Vec<_>>().join(" ");
    for jargon in ["psi", "node", "thesis", "num_estimators", "Kendall", "step "] {
        assert!(!shown.contains(jargon), "the first screen says {jargon:?}");
    }
    let part = &report.analysis.parts[0];
    let ranked = part.answers.iter().flat_map(|answer| &answer.ranking).map(|row| part.parameter_name(row.parameter));
    assert!(between(screen, "<th scope=\"row\">", "</a>").map(|link| link.split_once('>').unwrap().1).eq(ranked));
    assert!(screen.contains("dataset-003: <code>leak</code> gives away the target."));
    assert!(report.pages["dataset-dataset_003-auc"].contains("<b>Warning:</b> <code>leak</code>"));
}

#[test]
fn a_report_of_one_cluster_draws_nothing_by_cluster() {
    let report = Rendered::of(&synthetic::input(small_study(8)));
    let by_cluster =
        |path: &&String| path.contains("ridgeline") || (path.contains("cluster") && !path.contains("thesis"));
    assert_eq!(report.files.keys().find(by_cluster), None);
    assert!(!report.front.contains("Cluster 1") && !report.front.contains("centroid"));
}

#[test]
fn a_tree_of_eight_parameters_writes_what_a_person_can_read() {
    let names = [
        "cat_l2",
        "cat_smooth",
        "lambda_l1",
        "lambda_l2",
        "learning_rate",
        "max_delta_step",
        "min_gain_to_split",
        "path_smooth",
    ];
    let report =
        Rendered::of(&synthetic::input(synthetic::study(3, &synthetic::space(&names.map(|name| (name, "0.1 0.5"))))));
    assert!(report.pdfs.len() < 120, "{} figures", report.pdfs.len());
    assert_eq!(report.pages.keys().filter(|id| id.starts_with("scenario-")).count(), (8 + 28 + 1) * 3);
}
