//! What would make a test score flatter: columns that give the target away, copies of rows, groups and drift.

mod copies;
mod giveaways;
mod probe;
mod suspects;

pub use self::copies::{find_copies, fingerprints};
pub use self::giveaways::drop_giveaways;
pub use self::suspects::{Dependence, find_dependence};
