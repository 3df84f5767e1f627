use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

use crate::lab::{ADMIN_TOKEN, Lab, Ran, closed_url, wait_for};

fn lab_of(hosts: &[&str]) -> Lab {
    let lab = Lab::start();
    hosts.iter().for_each(|host| fs::create_dir(lab.path(host)).unwrap());
    lab
}

fn state(lab: &Lab, host: &str) -> PathBuf {
    lab.path(host).join(".local/share/coppice/hosts").join(host)
}

fn pid(lab: &Lab, host: &str) -> i32 {
    fs::read_to_string(state(lab, host).join("pid")).unwrap().trim().parse().unwrap()
}

#[track_caller]
fn expect(ran: &Ran, status: i32, lines: &[&str]) {
    let has = |start: &&str| ran.stdout.lines().any(|line| line.starts_with(start));
    assert!(ran.status == status && lines.iter().all(has), "{ran:#?}");
}

#[test]
fn hosts_that_share_a_home_are_started_changed_and_stopped_around_a_dead_one() {
    let lab = lab_of(&["lab1"]);
    symlink("lab1", lab.path("lab2")).unwrap();
    fs::write(lab.path("hosts"), "dead\nlab1 slots=3\nlab2\n").unwrap();
    let ran = lab.launch("ssh", &["--hosts", "hosts", "--slots", "1"]);
    let dead = "dead: FAILED: ssh: connect to host dead port 22: Connection refused";
    expect(&ran, 1, &[dead]);
    assert!(ran.stdout.contains("copied the binary") && ran.stdout.matches(" started, ").count() == 2, "{ran:?}");
    assert_eq!(fs::read_dir(lab.path("lab1/.local/share/coppice/bin")).unwrap().count(), 1);
    assert!(ran.stderr.contains("1 of 3 hosts failed: dead"), "{ran:?}");
    lab.wait_for_workers(&[1, 3]);

    let token_file = state(&lab, "lab1").join("current/token");
    let token = fs::read_to_string(&token_file).unwrap();
    assert_eq!(fs::metadata(&token_file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!token.is_empty() && token != ADMIN_TOKEN);
    assert_eq!(lab.run(&["launch", "token"]).stdout.trim(), token);
    let seen = [lab.read("ssh-calls"), ran.stdout, ran.stderr].concat();
    assert!(!seen.contains(&token) && !seen.contains(ADMIN_TOKEN));

    let first = pid(&lab, "lab1");
    let ran = lab.launch("ssh", &["lab1", "lab2", "--slots", "3"]);
    expect(&ran, 0, &[&format!("lab1: already running, process {first}"), "lab2: restarted"]);
    lab.wait_for_workers(&[3, 3]);

    expect(&lab.launch("ssh", &["lab1", "lab2", "--stop"]), 0, &["lab1: stopped", "lab2: stopped"]);
    lab.wait_for_workers(&[]);
    assert!(!token_file.exists());
    expect(&lab.launch("ssh", &["lab1", "--stop"]), 0, &["lab1: no worker was running"]);
}

#[test]
fn a_launch_that_cannot_work_leaves_the_running_worker_alone() {
    let lab = lab_of(&["lab1"]);
    expect(&lab.launch("ssh", &["lab1"]), 0, &["lab1: copied"]);
    let first = pid(&lab, "lab1");

    fs::write(lab.path("foreign"), "#!/bin/sh\necho 'GLIBC_9 not found' >&2; exit 1").unwrap();
    let ran = lab.launch("ssh", &["lab1", "--binary", "foreign"]);
    expect(&ran, 1, &["lab1: FAILED: this host"]);
    assert!(ran.stdout.contains("cannot run the binary: GLIBC_9 not found"), "{ran:?}");

    let ran = lab.run(&["launch", "ssh", "lab1", "--advertise", &closed_url()]);
    expect(&ran, 1, &["lab1: FAILED: this host cannot use the coordinator"]);
    expect(&lab.launch("ssh", &["lab1"]), 0, &[&format!("lab1: already running, process {first}")]);
}

#[test]
fn a_kept_worker_comes_back_through_its_crontab_line() {
    let lab = lab_of(&["lab1"]);
    let own_table = "MAILTO=ana\n0 3 * * * backup\n";
    fs::write(lab.path("lab1/crontab"), own_table).unwrap();
    for _ in 0..2 {
        expect(&lab.launch("ssh", &["lab1", "--keep", "--slots", "1"]), 0, &[]);
    }
    let table = lab.read("lab1/crontab");
    assert!(table.starts_with(own_table) && table.lines().count() == 4, "{table}");
    let line = table.lines().find_map(|line| line.strip_prefix("@reboot ")).unwrap();
    let cron = || {
        assert!(
            lab.command("sh")
                .env("HOME", lab.path("lab1"))
                .env("NODE", "lab1")
                .args(["-c", line])
                .status()
                .unwrap()
                .success()
        )
    };

    let first = pid(&lab, "lab1");
    cron();
    assert_eq!(pid(&lab, "lab1"), first);
    kill_process(Pid::from_raw(first).unwrap(), Signal::TERM).unwrap();
    lab.wait_for_workers(&[]);
    wait_for("another worker", || {
        cron();
        pid(&lab, "lab1") != first
    });
    lab.wait_for_workers(&[1]);

    expect(&lab.launch("ssh", &["lab1", "--stop"]), 0, &["lab1: stopped"]);
    assert_eq!(lab.read("lab1/crontab"), own_table);

    // After a reboot, the recorded number can belong to any program.
    let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
    fs::write(state(&lab, "lab1").join("pid"), bystander.id().to_string()).unwrap();
    let ran = lab.launch("ssh", &["lab1", "--stop"]);
    let survived = bystander.try_wait().unwrap().is_none();
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    expect(&ran, 0, &["lab1: no worker was running"]);
    assert!(survived);
}

#[test]
fn a_frozen_host_is_given_up() {
    let lab = Lab::without_coordinator();
    fs::create_dir(lab.path("frozen")).unwrap();
    let ran = lab.launch("ssh", &["frozen", "--stop", "--timeout", "1"]);
    expect(&ran, 1, &["frozen: FAILED: ssh did not finish in 1 s"]);
}

#[test]
fn a_dry_run_contacts_nothing() {
    let lab = Lab::without_coordinator();
    let ran = lab.launch("ssh", &["ana@lab1:2222", "--dry-run", "-o", "ConnectTimeout=1", "--", "--name", "a b"]);
    expect(&ran, 0, &["ana@lab1:2222: ssh -T -C -o 'ConnectTimeout=1' -o 'BatchMode=yes'", "  copy the binary"]);
    assert!(
        ran.stdout.contains("-- ssh://ana@lab1:2222\n") && ran.stdout.ends_with("'--nice=19' --name 'a b'\n"),
        "{ran:?}"
    );
    expect(&lab.launch("ssh", &["lab1", "--dry-run", "--stop"]), 0, &["  stop the worker"]);
    assert!(!lab.path("ssh-calls").exists());
}
