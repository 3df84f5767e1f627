//! A coordinator on loopback: its owner needs no step, and nobody else gets in.

use std::fs::{self, Permissions};
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use coppice_testkit::browser::Browser;

use crate::server::{Running, serve};
use crate::{BINARY, Home, PRIVATE_NAME, exits};

const NOBODY: u32 = 65534;
const SERVE: &str = "serve --listen 127.0.0.1:0";

#[test]
fn a_second_user_gets_nothing() {
    let (ana, ben) = (Home::new(), Home::new());
    let (_server, url) = serve(ana.coppice(SERVE).env("COPPICE_LOG", "trace"));
    exits(0, ana.coppice(&format!("submit study.toml --coordinator {url}")));
    for home in [&ana, &ben] {
        fs::set_permissions(home.path(""), Permissions::from_mode(0o777)).unwrap();
    }
    // Copied by another process, since a file that this one has open for writing could not be run.
    exits(0, ben.command("cp", &format!("{BINARY} coppice")));
    let as_ben = |program: &str, line: &str| {
        let mut command = ben.command(program, line);
        // Without root, he is told from her only by his home, and the modes of her files are checked below.
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY).env("HOME", ana.path(""));
        }
        command
    };
    let on_study = ["export --out stolen", "delete", "cancel"].map(|verb| format!("{verb} {PRIVATE_NAME}"));
    let others = ["status", "submit study.toml", "token add ben", "launch token", "worker --cache-dir cache"];
    assert!(exits(2, as_ben("./coppice", &format!("list --coordinator {url}"))).contains("needs its token"));
    fs::write(ben.path("guess"), "a-guess").unwrap();
    for line in on_study.iter().map(String::as_str).chain(others) {
        let said = exits(2, as_ben("./coppice", &format!("{line} --coordinator {url} --token-file guess")));
        assert!(said.contains("does not accept this token"), "{line}: {said}");
    }
    for path in ["/", "/status", "/metrics", "/studies/1/results.csv"] {
        let answer = ureq::Agent::config_builder().proxy(None).build().new_agent().get(format!("{url}{path}")).call();
        assert!(matches!(answer, Err(ureq::Error::StatusCode(401))), "{path}: {answer:?}");
    }

    // Her log may be read by all, so it holds no secret. Every file that holds one is private.
    let page = exits(0, ana.command("find", ". -name sign-in.html -exec cat {} +"));
    let key = page.split_once('#').unwrap().1[..64].to_owned();
    for secret in [ana.secret_in("coppice.token"), ana.secret_in("worker.token"), key] {
        let search =
            |modes| exits(0, ana.command("find", &format!(". -type f {modes} -exec grep -qF {secret} {{}} ; -print")));
        assert!(!search("").is_empty());
        assert_eq!(search("-perm /077"), "");
    }
    assert!(exits(0, ana.coppice(&format!("list --coordinator {url}"))).contains(PRIVATE_NAME));
}

#[test]
fn a_program_that_takes_the_port_is_sent_no_secret_and_no_data() {
    let ana = Home::new();
    let (server, url) = serve(&mut ana.coppice(SERVE));
    drop(server);
    let squatter = TcpListener::bind(url.trim_start_matches("http://")).unwrap();
    let _status =
        Running(ana.coppice(&format!("status --token-file coppice.token --coordinator {url}")).spawn().unwrap());
    let mut first_bytes = [0; 2];
    squatter.accept().unwrap().0.read_exact(&mut first_bytes).unwrap();
    assert_eq!(first_bytes, [0x16, 0x03], "it must begin with a TLS handshake");

    assert!(exits(2, ana.coppice(&format!("submit study.toml --coordinator {url}"))).contains("needs its token"));
    squatter.set_nonblocking(true).unwrap();
    let knocks =
        Vec::from_iter(squatter.incoming().map_while(Result::ok).map(|mut knock| knock.read(&mut [0]).unwrap()));
    assert!(!knocks.is_empty() && knocks.iter().all(|&bytes| bytes == 0), "{knocks:?}");
}

#[test]
fn the_printed_link_signs_a_browser_in_and_the_hint_joins_with_a_workers_token() {
    let ana = Home::new();
    let (_server, url) = serve(&mut ana.coppice(SERVE));
    exits(0, ana.coppice(&format!("submit study.toml --coordinator {url}")));
    let log = ana.read("log");
    let hint = |label: &str| log.lines().find_map(|line| line.strip_prefix(label)).unwrap().trim();

    let mut browser = Browser::start();
    browser.open(hint("Watch:"));
    browser.wait_for(&format!("location.href == '{url}/' && document.body.innerText.includes('{PRIVATE_NAME}')"));
    assert!(browser.text("main").contains("Pause"));
    assert_eq!(browser.eval("localStorage.getItem(STEERING_KEY).length"), 64);

    let flags = hint("Join:").strip_prefix("coppice worker").unwrap();
    assert!(exits(2, ana.coppice(&format!("delete {PRIVATE_NAME} {flags}"))).contains("can only work and watch"));
    assert!(exits(0, ana.coppice(&format!("worker --exit-when-idle {flags}"))).contains("jobs: 1,"));
}

#[test]
fn a_worker_waits_for_the_token_of_a_coordinator_that_starts_later() {
    let ana = Home::new();
    let (server, url) = serve(&mut ana.coppice(SERVE));
    exits(0, ana.coppice(&format!("submit study.toml --coordinator {url}")));
    drop(server);
    let mut worker = ana.coppice(&format!("worker --exit-when-idle --coordinator {url}"));
    let mut worker = Running(worker.stderr(std::process::Stdio::piped()).spawn().unwrap());
    worker.0.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let _server = serve(&mut ana.coppice(&format!("serve --listen {}", url.trim_start_matches("http://"))));
    assert!(worker.0.wait().unwrap().success());
}

#[test]
fn a_restored_lab_on_loopback_keeps_its_members_apart() {
    let ana = Home::new();
    let (server, url) = serve(&mut ana.coppice(SERVE));
    let ben = ana.coppice(&format!("token add ben --coordinator {url}")).output().unwrap().stdout;
    fs::write(ana.path("ben.token"), ben).unwrap();
    exits(0, ana.coppice(&format!("submit study.toml --coordinator {url}")));
    drop(server);
    exits(0, ana.coppice("backup copy"));
    exits(0, ana.coppice("restore copy --database-url sqlite:restored.db"));

    // The backup holds the certificate too, so his token is still good.
    let (_server, url) = serve(&mut ana.coppice(&format!("{SERVE} --database-url sqlite:restored.db")));
    let as_ben = |line: &str| ana.coppice(&format!("{line} --token-file ben.token --coordinator {url}"));
    assert!(exits(0, as_ben("list")).contains(PRIVATE_NAME));
    assert!(exits(2, as_ben(&format!("delete {PRIVATE_NAME}"))).contains("can steer"));
}

#[test]
fn serve_replaces_only_the_token_files_that_it_wrote() {
    let ana = Home::new();
    drop(serve(&mut ana.coppice(SERVE)));
    let first = ana.read("coppice.token");
    drop(serve(&mut ana.coppice(&format!("{SERVE} --database-url sqlite:other.db"))));
    assert_ne!(ana.read("coppice.token"), first);

    fs::write(ana.path("coppice.token"), "a-member's-only-copy").unwrap();
    assert!(exits(2, ana.coppice(SERVE)).contains("--save-token"));
    assert_eq!(ana.read("coppice.token"), "a-member's-only-copy");

    // Earlier releases wrote the secret alone.
    fs::write(ana.path("coppice.token"), first.split('@').next().unwrap()).unwrap();
    drop(serve(&mut ana.coppice(SERVE)));
    assert_eq!(ana.read("coppice.token"), first);
}
