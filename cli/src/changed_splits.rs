//! Saying why a study that is resumed must train a dataset again.

use coppice_proto::{Client, Wanted};
use coppice_study::{Notice, Study};

use crate::terminal::note;

/// Says nothing if there is no stored study to compare with. Any other failure is the submission's to report.
pub async fn explain(client: &Client, study: &Study) {
    if client.holds_splits(study).await.is_ok_and(|holds_all| !holds_all)
        && let Some(stored) = stored(client, &study.name).await
    {
        for dataset in &study.datasets {
            if let Some(why) = study.why_splits_differ(dataset, &stored) {
                let text =
                    format!("its splits have changed, so it is trained again, and its earlier results are kept: {why}");
                note(Notice::warning(text).about(&dataset.name));
            }
        }
    }
}

pub async fn stored(client: &Client, name: &str) -> Option<Study> {
    let mut export = client.export(name, Wanted::File(coppice_outputs::names::STUDY.to_owned())).await.ok()?;
    let mut json = Vec::new();
    while let Some(piece) = export.next_piece().await.ok()? {
        json.extend(piece.data);
    }
    serde_json::from_slice(&json).ok()
}
