//! The study crate's table of parameters matches the linked library.

use std::collections::{BTreeMap, BTreeSet};

use coppice_learner::Learner;
use coppice_study::{Params, Task, Value};
use coppice_train::{Engine, fit, library};

use crate::support::noisy;

#[test]
fn the_table_has_every_parameter_and_alias() {
    let theirs: BTreeMap<String, Vec<String>> = serde_json::from_str(&library::parameter_aliases().unwrap()).unwrap();
    let theirs: BTreeSet<BTreeSet<&str>> =
        theirs.iter().map(|(name, aliases)| aliases.iter().chain([name]).map(String::as_str).collect()).collect();
    let ours = Learner::Lightgbm
        .all_names()
        .into_iter()
        .map(|names| names.into_iter().filter(|&name| name != "num_estimators").collect())
        .collect();
    assert_eq!(theirs, ours);
}

#[test]
fn the_table_has_the_librarys_defaults() {
    let model = fit(Engine::Lightgbm, &noisy(Task::Binary, 2000, 1), &Params::default(), &|_| true).unwrap();
    let mut compared = 0;
    for (name, value) in
        model.parameters.lines().filter_map(|line| line.strip_prefix('[')?.strip_suffix(']')?.split_once(": "))
    {
        let Ok(parameter) = Learner::Lightgbm.parameter(name) else { continue };
        match parameter.default(Task::Binary) {
            Value::Bool(flag) => assert_eq!(value, u8::from(flag).to_string(), "{name}"),
            Value::Text(text) => assert_eq!(value, text, "{name}"),
            number => assert_eq!(value.parse().ok(), number.as_number(), "{name}"),
        }
        compared += 1;
    }
    assert_eq!(
        compared,
        Learner::Lightgbm.all_names().into_iter().filter(|names| Learner::Lightgbm.parameter(names[0]).is_ok()).count()
    );
}
