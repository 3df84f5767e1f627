//! `prepared/DATASET/REPEAT/` in an output folder: exactly what LightGBM saw.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use coppice_proto::Client;
use coppice_study::{Column, Dataset, Frame, FullSplit, Part, StudyRecord};

use crate::failure::Outcome;
use crate::{connect, outputs};

const PREPARED: &str = "prepared";
/// Marks a folder as one that Coppice wrote, and says which split it holds.
const HASH: &str = "split.sha256";

pub async fn write(client: &Client, record: &StudyRecord, out: &Path) -> Outcome {
    remove_stale(record, out)?;
    for (dataset, folder) in folders(record) {
        for (repeat, info) in dataset.splits.iter().enumerate() {
            let mut stored = Vec::new();
            client.fetch_split(&info.hash, &mut stored).await.map_err(connect::failure)?;
            let split = FullSplit::read(&stored[..], &info.hash)?;
            let params = record.study.fixed.for_lightgbm(split.task, split.classes, &split.categorical);
            let mut files = vec![("params.json".to_owned(), serde_json::to_vec_pretty(&params)?)];
            let valid = split.valid.as_ref().map(|valid| ("valid", valid));
            for (name, part) in [("train", &split.train), ("test", &split.test)].into_iter().chain(valid) {
                files.push((format!("{name}.parquet"), coppice_data::parquet::write_frame(&frame(dataset, part))?));
                if let Some(weights) = &part.weights {
                    let frame = Frame { columns: vec![("weight".to_owned(), column(weights))] };
                    files.push((format!("{name}_weights.parquet"), coppice_data::parquet::write_frame(&frame)?));
                }
            }
            files.push((HASH.to_owned(), info.hash.as_str().into()));
            files.iter_mut().for_each(|(path, _)| *path = format!("{PREPARED}/{folder}/{repeat}/{path}"));
            outputs::write(out, &files)?;
        }
    }
    Ok(())
}

/// Splits that an earlier form of the study left behind would not match the results beside them.
pub fn remove_stale(record: &StudyRecord, out: &Path) -> Outcome {
    let root = out.join(PREPARED);
    let splits = folders(record).flat_map(|(dataset, folder)| {
        let folder = root.join(folder);
        let params = |info: &coppice_study::SplitInfo| {
            record.study.fixed.for_lightgbm(dataset.task, dataset.classes.len(), &info.categorical)
        };
        dataset.splits.iter().enumerate().map(move |(repeat, info)| {
            (folder.join(repeat.to_string()), info.hash.to_string(), serde_json::to_vec_pretty(&params(info)).ok())
        })
    });
    let current: HashSet<_> = splits.collect();
    let children = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for folder in children(&root).flat_map(|dataset| children(&dataset)) {
        if let Ok(hash) = std::fs::read_to_string(folder.join(HASH))
            && !current.contains(&(folder.clone(), hash, std::fs::read(folder.join("params.json")).ok()))
        {
            for name in [
                "train.parquet",
                "test.parquet",
                "train_weights.parquet",
                "test_weights.parquet",
                "valid.parquet",
                "valid_weights.parquet",
                "params.json",
                HASH,
            ] {
                match std::fs::remove_file(folder.join(name)) {
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    other => other.with_context(|| format!("cannot clear {}", folder.display()))?,
                }
            }
            // These succeed only where the user has added nothing.
            let _ = std::fs::remove_dir(&folder).and_then(|()| std::fs::remove_dir(folder.parent().unwrap_or(&root)));
        }
    }
    Ok(())
}

/// Each dataset with a folder name that is its own, also on a file system that ignores letter case.
fn folders(record: &StudyRecord) -> impl Iterator<Item = (&Dataset, String)> {
    let mut taken = HashSet::new();
    record.study.datasets.iter().map(move |dataset| {
        let mut folder = outputs::folder_name(&dataset.name);
        while !taken.insert(folder.to_lowercase()) {
            folder.push('_');
        }
        (dataset, folder)
    })
}

fn frame(dataset: &Dataset, part: &Part) -> Frame {
    let names = dataset.profile.columns.iter().map(|column| column.name.clone());
    let features = names.zip(part.values.chunks(part.rows()).map(column));
    Frame { columns: features.chain([(dataset.target.clone(), column(&part.labels))]).collect() }
}

fn column(values: &[f64]) -> Column {
    Column::Float(values.iter().copied().map(Some).collect())
}
