//! Fitting the chosen configurations on all rows, and averaging them. The mean is of raw scores, so it is one LightGBM
//! model again: all the trees, with their leaves divided by the number of models.

use std::cell::Cell;
use std::time::Instant;

use coppice_learner::{Learner, ParamError};
use coppice_study::Split;
use coppice_train::model::Model;
use coppice_train::{Engine, TrainError};
use serde::{Deserialize, Serialize};

use crate::link::{Link, Stretch};

#[derive(Serialize, Deserialize)]
pub struct FinalFit {
    /// It has no test rows.
    pub all_rows: Split,
    pub members: Vec<String>,
    pub stretch: Option<Stretch>,
    pub slots: usize,
    /// When these have passed, a member keeps the trees that it has.
    pub seconds_left: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
pub enum FinalFitError {
    #[error(transparent)]
    Parameter(#[from] ParamError),
    #[error(transparent)]
    Training(#[from] TrainError),
}

impl FinalFit {
    /// Also says whether time cut a member short. With several slots the members all run at once, which ends sooner
    /// than taking turns would.
    pub fn run(&self, engine: Engine) -> Result<(Model, bool), FinalFitError> {
        let start = Instant::now();
        let fit = |(turn, member): (usize, &String)| -> Result<(Model, bool), FinalFitError> {
            let share = if self.slots == 1 { (turn + 1) as f64 / self.members.len() as f64 } else { 1.0 };
            let (params, is_cut_short) = (Learner::Lightgbm.parse(member, self.all_rows.task)?, Cell::new(false));
            let wanted = Learner::Lightgbm.run_and_trees(&params, self.all_rows.task).1;
            let go_on = |rounds: u32| {
                let is_late = self.seconds_left.is_some_and(|seconds| start.elapsed().as_secs_f64() > share * seconds);
                is_cut_short.set(is_late && rounds < wanted);
                !is_late
            };
            Ok((coppice_train::fit(engine, &self.all_rows, &params, &go_on)?, is_cut_short.get()))
        };
        let members = self.members.iter().enumerate();
        let fits: Result<Vec<_>, _> = match self.slots {
            1 => members.map(fit).collect(),
            _ => std::thread::scope(|threads| {
                let fits = Vec::from_iter(members.map(|member| threads.spawn(move || fit(member))));
                fits.into_iter()
                    .map(|fit| fit.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect()
            }),
        };
        let (models, cut_short): (Vec<_>, Vec<_>) = fits?.into_iter().unzip();
        Ok((of_models(models, self.stretch.as_ref()), cut_short.contains(&true)))
    }
}

/// What the average of some models would predict, from what each predicts. All are class-major.
pub fn of_predictions(link: Link, rows: usize, members: &[&[f64]]) -> Vec<f64> {
    let mean = |index: usize| members.iter().map(|member| link.raw(member[index])).sum::<f64>() / members.len() as f64;
    link.predictions(rows, (0..members[0].len()).map(mean))
}

/// One model from one or more of the same rows. It lists the first one's parameters.
fn of_models(mut models: Vec<Model>, stretch: Option<&Stretch>) -> Model {
    let factor = stretch.map_or(1.0, |stretch| stretch.factor) / models.len() as f64;
    let mut average = models.remove(0);
    for model in models {
        // A feature that one member left out, another may use.
        for (ours, theirs) in average.features.iter_mut().zip(model.features).filter(|(ours, _)| ours.values == "none")
        {
            *ours = theirs;
        }
        average.trees.extend(model.trees);
    }
    // The first trees are one of each class.
    let shifts = stretch.iter().flat_map(|stretch| &stretch.shifts).chain(std::iter::repeat(&0.0));
    average.trees.iter_mut().zip(shifts).for_each(|(tree, &shift)| tree.rescale(factor, shift));
    average
}

#[cfg(test)]
mod tests {
    use coppice_study::{Part, Random, Task};
    use coppice_train::library::Booster;

    use super::*;

    #[test]
    fn lightgbm_predicts_the_stretched_average_from_the_joined_file() {
        let cases = [
            (Task::Binary, 2, "", vec![-0.5]),
            (Task::Multiclass, 3, "", vec![-1.0, -2.0, -0.5]),
            (Task::Regression, 0, "", vec![0.25]),
            (Task::Regression, 0, "objective=poisson", vec![0.25]),
        ];
        for (task, classes, objective, shifts) in cases {
            let (mut random, rows) = (Random::new(1, "rows"), 300);
            let values = Vec::from_iter((0..2 * rows).map(|_| random.unit()));
            let labels = values[..rows].iter().map(|value| (value * classes.max(2) as f64).floor()).collect();
            let (train, test) = (Part { values, labels, ..Part::default() }, Part::default());
            let split =
                Split { task, classes, features: 2, categorical: vec![], train, valid: None, test, half_a_rows: 0 };
            // The last finds no split, so its one tree is a bare leaf.
            let settings = ["num_estimators=7", "num_estimators=12 extra_trees=true", "min_data_in_leaf=1000"];
            let params = settings.map(|text| Learner::Lightgbm.parse(&format!("{text} {objective}"), task).unwrap());
            let models = params
                .each_ref()
                .map(|params| coppice_train::fit(Engine::default(), &split, params, &|_| true).unwrap());
            let predict = |model: &Model| Booster::load(&model.to_string()).unwrap().predict(&split.train).unwrap();
            let (each, link) = (models.each_ref().map(predict), Link::of(&params[0], task).unwrap());
            let average = of_predictions(link, rows, &each.each_ref().map(Vec::as_slice));
            let stretch = Stretch { factor: 1.5, shifts };
            let raw = average.iter().enumerate().map(|(index, &p)| 1.5 * link.raw(p) + stretch.shifts[index / rows]);
            for (expected, stretch) in [(link.predictions(rows, raw), Some(&stretch)), (average.clone(), None)] {
                let joined = predict(&of_models(models.to_vec(), stretch));
                assert_eq!(joined.len(), expected.len());
                assert!(joined.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12), "{task}");
                assert_ne!(joined, each[0]);
            }
        }
    }
}
