//! Running the analysis, and handing out the files that it makes.

use std::collections::BTreeSet;
use std::sync::Arc;

use coppice_proto::CHUNK_BYTES;
use futures_util::stream::{self, BoxStream, StreamExt};

use crate::app::App;
use crate::error::{Error, Result, clipped};
use crate::store::{StoredFile, StudyRow};

/// An analysis that was started this often without ending is taken to be what kills the coordinator.
const MOST_ANALYSES: u32 = 5;

type Files = Vec<(String, Vec<u8>)>;

impl App {
    /// Analyses a study whose jobs have all ended, and marks it finished. After a failure, the next sweep tries again.
    pub async fn conclude(self: Arc<Self>, study: StudyRow) {
        let conclude = async {
            let outputs = match self.store.begin_analysis(&study).await? {
                None => return Ok(()),
                Some(..=MOST_ANALYSES) => match self.render(&study).await {
                    Err(Error::Analysis(cause)) => Err(cause),
                    Err(error) if error.code() != tonic::Code::Unavailable => Err(error.to_string()),
                    rendered => Ok(rendered?),
                },
                Some(_) => Err(format!(
                    "it was cut short {MOST_ANALYSES} times; the coordinator may lack memory or disk space"
                )),
            };
            let outputs = outputs.map_err(|cause| clipped(&cause, 2000));
            if let (true, Err(cause)) = (self.store.finish(&study, &outputs).await?, outputs) {
                tracing::warn!(study = ?study.name, ?cause, "the analysis failed; the results are safe");
            }
            Ok::<_, Error>(())
        };
        if let Err(error) = conclude.await {
            tracing::warn!(study = ?study.name, "the analysis will start again, because {error}");
        }
    }

    async fn render(&self, study: &StudyRow) -> Result<Files> {
        let turn = self.analysis_turn.clone().acquire_owned().await;
        let (export, analyzer) = (self.store.export(study).await?, self.analyzer.clone());
        let analyse = move || {
            let _turn = turn;
            analyzer(&export)
        };
        let files = match tokio::task::spawn_blocking(analyse).await {
            Err(error) if error.is_panic() => return Err(Error::Analysis(error.to_string())),
            joined => joined?.map_err(Error::Analysis)?,
        };
        let mut paths = BTreeSet::new();
        if let Some((path, _)) = files.iter().find(|(path, _)| path.contains('\0') || !paths.insert(path)) {
            return Err(Error::Analysis(format!("it made {path:?} twice, or under a name that no file can have")));
        }
        Ok(files)
    }

    /// Every output file in chunks: the stored ones, or else ones made now from the results so far.
    pub async fn export(self: Arc<Self>, name: &str) -> Result<BoxStream<'static, Result<(String, Vec<u8>)>>> {
        let study = self.store.study(name).await?;
        let stored = self.store.stored_files(study.id).await?;
        if !stored.is_empty() {
            let chunks = move |file: StoredFile| {
                let path = file.path.clone();
                self.clone().read_file(file).map(move |data| Ok((path.clone(), data?)))
            };
            return Ok(stream::iter(stored).flat_map(chunks).boxed());
        }
        let chunks = |(path, data): (String, Vec<u8>)| {
            let starts = (0..data.len().max(1)).step_by(CHUNK_BYTES);
            starts.map(move |start| Ok((path.clone(), data[start..data.len().min(start + CHUNK_BYTES)].to_vec())))
        };
        Ok(stream::iter(self.render(&study).await?.into_iter().flat_map(chunks)).boxed())
    }

    pub fn read_file(self: Arc<Self>, file: StoredFile) -> BoxStream<'static, Result<Vec<u8>>> {
        let chunks = stream::iter(0..file.chunks).then(move |chunk| {
            let (app, file) = (self.clone(), file.clone());
            async move { app.store.file_chunk(&file, chunk).await }
        });
        chunks.boxed()
    }
}
