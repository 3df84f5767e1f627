//! Filling the tables behind the SQL view `study_results`, which say what results make up each study.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use coppice_learner::{Role, Value};
use coppice_study::{Study, tree};
use tokio::sync::mpsc;

use super::Store;
use super::lane::Transaction;
use super::results::{run_key, to_json};
use super::sql::sql;
use crate::error::{Error, Result};

/// Bounds the memory that listing a study takes. A run whose configurations span two batches gets two rows.
const CONFIGURATIONS_PER_BATCH: usize = 10_000;

/// The parameters that the view has a column for, and casts to a number, each with whether that is a whole one.
const COLUMNS: [(&str, bool); 3] = [("learning_rate", false), ("max_depth", true), ("num_leaves", true)];

/// False for such a value as a forest's `max_depth = "None"`, which is NULL in the view.
fn fits_its_column(name: &str, value: &Value) -> bool {
    let fits = |is_whole| if is_whole { value.as_int().is_some() } else { value.as_number().is_some() };
    COLUMNS.into_iter().all(|(column, is_whole)| column != name || fits(is_whole))
}

/// A row of `study_runs` without its tree counts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ListedRun {
    dataset: usize,
    node: String,
    key: String,
    parameters: String,
}

/// Each run with its tree counts.
type Batch = BTreeMap<ListedRun, Vec<u32>>;

/// Every row of the results table on one repeat, as its run and its tree count.
fn configurations(study: &Study, mut visit: impl FnMut(ListedRun, u32) -> Option<()>) -> Option<()> {
    let studied = study.datasets.iter().flat_map(|dataset| &dataset.space).map(|axis| axis.name.as_str());
    let mut shown: BTreeSet<_> = studied.chain(COLUMNS.map(|(name, _)| name)).collect();
    let learner = &study.learner;
    shown.retain(|name| learner.role_of(name) != Some(Role::Trees));
    for (index, dataset) in study.datasets.iter().enumerate() {
        for node in tree::nodes(study, dataset) {
            for params in node.configurations(&study.fixed) {
                let (run, trees) = learner.run_and_trees(&params, dataset.task);
                let values = shown.iter().map(|name| {
                    (name, learner.in_effect(&params, name, dataset.task).filter(|value| fits_its_column(name, value)))
                });
                let (key, parameters) = (run_key(&run.to_string()), to_json(&BTreeMap::from_iter(values)));
                visit(ListedRun { dataset: index, node: node.name.clone(), key, parameters }, trees)?;
            }
        }
    }
    Some(())
}

/// It stops early if the receiver has gone.
fn send_batches(study: &Study, batches: &mpsc::Sender<Batch>) -> Option<()> {
    let (mut batch, mut count) = (Batch::new(), 0);
    configurations(study, |run, trees| {
        batch.entry(run).or_default().push(trees);
        count += 1;
        if count % CONFIGURATIONS_PER_BATCH == 0 {
            batches.blocking_send(std::mem::take(&mut batch)).ok()?;
        }
        Some(())
    })?;
    batches.blocking_send(batch).ok()
}

/// Replaces what is listed for the study.
pub(super) async fn list_study(transaction: &mut Transaction, id: i64, study: Arc<Study>) -> Result<()> {
    for table in ["study_repeats", "study_runs"] {
        transaction.run(sql(format!("DELETE FROM {table} WHERE study_id = :study")).bind("study", id)).await?;
    }
    let mut repeats = Vec::new();
    for (index, dataset) in study.datasets.iter().enumerate() {
        repeats.extend(dataset.splits.iter().enumerate().map(|(repeat, split)| (index, repeat, &split.hash)));
    }
    let insert = sql("INSERT INTO study_repeats
                      SELECT :study, CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT), value ->> 2 FROM :rows");
    transaction.run(insert.bind("study", id).table("rows", repeats)).await?;

    let (sender, mut batches) = mpsc::channel(1);
    let listing = tokio::task::spawn_blocking(move || send_batches(&study, &sender));
    while let Some(batch) = batches.recv().await {
        let rows =
            batch.into_iter().map(|(run, trees)| (run.dataset, run.node, run.key, to_json(&trees), run.parameters));
        let insert = sql(
            "INSERT INTO study_runs
             SELECT :study, CAST(value ->> 0 AS BIGINT), value ->> 1, value ->> 2, value ->> 3, value ->> 4 FROM :rows",
        );
        transaction.run(insert.bind("study", id).table("rows", rows)).await?;
    }
    listing.await?;
    Ok(())
}

impl Store {
    /// Adds the rows that are lacking for a study of release 0.1.0, whether it was migrated or restored.
    pub async fn adopt_older_studies(&self) -> Result<()> {
        let unlisted = sql("SELECT id, definition FROM studies
                            WHERE NOT EXISTS (SELECT 1 FROM study_repeats WHERE study_id = studies.id)");
        if self.bulk_read.rows::<i64>(unlisted.clone()).await?.is_empty() {
            return Ok(());
        }
        let (mut transaction, _) = self.lock_studies().await?;
        transaction.allow_pauses().await?;
        for (id, definition) in transaction.rows::<(i64, String)>(unlisted).await? {
            let study = serde_json::from_str(&definition).map_err(Error::damaged)?;
            transaction
                .run(sql("INSERT INTO submissions (study_id) VALUES (:study) ON CONFLICT DO NOTHING").bind("study", id))
                .await?;
            list_study(&mut transaction, id, Arc::new(study)).await?;
        }
        transaction.commit().await
    }
}
