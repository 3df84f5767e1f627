//! Who can come in to a real `serve` with default settings, and what the network between its machines can see.
//!
//! The tests run as root, or with user namespaces. Each has its own network namespaces, and reaches nothing beyond them.

#[path = "../support/server.rs"]
mod server;

mod network;
mod owner;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_coppice");
/// It is in every study, so whoever reads a study's traffic finds it.
const PRIVATE_NAME: &str = "salaries-of-the-board";

/// One user's home on one machine, with a small study in it.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::Builder::new().prefix("ana's home").tempdir().unwrap());
        let rows = (0..200).map(|row| format!("{},{}\n", row % 17, row % 2));
        fs::write(home.path("rows.csv"), format!("x,y\n{}", String::from_iter(rows))).unwrap();
        let study = format!("name = '{PRIVATE_NAME}'\n[[datasets]]\npath = 'rows.csv'\n[space]\nmax_depth = [2, 3]");
        fs::write(home.path("study.toml"), study).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn secret_in(&self, name: &str) -> String {
        self.read(name).split('@').next().unwrap().trim().to_owned()
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(&self.0).env_clear().env("HOME", self.0.path());
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    fn coppice(&self, line: &str) -> Command {
        self.command(BINARY, line)
    }
}

/// Returns its stdout and then its stderr.
#[track_caller]
fn exits(status: i32, mut command: Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{command:?}: {said}");
    said
}
