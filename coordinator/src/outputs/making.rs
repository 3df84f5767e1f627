//! The two steps that make a study's files: the tables, and then the analysis of them.

use std::sync::Arc;

use coppice_study::results::{AnalysisFailure, Draft, OutputFile};
use tokio_util::sync::CancellationToken;

use super::Outputs;
use crate::error::Result;
use crate::store::StudyRow;

/// A study's tables as files, which are removed when this is dropped.
pub struct Tables {
    pub files: Vec<OutputFile>,
    draft: Box<dyn Draft>,
    results: u64,
}

pub type Analysed = Result<Vec<OutputFile>, AnalysisFailure>;

impl Outputs {
    /// From the results recorded so far.
    pub(super) async fn write_tables(&self, study: &StudyRow) -> Result<Tables> {
        let definition = Arc::new(self.store.definition(study).await?);
        let _turn = self.table_turns.take(definition.results_total()).await;
        let failed_jobs = self.store.failed_jobs(study, &definition).await?;
        let draft = self.publisher.draft()?;
        let (mut draft, tally) = self.store.read_results(definition.clone(), &study.toolset, draft).await?;
        let record = tally.into_record(Arc::unwrap_or_clone(definition), &study.toolset, failed_jobs);
        let finish = move || Ok(Tables { files: draft.finish_tables(&record)?, draft, results: record.results_done });
        tokio::task::spawn_blocking(finish).await?
    }

    /// The analysis's files last as long as the tables. Dropping the future ends the analysis.
    pub(super) async fn analyse(&self, mut tables: Tables) -> Result<(Tables, Analysed)> {
        let turn = self.analysis_turns.take(tables.results).await;
        let abandoned = CancellationToken::new();
        let _on_drop = abandoned.clone().drop_guard();
        let analyse = move || {
            let _turn = turn;
            let analysed = tables.draft.analyse(&|| abandoned.is_cancelled())?;
            Ok((tables, analysed))
        };
        tokio::task::spawn_blocking(analyse).await?
    }
}
