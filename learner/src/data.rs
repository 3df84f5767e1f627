//! What the rules on settings know of a split, and how they refuse one.

use crate::Task;

#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    pub task: Task,
    pub training_rows: usize,
    pub features: usize,
    /// The features that get the learner's native categorical splits.
    pub categorical: &'a [usize],
}

/// Why settings that are each within their range cannot be trained, and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Conflict(pub(crate) String);

pub(crate) fn refuse_if(is_wrong: bool, message: &str) -> Result<(), Conflict> {
    if is_wrong { Err(Conflict(message.to_owned())) } else { Ok(()) }
}
