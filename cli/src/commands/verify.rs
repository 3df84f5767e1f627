//! `coppice verify`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Context;
use coppice_proto::Client;
use coppice_study::audit::{Claim, Difference};
use coppice_study::{Frame, Random, StudyRecord};
use coppice_words::text::{counted, human_count};
use coppice_worker::LocalTrainer;
use coppice_worker::train::Engine;
use tokio::io::AsyncWriteExt;

use crate::commands::run::start_coordinator;
use crate::commands::serve::{AnalysisArgs, DEFAULT_DATABASE, DatabaseArgs};
use crate::failure::{BadInput, Failure, Outcome};
use crate::terminal::{note, print};
use crate::{connect, python};

/// Check a sample of a study's results against the learner's own plain fit
///
/// Each sampled row of results.csv is trained again alone, as the learner's library would train it, and every metric must be
/// the same to the last bit. The exit status is 1 if any differs. The splits come from the database in the folder, or
/// from --database-url or --coordinator.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice verify coppice-demo\n  \
    coppice verify churn-results --coordinator head:7420 --sample 100 --seed 7")]
#[command(mut_arg("coordinator", |arg| arg.default_value("").hide_default_value(true)))]
pub struct Args {
    /// An output folder of `run`, `demo` or `export`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// How many results to train again
    #[arg(long, value_name = "N", default_value = "20")]
    sample: NonZeroUsize,
    /// Which results are drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(flatten)]
    connect: connect::Args,
    #[command(flatten)]
    python: python::Args,
}

pub async fn run(args: Args) -> Outcome {
    let record = read_record(&args.folder)?;
    let toolset = record.toolset();
    let trainer = LocalTrainer::new(args.python.trainer_of(&toolset, Engine::Lightgbm)?, toolset.clone())?;
    let results = args.folder.join("results.csv");
    let sample = sample_rows(&results, args.sample.get(), args.seed);
    let sample = sample.with_context(|| format!("cannot read {}", results.display())).bad_input()?;
    let claims = (0..sample.rows()).map(|row| Claim::of_row(&record.study, &sample, row));
    let mut claims = claims.collect::<Result<Vec<_>, _>>().bad_input()?;
    if claims.is_empty() {
        return Err(Failure::bad_input(format!("{} has no results yet; run the study first", results.display())));
    }
    claims.sort_by(|a, b| (&a.dataset, a.repeat).cmp(&(&b.dataset, b.repeat)));

    let own_database = args.folder.join(DEFAULT_DATABASE);
    let wrong = if args.database.is_named() || own_database.exists() {
        let (coordinator, client) = start_coordinator(
            args.database.or_sqlite(&own_database)?,
            AnalysisArgs::default().publisher(std::env::temp_dir())?,
        )
        .await?;
        let wrong = count_wrong(&claims, trainer, &client).await;
        coordinator.shutdown().await;
        wrong?
    } else if args.connect.coordinator.is_empty() {
        return Err(Failure::bad_input(format!(
            "{} has no {DEFAULT_DATABASE} to take the splits from; name the study's --coordinator or --database-url",
            args.folder.display()
        )));
    } else {
        count_wrong(&claims, trainer, &args.connect.client()?).await?
    };

    let checked = format!("{} drawn from {}", counted(claims.len() as u64, "result"), human_count(record.results_done));
    let learner = toolset.learner.title();
    let cure = if wrong.are_all_tiny {
        "the likely cause is that the study ran on another kind of processor: the C library's exp and log differ in \
         their last bit between those with FMA and those without. No difference is over a billionth"
    } else if record.study.learner.is_lightgbm() {
        "train the study again into a new folder with --engine lightgbm, and report this"
    } else {
        "check that the learner gives the same model each time and on each machine"
    };
    match wrong.claims {
        0 => print(format_args!("{checked}: plain {learner} gives the same bits for each")),
        wrong => Err(Failure::other(format!(
            "{checked}: plain {learner} gives other numbers for {wrong}. If nobody has edited \
             results.csv, {cure}"
        ))),
    }
}

fn read_record(folder: &Path) -> Outcome<StudyRecord> {
    let path = folder.join("study.json");
    let unreadable = || format!("cannot read {}; name an output folder of `run`, `demo` or `export`", path.display());
    let text = std::fs::read(&path).with_context(unreadable).bad_input()?;
    let record: StudyRecord = serde_json::from_slice(&text).with_context(unreadable).bad_input()?;
    record.study.check().bad_input()?;
    Ok(record)
}

/// Reservoir sampling, so that a table of any size is read once and never held.
fn sample_rows(path: &Path, size: usize, seed: u64) -> anyhow::Result<Frame> {
    let (mut reader, mut random, mut sample) = (csv::Reader::from_path(path)?, Random::new(seed, "verify"), Vec::new());
    for (index, row) in reader.byte_records().enumerate() {
        let row = row?;
        if index < size {
            sample.push(row);
        } else if let Some(place) = sample.get_mut(random.below(index + 1)) {
            *place = row;
        }
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    [reader.byte_headers()?].into_iter().chain(&sample).try_for_each(|row| writer.write_byte_record(row))?;
    Ok(coppice_analysis::csv::read(&writer.into_inner()?[..])?)
}

struct Wrong {
    claims: usize,
    /// As they are where the two machines' arithmetic differs only in its last bit.
    are_all_tiny: bool,
}

/// Prints each difference, and counts the claims that have one. Claims on one split follow each other.
async fn count_wrong(claims: &[Claim], mut trainer: LocalTrainer, client: &Client) -> Outcome<Wrong> {
    let mut wrong = Wrong { claims: 0, are_all_tiny: true };
    for on_one_split in claims.chunk_by(|a, b| a.split == b.split) {
        let Claim { dataset, repeat, split, .. } = &on_one_split[0];
        note(format_args!("{dataset}, repeat {repeat}: training {}", counted(on_one_split.len() as u64, "model")));
        let path = tempfile::NamedTempFile::new()?.into_temp_path();
        let mut file = tokio::fs::File::create(&path).await?;
        client.fetch_split(split, 0, &mut file).await.map_err(connect::failure)?;
        file.flush().await?;
        for claim in on_one_split {
            let differences =
                claim.differences(&trainer.train_plainly((split, &path), &claim.params, claim.trees).await?);
            wrong.claims += usize::from(!differences.is_empty());
            for Difference { column, claimed, retrained } in differences {
                wrong.are_all_tiny &= claimed.zip(retrained).is_some_and(|(a, b)| (a - b).abs() <= 1e-9 * a.abs());
                let [claimed, retrained] =
                    [claimed, retrained].map(|cell| cell.map_or("empty".into(), |x| x.to_string()));
                let configuration = format!("{} with {} trees", claim.params, claim.trees);
                print(format_args!(
                    "{dataset}, repeat {repeat}, {}: {column} is {claimed} in results.csv, and {retrained} when trained alone",
                    configuration.trim_start()
                ))?;
            }
        }
    }
    Ok(wrong)
}
