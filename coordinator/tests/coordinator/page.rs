//! The live page in a real browser, and the other views of status.

use std::time::Duration;

use coppice_proto::{Ending, Status};
use coppice_testkit::browser::Browser;

use crate::lab::{Lab, claim, complete, drain};

const MARKUP: &str = "<img src=x onerror=alert(1)> \"q\" \\";

/// With `COPPICE_TEST_SCREENSHOTS` set to a folder, it leaves pictures of the page there.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_page_follows_a_live_study() {
    let mut lab = Lab::sqlite().await;
    lab.restart(|config| config.token = "open-sesame".parse().ok()).await;
    let mut browser = Browser::start();
    browser.open(&lab.url("/"));
    let log_in = |browser: &mut Browser, token: &str| {
        browser.eval(&format!("document.querySelector('#token').value = '{token}'"));
        browser.click("button");
    };
    log_in(&mut browser, "wrong");
    browser.wait_for("!document.querySelector('#refusal').hidden");
    log_in(&mut browser, "open-sesame");
    browser.wait_for("document.body.innerText.includes('No study yet')");
    let refusals = browser.console_errors().len();
    let cookie = browser.call("Network.getCookies", serde_json::json!({}))["cookies"][0].clone();
    assert!(cookie["httpOnly"] == true && cookie["value"] != "open-sesame", "{cookie}");
    let as_bearer = format!("Bearer {}", cookie["value"].as_str().unwrap());
    assert_eq!(lab.get("/coppice.v1.Work/Claim", &[("Authorization", &as_bearer)]).await.0, 403);

    let long = "a_dataset_with_a_very_long_name_that_has_nowhere_to_break_on_a_narrow_screen";
    lab.submit(&lab.study("churn", &[("credit-g", 1), (MARKUP, 2), (long, 3)], 9)).await;
    browser.wait_for("document.querySelector('.stalled')?.innerText.includes('no worker has joined')");
    let (worker, benched) = (lab.worker("lab-01").await, lab.worker("lab-02").await);
    benched.release(claim(&benched).await.lease, Ending::Rejected, &format!("LightGBM says {MARKUP}")).await.unwrap();
    benched.heartbeat(&[], Some("its cache folder is full")).await.unwrap();
    let held = claim(&worker).await;
    for _ in 0..14 {
        assert!(complete(&worker, &claim(&worker).await).await);
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    browser.wait_for("document.querySelector('.facts').innerText.includes('42 of 90')");
    browser.wait_for("document.querySelector('.chart path')");
    assert!(!browser.text(".facts").contains("unknown") && browser.text(".failures").contains(MARKUP));
    assert!(browser.text("#workers").contains("churn/credit-g") && browser.text(".datasets").contains(MARKUP));
    assert_eq!(browser.eval("document.images.length"), 0);
    for width in [1200, 360] {
        browser.set_viewport(width, 1000);
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
        if let Some(folder) = std::env::var_os("COPPICE_TEST_SCREENSHOTS") {
            std::fs::write(std::path::Path::new(&folder).join(format!("live-{width}.png")), browser.screenshot())
                .unwrap();
        }
    }

    browser.eval("document.querySelector('summary').click()");
    assert!(complete(&worker, &held).await);
    drain(&worker).await;
    browser.wait_for("document.querySelector('a.report')");
    assert_eq!(browser.eval("document.querySelector('details').open"), false);
    // The page has acted on one refresh by the time that the next has arrived.
    browser.click_slowly("a.report", |browser| {
        browser.eval("performance.clearResourceTimings()");
        browser.wait_for("performance.getEntriesByType('resource').length >= 2");
    });
    browser.wait_for("document.title == 'The report'");
    assert_eq!(browser.console_errors()[refusals..], [""; 0]);
    assert!(browser.requests().iter().all(|url| url.starts_with(&lab.url("/"))));

    browser.open(&lab.url("/"));
    lab.stop().await;
    browser.wait_for("!document.querySelector('#offline').hidden");
    assert!(browser.text("#offline").contains("does not answer") && browser.text(".facts").contains("87 of 90"));
}

#[tokio::test]
async fn status_and_metrics_agree_with_the_client() {
    let lab = Lab::sqlite().await;
    lab.submit(&lab.study(MARKUP, &[("a", 1)], 2)).await;
    let worker = lab.worker("w").await;
    assert!(complete(&worker, &claim(&worker).await).await);
    claim(&worker).await;
    let json = lab.read("/status").await.1;
    let document: serde_json::Value = serde_json::from_str(&json).unwrap();
    let study = &document["studies"][0];
    assert_eq!(study["jobs"], serde_json::json!({"queued": 1, "running": 1, "done": 1, "failed": 0}));
    assert!(study["state"] == "running" && study["results_done"] == 3 && study["results_total"] == 9);
    assert!(study.get("eta_seconds").is_some());
    assert_eq!(serde_json::from_str::<Status>(&json).unwrap().studies[0].datasets, lab.status(MARKUP).await.datasets);
    assert_eq!(lab.read("/status?study=nothing").await.0, 404);
    let metrics = lab.read("/metrics").await.1;
    for line in [
        r#"coppice_study_results_done{study="<img src=x onerror=alert(1)> \"q\" \\"} 3"#,
        r#"coppice_workers{state="busy"} 1"#,
        r#"coppice_slots{state="free"} 1"#,
    ] {
        assert!(metrics.lines().any(|written| written == line), "{metrics}");
    }
}
