//! The page as a lab uses it: in a real browser, with members and several workers, on Postgres.
//!
//! With `COPPICE_TEST_SCREENSHOTS` set to a folder, the tests leave pictures of the page there.

use coppice_coordinator::Encryption;
use coppice_proto::status::StudyState;
use coppice_proto::{Ending, Token};
use coppice_testkit::browser::Browser;
use serde_json::json;

use crate::certificates::{LOOPBACK, certificate};
use crate::lab::{Lab, claim, complete, drain};
use crate::members::{ADMIN_TOKEN, add_members, client, submit_as};

pub fn card(study: &str, inside: &str) -> String {
    format!(".study[data-name={}] {inside}", json!(study))
}

pub fn wait_for_text(browser: &mut Browser, selector: &str, text: &str) {
    browser.wait_for(&format!("document.querySelector({})?.innerText.includes({})", json!(selector), json!(text)));
}

fn count(browser: &mut Browser, selector: &str) -> u64 {
    browser.eval(&format!("document.querySelectorAll({}).length", json!(selector))).as_u64().unwrap()
}

fn sign_in(browser: &mut Browser, token: &str) {
    browser.wait_for("document.querySelector('#token')");
    browser.eval(&format!("document.querySelector('#token').value = {}", json!(token)));
    browser.click("#sign-in button");
    browser.wait_for("!document.querySelector('#token')");
}

/// Checks that nothing sticks out of a wide or a narrow window.
pub fn look(browser: &mut Browser, name: &str) {
    for (width, height) in [(360, 2600), (1200, 1700)] {
        browser.set_viewport(width, height);
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{name} at {width}");
        if let Some(folder) = std::env::var_os("COPPICE_TEST_SCREENSHOTS") {
            let path = std::path::Path::new(&folder).join(format!("{name}-{width}.png"));
            std::fs::write(path, browser.screenshot()).unwrap();
        }
    }
    browser.set_viewport(1280, 900);
}

async fn submit(lab: &Lab, member: &Token, name: &str, seed: u64) {
    client(lab, member)
        .submit(&lab.study(name, &[("credit", seed)], 5), lab.folder.path(), &Default::default())
        .await
        .unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_page_tells_how_workers_and_studies_stand() {
    let lab = Lab::postgres().await;
    let mut browser = Browser::start();
    lab.open_page(&mut browser);
    submit_as(&lab, "ana", None, &lab.study("all wrong", &[("credit", 1), ("spam", 2)], 14)).await;
    wait_for_text(&mut browser, &card("all wrong", ".condition.warning"), "stalled");
    let join = format!("coppice worker --coordinator {}", lab.url(""));
    assert_eq!(browser.text(&card("all wrong", ".stalled code")), join);

    let workers = [lab.worker("lab-01").await, lab.worker("lab-02").await, lab.worker("lab-03").await];
    for job in 0..30 {
        let (worker, reason) = (&workers[job % 3], format!("Check failed: num_leaves > 1 (with \"job={job}\")"));
        worker.release(claim(worker).await.lease, Ending::Rejected, &reason).await.unwrap();
    }
    wait_for_text(&mut browser, &card("all wrong", ".condition.bad"), "failed");
    assert_eq!(count(&mut browser, &card("all wrong", ".failures li")), 1);
    let failures = browser.text(&card("all wrong", ".failures"));
    assert!(failures.contains("30 jobs failed") && failures.contains("Correct the setting"), "{failures}");

    submit_as(&lab, "ben", None, &lab.study("churn", &[("credit", 3), ("spam", 4)], 9)).await;
    let (killed, lost) = (claim(&workers[0]).await, claim(&workers[2]).await);
    for _ in 0..5 {
        assert!(complete(&workers[1], &claim(&workers[1]).await).await);
    }
    for worker in [&workers[0], &workers[0], &workers[1], &workers[1]] {
        claim(worker).await;
    }
    let reason = "the trainer was killed (signal: 9 (SIGKILL)), perhaps for want of memory";
    workers[0].release(killed.lease, Ending::OutOfMemory, reason).await.unwrap();
    lab.sql("UPDATE workers SET last_seen = last_seen - 7200000 WHERE id = 'lab-03'").await;
    lab.expire(&lost).await;
    submit_as(&lab, "cy", Some(1), &lab.study("urgent", &[("fraud", 5)], 3)).await;

    wait_for_text(&mut browser, &card("urgent", ".condition.good"), "waiting its turn");
    assert_eq!(count(&mut browser, ".stalled"), 0);
    assert!(!browser.text(&card("urgent", ".facts")).contains("unknown"));
    assert_eq!([browser.text("#summary .busy"), browser.text("#summary .lost")], ["2 busy", "1 lost"]);
    assert_eq!(browser.eval("document.querySelector('#summary').getBoundingClientRect().bottom < 120"), true);
    let failures = browser.text(&card("churn", ".failures"));
    let retry = format!("coppice retry churn --coordinator {}", lab.url(""));
    for part in ["want of memory", "fewer --slots", "The worker was lost", &retry] {
        assert!(failures.contains(part), "{failures}");
    }
    assert!(browser.text(&card("churn", ".byline")).contains("Submitted by ben on"));
    look(&mut browser, "lab");
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn members_steer_their_own_studies_over_tls() {
    let mut lab = Lab::postgres().await;
    lab.config.encryption = Encryption::Own(certificate(lab.folder.path(), "coordinator", None, &LOOPBACK));
    let [ana, ben] = add_members(&mut lab).await;
    submit(&lab, &ana, "ana's", 1).await;
    let workers = [lab.worker("lab-01").await, lab.worker("lab-02").await];
    workers[0].release(claim(&workers[0]).await.lease, Ending::Rejected, "no good").await.unwrap();
    let running = claim(&workers[1]).await;
    submit(&lab, &ben, "ben", 2).await;
    let mut browser = Browser::start();
    browser.call("Security.setIgnoreCertificateErrors", json!({ "ignore": true }));
    browser.open(&lab.url("/"));
    assert!(browser.text("main").contains("coppice.token"));
    look(&mut browser, "sign-in");
    sign_in(&mut browser, &ana.reveal());
    assert_eq!(browser.call("Network.getCookies", json!({}))["cookies"][0]["secure"], true);
    assert_eq!((browser.text("#sign-out span"), count(&mut browser, &card("ben", "button"))), ("ana".to_owned(), 0));

    let press = |browser: &mut Browser, action: &str, then: &str| {
        browser.click(&card("ana's", &format!("[data-action$={action}]")));
        wait_for_text(browser, &card("ana's", ".condition"), then);
    };
    press(&mut browser, "pause", "paused");
    let resume = format!("coppice resume \"ana's\" --coordinator {}", lab.url(""));
    assert_eq!(browser.text(&card("ana's", ".stalled code")), resume);
    press(&mut browser, "resume", "running");
    browser.click(&card("ana's", "[data-action$=cancel]"));
    browser.click("#confirm [value=cancel]");
    wait_for_text(&mut browser, &card("ana's", ".stalled"), "cancelled by ana");
    assert_eq!(workers[1].heartbeat(&[running.lease.into()], None).await.unwrap(), [running.lease]);
    browser.click(&card("ana's", "[data-action$=retry]"));
    browser.wait_for("!document.querySelector('.failures')");
    assert_eq!(lab.status("ana's").await.jobs.queued, 6);

    // A button that the page does not offer her.
    let bens_pause = json!(format!("/studies/{}/pause", lab.status("ben").await.id));
    browser.eval(&format!(
        "(b => {{ b.dataset.action = {bens_pause}; b.click() }})(document.querySelector('[data-action$=resume]'))"
    ));
    wait_for_text(&mut browser, "#refused", "only ben");
    assert_eq!(lab.status("ben").await.state, StudyState::Running);

    browser.click("#sign-out button");
    browser.wait_for("document.querySelector('#token')");
    assert_eq!(browser.eval("localStorage.length"), 0);
    sign_in(&mut browser, lab.client.worker_token().await.unwrap().secret());
    assert_eq!((count(&mut browser, ".study"), count(&mut browser, ".study button")), (2, 0));
    browser.click("#sign-out button");
    sign_in(&mut browser, &ben.reveal());
    lab.client.revoke_member("ben").await.unwrap();
    sign_in(&mut browser, ADMIN_TOKEN);
    assert_eq!(count(&mut browser, ".study .buttons"), 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn links_lead_to_the_files_and_back_without_another_sign_in() {
    let mut lab = Lab::postgres().await;
    let [ana, _] = add_members(&mut lab).await;
    submit(&lab, &ana, "churn", 1).await;
    let workers = [lab.worker("lab-01").await, lab.worker("lab-02").await];
    for worker in &workers {
        assert!(complete(worker, &claim(worker).await).await);
    }
    let mut browser = Browser::start();
    let at_report = |browser: &mut Browser| browser.wait_for("document.title == 'The report'");
    let report = lab.url("/studies/1/report.html");
    browser.open(&format!("{report}#chapter"));
    sign_in(&mut browser, &ana.reveal());
    at_report(&mut browser);
    assert_eq!(browser.eval("location.hash"), "#chapter");

    browser.eval("location.hash = 'another'; window.old = true; location.reload()");
    browser.wait_for("!window.old");
    assert_eq!(browser.eval("document.title"), "The report");

    // A page of no origin is another site to every cookie.
    let pause = lab.url("/studies/1/pause");
    let elsewhere = format!("data:text/html,<a href={report}>report</a><form method=post action={pause}><button>go");
    browser.open(&elsewhere);
    browser.click("button");
    wait_for_text(&mut browser, "body", "another site's page");
    assert_eq!(lab.status("churn").await.state, StudyState::Running);
    browser.open(&elsewhere);
    browser.click("a");
    at_report(&mut browser);

    for (link, results_done) in [("a.partial-report", 6), ("a.report", 18)] {
        browser.click("#coppice-back");
        browser.wait_for(&format!("document.querySelector('{link}')"));
        browser.click("a.files");
        wait_for_text(&mut browser, "h2", "The files of churn");
        assert_eq!(count(&mut browser, "ul.files a"), 7);
        let record =
            browser.eval("fetch(document.querySelector('[href$=\"study.json\"]').href).then(file => file.json())");
        assert_eq!(record["results_done"], results_done);
        browser.click("a.back");
        browser.wait_for(&format!("document.querySelector('{link}')"));
        browser.click(link);
        at_report(&mut browser);
        drain(&workers[0]).await;
        lab.finished("churn").await;
    }
    let token = format!("Bearer {ADMIN_TOKEN}");
    let downloaded = lab.get("/studies/1/report.html", &[("Authorization", &token)]).await.1;
    assert_eq!(downloaded, lab.file("churn", "report.html").await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_selection_holds_the_page_and_says_since_when() {
    let mut lab = Lab::postgres().await;
    lab.queue(3).await;
    let worker = lab.worker("w").await;
    let mut browser = Browser::start();
    lab.open_page(&mut browser);
    let select = |browser: &mut Browser| {
        browser.eval("getSelection().selectAllChildren(document.querySelector('h2'))");
        wait_for_text(browser, "#held", "Updates are paused");
    };
    let two_refreshes = |browser: &mut Browser| {
        browser.eval("performance.clearResourceTimings()");
        browser.wait_for("performance.getEntriesByType('resource').length >= 2");
    };
    select(&mut browser);
    assert!(complete(&worker, &claim(&worker).await).await);
    two_refreshes(&mut browser);
    assert!(browser.text(".facts").contains("0 of 9") && browser.eval("String(getSelection()).trim()") == "s");
    browser.eval("getSelection().removeAllRanges()");
    wait_for_text(&mut browser, ".facts", "3 of 9");
    assert_eq!(browser.eval("document.querySelector('#held').hidden"), true);

    select(&mut browser);
    let held = browser.text("#held");
    two_refreshes(&mut browser);
    lab.stop().await;
    wait_for_text(&mut browser, "#offline", "does not answer");
    assert_eq!(browser.text("#offline").split_once(" at ").unwrap().1, held.split_once(" at ").unwrap().1);
}
