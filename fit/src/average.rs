//! Fitting the chosen configurations on all rows, and averaging them. The mean is of raw scores, so it is one LightGBM
//! model again: all the trees, with their leaves divided by the number of models.

use std::fmt::Write;

use coppice_learner::{Learner, ParamError};
use coppice_study::Split;
use coppice_train::TrainError;
use serde::{Deserialize, Serialize};

use crate::link::{Link, Stretch};

const FIRST_TREE: &str = "\nTree=0\n";
const END_OF_TREES: &str = "end of trees\n";

#[derive(Serialize, Deserialize)]
pub struct FinalFit {
    /// It has no test rows.
    pub all_rows: Split,
    pub members: Vec<String>,
    pub stretch: Option<Stretch>,
    pub slots: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum FinalFitError {
    #[error(transparent)]
    Parameter(#[from] ParamError),
    #[error(transparent)]
    Training(#[from] TrainError),
    #[error("LightGBM wrote a model file that cannot be averaged")]
    NotAveraged,
}

impl FinalFit {
    /// A LightGBM model file. With several slots the members all run at once, which ends sooner than taking turns would.
    pub fn run(&self) -> Result<String, FinalFitError> {
        let fit = |member: &String| -> Result<String, FinalFitError> {
            Ok(coppice_train::fit(&self.all_rows, &Learner::Lightgbm.parse(member, self.all_rows.task)?)?)
        };
        let models: Result<Vec<_>, _> = match self.slots {
            1 => self.members.iter().map(fit).collect(),
            _ => std::thread::scope(|threads| {
                let fits = Vec::from_iter(self.members.iter().map(|member| threads.spawn(|| fit(member))));
                fits.into_iter()
                    .map(|fit| fit.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect()
            }),
        };
        of_files(&models?, self.stretch.as_ref()).ok_or(FinalFitError::NotAveraged)
    }
}

/// What the average of some models would predict, from what each predicts. All are class-major.
pub fn of_predictions(link: Link, rows: usize, members: &[&[f64]]) -> Vec<f64> {
    let mean = |index: usize| members.iter().map(|member| link.raw(member[index])).sum::<f64>() / members.len() as f64;
    link.predictions(rows, (0..members[0].len()).map(mean))
}

/// One model file from several of the same rows. It lists the first one's parameters. `None` if any is no model file.
fn of_files(models: &[String], stretch: Option<&Stretch>) -> Option<String> {
    if let ([only], None) = (models, stretch) {
        return Some(only.clone());
    }
    let factor = stretch.map_or(1.0, |stretch| stretch.factor) / models.len() as f64;
    let (mut trees, mut sizes) = (String::new(), Vec::new());
    for model in models {
        let all_trees = model.get(model.find(FIRST_TREE)?..model.find(END_OF_TREES)?)?;
        for tree in all_trees.split("\nTree=").skip(1) {
            // The first trees are one of each class.
            let (start, shift) =
                (trees.len(), stretch.and_then(|stretch| stretch.shifts.get(sizes.len())).map_or(0.0, |&shift| shift));
            writeln!(trees, "Tree={}", sizes.len()).ok()?;
            for line in tree.trim_end().lines().skip(1) {
                writeln!(trees, "{}", rescaled(line, factor, shift)?).ok()?;
            }
            trees += "\n\n";
            sizes.push((trees.len() - start).to_string());
        }
    }
    let first = models.first()?;
    let (header, _) = first.split_once("tree_sizes=")?;
    let parameters = &first[first.find("\nparameters:\n")?..];
    Some(format!("{header}tree_sizes={}\n\n{trees}{END_OF_TREES}{parameters}", sizes.join(" ")))
}

fn rescaled(line: &str, factor: f64, shift: f64) -> Option<String> {
    let (key, numbers, shift) = match line.split_once('=') {
        Some((key @ ("leaf_value" | "internal_value"), numbers)) => (key, numbers, shift),
        Some((key @ "shrinkage", numbers)) => (key, numbers, 0.0),
        _ => return Some(line.to_owned()),
    };
    let rescale = |number: &str| Some(format!("{:?}", number.parse::<f64>().ok()? * factor + shift));
    Some(format!("{key}={}", numbers.split_whitespace().map(rescale).collect::<Option<Vec<_>>>()?.join(" ")))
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
            let (train, test) = (Part { values, labels, weights: None }, Part::default());
            let split =
                Split { task, classes, features: 2, categorical: vec![], train, valid: None, test, half_a_rows: 0 };
            // The last finds no split, so its one tree is a bare leaf.
            let settings = ["num_estimators=7", "num_estimators=12 extra_trees=true", "min_data_in_leaf=1000"];
            let params = settings.map(|text| Learner::Lightgbm.parse(&format!("{text} {objective}"), task).unwrap());
            let models = params.each_ref().map(|params| coppice_train::fit(&split, params).unwrap());
            let predict = |model: &String| Booster::load(model).unwrap().predict(&split.train).unwrap();
            let (each, link) = (models.each_ref().map(predict), Link::of(&params[0], task).unwrap());
            let average = of_predictions(link, rows, &each.each_ref().map(Vec::as_slice));
            let stretch = Stretch { factor: 1.5, shifts };
            let raw = average.iter().enumerate().map(|(index, &p)| 1.5 * link.raw(p) + stretch.shifts[index / rows]);
            for (expected, stretch) in [(link.predictions(rows, raw), Some(&stretch)), (average.clone(), None)] {
                let joined = predict(&of_files(&models, stretch).unwrap());
                assert_eq!(joined.len(), expected.len());
                assert!(joined.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12), "{task}");
                assert_ne!(joined, each[0]);
            }
        }
    }
}
