//! How a trainer process is started.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use coppice_process::Program;

use crate::train::Engine;

/// A program that calls [`serve_as_trainer`](crate::serve_as_trainer).
#[derive(Clone, Debug)]
pub struct TrainerCommand {
    pub(super) program: Program,
    engine: Engine,
}

impl TrainerCommand {
    pub fn new(program: impl Into<PathBuf>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { program: Program::new(program).arguments(arguments), engine: Engine::default() }
    }

    /// The running program, with the argument `trainer`.
    pub fn current() -> io::Result<Self> {
        Ok(Self { program: Program::this("trainer")?, engine: Engine::default() })
    }

    /// Without this, it trains on the grower with the fastest instructions.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }
}
