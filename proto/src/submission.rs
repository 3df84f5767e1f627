//! Who submits a study and how urgently, and what became of the study that had its name.

use crate::{KeptStudy, Submitted, wire};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubmitOptions {
    /// The owner of a new study. A member's token overrides it with the member's name.
    pub owner: Option<String>,
    /// Studies of a higher priority get free slots first. Without one, a study keeps its own, which starts at 0.
    pub priority: Option<i32>,
}

impl SubmitOptions {
    /// The owner is the user who runs this process, if the system has a name for them.
    pub fn of_this_user() -> Self {
        Self { owner: whoami::username().ok(), priority: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Receipt {
    pub submitted: Submitted,
    /// The study that had the name, if the new one does not hold all of it.
    pub kept: Option<KeptStudy>,
}

impl Receipt {
    pub fn new(submitted: Submitted, kept: Option<KeptStudy>) -> Self {
        Self { submitted, kept }
    }
}

impl From<Receipt> for wire::SubmitReply {
    fn from(Receipt { submitted, kept }: Receipt) -> Self {
        Self { kept, ..submitted.into() }
    }
}

impl From<wire::SubmitReply> for Receipt {
    fn from(mut reply: wire::SubmitReply) -> Self {
        Self { kept: reply.kept.take(), submitted: reply.into() }
    }
}
