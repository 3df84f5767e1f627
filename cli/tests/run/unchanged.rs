//! A study is prepared again only if something has changed.

use std::fs::{self, File};

use crate::server::serve;
use crate::support::{Desk, SMALL_SPACE};

/// Every table has the same size and the same date.
fn write_table(desk: &Desk, name: &str, shift: usize) {
    let rows = (0..200).map(|row| format!("{},{}\n", 100 + (row * 7 + shift) % 90, ["no", "ok"][row % 2]));
    fs::write(desk.path(name), String::from_iter(["x,y\n".to_owned()].into_iter().chain(rows))).unwrap();
    File::open(desk.path(name)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
}

fn desk() -> Desk {
    let desk = Desk::with(&format!("{SMALL_SPACE}[[datasets]]\npath = '*.csv'\ntarget = 'y'\n"));
    write_table(&desk, "a.csv", 0);
    desk
}

#[test]
fn a_run_prepares_only_after_a_change() {
    let desk = desk();
    let prepares = || desk.coppice("run study.toml").exits(0).stderr.contains("preparing a.csv");
    assert_eq!([prepares(), prepares()], [true, false]);
    write_table(&desk, "a.csv", 1);
    assert!(prepares(), "other contents");
    write_table(&desk, "b.csv", 2);
    assert!(prepares(), "another match of the glob");
    fs::write(desk.path("study.toml"), format!("seed = 9\n{}", desk.read("study.toml"))).unwrap();
    assert!(prepares(), "another study file");
    fs::remove_file(desk.path("coppice-s/coppice.db")).unwrap();
    assert!(prepares(), "a database without the splits");
}

#[test]
fn a_second_submit_prepares_nothing() {
    let desk = desk();
    let (_server, url) = serve(&mut desk.command("serve --listen 127.0.0.1:0"));
    let submit = || {
        let output =
            desk.command(&format!("submit study.toml --coordinator {url}")).env("HOME", desk.path("home")).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert!(submit().contains("preparing a.csv"));
    let again = submit();
    assert!(!again.contains("preparing") && again.contains("study \"s\" resumes"), "{again}");
}
