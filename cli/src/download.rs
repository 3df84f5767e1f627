//! Fetching a study's output folder from a coordinator.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use coppice_proto::Client;
use coppice_study::{Column, Dataset, Frame, Part, Split, StudyRecord};

use crate::failure::{Failure, Outcome};
use crate::terminal::{note, print};
use crate::{connect, outputs};

const PREPARED: &str = "prepared";

/// Writes the output folder, and prints the findings.
pub async fn download(client: &Client, study: &str, out: &Path, prepared: bool) -> Outcome {
    let files = client.export(study).await.map_err(connect::failure)?;
    outputs::write(out, &files)?;
    let file = |name: &str| files.iter().find(|(path, _)| path == name).map(|(_, contents)| contents);
    let record = file(outputs::STUDY).ok_or_else(|| Failure::other("the coordinator sent no study.json"))?;
    let record: StudyRecord = serde_json::from_slice(record)?;
    if prepared {
        write_prepared(client, &record, out).await?;
    } else {
        remove_stale_prepared(&record, out)?;
    }
    print(String::from_utf8_lossy(file(outputs::FINDINGS).map_or(&[], Vec::as_slice)).trim_end())?;
    let entry = if file("report.html").is_some() { out.join("report.html") } else { out.join("results.csv") };
    note(format_args!("\nwrote {} and the tables beside it", entry.display()));
    Ok(())
}

/// `prepared/DATASET/REPEAT/`: exactly what LightGBM saw.
async fn write_prepared(client: &Client, record: &StudyRecord, out: &Path) -> Outcome {
    remove_stale_prepared(record, out)?;
    for (dataset, folder) in folders(record) {
        for (repeat, info) in dataset.splits.iter().enumerate() {
            let mut stored = Vec::new();
            client.fetch_split(&info.hash, &mut stored).await.map_err(connect::failure)?;
            let split = Split::read(&stored[..], &info.hash)?;
            let params = record.study.fixed.for_lightgbm(split.task, split.classes, &split.categorical);
            let mut files = vec![("params.json".to_owned(), serde_json::to_vec_pretty(&params)?)];
            for (name, part) in [("train", &split.train), ("test", &split.test)] {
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

/// Marks a folder as one that Coppice wrote, and says which split it holds.
const HASH: &str = "split.sha256";

/// Splits that an earlier form of the study left behind would not match the results beside them.
fn remove_stale_prepared(record: &StudyRecord, out: &Path) -> Outcome {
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
            for name in
                ["train.parquet", "test.parquet", "train_weights.parquet", "test_weights.parquet", "params.json", HASH]
            {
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
        let mut folder = folder_name(&dataset.name);
        while !taken.insert(folder.to_lowercase()) {
            folder.push('_');
        }
        (dataset, folder)
    })
}

/// The name itself, where that is a plain file name everywhere.
pub fn folder_name(name: &str) -> String {
    let plain = |c: char| if c.is_control() || r#"/\:*?"<>|"#.contains(c) { '_' } else { c };
    let name: String = name.chars().map(plain).collect();
    let name = &name[..name.floor_char_boundary(160)];
    if name.is_empty() || name.starts_with('.') { format!("_{name}") } else { name.to_owned() }
}

fn frame(dataset: &Dataset, part: &Part) -> Frame {
    let names = dataset.profile.columns.iter().map(|column| column.name.clone());
    let features = names.zip(part.values.chunks(part.rows()).map(column));
    Frame { columns: features.chain([(dataset.target.clone(), column(&part.labels))]).collect() }
}

fn column(values: &[f64]) -> Column {
    Column::Float(values.iter().copied().map(Some).collect())
}
