//! From a dataset and a plan to a fitted model.
//!
//! Where the rows were found to come in groups or to drift, what suits new groups and later times differs from what
//! suits more rows of the same. So a second model is chosen on random folds, and predicts only such familiar rows.

use std::time::Duration;

use coppice_prepare::{Encoding, Familiar, LoadedDataset};
use coppice_study::decision::{self, Cut, Goal};
use coppice_study::{Metric, Notice, Part, Split, Task};
use coppice_train::model::Model;

use crate::average::FinalFit;
use crate::conclusion::Choice;
use crate::error::FitError;
use crate::held_out::HeldOut;
use crate::problem::{Plan, Problem, Progress};
use crate::process::Fitter;
use crate::stored::{ENCODING, FAMILIAR_MODEL, ForFamiliar, MODEL, Stored};

/// The share of a time budget that is kept for describing and saving the model.
const SHARE_FOR_SAVING: f64 = 0.06;
/// Importance is taken over about so many rows, or over as few as it takes to follow so many paths down trees.
const ROWS_FOR_IMPORTANCE: (usize, usize) = (20, 1000);
const PATHS_FOR_IMPORTANCE: usize = 1_000_000;

/// A choice, and the model that it led to.
pub struct Judged {
    pub choice: Choice,
    pub held_out: HeldOut,
    /// The threshold that was chosen for the plan's goal.
    pub decision: Option<Cut>,
    /// For each feature, how far it moves a training row's raw scores on average.
    pub(crate) effects: Vec<f64>,
    encoding: Encoding,
    model: Model,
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
    if plan.goal.is_some() && dataset.task != Task::Binary {
        return Err(FitError::NoThreshold(dataset.task));
    }
    let (at_random, mut fitter) = (dataset.familiar(), Fitter::start()?);
    let budget = plan.budget.map(|budget| budget.mul_f64(1.0 - SHARE_FOR_SAVING));
    let halfway = budget.map(|budget| (budget + plan.start.elapsed().min(budget)) / 2);
    let (leading, mut notices) =
        judge(&mut fitter, dataset, plan, if at_random.is_some() { halfway } else { budget }, on_progress)?;
    notices.extend(leading.choice.warning(plan.metric));
    notices.extend(leading.held_out.lopsided(dataset.labels()).filter(|_| leading.decision.is_none()));
    let familiar = at_random.map(|(familiar, dataset)| {
        on_progress(Progress::ForFamiliarRows);
        judge(&mut fitter, &dataset, plan, budget, on_progress).map(|(judged, _)| (familiar, judged))
    });
    let familiar = familiar.transpose()?;
    if let Some(budget) = plan.budget.filter(|&budget| plan.start.elapsed() > budget) {
        notices.push(Notice::note(format!(
            "the time budget of {:.1} s is less than it takes to read this table, bin it and grow one round of trees",
            budget.as_secs_f64()
        )));
    }
    Ok(Fitted { metric: plan.metric, leading, familiar, notices, least_prediction: dataset.least_prediction() })
}

/// `budget` is counted from the plan's start.
fn judge(
    fitter: &mut Fitter,
    dataset: &LoadedDataset,
    plan: &Plan,
    budget: Option<Duration>,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<(Judged, Vec<Notice>), FitError> {
    let (problem, places, mut notices) = Problem::new(dataset, plan, budget)?;
    let held_out = HeldOut::new(&problem.folds, places);
    let mut choice = fitter.search(problem, on_progress)?;
    let held_out = held_out.with_predictions(std::mem::take(&mut choice.predictions));
    let decision = plan.goal.and_then(|goal| decide(goal, &held_out.cuts(), &mut notices));

    let chosen = dataset.with_extras(|extra| choice.extras.contains(&extra));
    let (train, encoding) = chosen.all_rows();
    let sample = sample_of(&train);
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
    let (mut model, is_cut_short) = fitter.fit(FinalFit {
        all_rows,
        members: choice.members.iter().map(ToString::to_string).collect(),
        stretch: choice.stretch.clone(),
        slots: plan.slots.get(),
        seconds_left: budget.map(|budget| budget.saturating_sub(plan.start.elapsed()).as_secs_f64()),
    })?;
    if is_cut_short {
        notices.push(Notice::warning(
            "time ran out in the fit on all rows, so the model has fewer trees than were scored and may do worse; \
             raise --time-budget",
        ));
    }
    model.name_features(chosen.column_names().iter().map(String::as_str));
    let affordable = (PATHS_FOR_IMPORTANCE / model.trees.len()).clamp(ROWS_FOR_IMPORTANCE.0, ROWS_FOR_IMPORTANCE.1);
    let effects =
        model.mean_effects(&sample[..affordable.min(sample.len())], &encoding.sources(), encoding.features.len());
    Ok((Judged { choice, held_out, decision, effects, encoding, model }, notices))
}

/// Some rows in random order, each with its own values together.
fn sample_of(part: &Part) -> Vec<Vec<f64>> {
    let mut rows = Vec::from_iter(0..part.rows());
    coppice_study::Random::new(0, "importance").shuffle(&mut rows);
    rows.truncate(ROWS_FOR_IMPORTANCE.1);
    rows.into_iter().map(|row| part.values[row..].iter().step_by(part.rows()).copied().collect()).collect()
}

fn decide(goal: Goal, cuts: &[Cut], notices: &mut Vec<Notice>) -> Option<Cut> {
    goal.choose(cuts).or_else(|| {
        let nearest = decision::most_precise(cuts);
        let instead = nearest.map_or("the likeliest class is predicted".to_owned(), |cut| {
            format!("the model takes the most precise one, with a precision of {:.2}", cut.precision)
        });
        notices.push(Notice::warning(format!("no threshold reaches {goal} on the held-out rows, so {instead}")));
        nearest
    })
}

impl Judged {
    pub(crate) fn threshold(&self) -> Option<f64> {
        self.decision.map(|cut| cut.threshold)
    }
}

impl Fitted {
    /// The LightGBM models and their encoding, each with its name in a model's folder.
    pub fn files(&self) -> serde_json::Result<Vec<(String, Vec<u8>)>> {
        let familiar = self.familiar.as_ref();
        let stored = Stored {
            encoding: self.leading.encoding.clone(),
            least_prediction: self.least_prediction,
            threshold: self.leading.threshold(),
            familiar: familiar.map(|(rows, judged)| ForFamiliar {
                rows: rows.clone(),
                encoding: judged.encoding.clone(),
                threshold: judged.threshold(),
            }),
        };
        let mut files = vec![
            (MODEL.to_owned(), self.leading.model.to_string().into_bytes()),
            (ENCODING.to_owned(), serde_json::to_vec_pretty(&stored)?),
        ];
        files.extend(familiar.map(|(_, judged)| (FAMILIAR_MODEL.to_owned(), judged.model.to_string().into_bytes())));
        Ok(files)
    }
}
