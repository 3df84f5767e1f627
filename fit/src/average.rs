//! Averaging models. The mean is of raw scores, so it is one LightGBM model again: all the trees, with their leaves
//! divided by the number of models.

use std::fmt::Write;

use coppice_study::{Params, Task};

const FIRST_TREE: &str = "\nTree=0\n";
const END_OF_TREES: &str = "end of trees\n";
/// The keys of a tree whose numbers add to a score.
const SCALED: [&str; 3] = ["leaf_value", "internal_value", "shrinkage"];

/// Whether a model with these settings is a plain sum of constant leaves under its task's usual link.
pub fn is_possible(params: &Params, task: Task) -> bool {
    let run = params.run_and_trees(task).0;
    ["objective", "boosting", "linear_tree", "sigmoid", "reg_sqrt"].iter().all(|name| run.get(name).is_none())
}

/// What the average of some models would predict, from what each predicts. All are class-major.
pub fn of_predictions(task: Task, rows: usize, members: &[&[f64]]) -> Vec<f64> {
    let raw = |prediction: f64| match task {
        Task::Binary => {
            let probability = prediction.clamp(f64::MIN_POSITIVE, 1.0 - f64::EPSILON);
            (probability / (1.0 - probability)).ln()
        }
        Task::Multiclass => prediction.max(f64::MIN_POSITIVE).ln(),
        Task::Regression => prediction,
    };
    let mean = |index: usize| members.iter().map(|member| raw(member[index])).sum::<f64>() / members.len() as f64;
    let means = (0..members[0].len()).map(mean);
    match task {
        Task::Binary => means.map(|score| 1.0 / (1.0 + (-score).exp())).collect(),
        Task::Regression => means.collect(),
        Task::Multiclass => {
            let (odds, mut totals) = (Vec::from_iter(means.map(f64::exp)), vec![0.0; rows]);
            odds.iter().enumerate().for_each(|(index, odds)| totals[index % rows] += odds);
            odds.iter().enumerate().map(|(index, odds)| odds / totals[index % rows]).collect()
        }
    }
}

/// One model file from several of the same rows. It lists the first one's parameters. `None` if any is no model file.
pub fn of_files(models: &[String]) -> Option<String> {
    if let [only] = models {
        return Some(only.clone());
    }
    let (mut trees, mut sizes) = (String::new(), Vec::new());
    for model in models {
        let all_trees = model.get(model.find(FIRST_TREE)?..model.find(END_OF_TREES)?)?;
        for tree in all_trees.split("\nTree=").skip(1) {
            let start = trees.len();
            writeln!(trees, "Tree={}", sizes.len()).ok()?;
            for line in tree.trim_end().lines().skip(1) {
                writeln!(trees, "{}", divided(line, models.len() as f64)?).ok()?;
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

fn divided(line: &str, divisor: f64) -> Option<String> {
    let Some((key, numbers)) = line.split_once('=').filter(|(key, _)| SCALED.contains(key)) else {
        return Some(line.to_owned());
    };
    let divide = |number: &str| Some(format!("{:?}", number.parse::<f64>().ok()? / divisor));
    Some(format!("{key}={}", numbers.split_whitespace().map(divide).collect::<Option<Vec<_>>>()?.join(" ")))
}

#[cfg(test)]
mod tests {
    use coppice_study::{Part, Random, Split};
    use coppice_train::lightgbm::Booster;

    use super::*;

    #[test]
    fn lightgbm_predicts_the_average_from_the_joined_file() {
        for (task, classes) in [(Task::Binary, 2), (Task::Multiclass, 3), (Task::Regression, 0)] {
            let (mut random, rows) = (Random::new(1, "rows"), 300);
            let values = Vec::from_iter((0..2 * rows).map(|_| random.unit()));
            let labels = values[..rows].iter().map(|value| (value * classes.max(2) as f64).floor()).collect();
            let train = Part { values, labels, weights: None };
            let split = Split {
                task,
                classes,
                features: 2,
                categorical: vec![],
                train,
                valid: None,
                test: Part::default(),
                half_a_rows: 0,
            };
            // The last finds no split, so its one tree is a bare leaf.
            let settings = ["num_estimators=7", "num_estimators=12 extra_trees=true", "min_data_in_leaf=1000"];
            let models = settings.map(|text| coppice_train::fit(&split, &Params::parse(text, task).unwrap()).unwrap());
            let predict = |model: &String| Booster::load(model).unwrap().predict(&split.train).unwrap();
            let each = models.each_ref().map(predict);
            let expected = of_predictions(task, rows, &each.each_ref().map(Vec::as_slice));
            let joined = predict(&of_files(&models).unwrap());
            assert_eq!(joined.len(), expected.len());
            assert!(joined.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12), "{task}");
            assert_ne!(joined, each[0]);
        }
    }
}
