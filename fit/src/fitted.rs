//! From a dataset and a plan to a fitted model.
//!
//! Where the rows were found to come in groups or to drift, what suits new groups and later times differs from what
//! suits more rows of the same. So a second model is chosen on random folds, and predicts only such familiar rows.

use std::time::Duration;

use coppice_prepare::{Encoding, Familiar, LoadedDataset};
use coppice_study::{Metric, Notice, Part, Split};

use crate::average::FinalFit;
use crate::conclusion::Choice;
use crate::error::FitError;
use crate::model::{ENCODING, FAMILIAR_MODEL, ForFamiliar, MODEL, Stored};
use crate::problem::{Plan, Problem, Progress};
use crate::process;

/// A choice, and the model that it led to.
pub struct Judged {
    pub choice: Choice,
    /// The rows that were scored, over all folds.
    pub validation_rows: usize,
    pub folds: usize,
    encoding: Encoding,
    /// A LightGBM model file.
    model: String,
}

pub struct Fitted {
    pub metric: Metric,
    /// On the dataset's own folds, which are the cautious ones.
    pub leading: Judged,
    pub familiar: Option<(Familiar, Judged)>,
    /// Signs that the scores will flatter or that the model is of no use, and what was scaled down.
    pub notices: Vec<Notice>,
    least_prediction: Option<f64>,
}

pub fn fit(dataset: &LoadedDataset, plan: &Plan, on_progress: &mut dyn FnMut(Progress)) -> Result<Fitted, FitError> {
    let at_random = dataset.familiar();
    let budget = plan.budget.map(|budget| if at_random.is_some() { budget / 2 } else { budget });
    let (leading, mut notices) = judge(dataset, plan, budget, on_progress)?;
    notices.extend(leading.choice.warning(plan.metric));
    let familiar = at_random.map(|(familiar, dataset)| {
        on_progress(Progress::ForFamiliarRows);
        judge(&dataset, plan, plan.budget, on_progress).map(|(judged, _)| (familiar, judged))
    });
    Ok(Fitted {
        metric: plan.metric,
        leading,
        familiar: familiar.transpose()?,
        notices,
        least_prediction: dataset.least_prediction(),
    })
}

fn judge(
    dataset: &LoadedDataset,
    plan: &Plan,
    budget: Option<Duration>,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<(Judged, Vec<Notice>), FitError> {
    let (problem, notices) = Problem::new(dataset, plan, budget)?;
    let (folds, validation_rows) = (problem.folds.len(), problem.folds.iter().map(|fold| fold.test.rows()).sum());
    let choice = process::search(problem, on_progress)?;
    on_progress(Progress::FittingOnAllRows { models: choice.members.len() });
    let (train, encoding) = dataset.with_extras(|extra| choice.extras.contains(&extra)).all_rows();
    let all_rows = Split {
        task: dataset.task,
        classes: dataset.classes.len(),
        features: train.values.len() / train.rows(),
        categorical: encoding.categorical.clone(),
        train,
        valid: None,
        test: Part::default(),
        half_a_rows: 0,
    };
    let members = choice.members.iter().map(ToString::to_string).collect();
    let model = process::fit(FinalFit { all_rows, members, stretch: choice.stretch.clone(), slots: plan.slots.get() })?;
    Ok((Judged { choice, validation_rows, folds, encoding, model }, notices))
}

impl Fitted {
    /// The LightGBM models and their encoding, each with its name in a model's folder.
    pub fn files(&self) -> serde_json::Result<Vec<(String, Vec<u8>)>> {
        let familiar = self.familiar.as_ref();
        let stored = Stored {
            encoding: self.leading.encoding.clone(),
            least_prediction: self.least_prediction,
            familiar: familiar
                .map(|(rows, judged)| ForFamiliar { rows: rows.clone(), encoding: judged.encoding.clone() }),
        };
        let mut files = vec![
            (MODEL.to_owned(), self.leading.model.clone().into_bytes()),
            (ENCODING.to_owned(), serde_json::to_vec_pretty(&stored)?),
        ];
        files.extend(familiar.map(|(_, judged)| (FAMILIAR_MODEL.to_owned(), judged.model.clone().into_bytes())));
        Ok(files)
    }
}
