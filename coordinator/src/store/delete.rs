//! Deleting a study, with the splits and results that no other uses, in time that is linear in its size.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use coppice_proto::{ControlReply, StudyKey};
use coppice_study::plan::RunParts;
use coppice_study::{SplitHash, Study};

use super::lane::Transaction;
use super::results::run_key;
use super::sql::{Dialect, Sql, row, sql};
use super::{Store, checkpoints, find};
use crate::error::{Error, Result};

const RESULTS_IN_PAGE: usize = 5000;

row! {
    struct OtherStudy {
        lightgbm: String,
        definition: String,
    }
}

row! {
    /// A result's place among those of its split.
    #[derive(Clone, Default)]
    struct Place {
        lightgbm: String,
        run: String,
        trees: u32,
    }
}

/// A dataset of another study, by their indices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct User {
    study: usize,
    dataset: usize,
}

/// The results that some users ask for: for each LightGBM, run keys and tree counts, sorted.
#[derive(Default)]
struct Needed(BTreeMap<String, Vec<(u128, u32)>>);

impl Needed {
    fn by(users: &[User], studies: &[(String, Study)]) -> Self {
        let mut needed = Self::default();
        for user in users {
            let (lightgbm, study) = &studies[user.study];
            let results = needed.0.entry(lightgbm.clone()).or_default();
            for (params, run) in RunParts::of(study, &study.datasets[user.dataset]).flatten() {
                let key = as_number(&run_key(&params));
                results.extend(run.rows.into_keys().map(|trees| (key, trees)));
            }
            results.sort();
            results.dedup();
        }
        needed
    }

    fn has(&self, place: &Place) -> bool {
        let key = (as_number(&place.run), place.trees);
        self.0.get(&place.lightgbm).is_some_and(|results| results.binary_search(&key).is_ok())
    }
}

fn as_number(run_key: &str) -> u128 {
    u128::from_str_radix(run_key, 16).unwrap_or_default()
}

impl Store {
    pub async fn delete(&self, key: &StudyKey) -> Result<ControlReply> {
        let (mut transaction, studies) = self.lock_studies().await?;
        let id = find(studies, key)?.id;
        let its_splits = sql("SELECT hash FROM study_splits WHERE study_id = :id").bind("id", id);
        let mut shared: BTreeSet<SplitHash> = transaction.rows(its_splits).await?.into_iter().collect();
        // Jobs first: that waits for reports under way, and stops any more from adding results.
        for statement in [
            "DELETE FROM jobs WHERE study_id = :id",
            "DELETE FROM attempts WHERE study_id = :id",
            "DELETE FROM studies WHERE id = :id",
            "UPDATE meta SET deletions = deletions + 1",
        ] {
            transaction.run(sql(statement).bind("id", id)).await?;
        }
        transaction.run(checkpoints::free_unused()).await?;
        let unused = sql("DELETE FROM splits WHERE keep_until < :now
                          AND NOT EXISTS (SELECT 1 FROM study_splits WHERE study_splits.hash = splits.hash)
                          RETURNING hash");
        let mut freed = ControlReply::default();
        for split in transaction.rows::<SplitHash>(unused).await? {
            freed.splits += 1;
            freed.results +=
                transaction.run(sql("DELETE FROM results WHERE split = :split").bind("split", split.as_str())).await?;
            shared.remove(&split);
        }
        freed.results += delete_unused_results(&mut transaction, shared).await?;
        transaction.commit().await?;
        if self.bulk_write.dialect == Dialect::Sqlite {
            self.bulk_write.run_script("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint").await?;
        }
        Ok(freed)
    }
}

/// Of splits that other studies use, deletes the results that none of them asks for.
async fn delete_unused_results(transaction: &mut Transaction, shared: BTreeSet<SplitHash>) -> Result<u64> {
    transaction.allow_pauses().await?;
    let others = sql("SELECT lightgbm, definition FROM studies WHERE id IN (
                          SELECT study_id FROM study_splits WHERE hash IN (SELECT shared.value ->> 0 FROM :shared AS shared))");
    let others: Vec<OtherStudy> = transaction.rows(others.table("shared", shared.iter().map(|hash| [hash]))).await?;
    let parse =
        |other: OtherStudy| Ok((other.lightgbm, serde_json::from_str(&other.definition).map_err(Error::damaged)?));
    let studies =
        tokio::task::spawn_blocking(move || others.into_iter().map(parse).collect::<Result<Arc<[_]>>>()).await??;
    let mut deleted = 0;
    for (users, splits) in group_by_users(shared, &studies) {
        let studies = studies.clone();
        let needed = tokio::task::spawn_blocking(move || Needed::by(&users, &studies)).await?;
        for split in &splits {
            deleted += delete_all_but(transaction, split, &needed).await?;
        }
    }
    Ok(deleted)
}

/// The repeats of a dataset have the same users, whose configurations then need listing only once.
fn group_by_users(shared: BTreeSet<SplitHash>, studies: &[(String, Study)]) -> BTreeMap<Vec<User>, Vec<SplitHash>> {
    let mut users_of: BTreeMap<_, _> = shared.into_iter().map(|hash| (hash, Vec::new())).collect();
    for (study, (_, definition)) in studies.iter().enumerate() {
        for (dataset, about) in definition.datasets.iter().enumerate() {
            for split in &about.splits {
                users_of.get_mut(&split.hash).into_iter().for_each(|users| users.push(User { study, dataset }));
            }
        }
    }
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    users_of.into_iter().for_each(|(hash, users)| groups.entry(users).or_default().push(hash));
    groups
}

async fn delete_all_but(transaction: &mut Transaction, split: &SplitHash, needed: &Needed) -> Result<u64> {
    const AFTER: &str = "split = :split AND (lightgbm, run, trees) > (:lightgbm, :run, :trees)";
    let (mut after, mut deleted) = (Place::default(), 0);
    loop {
        let from = |statement: Sql| {
            let statement = statement.bind("split", split.as_str()).bind("lightgbm", &after.lightgbm);
            statement.bind("run", &after.run).bind("trees", after.trees)
        };
        let page =
            format!("SELECT lightgbm, run, trees FROM results WHERE {AFTER} ORDER BY 1, 2, 3 LIMIT {RESULTS_IN_PAGE}");
        let page: Vec<Place> = transaction.rows(from(sql(page))).await?;
        let Some(last) = page.last() else { return Ok(deleted) };
        let unused = page.iter().filter(|place| !needed.has(place));
        let unused = unused.map(|Place { lightgbm, run, trees }| [format!("{lightgbm} {run} {trees}")]);
        // `IS TRUE` makes Postgres hash the list. As a join, it may walk the list once for each result.
        let delete = sql(format!(
            "DELETE FROM results WHERE {AFTER} AND (lightgbm, run, trees) <= (:last_lightgbm, :last_run, :last_trees)
                 AND (lightgbm || ' ' || run || ' ' || CAST(trees AS TEXT) IN (SELECT value ->> 0 FROM :unused)) IS TRUE"
        ));
        let delete = from(delete).bind("last_lightgbm", &last.lightgbm).bind("last_run", &last.run);
        deleted += transaction.run(delete.bind("last_trees", last.trees).table("unused", unused)).await?;
        after = last.clone();
    }
}
