//! A real analysis that really runs out of memory.

use crate::server::serve;
use crate::support::{Desk, SMALL_SPACE, datasets};

const NO_MEMORY: &str = "--analysis-memory 1K";
const CAUSE: &str = "the results are safe, but their analysis failed: it ran out of memory; give it more memory";

fn desk() -> Desk {
    Desk::with(&format!("{SMALL_SPACE}{}", datasets(&["cmc"])))
}

#[test]
fn a_run_whose_analysis_fails_writes_its_results_and_tries_again_next_time() {
    let desk = desk();
    assert!(desk.coppice(&format!("run study.toml {NO_MEMORY}")).exits(1).stderr.contains(CAUSE));
    assert_eq!(desk.read("coppice-s/findings.txt"), "The results were not analysed: it ran out of memory.\n");
    let results = desk.read("coppice-s/results.csv");
    assert_eq!(results.lines().count(), 10);
    assert!(desk.coppice("run study.toml").exits(0).stderr.contains("and 0 are to train"));
    assert_eq!(desk.read("coppice-s/results.csv"), results);
    assert!(desk.path("coppice-s/report.html").is_file());
}

#[test]
fn a_failed_analysis_reaches_every_command_and_can_be_retried() {
    let desk = desk();
    let (server, url) = serve(&mut desk.command(&format!("serve --listen 127.0.0.1:0 {NO_MEMORY}")));
    let call = |line: &str| desk.coppice(&format!("{line} --coordinator {url}"));
    call("submit study.toml").exits(0);
    assert!(call("export s --out unfinished").exits(1).stderr.contains(CAUSE));
    assert!(desk.read("unfinished/results.csv").starts_with("dataset,repeat,node,"));

    call("worker --exit-when-idle --cache-dir cache").exits(0);
    for line in ["status s --watch", "submit study.toml --wait", "export s --out failed"] {
        assert!(call(line).exits(1).stderr.contains(CAUSE), "{line}");
    }
    assert!(call("status s --json").exits(0).stdout.contains(r#""analysis_error": "it ran out of memory;"#));
    call("export s --out tables --results-only").exits(0);
    assert!(!desk.path("tables/findings.txt").exists());

    drop(server);
    let (_server, url) = serve(&mut desk.command("serve --listen 127.0.0.1:0"));
    let call = |line: &str| desk.coppice(&format!("{line} --coordinator {url}"));
    assert_eq!(call("retry s").exits(0).stdout, "s: its analysis starts again\n");
    call("status s --watch").exits(0);
    call("export s --out whole").exits(0);
    assert!(desk.path("whole/report.html").is_file());
    for folder in ["failed", "tables"] {
        assert_eq!(desk.read(&format!("{folder}/results.csv")), desk.read("whole/results.csv"));
    }
}
