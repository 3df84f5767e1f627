//! What a trainer tells its caller.

use coppice_study::Run;
use coppice_study::results::Outcome;

pub trait Observer {
    /// Training is moving. Called after every boosting round.
    fn alive(&mut self) {}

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
