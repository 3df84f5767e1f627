//! `coppice compare`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use coppice_analysis::compare::{self, Entrant, Question};
use coppice_outputs::{Scratch, Tables};
use coppice_proto::Wanted;
use coppice_study::file::Better;

use crate::commands::analyze::{better, check_holds_no_study};
use crate::connect;
use crate::download::Download;
use crate::failure::{BadInput, Failure, Outcome};
use crate::terminal::{note, print};

/// Say which of several studies is better, by how much and at what budget
///
/// The studies may differ in their learner, its version, their space or their preparation. They are compared on the
/// datasets and splits that they share. One file is read as a table of scores: a row for each dataset and a column for
/// each method, or the columns dataset, method and a score.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coppice compare lightgbm-out xgboost-out --out comparison
  coppice compare churn churn-new --coordinator head:7420 --fits 20
  coppice compare accuracies.csv --metric accuracy --out comparison")]
pub struct Args {
    /// Output folders or the names of studies on the coordinator; or one table of scores
    #[arg(value_name = "STUDY", required = true)]
    studies: Vec<String>,
    /// The folder for the report, its figures and its tables; without it, only the answer is printed
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The metric, or a table's column of scores [default: the first study's leading metric]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Which scores are better, where the metric's name does not say
    #[arg(long, value_name = "WAY", value_parser = better())]
    better: Option<Better>,
    /// How many configurations each study may try [default: 100, or as many as all have]
    #[arg(long, value_name = "N")]
    fits: Option<NonZeroUsize>,
    /// What to call a study; give it once for each, in order [default: the study's name, or else its folder's]
    #[arg(long, value_name = "NAME")]
    name: Vec<String>,
    /// Compare only this method of a table; may be repeated
    #[arg(long, value_name = "NAME")]
    method: Vec<String>,
    #[command(flatten)]
    connect: connect::Args,
}

pub async fn run(args: Args) -> Outcome {
    args.out.as_deref().map(check_holds_no_study).transpose()?;
    let question = Question {
        metric: args.metric.clone(),
        better: args.better,
        fits: args.fits.map(NonZeroUsize::get),
        methods: args.method.clone(),
    };
    let compared = match &args.studies[..] {
        [table] if !Path::new(table).exists() || Path::new(table).is_dir() => {
            return Err(Failure::bad_input(format!("{table} is no table of scores; name one, or two or more studies")));
        }
        [_] if args.fits.is_some() || !args.name.is_empty() => {
            return Err(Failure::bad_input("--fits and --name are for studies, and this is a table of scores"));
        }
        [table] => compare::of_scores(&coppice_outputs::read_frame(Path::new(table)).bad_input()?, &question),
        _ if !args.method.is_empty() => return Err(Failure::bad_input("--method is for a table of scores")),
        _ => compare::of_studies(args.entrants().await?, &question),
    };
    let compared = compared.bad_input()?;
    if let Some(out) = &args.out {
        coppice_outputs::write(out, &coppice_outputs::of_comparison(&compared))?;
    }
    print(compared.text().trim_end())?;
    args.out.iter().for_each(|out| note(format_args!("\nWrote the tables and {}", out.join("report.html").display())));
    Ok(())
}

impl Args {
    async fn entrants(&self) -> Outcome<Vec<Entrant>> {
        let mut all = Vec::new();
        for study in &self.studies {
            all.push(self.tables(study).await?);
        }
        let entrant = |(name, Tables { results, input })| Entrant { name, results, input };
        Ok(self.names(&all)?.into_iter().zip(all).map(entrant).collect())
    }

    async fn tables(&self, study: &str) -> Outcome<Tables> {
        if Path::new(study).exists() {
            return coppice_outputs::read(Path::new(study)).bad_input();
        }
        note(format_args!("there is no folder {study}, so asking the coordinator for a study of that name"));
        let scratch = Scratch::new_in(&std::env::temp_dir())?;
        let download =
            Download { study: study.into(), out: scratch.path(), wanted: Wanted::Tables, with_prepared: false };
        download.fetch(&self.connect.client()?).await?;
        Ok(coppice_outputs::read(scratch.path())?)
    }

    /// The first way to name the studies that tells them all apart.
    fn names(&self, all: &[Tables]) -> Outcome<Vec<String>> {
        let own = all.iter().filter_map(|tables| Some(tables.input.record.as_ref()?.study.name.clone()));
        let folders = self.studies.iter().filter_map(|path| Some(Path::new(path).file_name()?.to_str()?.to_owned()));
        let ways = match self.name.is_empty() {
            true => vec![own.collect(), folders.collect(), self.studies.clone()],
            false => vec![self.name.clone()],
        };
        let is_one_each =
            |names: &Vec<String>| names.len() == all.len() && BTreeSet::from_iter(names).len() == all.len();
        ways.into_iter().find(is_one_each).ok_or_else(|| Failure::bad_input("give each study a --name of its own"))
    }
}
