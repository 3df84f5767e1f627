//! The files of the output folder.

use coppice_study::Export;

/// Every file of a study's output folder, by relative path.
pub fn render(export: &Export) -> Result<Vec<(String, Vec<u8>)>, String> {
    Ok(vec![("study.json".to_owned(), serde_json::to_vec_pretty(&export.record).map_err(|error| error.to_string())?)])
}
