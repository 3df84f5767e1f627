//! Whole models: the grower's trees are LightGBM's, and LightGBM reads our file and predicts as we do.

use coppice_study::{Learner, Split, Task};
use coppice_train::library::Booster;
use coppice_train::model::{Model, Predictor, saved_sigmoid};
use coppice_train::{Engine, InstructionSet, fit};

use crate::cases::case;
use crate::support::{noisy, plain};

fn fitted(engine: Engine, split: &Split, settings: &str) -> Option<Model> {
    fit(engine, split, &Learner::Lightgbm.parse(settings, split.task).unwrap(), &|_| true).ok()
}

fn bits(numbers: Vec<f64>) -> Vec<u64> {
    numbers.into_iter().map(f64::to_bits).collect()
}

#[track_caller]
fn assert_predicts_as_lightgbm(model: &Model, split: &Split, what: &str) {
    let file = model.to_string();
    assert_eq!(&file.parse::<Model>().unwrap(), model, "{what}");
    let expected = bits(Booster::load(&file).unwrap().predict(&split.test).unwrap());
    for instructions in InstructionSet::available() {
        let predictor = Predictor::new(instructions, model.clone());
        assert_eq!(bits(predictor.predict(&split.test.values)), expected, "{what} on {instructions}");
        // A single row takes another path.
        let first_row = Vec::from_iter(split.test.values.iter().step_by(split.test.rows()).copied());
        let of_first = Vec::from_iter(expected.iter().step_by(split.test.rows()).copied());
        assert_eq!(bits(predictor.predict(&first_row)), of_first, "{what}");
    }
}

#[test]
fn the_growers_model_is_lightgbms_on_random_tables_and_settings() {
    let mut compared = 0;
    for number in 0..300 {
        let (split, params, trees) = case(number);
        let settings = format!("{params} num_estimators={trees}");
        let [Some(ours), Some(theirs)] =
            [Engine::default(), Engine::Lightgbm].map(|engine| fitted(engine, &split, &settings))
        else {
            continue;
        };
        let essence = |model: &Model| {
            let forks = model.trees.iter().flat_map(|tree| &tree.forks);
            let leaves = model.trees.iter().flat_map(|tree| &tree.leaves);
            (
                Vec::from_iter(forks.map(|fork| (fork.feature, fork.test.clone(), fork.children, fork.totals.rows))),
                Vec::from_iter(leaves.map(|leaf| (leaf.totals.value, leaf.totals.rows))),
                model.objective.clone(),
            )
        };
        assert!(essence(&ours) == essence(&theirs), "case {number}: {settings}");
        assert_predicts_as_lightgbm(&ours, &split, &format!("case {number}"));
        compared += 1;
    }
    assert!(compared >= 290, "only {compared} cases were trained");
}

#[test]
fn what_only_lightgbm_can_train_is_predicted_with_its_bits() {
    let cases = [
        (Task::Binary, "boosting=dart"),
        (Task::Binary, "objective=cross_entropy"),
        (Task::Binary, "sigmoid=0.123456789"),
        (Task::Multiclass, "objective=multiclassova"),
        (Task::Multiclass, "boosting=rf feature_fraction=0.5"),
        (Task::Regression, "linear_tree=true"),
        (Task::Regression, "reg_sqrt=true"),
        (Task::Regression, "objective=quantile num_leaves=400 min_data_in_leaf=1 max_bin=900"),
    ];
    for ((task, settings), categorical) in cases.into_iter().flat_map(|case| [(case, vec![]), (case, vec![2])]) {
        let split = Split { categorical, ..noisy(task, 4000, 1) };
        let model = fitted(Engine::Lightgbm, &split, &format!("{settings} num_estimators=6")).unwrap();
        assert_predicts_as_lightgbm(&model, &split, settings);
        let predictor = Predictor::new(InstructionSet::fastest(), model);
        let [train, test] = [&split.train, &split.test].map(|part| predictor.predict(&part.values));
        let losses = Learner::Lightgbm.losses(&Learner::Lightgbm.parse(settings, task).unwrap(), task);
        assert_eq!(
            coppice_study::metrics::score(&split, &losses, &train, &test),
            plain(&split, settings, 6),
            "{settings}"
        );
    }
}

#[test]
fn a_sigmoid_is_saved_with_six_digits() {
    let saved = [1.0, 0.123456789, 1234567.0, 0.00001, 0.0001, 99999.99].map(saved_sigmoid);
    assert_eq!(saved, ["1", "0.123457", "1.23457e+06", "1e-05", "0.0001", "100000"]);
}

#[test]
fn no_damage_to_a_model_file_causes_a_panic() {
    let split = Split { categorical: vec![2], ..noisy(Task::Multiclass, 600, 1) };
    let file = fitted(Engine::Lightgbm, &split, "num_estimators=1 num_leaves=6").unwrap().to_string();
    let (end, mut refused) = (file.find("end of trees").unwrap(), 0);
    for (place, other) in (0..end).flat_map(|place| ["", "0", "9", "-", " ", "99999999999"].map(|other| (place, other)))
    {
        match format!("{}{other}{}", &file[..place], &file[place + 1..]).parse::<Model>() {
            Ok(model) if model.features.len() == split.features => {
                model.contributions(&[0.5; 5], 0);
                Predictor::new(InstructionSet::fastest(), model).predict(&split.test.values);
            }
            _ => refused += 1,
        }
    }
    assert!(refused > end);
}
