//! Which Python to run, and what it has installed.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;

use coppice_learner::{Function, Learner, Tool};
use coppice_process::{Ending, Exit, Program};
use serde::Deserialize;

/// What a Python needs of the environment to find its packages and the user's modules.
pub const PYTHON_VARIABLES: [&str; 9] = [
    "HOME",
    "TMPDIR",
    "LANG",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    "PYTHONNOUSERSITE",
    "PYENV_ROOT",
    "PYENV_VERSION",
];

/// Every model has one thread, and sets of text have one order.
const REPEATABLE: [(&str, &str); 4] =
    [("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1"), ("MKL_NUM_THREADS", "1"), ("PYTHONHASHSEED", "0")];

/// Runs the script in a variable. The working folder leaves the path, so that no file there stands in for a library.
const BOOTSTRAP: &str = "import sys; sys.path[:] = filter(None, sys.path); import os; \
    exec(compile(os.environ.pop('COPPICE_SCRIPT'), 'coppice', 'exec'))";

#[derive(Debug, thiserror::Error)]
pub enum PythonError {
    #[error("cannot start the Python {}: {source}; name one with --python or COPPICE_PYTHON", path.display())]
    NotStarted { path: PathBuf, source: std::io::Error },
    #[error("cannot learn what {} has installed, which needs Python 3.10 or later: {last_words}", path.display())]
    NotSurveyed { path: PathBuf, last_words: String },
    #[error("{} no longer has {}; start this worker again", path.display(), tool.title())]
    Changed { path: PathBuf, tool: Tool },
    #[error("Python {0}")]
    Ended(Exit),
    #[error("Python's reply cannot be read: {0}")]
    Garbled(String),
    /// The library or the user's code raised an exception.
    #[error("{cause}")]
    Raised { cause: String, blame: Blame },
}

/// What an exception is about, which decides whether another attempt may pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Blame {
    Run,
    Memory,
    Machine,
}

impl PythonError {
    pub fn blame(&self) -> Blame {
        match self {
            Self::Raised { blame, .. } => *blame,
            Self::Ended(exit) if exit.ending == Ending::Killed => Blame::Memory,
            _ => Blame::Machine,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interpreter {
    pub path: PathBuf,
}

#[derive(Deserialize)]
struct Versions {
    packages: BTreeMap<String, String>,
    modules: BTreeMap<String, String>,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self::find(None)
    }
}

impl Interpreter {
    /// The named Python; or else the one of the environment that Coppice's wheel is installed in; or the path's.
    pub fn find(named: Option<PathBuf>) -> Self {
        let beside_coppice =
            || Some(std::env::current_exe().ok()?.with_file_name("python3")).filter(|path| path.exists());
        Self { path: named.or_else(beside_coppice).unwrap_or_else(|| "python3".into()) }
    }

    pub(super) fn program(&self, script: &str) -> Program {
        let program = Program::new(&self.path).arguments(["-B", "-c", BOOTSTRAP]);
        program.inheriting(&PYTHON_VARIABLES).variables(REPEATABLE).variables([("COPPICE_SCRIPT", script)])
    }

    pub(super) fn not_started(&self, source: std::io::Error) -> PythonError {
        PythonError::NotStarted { path: self.path.clone(), source }
    }

    /// The learners that it can train, and these functions, each at its present version. It runs none of their code.
    pub fn tools(&self, functions: &[Function]) -> Result<Vec<Tool>, PythonError> {
        let program = self.program(include_str!("versions.py")).arguments(functions.iter().map(Function::module));
        let (child, _stdin, mut stdout) = program.start().map_err(|source| self.not_started(source))?;
        let mut printed = String::new();
        let is_read = stdout.read_to_string(&mut printed).is_ok();
        let exit = child.finish();
        let versions = serde_json::from_str::<Versions>(printed.lines().last().unwrap_or_default()).ok();
        let Some(versions) = versions.filter(|_| is_read && exit.ending == Ending::Exited(0)) else {
            return Err(PythonError::NotSurveyed { path: self.path.clone(), last_words: exit.last_words });
        };
        let tool = |name: Learner| {
            let version = match &name {
                Learner::Own(function) => versions.modules.get(function.module()),
                learner => versions.packages.get(learner.package()?),
            };
            Some(Tool { name, version: version.filter(|version| Tool::is_version(version))?.clone() })
        };
        Ok(Learner::BUILT_IN.into_iter().chain(functions.iter().cloned().map(Learner::Own)).filter_map(tool).collect())
    }
}
