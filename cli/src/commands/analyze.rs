//! `coppice analyze`: the analysis again, from the files of an output folder.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use coppice_analysis::{Analysis, Input, Summary, analyze, csv, trials};
use coppice_outputs::names::{ANSWER, RESULTS_CSV, RESULTS_PARQUET, STUDY};
use coppice_outputs::{Destination, Files, Tables};
use coppice_study::file::{AnalysisSettings, Better, ClusteringMethod, Levels};
use coppice_study::{Frame, tree};
use coppice_words::suggest;

use crate::failure::{BadInput, Failure, Outcome};
use crate::terminal::{note, print};

/// Analyse a study's results again, without training anything
///
/// Reads results.csv or results.parquet, whatever wrote it, and datasets.csv and study.json if they are there. Writes
/// the tables, figures and report into the same folder. Each flag overrides the study's [analysis] table. A table
/// without a `node` column is read as the trials of another tool, such as Optuna or Ray Tune.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coppice analyze out
  coppice analyze out --clusters 4 --levels value --exclude madelon
  coppice analyze out --conover all:max_depth:auc
  coppice analyze trials.csv --out trials-report --better lower")]
pub struct Args {
    /// The output folder, or a table of results or of trials
    #[arg(value_name = "DIR|FILE")]
    results: PathBuf,
    /// The folder to write the analysis of a FILE to
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Which scores are better, where the metric's name does not say
    #[arg(long, value_name = "WAY", value_parser = better())]
    better: Option<Better>,
    /// The columns of a table of trials that hold the settings [default: told from their names]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    parameters: Vec<String>,
    /// The number of clusters [default: up to 6, each large enough to test]
    #[arg(long, value_name = "K", value_parser = clusters)]
    clusters: Option<usize>,
    /// How to cluster
    #[arg(long, value_name = "METHOD", value_parser = either([("kmeans", ClusteringMethod::Kmeans), ("hierarchical", ClusteringMethod::Hierarchical)]))]
    clustering: Option<ClusteringMethod>,
    /// What to cluster on [default: the thesis's ten characteristics]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = AnalysisSettings::check_characteristic)]
    characteristics: Vec<String>,
    /// Match datasets' configurations by position in their value lists, or by value as the thesis did
    #[arg(long, value_name = "KIND", value_parser = either([("position", Levels::Position), ("value", Levels::Value)]))]
    levels: Option<Levels>,
    /// Clip deltas to this quantile at each end; 0 turns clipping off [default: 0.05]
    #[arg(long, value_name = "Q", allow_negative_numbers = true, value_parser = clip)]
    clip: Option<f64>,
    /// Leave a dataset out of the tests, besides those that the study leaves out; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// Take back in the datasets that the study leaves out
    #[arg(long)]
    include_all: bool,
    /// The metrics to analyse; the answer is for the first
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', alias = "metric")]
    metrics: Vec<String>,
    /// Also write a scenario's matrix of Conover p-values into tables/; may be repeated
    #[arg(long, value_name = "CLUSTER:NODE:METRIC")]
    conover: Vec<String>,
    /// Also write the small summary that `coppice recommend --from FILE` reads
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

fn clusters(text: &str) -> Result<usize, String> {
    AnalysisSettings::check_clusters(text.parse().map_err(|_| "it must be a whole number")?)
}

fn clip(text: &str) -> Result<f64, String> {
    AnalysisSettings::check_clip(text.parse().map_err(|_| "it must be a number")?)
}

pub fn better() -> impl TypedValueParser<Value = Better> {
    either([("higher", Better::Higher), ("lower", Better::Lower)])
}

/// Another report in a study's folder would replace the study's own.
pub fn check_holds_no_study(out: &Path) -> Outcome {
    let has_analysis =
        out.join(ANSWER).exists() && [RESULTS_CSV, RESULTS_PARQUET].iter().any(|name| out.join(name).exists());
    match has_analysis || out.join(STUDY).exists() {
        true => Err(Failure::bad_input(format!("{} holds a study; give another --out", out.display()))),
        false => Ok(()),
    }
}

fn either<T: Copy + Send + Sync + 'static>(choices: [(&'static str, T); 2]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name))
        .map(move |name| choices[usize::from(name != choices[0].0)].1)
}

pub fn run(args: Args) -> Outcome {
    let is_summary = |path: &Path| std::fs::read(path).is_ok_and(|json| Summary::from_json(&json).is_ok());
    let summary = args.summary.as_deref().map(|path| Destination::check(path, is_summary)).transpose().bad_input()?;
    let (Tables { results, input }, out) = args.read()?;
    if trials::are_trials(&results) {
        return args.analyze_trials(&results, &out);
    }
    let metrics: Vec<_> = results.columns.iter().filter_map(|(name, _)| name.strip_prefix("test_")).collect();
    args.metrics.iter().try_for_each(|name| find("metric", name, &metrics).map(drop))?;
    let analysis = analyze(results, &input, &args.settings(&input)).bad_input()?;
    args.check_names(&input, &analysis)?;
    let matrices =
        args.conover.iter().map(|scenario| conover(&analysis, scenario)).collect::<Outcome<Vec<_>>>()?.concat();
    let mut written: Vec<_> = matrices.iter().map(|(path, _)| out.join(path)).collect();
    let mut files = coppice_outputs::of_analysis(&input, &analysis);
    files.extend(matrices);
    coppice_outputs::write(&out, &files)?;
    if let Some(summary) = &summary {
        summary.write(Summary::new(&input, &analysis).to_json()?.as_bytes())?;
    }
    if !matches!(summary, Some(Destination::Stdout)) {
        written.extend(args.summary);
        print(analysis.answer_text().trim_end())?;
    }
    note(format_args!("\nWrote the tables and {}", out.join("report.html").display()));
    written.iter().for_each(|path| note(format_args!("Wrote {}", path.display())));
    Ok(())
}

impl Args {
    /// The tables, and the folder for their analysis.
    fn read(&self) -> Outcome<(Tables, PathBuf)> {
        match (self.results.is_file(), &self.out) {
            (true, Some(out)) => {
                check_holds_no_study(out)?;
                let results = coppice_outputs::read_frame(&self.results).bad_input()?;
                Ok((Tables { results, input: Input::default() }, out.clone()))
            }
            (true, None) => {
                let file = self.results.display();
                Err(Failure::bad_input(format!("{file} is not a folder; name a study's folder, or add --out DIR")))
            }
            (false, Some(_)) if self.results.is_dir() => {
                Err(Failure::bad_input("a folder's analysis is written into it; drop --out"))
            }
            (false, _) => Ok((coppice_outputs::read(&self.results).bad_input()?, self.results.clone())),
        }
    }

    fn analyze_trials(&self, table: &Frame, out: &Path) -> Outcome {
        if self.summary.is_some() || !self.conover.is_empty() {
            return Err(Failure::bad_input("--summary and --conover need a study's results, with a `node` column"));
        }
        let trials = trials::analyze(table, &self.settings(&Input::default()), &self.parameters).bad_input()?;
        let name = self.results.file_name().unwrap_or("Trials".as_ref()).to_string_lossy();
        coppice_outputs::write(out, &coppice_outputs::of_trials(&name, &trials))?;
        print(trials.text().trim_end())?;
        note(format_args!("\nWrote the tables and {}", out.join("report.html").display()));
        Ok(())
    }

    fn settings(&self, input: &Input) -> AnalysisSettings {
        let of_study = input.settings();
        let or = |flag: &Vec<String>, fallback: Vec<String>| if flag.is_empty() { fallback } else { flag.clone() };
        let excluded = if self.include_all { Vec::new() } else { of_study.exclude };
        AnalysisSettings {
            clusters: self.clusters.or(of_study.clusters),
            clustering: self.clustering.unwrap_or(of_study.clustering),
            levels: self.levels.unwrap_or(of_study.levels),
            clip: self.clip.unwrap_or(of_study.clip),
            exclude: [excluded, self.exclude.clone()].concat(),
            metrics: or(&self.metrics, of_study.metrics),
            characteristics: or(&self.characteristics, of_study.characteristics),
            better: self.better,
        }
    }

    /// A wrong name in a finished study can only be noted. One in a flag is refused, before anything is overwritten.
    fn check_names(&self, input: &Input, analysis: &Analysis) -> Outcome {
        let analysed = analysis.parts.iter().flat_map(|part| &part.datasets).map(|dataset| dataset.name.as_str());
        let planned =
            input.record.iter().flat_map(|record| &record.study.datasets).map(|dataset| dataset.name.as_str());
        let datasets: Vec<_> = analysed.chain(planned).collect();
        self.exclude.iter().try_for_each(|name| find("dataset", name, &datasets).map(drop))
    }
}

fn find(what: &str, name: &str, names: &[&str]) -> Outcome<usize> {
    names.iter().position(|known| *known == name).ok_or_else(|| {
        let hint = suggest::nearest(name, names.iter().copied()).map(|nearest| format!("; did you mean {nearest:?}?"));
        Failure::bad_input(format!("the results have no {what} {name:?}{}", hint.unwrap_or_default()))
    })
}

/// One matrix for each task that has the scenario.
fn conover(analysis: &Analysis, name: &str) -> Outcome<Files> {
    let [cluster, node, metric] = name.split(':').collect::<Vec<_>>()[..] else {
        let problem = format!("--conover needs CLUSTER:NODE:METRIC, such as all:max_depth:auc, not {name:?}");
        return Err(Failure::bad_input(problem));
    };
    // A parameter goes by the study file's name, or by the one that the report shows.
    let in_tables = |shown| {
        let mut names =
            analysis.parts.iter().flat_map(|part| part.parameters.iter().enumerate().map(move |named| (part, named)));
        names
            .find(|&(part, (index, _))| part.parameter_name(index) == shown)
            .map_or(shown, |(_, (_, name))| name.as_str())
    };
    let node = tree::node_name(tree::node_parameters(node).into_iter().map(in_tables));
    let (mut files, mut failure) = (Vec::new(), Failure::bad_input("there are no results, so there is no scenario"));
    for part in &analysis.parts {
        let matrix = || {
            let group = find("cluster", cluster, &Vec::from_iter(part.groups.iter().map(|group| &*group.name)))?;
            let index = find("node", &node, &Vec::from_iter(part.nodes.iter().map(|node| &*node.name)))?;
            let metric =
                find("analysed metric", metric, &Vec::from_iter(part.metrics.iter().map(|metric| &*metric.name)))?;
            let cannot = |why| Failure::bad_input(format!("{name} has no Conover test: {why}"));
            let scenario = part.scenario(group, index, metric).ok_or_else(|| cannot("`defaults` varies nothing"))?;
            Ok(csv::write(&scenario.conover_test().map_err(cannot)?.table(scenario)))
        };
        let task = if analysis.parts.len() > 1 { format!("{}-", part.task) } else { String::new() };
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"+-_".contains(c);
        let stem = format!("{task}{cluster}-{node}-{metric}").replace(is_odd, "_");
        match matrix() {
            Ok(matrix) => files.push((format!("tables/conover-{stem}.csv"), matrix)),
            Err(why) => failure = why,
        }
    }
    if files.is_empty() { Err(failure) } else { Ok(files) }
}
