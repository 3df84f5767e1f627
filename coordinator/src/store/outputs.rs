//! Reading a study's results for its analysis, and storing the files that come of it.

use coppice_proto::CHUNK_BYTES;
use coppice_study::results::{ExportBuilder, FailedJob};
use coppice_study::{Export, Study};

use super::results::{PendingRun, unpack};
use super::sql::{Sql, row, sql};
use super::{Store, StudyRow};
use crate::error::{Error, Result};

/// The study is still as it was read, and every job of it has ended.
const DRAINED: &str = "id = :study AND revision = :revision AND state = 'running'
    AND (SELECT turn FROM jobs WHERE study_id = :study AND jobs.state = 'queued' ORDER BY turn LIMIT 1) IS NULL
    AND NOT EXISTS (SELECT 1 FROM jobs WHERE study_id = :study AND jobs.state = 'running')";

row! {
    #[derive(Clone)]
    pub struct StoredFile {
        study_id: i64,
        revision: i64,
        path: String,
        chunks: u64,
    }
}

row! {
    struct FailedRow {
        dataset: u32,
        repeat: u32,
        attempts: u32,
        reason: String,
        runs: Vec<PendingRun>,
    }
}

impl StudyRow {
    fn bind(&self, sql: Sql) -> Sql {
        sql.bind("study", self.id).bind("revision", self.revision)
    }
}

impl Store {
    /// The results recorded so far.
    pub async fn export(&self, row: &StudyRow) -> Result<Export> {
        let definition = row.bind(sql("SELECT definition FROM studies WHERE id = :study AND revision = :revision"));
        let definition: String = self.bulk_read.row(definition).await?.ok_or(Error::Changed)?;
        let study: Study = serde_json::from_str(&definition).map_err(Error::damaged)?;
        let failed = sql("SELECT dataset, repeat, crashes + losses AS attempts, reason, runs FROM jobs
                          WHERE study_id = :study AND state = 'failed' AND reason IS NOT NULL ORDER BY turn");
        let failed_job = |job: FailedRow| {
            Ok(FailedJob {
                dataset: study.datasets.get(job.dataset as usize).ok_or(Error::Changed)?.name.clone(),
                repeat: job.repeat as usize,
                runs: job.runs.into_iter().map(|run| run.params).collect(),
                attempts: job.attempts,
                reason: job.reason,
            })
        };
        let failed = self.bulk_read.rows(row.bind(failed)).await?.into_iter().map(failed_job).collect::<Result<_>>()?;
        let mut builder = ExportBuilder::new(study);
        while let Some(split) = builder.next_split() {
            let rows = self.results_of_split(split, &row.lightgbm).await?;
            let add = move || {
                builder.add(&unpack(rows)?);
                Ok::<_, Error>(builder)
            };
            builder = tokio::task::spawn_blocking(add).await??;
        }
        let lightgbm = row.lightgbm.clone();
        Ok(tokio::task::spawn_blocking(move || builder.finish(lightgbm, failed)).await?)
    }

    /// Counts the start of an analysis, and returns the count; `None` if the study is not ready for one.
    pub async fn begin_analysis(&self, study: &StudyRow) -> Result<Option<u32>> {
        let count = sql(format!("UPDATE studies SET analyses = analyses + 1 WHERE {DRAINED} RETURNING analyses"));
        self.bulk_write.row(study.bind(count)).await
    }

    /// Stores the outputs, or why there are none, and marks the study finished, in one commit. Returns false if the
    /// study has changed or another coordinator was first.
    pub async fn finish(&self, study: &StudyRow, outputs: &Result<Vec<(String, Vec<u8>)>, String>) -> Result<bool> {
        let mut transaction = self.bulk_write.begin().await?;
        let finish = sql(format!("UPDATE studies SET state = 'finished', analysis_error = :error WHERE {DRAINED}"));
        if transaction.run(study.bind(finish).bind("error", outputs.as_ref().err().map(String::as_str))).await? == 0 {
            return Ok(false);
        }
        for (path, data) in outputs.iter().flatten() {
            for (chunk, piece) in data.chunks(CHUNK_BYTES).chain(data.is_empty().then_some(&[][..])).enumerate() {
                let insert = sql("INSERT INTO outputs VALUES (:study, :path, :chunk, :data)").bind("study", study.id);
                transaction.run(insert.bind("path", path).bind("chunk", chunk).bind("data", piece.to_vec())).await?;
            }
        }
        transaction.commit().await.map(|()| true)
    }

    /// Empty unless the study has finished.
    pub async fn stored_files(&self, study: i64) -> Result<Vec<StoredFile>> {
        let files =
            sql("SELECT study_id, revision, path, count(*) AS chunks FROM outputs JOIN studies ON id = study_id
                         WHERE study_id = :study GROUP BY study_id, revision, path ORDER BY path");
        self.read.rows(files.bind("study", study)).await
    }

    pub async fn file_chunk(&self, file: &StoredFile, chunk: u64) -> Result<Vec<u8>> {
        let data = sql("SELECT data FROM outputs JOIN studies ON id = study_id
                        WHERE study_id = :study AND revision = :revision AND path = :path AND chunk = :chunk");
        let data = data.bind("study", file.study_id).bind("revision", file.revision).bind("path", &file.path);
        self.bulk_read.row(data.bind("chunk", chunk)).await?.ok_or(Error::Changed)
    }
}
