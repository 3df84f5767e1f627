//! How a trainer process is started.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use coppice_process::Program;
use coppice_study::Tool;

use crate::train::{Engine, Interpreter, PYTHON_VARIABLES};

/// A program that calls [`serve_as_trainer`](crate::serve_as_trainer).
#[derive(Clone, Debug)]
pub struct TrainerCommand {
    pub(super) program: Program,
    engine: Engine,
    pub(super) interpreter: Interpreter,
    tools: Vec<Tool>,
}

impl TrainerCommand {
    pub fn new(program: impl Into<PathBuf>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self::of(Program::new(program).arguments(arguments))
    }

    fn of(program: Program) -> Self {
        let program = program.inheriting(&PYTHON_VARIABLES);
        Self { program, engine: Engine::default(), interpreter: Interpreter::default(), tools: Vec::new() }
    }

    /// The running program, with the argument `trainer`.
    pub fn current() -> io::Result<Self> {
        Program::this("trainer").map(Self::of)
    }

    /// Without this, it trains on the grower with the fastest instructions.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// `tools` are all that it may use beside LightGBM.
    pub fn with_python(self, interpreter: Interpreter, tools: Vec<Tool>) -> Self {
        Self { interpreter, tools, ..self }
    }

    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }
}
