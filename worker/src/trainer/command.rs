//! How a trainer process is started.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::{Child, Command};

use crate::os;
use crate::train::Engine;

/// All that a trainer sees of the environment, by prefix. The rest may hold tokens and database passwords.
const INHERITED: [&str; 7] =
    ["PATH", "LD_", "DYLD_", "MALLOC_", "GLIBC_TUNABLES", "RUST_BACKTRACE", "LLVM_PROFILE_FILE"];

/// Unlike the binary's path, this still names the running program after an upgrade has replaced or removed its file.
const RUNNING_PROGRAM: &str = "/proc/self/exe";

/// A program that calls [`serve_as_trainer`](crate::serve_as_trainer).
#[derive(Clone, Debug)]
pub struct TrainerCommand {
    program: PathBuf,
    /// The program's name in process lists.
    shown_as: PathBuf,
    arguments: Vec<OsString>,
    engine: Engine,
}

impl TrainerCommand {
    pub fn new(program: impl Into<PathBuf>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let program = program.into();
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { shown_as: program.clone(), program, arguments, engine: Engine::default() }
    }

    /// Without this, it trains on the grower with the fastest instructions.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// The running program, with the argument `trainer`.
    pub fn current() -> io::Result<Self> {
        let mut command = Self::new(std::env::current_exe()?, ["trainer"]);
        if cfg!(target_os = "linux") && Path::new(RUNNING_PROGRAM).exists() {
            command.program = RUNNING_PROGRAM.into();
        }
        Ok(command)
    }

    pub(super) fn spawn(&self, nice: Option<i32>) -> io::Result<Child> {
        let is_inherited = |name: &OsString| INHERITED.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
        let mut command = Command::new(&self.program);
        command.arg0(&self.shown_as).args(&self.arguments).kill_on_drop(true);
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| is_inherited(name)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        os::prepare_trainer(&mut command, nice);
        command.spawn()
    }
}
