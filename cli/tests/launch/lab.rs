//! A folder of hosts' homes, and a coordinator for them.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const ADMIN_TOKEN: &str = "the-token-that-can-do-everything";

pub struct Lab {
    pub url: String,
    folder: TempDir,
    coordinator: Option<Child>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The URL of a loopback port on which nothing listens.
pub fn closed_url() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

pub fn wait_for(what: &str, condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

impl Lab {
    pub fn without_coordinator() -> Self {
        // Every path has a space and a quote, which each shell on the way must keep.
        let folder = tempfile::Builder::new().prefix("ana's lab").tempdir().unwrap();
        Self { url: closed_url(), folder, coordinator: None }
    }

    pub fn start() -> Self {
        let mut lab = Self::without_coordinator();
        let mut serve = lab.command(env!("CARGO_BIN_EXE_coppice"));
        serve.args(["serve", "--listen", lab.url.trim_start_matches("http://")]);
        lab.coordinator =
            Some(serve.stdout(Stdio::null()).stderr(File::create(lab.path("log")).unwrap()).spawn().unwrap());
        wait_for("the coordinator", || lab.run(&["status"]).status == 0);
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        let path = format!("{}/tests/launch/stand-ins:{}", env!("CARGO_MANIFEST_DIR"), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env_clear().env("PATH", path);
        command.env("HOME", self.folder.path()).env("LAB", self.folder.path());
        command.env("COPPICE_COORDINATOR", &self.url).env("COPPICE_TOKEN", ADMIN_TOKEN);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let output = self.command(env!("CARGO_BIN_EXE_coppice")).args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn launch(&self, engine: &str, arguments: &[&str]) -> Ran {
        self.run(&[&["launch", engine, "--advertise", &self.url], arguments].concat())
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.run(&["status", "--json"]).stdout).unwrap()
    }

    /// Waits until the idle workers have these slots, in rising order.
    pub fn wait_for_workers(&self, slots: &[u64]) {
        wait_for(&format!("workers with {slots:?} slots"), || {
            let status = self.status();
            let idle = status["workers"].as_array().unwrap().iter().filter(|worker| worker["state"] == "idle");
            let mut found: Vec<_> = idle.map(|worker| worker["slots"].as_u64().unwrap()).collect();
            found.sort_unstable();
            found == slots
        });
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        // Launched workers are made to outlive their parent, so a failed test would leave them behind.
        self.run(&["launch", "ssh", "--stop", "lab1", "lab2"]);
        if let Some(coordinator) = &mut self.coordinator {
            let _ = coordinator.kill();
            let _ = coordinator.wait();
        }
    }
}
