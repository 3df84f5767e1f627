//! The report in a real browser.

use std::time::{Duration, Instant};

use coppice_study::Space;
use coppice_study::file::AnalysisSettings;
use coppice_testkit::browser::Browser;
use serde_json::{Value, json};

use crate::rendered::{Rendered, assert_quiet, between, follow, small_study};
use crate::synthetic;

const SHOWN_FIGURES: &str = "[...document.querySelectorAll('figure')].filter(figure => figure.checkVisibility()).map(figure => figure.dataset.name)";

#[test]
fn a_thesis_sized_report_is_small_and_opens_its_largest_scenario() {
    let report = Rendered::of(&synthetic::input(synthetic::study(70, &Space::thesis())));
    assert_eq!((report.analysis.results_done, report.analysis.parts[0].scenarios.len()), (185_220, 147));
    assert!(report.files["report.html"].len() < 20_000_000);
    assert_eq!(report.pages.keys().filter(|id| id.starts_with("scenario-")).count(), 147);
    assert_eq!(report.pages.keys().filter(|id| id.starts_with("dataset-")).count(), 70 * 3);

    // What stalls a browser is the number of elements, which unlike a time does not depend on the machine.
    let elements = |within: &str| format!("document.querySelectorAll('{within} *').length");
    let (mut browser, _folder) = report.open();
    assert!(browser.eval(&elements("body")).as_u64().unwrap() < 30_000);
    follow(&mut browser, "#effects", "scenario-all-learning_rate-max_depth-num_estimators-auc");
    assert!(browser.text("#detail").contains("70 datasets · 2,000 levels"));
    assert!(browser.eval(&elements("#detail")).as_u64().unwrap() < 2_000);
    assert_quiet(&mut browser);
}

#[test]
fn a_reader_clicks_through_to_a_scenario_and_comes_back_to_the_same_place() {
    let (mut browser, _folder) = Rendered::in_clusters(&synthetic::input(small_study(8))).open();
    follow(&mut browser, "#effects", "scenario-2-max_depth-brier");
    assert_eq!(browser.text("#detail h1"), "max_depth");
    let kinds = ["mean", "deltas", "model", "qq", "conover"];
    assert_eq!(browser.eval(SHOWN_FIGURES), json!(kinds.map(|kind| format!("scenario-2-max_depth-brier-{kind}"))));

    follow(&mut browser, "#detail", "scenario-all-max_depth-brier");
    assert!(browser.text("#detail .lede").contains("Brier score · All datasets · 8 datasets · 3 levels"));
    browser.eval("history.go(-2)");
    browser.wait_for("document.getElementById('detail').hidden");
    browser.wait_for(
        "(top => top > 0 && top < innerHeight)\
         (document.querySelector(`#effects a[href='#scenario-2-max_depth-brier']`).getBoundingClientRect().top)",
    );
    assert_eq!(browser.eval("document.activeElement.hash"), "#scenario-2-max_depth-brier");

    follow(&mut browser, "#datasets", "dataset-dataset_003-auc");
    assert_eq!(browser.eval("document.activeElement.textContent"), "dataset-003");
    browser.click("#contents a[href='#thesis']");
    browser.wait_for("Math.abs(document.getElementById('thesis').getBoundingClientRect().top) < 2 && scrollY > 0");
    browser.eval("location.hash = 'scenario-of-nothing'");
    browser.wait_for("document.querySelector('#detail h1').innerText == 'No such page'");
    assert_quiet(&mut browser);
}

#[test]
fn one_metric_shows_on_screen_and_all_in_print_and_no_width_overflows() {
    let (mut browser, _folder) = Rendered::of(&synthetic::input(small_study(8))).open();
    let importance = format!("{SHOWN_FIGURES}.filter(name => name.startsWith('importance-'))");
    assert_eq!(browser.eval(&importance), json!(["importance-auc"]));
    browser.click("#answers button[data-metric='logloss']");
    assert_eq!(browser.eval(&importance), json!(["importance-logloss"]));
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    assert_eq!(browser.eval(&importance), json!(["importance-auc", "importance-brier", "importance-logloss"]));
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "screen" }));

    for page in [None, Some("scenario-all-learning_rate-max_depth-num_estimators-auc")] {
        page.into_iter().for_each(|id| follow(&mut browser, "#effects", id));
        for width in [360, 800, 1920] {
            browser.set_viewport(width, 800);
            assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{page:?} at {width}");
        }
    }
    assert_quiet(&mut browser);
}

#[test]
fn the_metric_changes_every_sentence_and_link_and_outlasts_a_reload() {
    let (mut browser, _folder) = Rendered::of(&synthetic::input(small_study(8))).open();
    browser.click("#answers button[data-metric='logloss']");
    browser.eval("window.isOld = true; location.reload()");
    browser.wait_for("!window.isOld && document.readyState == 'complete'");
    assert_eq!(browser.eval("location.search"), "?metric=logloss");
    for shown in ["#answers .chosen", "#findings .chosen"] {
        let text = browser.text(shown);
        assert!(text.contains("variation in log loss") && !text.contains("AUC"), "{text}");
    }
    follow(&mut browser, ".follows", "dataset-dataset_003-logloss");
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[test]
fn back_and_forward_keep_the_metric_and_the_place() {
    let (mut browser, _folder) = Rendered::of(&synthetic::input(small_study(8))).open();
    let metric = "document.querySelector('#answers .chosen').dataset.metric";
    follow(&mut browser, "#datasets", "dataset-dataset_003-auc");
    browser.eval("history.back()");
    browser.wait_for("document.getElementById('detail').hidden && scrollY > 1000");
    browser.eval("history.forward()");
    browser.wait_for("!document.getElementById('detail').hidden");
    assert_eq!(
        browser.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(scrollY))))"),
        0
    );

    follow(&mut browser, "#detail", "dataset-dataset_003-brier");
    browser.click("#detail .back");
    browser.wait_for("document.getElementById('detail').hidden");
    assert_eq!(browser.eval(metric), "brier");
    browser.click("#answers button[data-metric='logloss']");
    browser.eval("history.back()");
    browser.wait_for("!document.getElementById('detail').hidden && location.search == '?metric=logloss'");

    browser.eval("location.hash = 'scenario-all-max_depth-num_iterations-auc'");
    browser.wait_for("document.querySelector('#detail h1').innerText == 'max_depth + num_iterations'");
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[test]
fn a_scenario_of_ten_parameters_prints_whole() {
    let names = "cat_l2 cat_smooth lambda_l1 lambda_l2 learning_rate linear_lambda max_delta_step min_gain_to_split \
                 min_sum_hessian_in_leaf path_smooth";
    let space = synthetic::space(&Vec::from_iter(names.split(' ').map(|name| (name, "0.015 0.125"))));
    let settings = AnalysisSettings { metrics: vec!["auc".to_owned()], ..AnalysisSettings::default() };
    let (mut browser, _folder) = Rendered::with(&synthetic::input(synthetic::study(2, &space)), &settings).open();
    follow(&mut browser, "#effects", &format!("scenario-all-{}-auc", names.replace(' ', "-")));
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    let right = |selector: &str| {
        format!(
            "Math.max(...[...document.querySelectorAll('{selector}')].map(element => element.getBoundingClientRect().right))"
        )
    };
    assert_eq!(browser.eval(&format!("{} <= {} + 1", right("#detail :is(table, svg)"), right("#detail"))), true);
}

#[test]
fn on_a_phone_the_answer_and_the_main_figure_fit_and_the_contents_stay_in_view() {
    let (mut browser, _folder) = Rendered::of(&synthetic::input(small_study(8))).open();
    browser.set_viewport(360, 740);
    let widths = "[...document.querySelectorAll('#answers .chosen *, [data-name=effects-auc] svg')]\
                  .filter(element => element.checkVisibility()).map(element => element.getBoundingClientRect().right)";
    assert_eq!(browser.eval(&format!("Math.max(...{widths}) <= 360")), true);
    browser.eval("scrollTo(0, 3000)");
    assert_eq!(
        browser.eval("scrollY > 0 && document.getElementById('contents').getBoundingClientRect().top == 0"),
        true
    );
}

#[test]
fn no_label_is_cut_or_covered_in_either_font() {
    let report = Rendered::in_clusters(&synthetic::input(small_study(8)));
    let in_files =
        report.files.iter().filter(|(path, _)| path.ends_with(".svg")).map(|(path, svg)| (&**path, svg.clone()));
    let pages = [
        "scenario-all-max_depth-auc",
        "scenario-all-learning_rate-max_depth-num_estimators-auc",
        "dataset-dataset_000-auc",
    ];
    let pages = pages.map(|id| (id, &report.pages[id])).into_iter().chain([("the front page", &report.front)]);
    let on_pages =
        pages.flat_map(|(id, html)| between(html, "<svg", "</svg>").map(move |svg| (id, format!("<svg{svg}</svg>"))));
    let figures: Vec<_> = in_files.chain(on_pages).collect();
    let mut browser = Browser::start();
    let mut misfits = |figures: Value, font: &str| {
        browser.eval(&format!("(\n{})({figures}, {})", include_str!("misfits.js"), json!(font)))
    };
    for font in ["Helvetica, Arial, sans-serif", "DejaVu Sans, sans-serif"] {
        assert_eq!(misfits(json!(figures), font), json!([]), "in {font}");
    }
    let cramped = r#"<svg width="20" height="40"><text y="20">a</text><text y="20">too long</text></svg>"#;
    let expected = json!([r#"svg: "too long" is cut"#, r#"svg: "too long" overlaps"#]);
    assert_eq!(misfits(json!([["svg", cramped]]), "sans-serif"), expected);
}

#[test]
fn a_saved_figure_is_the_figure_on_the_page() {
    let report = Rendered::of(&synthetic::input(small_study(4)));
    let (mut browser, folder) = report.open();
    browser.call("Browser.setDownloadBehavior", json!({ "behavior": "allow", "downloadPath": folder.path() }));
    browser.click("figure[data-name='dendrogram'] .save");
    let (saved, deadline) = (folder.path().join("dendrogram.svg"), Instant::now() + Duration::from_secs(120));
    while !std::fs::read_to_string(&saved).is_ok_and(|svg| svg.ends_with("</svg>")) {
        assert!(Instant::now() < deadline, "nothing was saved: {:?}", browser.console_errors());
        std::thread::sleep(Duration::from_millis(50));
    }
    let saved = std::fs::read_to_string(saved).unwrap();
    assert!(saved.contains("Dendrogram") && report.front.contains(&saved.replace("/>", "></path>")));
}
