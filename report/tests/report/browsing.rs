//! The report in a real browser.

use std::time::{Duration, Instant};

use coppice_study::Space;
use coppice_testkit::browser::Browser;
use serde_json::{Value, json};

use crate::rendered::{Rendered, assert_quiet, follow, small_study};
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
    let (mut browser, _folder) = Rendered::of(&synthetic::input(small_study(8))).open();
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
        assert!(text.contains("most for log loss") && !text.contains("AUC"), "{text}");
    }
    follow(&mut browser, ".follows", "dataset-dataset_003-logloss");
    assert_eq!(browser.console_errors(), [""; 0]);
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
    let report = Rendered::of(&synthetic::input(small_study(8)));
    let figures: Vec<_> = report.files.iter().filter(|(path, _)| path.ends_with(".svg")).collect();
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
    assert_eq!(saved.replace("/>", "></path>"), report.files["figures/dendrogram.svg"]);
}
