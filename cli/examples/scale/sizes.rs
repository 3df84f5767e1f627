//! Large studies.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use coppice_learner::LIGHTGBM_VERSION;
use coppice_proto::Action;
use coppice_proto::status::{StudyState, human_bytes, human_count};
use coppice_study::{Dataset, Random, Rows, SplitInfo, Study, StudyFile, Task};

use crate::fixture;
use crate::rig::Rig;

const THESIS_GRID: u64 = 2646;
/// More results than these datasets have come from repeats.
const MOST_DATASETS: u64 = 400;

/// `space` is the study file's table of that name; without one it is the thesis's grid.
fn study(rig: &Rig, name: &str, space: &str, datasets: u64, repeats: u64) -> Result<Study> {
    let file = StudyFile::parse(&format!("name = {name:?}\n[[datasets]]\npath = 'made-up.csv'\n{space}"))?;
    let (spool, mut random) = (rig.folder.path(), Random::new(1, "characteristics"));
    let model = fixture::study(name, &[("model", 0)], 1, &[10], spool).datasets.remove(0);
    let dataset = |number: u64| {
        let split = |repeat| SplitInfo { train_rows: 3500, ..fixture::split(number * repeats + repeat, 8, spool) };
        let mut dataset = Dataset { name: format!("dataset-{number}"), space: file.space.axes(5000), ..model.clone() };
        dataset.splits = (0..repeats).map(split).collect();
        dataset
            .profile
            .characteristics
            .extend(coppice_study::CHARACTERISTICS.map(|name| (name.to_owned(), random.unit())));
        dataset
    };
    Ok(file.resolve((0..datasets).map(dataset).collect(), Vec::new()))
}

/// Records random scores for every job of the only study, straight in the database.
async fn record_everything(rig: &Rig) -> Result<()> {
    let metrics = Task::Binary.metrics().iter().flat_map(|metric| Rows::ALL.map(|rows| metric.column(rows)));
    let scores: Vec<_> = metrics.map(|name| format!("'{name}', 0.5 + random() / 4")).collect();
    let insert = format!(
        "INSERT INTO results SELECT split, '{LIGHTGBM_VERSION}', run ->> 'key', trees::bigint, run ->> 'params', 'nobody',
             json_build_object({}, 'leaves', 30.0 * trees::bigint, 'seconds', random())::text
         FROM jobs, jsonb_array_elements(runs::jsonb) AS run, jsonb_array_elements_text(run -> 'trees') AS trees",
        scores.join(", ")
    );
    rig.sql(&insert).await?;
    rig.sql("UPDATE jobs SET state = 'done', runs_left = 0, runs = '[]'").await?;
    rig.sql("UPDATE datasets SET jobs_done = jobs_total, results_done = results_total").await.map(drop)
}

pub async fn conclude_and_export(rig: Rig, results: u64) -> Result<String> {
    let splits = results.div_ceil(THESIS_GRID);
    let repeats = splits.div_ceil(MOST_DATASETS);
    let study = study(&rig, "large", "", splits.div_ceil(repeats), repeats)?;
    rig.client.submit(&study, rig.folder.path(), &Default::default()).await?;
    record_everything(&rig).await?;
    let mut analysis_peak = 0;
    loop {
        analysis_peak = analysis_peak.max(rig.analysis_peak_bytes()?);
        let status = rig.client.status_of("large").await?.studies.remove(0);
        match status.analysis_error {
            Some(cause) => bail!("the analysis failed: {cause}"),
            None if status.state == StudyState::Finished => break,
            None => tokio::time::sleep(Duration::from_millis(250)).await,
        }
    }
    let before = rig.cpu_seconds().await?;
    let export = rig.coppice(&["export", "large", "--out", "out"]).output()?;
    ensure!(export.status.success(), "{}", String::from_utf8_lossy(&export.stderr));
    let after = rig.cpu_seconds().await?;
    let lines = BufReader::new(std::fs::File::open(rig.folder.path().join("out/results.csv"))?).lines().count() as u64;
    ensure!(lines == study.results_total() + 1, "results.csv has {lines} lines");
    Ok(format!(
        "{} results ({} datasets, {repeats} repeats): the coordinator peaked at {} and the analysis at {}, or {} bytes a \
         result; the export took {:.1} s of the coordinator's CPU and {:.1} s of Postgres's",
        human_count(study.results_total()),
        study.datasets.len(),
        human_bytes(rig.peak_bytes()),
        human_bytes(analysis_peak),
        analysis_peak / study.results_total(),
        after.coordinator - before.coordinator,
        after.postgres - before.postgres,
    ))
}

pub async fn submit(rig: Rig) -> Result<String> {
    let values = Vec::from_iter((1..700).map(|step| f64::from(step) / 1024.0));
    let study = study(&rig, "wide", &format!("[space]\nlearning_rate = {values:?}\nlambda_l2 = {values:?}"), 1, 4)?;
    let submitted = rig.client.submit(&study, rig.folder.path(), &Default::default()).await?;
    Ok(format!(
        "Submitting {} results in {} jobs: the coordinator peaked at {}, and used {:.0} s of CPU",
        human_count(submitted.results_total()),
        human_count(submitted.datasets[0].jobs),
        human_bytes(rig.peak_bytes()),
        rig.cpu_seconds().await?.coordinator,
    ))
}

pub async fn delete(rig: Rig, datasets: u64) -> Result<String> {
    let space = |depths: &str| {
        format!("[space]\nmax_depth = {depths}\nlearning_rate = [0.05, 0.2]\nnum_estimators = [10, 20, 30, 40]")
    };
    for (name, depths) in [("doomed", "[2, 3, 4, 5, 6, 7, 8, 9, 10]"), ("spared", "[2, 3]")] {
        rig.client
            .submit(&study(&rig, name, &space(depths), datasets, 2)?, rig.folder.path(), &Default::default())
            .await?;
        rig.client.control(name, Action::Pause).await?;
        if name == "doomed" {
            record_everything(&rig).await?;
        }
    }
    let before = rig.cpu_seconds().await?;
    let freed = rig.client.control("doomed", Action::Delete).await?;
    let after = rig.cpu_seconds().await?;
    Ok(format!(
        "Deleting a study of {datasets} datasets that another shares freed {} results in {:.2} s of CPU",
        human_count(freed.results),
        after.coordinator + after.postgres - before.coordinator - before.postgres,
    ))
}
