//! Users' text stays text, in HTML, SVG, LaTeX and file names.

use coppice_study::Skipped;
use serde_json::json;

use crate::rendered::{Rendered, assert_quiet, follow, small_study};
use crate::synthetic;

const NAMES: [&str; 12] = [
    "<script>",
    "</script><img src=x onerror=alert(1)>",
    "\"><svg onload='alert(1)'>&amp;",
    "../../outside",
    "C:\\data\\CON",
    "Wine",
    "wine",
    "wine_2",
    "数据",
    "bell\u{7} and\nnew line",
    r"\input{secret} 50% $x^2$ #1 a_b & ~",
    "[1]* a--b",
];

fn report() -> Rendered {
    let mut study = small_study(NAMES.len() + 1);
    for (dataset, name) in
        study.datasets.iter_mut().zip(NAMES.map(str::to_owned).into_iter().chain(["long".repeat(200)]))
    {
        (dataset.target, dataset.source, dataset.notices) =
            (name.clone(), name.clone(), vec![coppice_study::Notice::note(name.clone())]);
        dataset.name = name;
    }
    study.name = format!("</title>{}", NAMES[1]);
    study.skipped.push(Skipped { name: NAMES[2].to_owned(), source: String::new(), reason: NAMES[1].to_owned() });
    Rendered::of(&synthetic::input(study))
}

#[test]
fn names_stay_text_in_the_browser_and_every_figure_is_well_formed() {
    let report = report();
    let (mut browser, _folder) = report.open();
    assert_eq!(browser.text("h1"), format!("</title>{}", NAMES[1]));
    assert_eq!(browser.text("#datasets a[href='#dataset-script-auc']"), "<script>");
    follow(&mut browser, "#datasets", "dataset-script-auc");
    assert_eq!(browser.text("#detail h1"), "<script>");

    let pages: Vec<_> = report.pages.values().chain([&report.front]).collect();
    let injected = "html => new DOMParser().parseFromString(html, 'text/html').querySelector('script, img, [onload]')";
    assert_eq!(browser.eval(&format!("{}.filter({injected}).length", json!(pages))), 0);
    let figures: Vec<_> = report.files.iter().filter(|(path, _)| path.ends_with(".svg")).collect();
    let broken =
        "([, svg]) => new DOMParser().parseFromString(svg, 'image/svg+xml').querySelector('parsererror, script')";
    assert_eq!(browser.eval(&format!("{}.filter({broken}).map(([path]) => path)", json!(figures))), json!([]));
    assert!(report.files["figures/dendrogram.svg"].contains(">&lt;script&gt;</text>"));
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    assert_quiet(&mut browser);
}

#[test]
fn every_dataset_gets_files_of_its_own_inside_the_folder() {
    let report = report();
    for path in report.files.keys().filter(|path| *path != "report.html") {
        let figure = path.strip_prefix("figures/").and_then(|name| name.strip_suffix(".svg"));
        let stem = figure.or(path.strip_prefix("tables/").and_then(|name| name.strip_suffix(".tex"))).unwrap();
        assert!(
            stem.len() < 200 && stem.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '-')),
            "{path}"
        );
    }
    assert_eq!(report.files.keys().filter(|path| path.ends_with("-auc-curves.svg")).count(), NAMES.len() + 1);
    for (slug, name) in [("wine", "Wine"), ("wine_2", "wine"), ("wine_2_2", "wine_2")] {
        assert!(
            report.files[&format!("figures/dataset-{slug}-auc-curves.svg")].contains(&format!("aria-label=\"{name}:"))
        );
    }
}

#[test]
fn names_stay_text_in_latex() {
    let table = &report().files["tables/datasets.tex"];
    for row in [
        r"\textbackslash{}input\{secret\} 50\% \$x\textasciicircum{}2\$ \#1 a\_b \& \textasciitilde{} & ",
        r"{[}1{]}{*} a-{}-b & ",
        r"\textless{}script\textgreater{} & ",
        "bell  and new line & ",
    ] {
        assert!(table.lines().any(|line| line.starts_with(row)), "no row starts with {row} in\n{table}");
    }
}
