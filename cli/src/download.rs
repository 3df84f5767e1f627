//! Fetching a study's output folder from a coordinator.

use std::collections::BTreeSet;
use std::path::Path;

use coppice_outputs::names::{ANSWER, FINDINGS, REPORT, RESULTS_CSV};
use coppice_outputs::{FolderWriter, prepared};
use coppice_proto::{Client, StudyKey, Wanted};
use coppice_study::results::AnalysisFailure;
use coppice_study::{Split, Study};

use crate::connect;
use crate::failure::{Failure, Outcome};
use crate::terminal::{note, print};

pub struct Download<'a> {
    pub study: StudyKey,
    pub out: &'a Path,
    pub wanted: Wanted,
    pub with_prepared: bool,
}

impl Download<'_> {
    /// Writes the coordinator's files. Returns their names, and how the analysis failed, if it did.
    pub async fn fetch(&self, client: &Client) -> Outcome<(BTreeSet<String>, Option<AnalysisFailure>)> {
        let mut export = client.export(self.study.clone(), self.wanted.clone()).await.map_err(connect::failure)?;
        let (mut folder, mut analysis_failure) = (FolderWriter::new(self.out)?, None);
        while let Some(piece) = export.next_piece().await.map_err(connect::failure)? {
            folder.append(&piece.path, &piece.data)?;
            if piece.ends_file {
                folder.close_file()?;
            }
            analysis_failure = analysis_failure.or(piece.analysis_failure);
        }
        Ok((folder.finish()?, analysis_failure))
    }

    /// Writes the output folder, and prints the answer. Returns how the analysis failed, if it did.
    pub async fn run(self, client: &Client) -> Outcome<Option<AnalysisFailure>> {
        let (written, analysis_failure) = self.fetch(client).await?;
        let record = coppice_outputs::read_record(self.out)?;
        let study = record.ok_or_else(|| Failure::other("the coordinator sent no study.json"))?.study;
        prepared::remove_stale(&study, self.out)?;
        if self.with_prepared {
            write_prepared(client, &study, self.out).await?;
        }
        let answer = [ANSWER, FINDINGS].into_iter().find(|name| written.contains(*name));
        if let Some(name) = answer.filter(|_| analysis_failure.is_none()) {
            print(std::fs::read_to_string(self.out.join(name))?.trim_end())?;
        }
        let entry = self.out.join(if written.contains(REPORT) { REPORT } else { RESULTS_CSV });
        note(format_args!("\nwrote {} and the tables beside it", entry.display()));
        Ok(analysis_failure)
    }
}

async fn write_prepared(client: &Client, study: &Study, out: &Path) -> Outcome {
    for folder in prepared::folders(study) {
        let mut stored = Vec::new();
        client.fetch_split(folder.hash, 0, &mut stored).await.map_err(connect::failure)?;
        folder.write(out, &Split::read(&stored[..], folder.hash)?)?;
    }
    Ok(())
}

/// The study's answer. Where the analysis failed, or release 0.1.0 made it, there are only findings.
pub async fn answer(client: &Client, study: i64) -> Outcome<String> {
    match text_file(client, study, ANSWER).await {
        Ok(answer) if !answer.is_empty() => Ok(answer),
        _ => text_file(client, study, FINDINGS).await,
    }
}

async fn text_file(client: &Client, study: i64, path: &str) -> Outcome<String> {
    let mut export = client.export(study, Wanted::File(path.to_owned())).await.map_err(connect::failure)?;
    let mut text = Vec::new();
    while let Some(piece) = export.next_piece().await.map_err(connect::failure)? {
        text.extend(piece.data);
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}
