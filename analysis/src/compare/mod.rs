//! Which of several studies, or of the methods in a table of scores, is better.
//!
//! `studies` and `scores` bring the two kinds of input to one score for each dataset and method, `contest` tests
//! those, and `words` and `tables` write the result out.

mod budget;
mod contest;
mod model;
mod scores;
mod shared;
mod splits;
mod studies;
mod tables;
mod words;

pub use self::model::*;
pub use self::scores::of_scores;
pub use self::studies::{Entrant, of_studies};
pub use crate::stats::friedman::Friedman;
