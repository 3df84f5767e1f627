//! A study's output folder: making it when the study ends, and handing it out.
//!
//! The coordinator only moves rows and bytes. Its [`Publisher`] makes the files.

mod conclude;
mod export;
mod making;
mod previews;

use std::sync::Arc;

use coppice_study::results::Publisher;

pub use self::conclude::Conclusions;
pub use self::previews::Listing;
use self::previews::Previews;
use crate::store::Store;
use crate::turns::Turns;

pub struct Outputs {
    store: Arc<Store>,
    publisher: Arc<dyn Publisher>,
    table_turns: Turns,
    analysis_turns: Turns,
    pub previews: Previews,
}

impl Outputs {
    pub fn new(store: Arc<Store>, publisher: Arc<dyn Publisher>) -> Self {
        let (table_turns, analysis_turns, previews) = Default::default();
        Self { store, publisher, table_turns, analysis_turns, previews }
    }
}
