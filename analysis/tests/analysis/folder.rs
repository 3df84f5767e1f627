//! What an output folder holds, made from scores in memory by way of `results.csv`.

use std::collections::HashMap;
use std::convert::Infallible;

use coppice_analysis::{Analysis, AnalysisError, Input, analyze, csv};
use coppice_study::file::AnalysisSettings;
use coppice_study::results::{Batch, Outcome, ResultKey, TableIo, stream_table};
use coppice_study::{Dataset, Frame, Params, Scores, SplitHash, Study, tree};

#[derive(Clone)]
pub struct Folder {
    pub results: Frame,
    pub input: Input,
}

struct Store {
    scores: HashMap<(SplitHash, String, u32), Scores>,
    csv: Vec<u8>,
}

impl TableIo for Store {
    type Error = Infallible;

    fn look_up(&mut self, split: &SplitHash, keys: &[ResultKey]) -> Result<Vec<Option<Outcome>>, Infallible> {
        Ok(keys
            .iter()
            .map(|key| self.scores.get(&(split.clone(), key.params.clone(), key.trees)).cloned().map(Outcome::from))
            .collect())
    }

    fn write(&mut self, batch: Batch) -> Result<(), Infallible> {
        self.csv.extend(if self.csv.is_empty() { csv::write } else { csv::write_rows }(&batch.results));
        Ok(())
    }
}

impl Folder {
    /// `score` takes a dataset's index and a configuration. `None` is a missing result.
    pub fn of_study(study: Study, mut score: impl FnMut(usize, &Dataset, &Params) -> Option<Scores>) -> Self {
        let mut store = Store { scores: HashMap::new(), csv: Vec::new() };
        for (index, dataset) in study.datasets.iter().enumerate() {
            for params in tree::nodes(&study, dataset).iter().flat_map(|node| node.configurations(&study.fixed)) {
                let Some(scores) = score(index, dataset, &params) else { continue };
                let (run, trees) = study.learner.run_and_trees(&params, dataset.task);
                store.scores.insert((dataset.splits[0].hash.clone(), run.to_string(), trees), scores);
            }
        }
        let Ok(tally) = stream_table(&study, &mut store);
        let input = Input::of_study(tally.into_record(study, &coppice_study::Toolset::default(), Vec::new()));
        Self { results: csv::read(&store.csv[..]).unwrap(), input }
    }

    pub fn analyze(&self, settings: &AnalysisSettings) -> Result<Analysis, AnalysisError> {
        analyze(self.results.clone(), &self.input, settings)
    }
}

/// A results table and nothing else.
impl From<&str> for Folder {
    fn from(file: &str) -> Self {
        Self { results: csv::read(file.as_bytes()).unwrap(), input: Input::default() }
    }
}
