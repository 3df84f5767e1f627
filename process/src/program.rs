//! What to run, and what it may see.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command};

use crate::child::Child;
use crate::os;

/// All that a child sees of the environment, by prefix. The rest may hold tokens and database passwords.
const INHERITED: [&str; 7] =
    ["PATH", "LD_", "DYLD_", "MALLOC_", "GLIBC_TUNABLES", "RUST_BACKTRACE", "LLVM_PROFILE_FILE"];

/// Unlike the binary's path, this still names the running program after an upgrade has replaced or removed its file.
const RUNNING_PROGRAM: &str = "/proc/self/exe";

#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    /// Its name in process lists.
    shown_as: PathBuf,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    nice: Option<i32>,
}

impl Program {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { shown_as: path.clone(), path, arguments: Vec::new(), variables: Vec::new(), nice: None }
    }

    /// The running program again, with one of its commands.
    pub fn this(command: &str) -> io::Result<Self> {
        let mut program = Self::new(std::env::current_exe()?).arguments([command]);
        if cfg!(target_os = "linux") && Path::new(RUNNING_PROGRAM).exists() {
            program.path = RUNNING_PROGRAM.into();
        }
        Ok(program)
    }

    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn variables(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Passes on those of the named variables that this process has.
    pub fn inheriting(self, names: &[&str]) -> Self {
        self.variables(names.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
    }

    /// Without a niceness, the child has its parent's.
    pub fn nice(self, nice: Option<i32>) -> Self {
        Self { nice, ..self }
    }

    /// A program should end when its stdin closes: only Linux can also kill it when its parent is killed.
    pub fn start(&self) -> io::Result<(Child, ChildStdin, ChildStdout)> {
        let is_inherited = |name: &OsString| INHERITED.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
        let mut command = Command::new(&self.path);
        command.arg0(&self.shown_as).args(&self.arguments);
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| is_inherited(name)));
        command.envs(self.variables.iter().cloned());
        os::prepare(&mut command, self.nice);
        Child::spawn(command)
    }
}
