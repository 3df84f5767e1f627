//! Handing out a study's files, piece by piece: the stored ones, and the others made now from the results so far.

use std::sync::Arc;

use coppice_proto::status::StudyState;
use coppice_proto::{CHUNK_BYTES, FilePiece, Wanted};
use coppice_study::results::{AnalysisFailure, OutputFile};
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::Outputs;
use crate::error::{Error, Result};
use crate::store::{StoredFile, StudyRow};

pub type Pieces = BoxStream<'static, Result<FilePiece>>;

impl Outputs {
    /// The tables come first, so that no fault of the analysis can keep them back. Dropping the stream ends its work.
    pub fn export(self: Arc<Self>, study: StudyRow, wanted: Wanted) -> Pieces {
        let (pieces, mut receiver) = mpsc::channel(1);
        let export = Export { outputs: self, study, wanted, pieces };
        let task = AbortOnDropHandle::new(tokio::spawn(async move { export.run().await }));
        let failure =
            stream::once(task).filter_map(async |joined| joined.map_err(Error::from).flatten().err().map(Err));
        stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok).chain(failure).boxed()
    }

    /// One file, for a link on a page; `None` if there is no such file. No link starts an analysis.
    pub(super) async fn output_file(self: Arc<Self>, study: i64, path: &str) -> Result<Option<Pieces>> {
        let Some(study) = self.store.study_by_id(study).await? else { return Ok(None) };
        if study.state != StudyState::Finished && !self.publisher.table_names().contains(&path) {
            return Ok(None);
        }
        let mut pieces = self.export(study, Wanted::File(path.to_owned()));
        let first = pieces.next().await.transpose()?;
        Ok(first.map(|first| stream::iter([Ok(first)]).chain(pieces).boxed()))
    }
}

struct Export {
    outputs: Arc<Outputs>,
    study: StudyRow,
    wanted: Wanted,
    pieces: mpsc::Sender<FilePiece>,
}

impl Export {
    async fn run(&self) -> Result<()> {
        let table_names = self.outputs.publisher.table_names();
        let (wants_tables, wants_analysis) = match &self.wanted {
            Wanted::Everything => (true, true),
            Wanted::Tables => (true, false),
            Wanted::File(path) => (table_names.contains(&path.as_str()), !table_names.contains(&path.as_str())),
        };
        if self.study.state != StudyState::Finished {
            return self.send_fresh(wants_analysis).await;
        }
        let mut stored = self.outputs.store.stored_files(&self.study).await?;
        let place = |file: &StoredFile| table_names.iter().position(|name| *name == file.path);
        let mut tables: Vec<_> = stored.extract_if(.., |file| place(file).is_some()).collect();
        tables.sort_by_key(place);
        if wants_tables && tables.is_empty() {
            self.send_fresh(false).await?;
        }
        self.send_stored(&tables).await?;
        match self.study.failure() {
            _ if !wants_analysis => Ok(()),
            Some(failure) => self.send_failure(failure).await,
            None => self.send_stored(&stored).await,
        }
    }

    async fn send_fresh(&self, with_analysis: bool) -> Result<()> {
        let tables = self.outputs.write_tables(&self.study).await?;
        self.send_files(&tables.files).await?;
        if !with_analysis {
            return Ok(());
        }
        let (_tables, analysed) = self.outputs.analyse(tables).await?;
        match analysed {
            Ok(files) => self.send_files(&files).await,
            Err(failure) => self.send_failure(failure).await,
        }
    }

    async fn send_files(&self, files: &[OutputFile]) -> Result<()> {
        for file in files.iter().filter(|file| self.wants(&file.name)) {
            let mut contents = tokio::fs::File::open(&file.location).await?;
            let chunks = contents.metadata().await?.len().div_ceil(CHUNK_BYTES as u64).max(1);
            for chunk in 0..chunks {
                let mut data = Vec::with_capacity(CHUNK_BYTES);
                (&mut contents).take(CHUNK_BYTES as u64).read_to_end(&mut data).await?;
                self.send(FilePiece {
                    path: file.name.clone(),
                    data,
                    ends_file: chunk + 1 == chunks,
                    analysis_failure: None,
                })
                .await?;
            }
        }
        Ok(())
    }

    async fn send_stored(&self, files: &[StoredFile]) -> Result<()> {
        for file in files.iter().filter(|file| self.wants(&file.path)) {
            for chunk in 0..file.chunks {
                let data = self.outputs.store.file_chunk(file, chunk).await?;
                self.send(FilePiece {
                    path: file.path.clone(),
                    data,
                    ends_file: chunk + 1 == file.chunks,
                    analysis_failure: None,
                })
                .await?;
            }
        }
        Ok(())
    }

    async fn send_failure(&self, failure: AnalysisFailure) -> Result<()> {
        let (path, text) = self.outputs.publisher.explain(&failure).ok_or(Error::Analysis(failure.cause.clone()))?;
        if !self.wants(&path) {
            return Ok(());
        }
        self.send(FilePiece { path, data: text.into(), ends_file: true, analysis_failure: Some(failure) }).await
    }

    fn wants(&self, path: &str) -> bool {
        !matches!(&self.wanted, Wanted::File(only) if only != path)
    }

    async fn send(&self, piece: FilePiece) -> Result<()> {
        // With the receiver gone, nobody reads the error either.
        self.pieces.send(piece).await.map_err(|_| Error::Changed)
    }
}
