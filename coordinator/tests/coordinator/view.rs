//! The SQL view `study_results`, against the results table that the analysis is given.

use coppice_study::{Axis, Metric, Rows, Value};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use crate::fixture;
use crate::lab::{Lab, claim, complete, drain};

on_both_databases!(the_view_equals_each_studys_results_table, the_view_has_every_metric_and_no_undefined_score);

const COLUMNS: [&str; 9] = [
    "dataset",
    "node",
    "repeat",
    "learning_rate",
    "min_data_in_leaf",
    "num_estimators",
    "num_leaves",
    "train_auc",
    "test_auc",
];

/// A row's dataset and node, and its numbers.
type Cells = (Vec<String>, Vec<Option<f64>>);

fn sorted(rows: impl Iterator<Item = Cells>) -> Vec<Cells> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    rows
}

async fn in_table(lab: &Lab, study: &str) -> Vec<Cells> {
    let (texts, numbers) = COLUMNS.split_at(2);
    sorted(lab.results(study).await.into_iter().map(|row| {
        let numbers = numbers.iter().map(|&name| row[name].parse().ok());
        (texts.iter().map(|&name| row[name].clone()).collect(), numbers.collect())
    }))
}

async fn in_view(lab: &Lab, study: &str) -> Vec<Cells> {
    let (texts, numbers) = COLUMNS.split_at(2);
    let casts: String = numbers.iter().map(|name| format!(", CAST({name} AS DOUBLE PRECISION) AS {name}")).collect();
    let select = format!(
        "SELECT dataset, node{casts} FROM (
             SELECT *, parameters ->> 'min_data_in_leaf' AS min_data_in_leaf FROM study_results WHERE study = $1) AS shown"
    );
    let mut connection = AnyConnection::connect(&lab.database_url).await.unwrap();
    let rows = sqlx::query(AssertSqlSafe(select)).bind(study).fetch_all(&mut connection).await.unwrap();
    sorted(rows.iter().map(|row| {
        (texts.iter().map(|&name| row.get(name)).collect(), numbers.iter().map(|&name| row.get(name)).collect())
    }))
}

async fn the_view_equals_each_studys_results_table(mut lab: Lab) {
    let spool = lab.folder.path();
    // They share a split and some results, and 100 trees are both a value and the default.
    let mut studies = [
        fixture::study("narrow", &[("a", 1)], 1, &[10, 100], spool),
        fixture::study("wide", &[("same", 1), ("b", 2)], 2, &[10, 20], spool),
    ];
    let second_repeat = fixture::split(9, 8, spool);
    studies[1].datasets[1].splits.push(second_repeat);
    for study in &mut studies {
        let values = vec![Value::Int(5), Value::Int(20)];
        let axis = Axis { name: "min_data_in_leaf".to_owned(), values, rules: Vec::new() };
        study.datasets.iter_mut().for_each(|dataset| dataset.space.insert(1, axis.clone()));
    }
    let mut tables = Vec::new();
    for study in &studies {
        lab.submit(study).await;
        drain(&lab.worker("w").await).await;
        lab.finished(&study.name).await;
        tables.push(in_table(&lab, &study.name).await);
        assert_eq!(tables.last().unwrap().len() as u64, study.results_total());
    }
    for as_in_the_first_release in [false, true] {
        if as_in_the_first_release {
            lab.sql("DELETE FROM study_repeats").await;
            lab.sql("DELETE FROM study_runs").await;
            lab.restart(|_| ()).await;
        }
        for (study, table) in studies.iter().zip(&tables) {
            assert_eq!(in_view(&lab, &study.name).await, *table);
        }
    }
}

async fn the_view_has_every_metric_and_no_undefined_score(lab: Lab) {
    lab.submit(&fixture::study("s", &[("a", 1)], 1, &[], lab.folder.path())).await;
    let (worker, columns) = (
        lab.worker("w").await,
        Vec::from_iter(Metric::ALL.iter().map(|metric| Rows::ALL.map(|rows| metric.column(rows)))),
    );
    let job = claim(&worker).await;
    let mut run = fixture::results(&job.runs[0]);
    let scores = &mut run.by_trees[0].1.scores;
    scores.extend(columns.as_flattened().iter().zip(0..).map(|(name, number)| (name.clone(), Ok(f64::from(number)))));
    scores.insert("train_auc".to_owned(), Err("no \"rows\":\"\\\0".to_owned()));
    assert!(worker.report(job.lease, &[run]).await.unwrap());
    let conditions =
        columns.as_flattened().iter().zip(0..).skip(1).map(|(name, number)| format!(" AND {name} = {number}"));
    assert_eq!(lab.count(&format!("study_results WHERE train_auc IS NULL{}", String::from_iter(conditions))).await, 1);
    assert_eq!(lab.count("study_results").await, 1);
    assert!(complete(&worker, &claim(&worker).await).await);
    assert_eq!(lab.count("study_results WHERE max_depth = -1 AND num_leaves = 31").await, 2);
}
