//! A folder with a study in it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");
pub const SMALL_SPACE: &str = "[space]\nmax_depth = [3, 6]\nnum_estimators = [10, 20]\n";

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    /// The number that follows `words` on stderr.
    pub fn number_after(&self, words: &str) -> u64 {
        let mut followers = self.stderr.split(words).skip(1).filter_map(|rest| rest.split(' ').next());
        let number = followers.find_map(|word| word.replace(',', "").parse().ok());
        number.unwrap_or_else(|| panic!("no number follows {words:?} in: {}", self.stderr))
    }
}

/// A `[[datasets]]` entry for each of these examples.
pub fn datasets(names: &[&str]) -> String {
    names.iter().map(|name| format!("[[datasets]]\npath = '{EXAMPLES}/data/{name}.csv.gz'\n")).collect()
}

pub struct Desk(TempDir);

impl Desk {
    /// `study` is a study file less its name.
    pub fn with(study: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.edit(study);
        desk
    }

    pub fn edit(&self, study: &str) {
        fs::write(self.path("study.toml"), format!("name = 's'\n{study}")).unwrap();
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_coppice"));
        command.args(line.split(' ')).current_dir(self.path("")).env_clear().env("XDG_STATE_HOME", self.path("state"));
        command
    }

    pub fn coppice(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code(), stdout, stderr }
    }

    /// Starts a command, with its stderr in the file `log`.
    pub fn start(&self, line: &str) -> Child {
        self.command(line).stderr(File::create(self.path("log")).unwrap()).spawn().unwrap()
    }

    /// Waits until the run that was started last has at least this many results.
    pub fn wait_for_results(&self, count: u64) -> u64 {
        let deadline = Instant::now() + Duration::from_secs(300);
        loop {
            let log = self.read("log");
            if let Some(line) =
                log.split_inclusive('\n').find_map(|line| line.strip_prefix("watch it at ")?.strip_suffix('\n'))
            {
                let (url, _) = line.split_once(" by opening ").unwrap();
                let status = self.coppice(&format!("status --json --coordinator {url}")).exits(0);
                let status: serde_json::Value = serde_json::from_str(&status.stdout).unwrap();
                if let Some(done) = status["studies"][0]["results_done"].as_u64().filter(|&done| done >= count) {
                    return done;
                }
            }
            assert!(Instant::now() < deadline, "no progress: {log}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Checks that the outputs in `coppice-s` are those of a first run in a new folder.
    pub fn assert_equal_to_a_fresh_run(&self) {
        let fresh = Self::with("");
        fs::copy(self.path("study.toml"), fresh.path("study.toml")).unwrap();
        fresh.coppice("run study.toml --slots 2").exits(0);
        for file in
            ["results.csv", "study.json", "scenarios.csv", "report.html"].map(|name| format!("coppice-s/{name}"))
        {
            assert!(self.read(&file) == fresh.read(&file), "{file} differs");
        }
    }
}
