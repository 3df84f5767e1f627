//! Training other learners, and computing a user's own metrics, in a Python child that returns predictions.

mod child;
mod fits;
mod interpreter;
mod own_metrics;

use coppice_learner::Toolset;
use coppice_study::Split;

use self::child::PythonChild;
pub(crate) use self::fits::train;
pub use self::interpreter::{Blame, Interpreter, PYTHON_VARIABLES, PythonError};
pub(crate) use self::own_metrics::WithOwnMetrics;

/// Keeps a Python from one job to the next, since importing a learner takes a second or more.
#[derive(Default)]
pub struct Python {
    running: Option<(Toolset, PythonChild)>,
    has_split: bool,
}

impl Python {
    pub(crate) fn forget_split(&mut self) {
        self.has_split = false;
    }

    /// A Python that has this toolset's code and this split.
    pub(crate) fn child(
        &mut self,
        interpreter: &Interpreter,
        toolset: &Toolset,
        split: &Split,
    ) -> Result<&mut PythonChild, PythonError> {
        // One that died while it was idle is not this job's fault.
        self.running.take_if(|(loaded, child)| loaded != toolset || !child.is_running());
        let (_, child) = match &mut self.running {
            Some(running) => running,
            vacant => {
                self.has_split = false;
                vacant.insert((toolset.clone(), PythonChild::start(interpreter, toolset)?))
            }
        };
        if !self.has_split {
            child.load(split)?;
            self.has_split = true;
        }
        Ok(child)
    }
}
