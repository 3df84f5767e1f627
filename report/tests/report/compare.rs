//! The reports of a comparison and of another tool's trials, in a browser.

use coppice_analysis::compare::{Entrant, Question, of_studies};
use coppice_analysis::trials;
use coppice_report::{render_comparison, render_trials};
use coppice_testkit::browser::Browser;

use crate::rendered::{assert_quiet, small_study};
use crate::synthetic::{self, Folder};

const MARKUP: &str = "</script><img src=x onerror=alert(1)> and a name that is far too long for any legend";

/// The names of its figures.
fn open(files: Vec<(String, Vec<u8>)>) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let (path, html) = files.into_iter().find(|(path, _)| path == "report.html").unwrap();
    std::fs::write(folder.path().join(&path), html).unwrap();
    let mut browser = Browser::start();
    browser.open_file(&folder.path().join(path));
    assert!(browser.text("#answers").contains(MARKUP));
    assert_eq!(browser.eval("document.querySelectorAll('img').length"), 0);
    assert_quiet(&mut browser);
    let names = browser.eval("[...document.querySelectorAll('figure')].map(figure => figure.dataset.name)");
    names.as_array().unwrap().iter().map(|name| name.as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_comparison_has_its_figures_and_keeps_names_as_text() {
    let entrant = |(name, noise): (&str, f64)| {
        let Folder { results, input } = synthetic::results(small_study(8), noise, synthetic::bowl);
        Entrant { name: name.to_owned(), results, input }
    };
    let entrants = [(MARKUP, 0.001), ("b", 0.01), ("c", 0.02)].map(entrant).into();
    let files = render_comparison(&of_studies(entrants, &Question::default()).unwrap());
    assert_eq!(open(files), ["against-fits", "critical-difference", "gains", "importance"]);
}

#[test]
fn trials_have_their_figure_and_keep_names_as_text() {
    let rows = String::from_iter((0..30).map(|trial| format!("{trial},{}\n", trial * trial)));
    let table = Folder::from(format!("params_{MARKUP},loss\n{rows}").as_str()).results;
    assert_eq!(open(render_trials(MARKUP, &trials::analyze(&table, &Default::default(), &[]).unwrap())), ["effects"]);
}
