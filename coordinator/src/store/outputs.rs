//! What a study's files are made from, and storing those that are kept.

use coppice_study::Study;
use coppice_study::results::{AnalysisFailure, FailedJob, OutputFile};

use super::pending::PendingRun;
use super::sql::{Sql, row, sql};
use super::{Store, StudyRow};
use crate::error::{Error, Result, clipped};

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
    pub async fn definition(&self, row: &StudyRow) -> Result<Study> {
        let definition = row.bind(sql("SELECT definition FROM studies WHERE id = :study AND revision = :revision"));
        let definition: String = self.bulk_read.row(definition).await?.ok_or(Error::Changed)?;
        tokio::task::spawn_blocking(move || serde_json::from_str(&definition).map_err(Error::damaged)).await?
    }

    pub async fn failed_jobs(&self, row: &StudyRow, study: &Study) -> Result<Vec<FailedJob>> {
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
        self.bulk_read.rows(row.bind(failed)).await?.into_iter().map(failed_job).collect()
    }

    /// Counts the start of an analysis, and returns the count; `None` if the study is not ready for one.
    pub async fn begin_analysis(&self, study: &StudyRow) -> Result<Option<u32>> {
        let count = sql(format!("UPDATE studies SET analyses = analyses + 1 WHERE {DRAINED} RETURNING analyses"));
        self.bulk_write.row(study.bind(count)).await
    }

    /// Stores the files and any failure, and marks the study finished, in one commit. Returns false if the study has
    /// changed or another coordinator was first.
    pub async fn finish(
        &self,
        study: &StudyRow,
        files: &[OutputFile],
        failure: Option<&AnalysisFailure>,
    ) -> Result<bool> {
        let mut transaction = self.bulk_write.begin().await?;
        let finish = sql(format!(
            "UPDATE studies SET state = 'finished', analysis_error = :cause, analysis_failure = :kind WHERE {DRAINED}"
        ));
        let cause = failure.map(|failure| clipped(&failure.cause, 2000));
        let finish = finish.bind("cause", cause.as_deref()).bind("kind", failure.map(|failure| failure.kind.name()));
        if transaction.run(study.bind(finish)).await? == 0 {
            return Ok(false);
        }
        super::ownership::record_finish(&mut transaction, study.id).await?;
        for file in files {
            let insert = sql("INSERT INTO outputs VALUES (:study, :path, :chunk, :data)");
            let insert = insert.bind("study", study.id).bind("path", &file.name);
            transaction.insert_chunks(insert, tokio::fs::File::open(&file.location).await?).await?;
        }
        transaction.commit().await.map(|()| true)
    }

    /// Those of a study that has finished.
    pub async fn stored_files(&self, study: &StudyRow) -> Result<Vec<StoredFile>> {
        let files =
            sql("SELECT study_id, revision, path, count(*) AS chunks FROM outputs JOIN studies ON id = study_id
                         WHERE study_id = :study GROUP BY study_id, revision, path ORDER BY path");
        let files = self.read.rows(study.bind(files)).await?;
        // A retry removes the files, and an export must not take what is left for all of them.
        let is_current = self.study_by_id(study.id).await?.is_some_and(|now| now.revision == study.revision);
        if is_current { Ok(files) } else { Err(Error::Changed) }
    }

    pub async fn file_chunk(&self, file: &StoredFile, chunk: u64) -> Result<Vec<u8>> {
        let data = sql("SELECT data FROM outputs JOIN studies ON id = study_id
                        WHERE study_id = :study AND revision = :revision AND path = :path AND chunk = :chunk");
        let data = data.bind("study", file.study_id).bind("revision", file.revision).bind("path", &file.path);
        self.bulk_read.row(data.bind("chunk", chunk)).await?.ok_or(Error::Changed)
    }
}
