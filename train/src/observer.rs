//! What a trainer tells its caller.

use coppice_study::results::Outcome;
use coppice_study::{Run, Scores};

/// Is told the number of rounds after each, and says whether to go on.
pub type GoOn<'a> = &'a dyn Fn(u32) -> bool;

pub trait Observer {
    /// Training is moving. Called after every boosting round.
    fn alive(&mut self) {}

    /// More scores for a LightGBM model, from its predictions for the training rows and the test rows.
    fn own_scores(&mut self, _predictions: [&[f64]; 2]) -> Scores {
        Scores::new()
    }

    /// A run has passed one of its tree counts. Each run's counts come in rising order.
    fn passed(&mut self, run: &Run, trees: u32, outcome: &Outcome);

    /// Asked between the grower's rounds. A yes is answered with [`Self::checkpoint`].
    fn wants_checkpoint(&mut self) -> bool {
        false
    }

    /// The state of the runs in progress, for [`Trainer::resume`](crate::Trainer::resume). It is of use only together
    /// with every count that has been [passed](Self::passed) before it.
    fn checkpoint(&mut self, _bytes: Vec<u8>) {}
}

/// Passes on that training is moving, and drops its results.
pub(crate) struct Unread<'a>(pub &'a mut dyn FnMut());

impl Observer for Unread<'_> {
    fn alive(&mut self) {
        self.0();
    }

    fn passed(&mut self, _: &Run, _: u32, _: &Outcome) {}
}
