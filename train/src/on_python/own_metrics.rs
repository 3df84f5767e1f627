//! A user's own metrics.

use coppice_learner::{Rows, Toolset};
use coppice_study::results::{Outcome, Score};
use coppice_study::{Run, Scores};

use super::child::{PythonChild, Reply, Request};
use super::interpreter::PythonError;
use crate::Observer;

pub(super) fn functions(toolset: &Toolset) -> Vec<String> {
    toolset.metrics.iter().map(|metric| metric.name.to_string()).collect()
}

/// Puts each metric's scores under the names of their columns.
pub(super) fn named_scores(toolset: &Toolset, scores: Vec<Vec<Score>>) -> Scores {
    let metrics = toolset.metrics.iter().filter_map(|metric| metric.function()).zip(scores);
    metrics
        .flat_map(|(function, scores)| Rows::ALL.map(|rows| rows.column(function.name())).into_iter().zip(scores))
        .collect()
}

/// Has Python score the predictions of LightGBM's models. Once Python has failed, it passes nothing more on.
pub(crate) struct WithOwnMetrics<'a> {
    pub child: &'a mut PythonChild,
    pub toolset: &'a Toolset,
    pub observer: &'a mut dyn Observer,
    pub failure: Option<PythonError>,
}

impl WithOwnMetrics<'_> {
    fn ask(&mut self, predictions: [&[f64]; 2]) -> Result<Scores, PythonError> {
        self.child.send(&Request::Score { metrics: functions(self.toolset) }, &predictions)?;
        match self.child.receive(&mut || self.observer.alive())? {
            Reply::Scores(scores) => Ok(named_scores(self.toolset, scores)),
            _ => Err(PythonError::Garbled("it holds no scores".to_owned())),
        }
    }
}

impl Observer for WithOwnMetrics<'_> {
    fn alive(&mut self) {
        self.observer.alive();
    }

    fn own_scores(&mut self, predictions: [&[f64]; 2]) -> Scores {
        if self.failure.is_some() {
            return Scores::new();
        }
        self.ask(predictions).map_err(|failure| self.failure = Some(failure)).unwrap_or_default()
    }

    fn passed(&mut self, run: &Run, trees: u32, outcome: &Outcome) {
        if self.failure.is_none() {
            self.observer.passed(run, trees, outcome);
        }
    }

    fn wants_checkpoint(&mut self) -> bool {
        self.failure.is_none() && self.observer.wants_checkpoint()
    }

    fn checkpoint(&mut self, bytes: Vec<u8>) {
        self.observer.checkpoint(bytes);
    }
}
