//! What a trainer tells its caller.

use coppice_study::{Run, Scores};

/// One configuration's result.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub scores: Scores,
    /// With early stopping, the rounds that the model keeps.
    pub trees_used: Option<u32>,
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The leaves of all the model's trees.
    pub leaves: u64,
    /// The CPU time of the rounds behind it. A round that served several runs counts in full for each.
    pub seconds: f64,
}

impl Outcome {
    /// The form that is stored: the metrics, with the other numbers under keys of their own.
    pub fn to_record(&self) -> Scores {
        let costs = [("leaves", self.cost.leaves as f64), ("seconds", self.cost.seconds)];
        let numbers = self.trees_used.map(|trees| ("trees_used", trees.into())).into_iter().chain(costs);
        self.scores.clone().into_iter().chain(numbers.map(|(key, number)| (key.to_owned(), Ok(number)))).collect()
    }
}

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
