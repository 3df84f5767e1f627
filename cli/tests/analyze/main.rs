//! `coppice analyze`, `coppice recommend` and the output folder, on a small study that LightGBM really trains.

mod files;
mod fit;
mod folder;
mod foreign;
mod honest_fit;
mod recommend;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use coppice_study::Random;
use tempfile::TempDir;

/// Among them, names that a spreadsheet would run, that read as a number, and that would leave a folder.
const NAMES: [&str; 5] = ["=1+1", "007", "../up", "a, \"b\"", "plain"];

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The output folder of the study, which is trained once.
static OUTPUT: LazyLock<Files> = LazyLock::new(|| {
    let place = Place::empty();
    let mut study = "name = 'small'\n".to_owned();
    for (index, name) in NAMES.iter().enumerate() {
        place.write(&format!("{index}.csv"), rows(200 + 60 * index));
        study += &format!("[[datasets]]\npath = '{index}.csv'\nname = '{name}'\ntarget = 'y'\n");
    }
    study += "[space]\nlearning_rate = 'thesis'\nmax_depth = [2, 5]\nextra_trees = [true, false]\n\
              [fixed]\nnum_estimators = 20\n[analysis]\nclusters = 2\nexclude = ['gone']\n";
    place.write("study.toml", study);
    place.succeed(&["run", "study.toml", "--out", "out", "--slots", "1", "--database-url", "sqlite://study.db"]);
    let mut files = place.files("out");
    files.remove(Path::new(".coppice-lock"));
    files.remove(Path::new(".coppice-prepared.json"));
    files
});

fn rows(count: usize) -> String {
    let mut random = Random::new(count as u64, "rows");
    let mut row = || {
        let (a, b, colour) = (random.unit(), random.unit(), random.below(3));
        let y = if a * b + random.unit() / 4.0 + colour as f64 / 10.0 > 0.5 { "yes" } else { "no" };
        format!("{a},{b},{},{y}\n", ["red", "green", "blue"][colour])
    };
    (0..count).fold("a,b,colour,y\n".to_owned(), |file, _| file + &row())
}

/// A folder to run commands in.
struct Place(TempDir);

impl Place {
    fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With those of the study's files for which `keep` holds, in `out`.
    fn with(keep: impl Fn(&Path) -> bool) -> Self {
        let place = Self::empty();
        for (path, contents) in OUTPUT.iter().filter(|(path, _)| keep(path)) {
            place.write(&format!("out/{}", path.display()), contents);
        }
        place
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn files(&self, folder: &str) -> Files {
        let (root, mut files) = (self.path(folder), Files::new());
        let mut waiting = vec![root.clone()];
        while let Some(path) = waiting.pop() {
            if path.is_dir() {
                waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else {
                files.insert(path.strip_prefix(&root).unwrap().to_owned(), fs::read(path).unwrap());
            }
        }
        files
    }

    fn run(&self, arguments: &[&str]) -> (Option<i32>, String, String) {
        let ran = Command::new(env!("CARGO_BIN_EXE_coppice")).args(arguments).current_dir(&self.0).output().unwrap();
        (ran.status.code(), String::from_utf8(ran.stdout).unwrap(), String::from_utf8(ran.stderr).unwrap())
    }

    #[track_caller]
    fn succeed(&self, arguments: &[&str]) -> String {
        let (status, stdout, stderr) = self.run(arguments);
        assert_eq!(status, Some(0), "{arguments:?}: {stderr}");
        stdout
    }

    #[track_caller]
    fn refuse(&self, arguments: &[&str], cause: &str) {
        let (status, _, stderr) = self.run(arguments);
        assert!(status == Some(2) && stderr.contains(cause), "{arguments:?}: {status:?}, {stderr}");
    }
}
