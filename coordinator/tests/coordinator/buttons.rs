//! The page's buttons do what was aimed at, in a real browser.

use std::time::Duration;

use coppice_proto::Ending;
use coppice_proto::status::StudyState;
use coppice_testkit::browser::Browser;
use coppice_testkit::postgres::Postgres;
use serde_json::{Value, json};

use crate::lab::{Lab, claim, complete, drain};
use crate::lab_page::{card, look, wait_for_text};
use crate::members::submit_as;

fn button(study: &str, action: &str) -> String {
    card(study, &format!("[data-action$={action}]"))
}

/// The middle of an element on the screen.
fn place(browser: &mut Browser, selector: &str) -> Value {
    let middle = "[Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)]";
    browser.eval(&format!("(box => {middle})(document.querySelector({}).getBoundingClientRect())", json!(selector)))
}

/// A study's place may be off by the rounding of a scroll position.
fn assert_still_at(browser: &mut Browser, selector: &str, before: &Value) {
    let now = place(browser, selector);
    let drift = |axis: usize| now[axis].as_i64().unwrap().abs_diff(before[axis].as_i64().unwrap());
    assert!(drift(0) <= 1 && drift(1) <= 1, "{selector} moved from {before} to {now}");
}

/// `count` is 2 for the second click of a double click.
fn click_at(browser: &mut Browser, place: &Value, count: u32) {
    for kind in ["mousePressed", "mouseReleased"] {
        let event = json!({ "type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": count });
        browser.call("Input.dispatchMouseEvent", event);
    }
}

fn refresh(browser: &mut Browser) {
    browser.eval("refresh()");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_click_hits_the_study_and_the_action_that_it_was_aimed_at() {
    let lab = Lab::sqlite().await;
    submit_as(&lab, "ana", None, &lab.study("mine", &[("a", 1)], 3)).await;
    let mut browser = Browser::start();
    lab.open_page(&mut browser);

    let pause = place(&mut browser, &button("mine", "pause"));
    click_at(&mut browser, &pause, 1);
    assert!(browser.text("#answer").contains("“mine”"));
    wait_for_text(&mut browser, &card("mine", ".stalled"), "paused by the admin");
    for count in [2, 1] {
        click_at(&mut browser, &pause, count);
    }
    refresh(&mut browser);
    assert_eq!(lab.status("mine").await.state, StudyState::Paused);
    assert_eq!(browser.eval("document.activeElement.textContent"), "Pause");

    let cancel = place(&mut browser, &button("mine", "cancel"));
    browser.call("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": cancel[0], "y": cancel[1] }));
    submit_as(&lab, "ben", None, &lab.study("theirs", &[("a", 2)], 3)).await;
    wait_for_text(&mut browser, &card("theirs", "h2"), "theirs");
    assert_still_at(&mut browser, &button("mine", "cancel"), &cancel);
    click_at(&mut browser, &cancel, 1);
    assert_eq!(browser.text("#question"), "Cancel ana’s study “mine”?");
    look(&mut browser, "cancel");
    browser.click("#confirm [value=keep]");
    refresh(&mut browser);
    assert_eq!(lab.status("mine").await.state, StudyState::Paused);

    // A finger gives no warning of where it will land, so a card that has just come takes no tap.
    lab.open_page(&mut browser);
    browser.eval("window.keptRefresh = refresh; refresh = async () => {}; pointer = null");
    submit_as(&lab, "cy", None, &lab.study("newest", &[("a", 3)], 3)).await;
    let tap = format!(
        "document.querySelector({}).dispatchEvent(new MouseEvent('click', {{ bubbles: true, detail: 1 }}))",
        json!(button("newest", "pause"))
    );
    browser.eval(&format!("keptRefresh().then(() => {tap})"));
    assert!(browser.text("#refused").contains("nothing was done"));
    assert_eq!(lab.status("newest").await.state, StudyState::Running);
    browser.wait_for("document.querySelector('#refused').hidden");
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn on_a_phone_cards_keep_their_places_through_progress_and_a_retry() {
    let lab = Lab::sqlite().await;
    let worker = lab.worker("w").await;
    lab.submit(&lab.study("failed", &[("a", 1)], 1)).await;
    worker.release(claim(&worker).await.lease, Ending::Rejected, "no good").await.unwrap();
    drain(&worker).await;
    lab.finished("failed").await;
    lab.submit(&lab.study("finished", &[("a", 2)], 1)).await;
    drain(&worker).await;
    lab.finished("finished").await;
    lab.submit(&lab.study("running", &[("a", 3)], 7)).await;
    let mut browser = Browser::start();
    browser.set_viewport(360, 640);
    lab.open_page(&mut browser);
    let (retry, order) =
        (button("failed", "retry"), "[...document.querySelectorAll('.study')].map(card => card.dataset.name)");
    browser.eval(&format!("document.querySelector({}).scrollIntoView({{ block: 'center' }})", json!(retry)));
    let before = place(&mut browser, &retry);

    for _ in 0..8 {
        let job = claim(&worker).await;
        refresh(&mut browser);
        assert_still_at(&mut browser, &retry, &before);
        assert!(complete(&worker, &job).await);
        // Long enough for the chart to appear.
        tokio::time::sleep(Duration::from_millis(400)).await;
    }
    lab.finished("running").await;
    refresh(&mut browser);
    assert_still_at(&mut browser, &retry, &before);
    click_at(&mut browser, &before, 1);
    wait_for_text(&mut browser, &card("failed", ".condition"), "running");
    assert_still_at(&mut browser, &retry, &before);
    assert_eq!(browser.eval(order), json!(["running", "finished", "failed"]));
    assert_eq!(browser.eval("document.activeElement.textContent"), "Retry");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_page_that_is_reloaded_in_an_outage_comes_back_by_itself() {
    let postgres = Postgres::new();
    let lab = Lab::on(postgres.fresh_database(), tempfile::tempdir().unwrap()).await;
    lab.queue(1).await;
    let mut browser = Browser::start();
    lab.open_page(&mut browser);
    postgres.stop();
    browser.click(&button("s", "pause"));
    wait_for_text(&mut browser, "#refused", "Pausing “s” failed");
    browser.eval("location.reload()");
    wait_for_text(&mut browser, "#waiting", "Waiting for the database");
    look(&mut browser, "waiting");
    postgres.start();
    wait_for_text(&mut browser, &card("s", "h2"), "s");
}
