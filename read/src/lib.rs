//! Files and OpenML in, a table of typed columns out. Nothing here knows of targets, splits or models.
//!
//! `formats` has a reader for each kind of file, and `text` makes sense of single values for them all.

mod error;
mod formats;
pub mod limits;
pub mod loss;
mod names;
pub mod openml;
#[cfg(feature = "parquet")]
pub mod parquet;
mod precedent;
pub mod sources;
mod spellings;
mod table;
pub mod text;
mod values;

pub use self::error::{Blame, DataError, Problem, Result, counted, listed, quoted};
pub use self::formats::untyped::judge_text;
pub use self::formats::{Input, Next, read_in_batches, read_table};
pub use self::names::same_name;
pub use self::precedent::{Precedent, of_column};
pub use self::table::{Column, LONGEST_SPAN, Origin, Table, UNNAMED};
pub use self::values::{Categories, Cell, Interner, MISSING, Unit, Values, retain_rows};
