//! Values that lose information when they are taken at face value.
//!
//! Each such case gets a reading that loses nothing, or is refused. The thesis's preparation alone takes the values as
//! they stand, with a warning, because stored studies find their results by the splits that it gives.

use coppice_study::Notice;
use coppice_study::file::DatasetEntry;

use crate::error::{Problem, Result};

/// Whether to apply the `remedy` for what was `found`. A notice says which it is.
pub fn avoid(entry: &DatasetEntry, notices: &mut Vec<Notice>, found: &str, remedy: &str) -> bool {
    notices.push(match entry.is_thesis() {
        true => Notice::warning(format!("{found}; the thesis's `preparation` takes no account of that")),
        false => Notice::note(format!("{found}, so {remedy}")),
    });
    !entry.is_thesis()
}

/// For a case that has no safe reading.
pub fn refuse(entry: &DatasetEntry, notices: &mut Vec<Notice>, problem: Problem) -> Result<()> {
    if !entry.is_thesis() {
        return Err(problem);
    }
    notices.push(Notice::warning(problem.to_string()));
    Ok(())
}
