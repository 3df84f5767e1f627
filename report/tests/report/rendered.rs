//! A rendered report with its pages unpacked, and the checks that every report must pass.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use coppice_analysis::Analysis;
use coppice_study::file::AnalysisSettings;
use coppice_study::{Space, Study};
use coppice_testkit::browser::Browser;
use flate2::read::GzDecoder;
use tempfile::TempDir;

use crate::synthetic;

pub struct Rendered {
    pub analysis: Analysis,
    pub files: BTreeMap<String, String>,
    pub pdfs: BTreeMap<String, Vec<u8>>,
    /// The HTML before the packed pages.
    pub front: String,
    pub pages: BTreeMap<String, String>,
}

/// Three parameters and 27 configurations at most to a node.
pub fn small_space() -> Space {
    synthetic::space(&[("learning_rate", "0.01 0.1 0.3"), ("max_depth", "3 5 8"), ("num_estimators", "50 100 200")])
}

pub fn small_study(datasets: usize) -> Study {
    synthetic::study(datasets, &small_space())
}

/// Each stretch of `text` that follows `start`, up to the next `end`.
pub fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split_once(end).unwrap().0)
}

impl Rendered {
    pub fn of(folder: &crate::synthetic::Folder) -> Self {
        Self::with(folder, &AnalysisSettings::default())
    }

    /// With two clusters, which a study this small would not get by default.
    pub fn in_clusters(folder: &crate::synthetic::Folder) -> Self {
        Self::with(folder, &AnalysisSettings { clusters: Some(2), ..AnalysisSettings::default() })
    }

    /// Fails on a number that is not one, on two files or pages with one name, and on a link that leads nowhere.
    pub fn with(folder: &crate::synthetic::Folder, settings: &AnalysisSettings) -> Self {
        let analysis = folder.analyze(settings).unwrap();
        let written = coppice_report::render(&folder.input, &analysis);
        let folded: BTreeSet<_> = written.iter().map(|(path, _)| path.to_lowercase()).collect();
        assert_eq!(folded.len(), written.len(), "two files share a name");
        let (pdfs, written): (Vec<_>, Vec<_>) = written.into_iter().partition(|(path, _)| path.ends_with(".pdf"));
        let text = |(path, contents)| (path, String::from_utf8(contents).unwrap());
        let files: BTreeMap<_, _> = written.into_iter().map(text).collect();
        let html = &files["report.html"];
        let mut pages = BTreeMap::new();
        for page in between(html, r#"<script type="text/plain" id="page:"#, "</script>") {
            let (id, packed) = page.split_once("\">").unwrap();
            let mut content = String::new();
            let gzip = STANDARD.decode(packed.replace('-', "N")).unwrap();
            GzDecoder::new(&gzip[..]).read_to_string(&mut content).unwrap();
            assert!(pages.insert(id.to_owned(), content).is_none(), "two pages are named {id}");
        }
        let front = between(html, "<body>", "<template").next().unwrap().to_owned();
        let rendered = Self { analysis, files, pdfs: pdfs.into_iter().collect(), front, pages };
        rendered.check();
        rendered
    }

    fn check(&self) {
        let others = self.files.iter().filter(|(path, _)| *path != "report.html").chain(&self.pages);
        for (name, text) in others.map(|(name, text)| (&**name, text)).chain([("the front page", &self.front)]) {
            for word in ["NaN", "inf<", "inf%", "inf ", "429496729"] {
                assert!(!text.contains(word), "{name} holds {word}");
            }
        }
        for html in self.pages.values().chain([&self.front]) {
            for path in between(html, r#"class="file" href=""#, "\"") {
                assert!(self.files.contains_key(path) || self.pdfs.contains_key(path), "there is no {path}");
            }
        }
        let anchors: Vec<_> = between(&self.front, " id=\"", "\"").collect();
        assert_eq!(anchors.iter().collect::<BTreeSet<_>>().len(), anchors.len(), "two anchors share an id");
        if !self.front.contains("this file has no page for") {
            for link in self.pages.values().chain([&self.front]).flat_map(|html| between(html, "href=\"#", "\"")) {
                assert!(self.pages.contains_key(link) || anchors.contains(&link), "#{link} leads nowhere");
            }
        }
    }

    /// Opens `report.html` from a folder that holds nothing else.
    pub fn open(&self) -> (Browser, TempDir) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("report.html"), &self.files["report.html"]).unwrap();
        let mut browser = Browser::start();
        browser.open_file(&folder.path().join("report.html"));
        (browser, folder)
    }
}

/// Clicks the link to a page from within `scope`, and waits for the page.
pub fn follow(browser: &mut Browser, scope: &str, id: &str) {
    browser.click(&format!("{scope} a[href='#{id}']"));
    browser.wait_for(&format!("document.getElementById('detail').dataset.page == '{id}'"));
}

/// The browser saw no error, and asked for nothing but the report.
pub fn assert_quiet(browser: &mut Browser) {
    assert_eq!(browser.console_errors(), [""; 0]);
    let requests = browser.requests();
    assert!(!requests.is_empty() && requests.iter().all(|url| url.ends_with("/report.html")), "{requests:?}");
}
