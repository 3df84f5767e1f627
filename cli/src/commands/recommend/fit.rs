//! `--fit`: trying the recommended configurations, and saving the best as a LightGBM model.

use std::collections::BTreeMap;
use std::path::Path;

use coppice_analysis::Advice;
use coppice_data::LoadedDataset;
use coppice_study::{Metric, Params, Rows, Run, Split};
use coppice_worker::train::{Event, Trainer, fit};
use serde::Serialize;

use crate::failure::{BadInput, Failure, Outcome};
use crate::terminal::note;

const MODEL: &str = "model.txt";
const ENCODING: &str = "encoding.json";
const PARAMS: &str = "params.json";

#[derive(Serialize)]
pub struct Fitted {
    pub validation_rows: usize,
    /// One for each configuration; `None` where the metric is undefined.
    pub scores: Vec<Option<f64>>,
    pub defaults_score: Option<f64>,
    /// The winner's index among the configurations; `None` if the defaults won.
    pub best: Option<usize>,
    pub params: Params,
    pub model: String,
    pub encoding: String,
}

pub fn best_of(
    dataset: &LoadedDataset,
    advice: &Advice,
    seed: u64,
    out: &Path,
    for_python: &dyn Fn(&Params) -> Params,
) -> Outcome<Fitted> {
    let name = &advice.metric.name;
    let metric = Metric::from_name(name).filter(|metric| dataset.task.metrics().contains(metric));
    let metric =
        metric.ok_or_else(|| Failure::bad_input(format!("--fit cannot compute {name}; choose another --metric")))?;
    let split = dataset.validation_split(seed).bad_input()?;
    dataset.leak_warnings(&split).iter().for_each(note);
    let (task, classes, features, validation_rows) = (split.task, split.classes, split.features, split.test.rows());

    // The defaults come last, so that they win only by being better.
    let tried: Vec<_> = advice.configurations.iter().map(|own| &own.params).chain([&advice.defaults]).collect();
    note(format_args!("Trying {} configurations and the defaults", advice.configurations.len()));
    let outcomes = scores(split, &tried, metric)?;
    let mut scores: Vec<_> = outcomes.iter().map(|outcome| outcome.as_ref().ok().copied()).collect();
    let losses = scores.iter().enumerate().filter_map(|(index, score)| Some((index, advice.metric.loss((*score)?))));
    let Some((best, _)) = losses.min_by(|a, b| a.1.total_cmp(&b.1)) else {
        let why = outcomes.into_iter().find_map(Result::err).unwrap_or_default();
        return Err(Failure::bad_input(format!(
            "{name} is undefined on the validation rows: {why}; choose another --metric"
        )));
    };

    note("Fitting the best on all rows");
    let (train, encoding) = dataset.all_rows();
    let categorical = encoding.categorical.clone();
    let whole = Split { task, classes, features, categorical, train, test: Default::default(), half_a_rows: 0 };
    let params = for_python(tried[best]);
    let files = [
        (MODEL.to_owned(), fit(&whole, tried[best])?.into_bytes()),
        (ENCODING.to_owned(), serde_json::to_vec_pretty(&encoding)?),
        (PARAMS.to_owned(), serde_json::to_vec_pretty(&params)?),
    ];
    coppice_outputs::write(out, &files)?;
    let defaults_score = scores.pop().flatten();
    let [model, encoding] = [MODEL, ENCODING].map(|file| out.join(file).display().to_string());
    Ok(Fitted {
        validation_rows,
        best: (best < scores.len()).then_some(best),
        scores,
        defaults_score,
        params,
        model,
        encoding,
    })
}

/// Each configuration's score on the test rows, or why it has none.
fn scores(split: Split, configurations: &[&Params], metric: Metric) -> Outcome<Vec<Result<f64, String>>> {
    let keys = configurations.iter().map(|params| params.run_and_trees(split.task));
    let keys: Vec<_> = keys.map(|(run, trees)| (run.to_string(), trees)).collect();
    let mut counts: BTreeMap<&String, Vec<u32>> = BTreeMap::new();
    for (run, trees) in std::collections::BTreeSet::from_iter(&keys) {
        counts.entry(run).or_default().push(*trees);
    }
    let runs: Vec<_> = counts.into_iter().map(|(params, trees)| Run { params: params.clone(), trees }).collect();
    let (column, mut found) = (metric.column(Rows::Test), BTreeMap::new());
    Trainer::new(split).train(&runs, &mut |event| {
        let Event::Finished(results) = event else { return };
        for (trees, mut scores) in results.by_trees {
            found.extend(scores.remove(&column).map(|score| ((results.params.clone(), trees), score)));
        }
    })?;
    Ok(keys.iter().map(|key| found.get(key).cloned().unwrap_or(Err("it was not computed".to_owned()))).collect())
}
