//! What the other tests rely on the browser's driver for.

use coppice_testkit::browser::Browser;

/// They assert that it saw no error and no request, so it must be able to see both.
#[test]
fn the_browser_sees_clicks_errors_and_requests() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let button = r#"<button onclick="this.textContent = 'done'; console.error('logged'); missing()">go</button>"#;
    std::fs::write(&page, format!(r#"<img src="absent.png"><div style="height: 3000px"></div>{button}"#)).unwrap();
    let mut browser = Browser::start();
    browser.open_file(&page);
    browser.click("button");
    assert_eq!(browser.text("button"), "done");
    let errors = browser.console_errors().join("\n");
    assert!(["logged", "missing is not defined", "absent.png"].iter().all(|cause| errors.contains(cause)), "{errors}");
    assert!(browser.requests().iter().any(|url| url.ends_with("absent.png")));
    assert!(browser.screenshot().starts_with(b"\x89PNG"));
}

#[test]
fn a_wait_outlasts_the_page_that_it_began_on() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("first.html"), "<title>first</title>").unwrap();
    std::fs::write(folder.path().join("second.html"), "<title>second</title><p>arrived</p>").unwrap();
    let mut browser = Browser::start();
    browser.open_file(&folder.path().join("first.html"));
    // The promise never settles, so the first probe is always under way when its page goes.
    browser.wait_for("document.title == 'second' || (window.held = new Promise(() => location = 'second.html'))");
    assert_eq!(browser.text("p"), "arrived");
}
