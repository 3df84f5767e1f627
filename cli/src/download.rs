//! Fetching a study's output folder from a coordinator.

use std::path::Path;

use coppice_proto::Client;
use coppice_study::StudyRecord;

use crate::failure::{Failure, Outcome};
use crate::terminal::{note, print};
use crate::{connect, outputs, prepared};

/// Writes the output folder, and prints the findings.
pub async fn download(client: &Client, study: &str, out: &Path, with_prepared: bool) -> Outcome {
    let files = client.export(study).await.map_err(connect::failure)?;
    outputs::write(out, &files)?;
    let file = |name: &str| files.iter().find(|(path, _)| path == name).map(|(_, contents)| contents);
    let record = file(outputs::STUDY).ok_or_else(|| Failure::other("the coordinator sent no study.json"))?;
    let record: StudyRecord = serde_json::from_slice(record)?;
    if with_prepared {
        prepared::write(client, &record, out).await?;
    } else {
        prepared::remove_stale(&record, out)?;
    }
    print(String::from_utf8_lossy(file(outputs::FINDINGS).map_or(&[], Vec::as_slice)).trim_end())?;
    let entry = if file("report.html").is_some() { out.join("report.html") } else { out.join("results.csv") };
    note(format_args!("\nwrote {} and the tables beside it", entry.display()));
    Ok(())
}
