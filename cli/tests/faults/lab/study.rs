//! A synthetic study, and its results when nothing goes wrong.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use coppice_study::Random;

const FEATURES: usize = 8;
const SPACE: &str = "[space]\nlearning_rate = [0.05, 0.2]\nmax_depth = [2, 5]\nnum_estimators = [10, 30, 60]\n";

pub struct Study {
    pub binary: PathBuf,
    space: &'static str,
    datasets: Vec<String>,
    /// The `results.csv` of `coppice run`.
    pub undisturbed: String,
    /// The CPU seconds of its slowest result.
    pub longest_seconds: f64,
}

impl Study {
    pub const NAME: &str = "faults";

    pub fn new(binary: &Path, datasets: usize, rows: usize) -> Self {
        Self::with_space(binary, datasets, rows, SPACE)
    }

    /// `space` has the study file's `[space]`, and any `[fixed]`.
    pub fn with_space(binary: &Path, datasets: usize, rows: usize, space: &'static str) -> Self {
        let datasets = (0..datasets).map(|seed| dataset(seed as u64, rows)).collect();
        let mut study =
            Self { binary: binary.to_owned(), space, datasets, undisturbed: String::new(), longest_seconds: 0.0 };
        let folder = tempfile::tempdir().unwrap();
        study.write(folder.path(), usize::MAX);
        let output = command(binary, folder.path()).args(["run", "study.toml", "--out", "out"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        study.undisturbed = std::fs::read_to_string(folder.path().join("out/results.csv")).unwrap();
        let costs = std::fs::read_to_string(folder.path().join("out/costs.csv")).unwrap();
        study.longest_seconds =
            costs.lines().filter_map(|row| row.rsplit(',').next()?.parse().ok()).fold(0.0, f64::max);
        study
    }

    /// Writes `study.toml`, with at most the first `datasets`.
    pub fn write(&self, folder: &Path, datasets: usize) {
        let mut text = format!("name = {:?}\n{}", Self::NAME, self.space);
        for (index, rows) in self.datasets.iter().take(datasets).enumerate() {
            std::fs::write(folder.join(format!("d{index}.csv")), rows).unwrap();
            writeln!(text, "[[datasets]]\npath = \"d{index}.csv\"\ntarget = \"y\"").unwrap();
        }
        std::fs::write(folder.join("study.toml"), text).unwrap();
    }
}

/// The binary, with its home in `folder` and none of the caller's settings.
pub fn command(binary: &Path, folder: &Path) -> Command {
    let mut command = Command::new(binary);
    command.current_dir(folder).env_clear().env("HOME", folder);
    command.envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)));
    command
}

fn dataset(seed: u64, rows: usize) -> String {
    let mut random = Random::new(seed, "faults");
    let mut text: String = (0..FEATURES).map(|index| format!("x{index},")).chain(["y\n".to_owned()]).collect();
    for _ in 0..rows {
        let x: [f64; FEATURES] = std::array::from_fn(|_| random.unit());
        let is_positive = x[0] * x[1] + x[2] + random.unit() > 1.25;
        text.extend(x.iter().map(|value| format!("{value:.3},")));
        text.push_str(if is_positive { "yes\n" } else { "no\n" });
    }
    text
}
