//! Made-up studies with smooth effects and a little noise, built as a real one's export is.

#[path = "../../../analysis/tests/analysis/folder.rs"]
mod folder;

use coppice_learner::Learner;
use coppice_study::space::Values;
use coppice_study::{
    CHARACTERISTICS, ColumnKind, ColumnProfile, Dataset, Params, Profile, Random, Rows, Scores, Space, SplitInfo,
    Study, StudyFile, Task, Value,
};

pub use self::folder::Folder;

/// A space from lists of values, such as `("max_depth", "3 5 8")`.
pub fn space(parameters: &[(&str, &str)]) -> Space {
    let values = |list: &str| Values::Listed(list.split(' ').map(Value::from_text).collect());
    Space {
        parameters: parameters.iter().map(|&(name, list)| (name.to_owned(), values(list))).collect(),
        max_node_size: None,
    }
}

/// Six parameters of every type: 63 nodes, of up to 432 levels.
pub fn wide_space() -> Space {
    space(&[
        ("boosting", "dart gbdt"),
        ("extra_trees", "false true"),
        ("lambda_l2", "0.0 0.01 1.0 100.0"),
        ("learning_rate", "0.01 0.1 0.3"),
        ("min_data_in_leaf", "5 20 80"),
        ("num_leaves", "7 31 127"),
    ])
}

/// `count` binary datasets, of six kinds that make six clusters.
pub fn study(count: usize, space: &Space) -> Study {
    let mut random = Random::new(1, "profiles");
    let dataset = |index: usize| {
        let profile = profile(index % 6, &mut random);
        let hash = format!("{index:064x}").parse().unwrap();
        Dataset {
            name: format!("dataset-{index:03}"),
            source: format!("data/dataset-{index:03}.csv"),
            family: None,
            task: Task::Binary,
            target: "class".to_owned(),
            classes: vec!["no".to_owned(), "yes".to_owned()],
            notices: Vec::new(),
            space: space.axes(profile.rows),
            splits: vec![SplitInfo {
                hash,
                train_rows: 700,
                test_rows: 300,
                half_a_rows: 150,
                categorical: Vec::new(),
                cutoff: None,
            }],
            profile,
        }
    };
    let file = StudyFile { space: space.clone(), ..StudyFile::new("synthetic".to_owned(), Vec::new()) };
    file.resolve((0..count).map(dataset).collect(), Vec::new())
}

fn profile(kind: usize, random: &mut Random) -> Profile {
    let rows = (1000.0 * 3f64.powf(kind as f64 + random.unit())) as u64;
    let (features, categorical) = (8 + 9 * (kind * 5 % 6) + random.below(8), (kind % 3) as f64 / 2.0);
    let column = |index: usize| {
        let is_category = (index as f64) < categorical * features as f64;
        let kind = if is_category { ColumnKind::Categorical } else { ColumnKind::Numeric };
        let (cardinality, skewness) = (2 + (30.0 * random.unit().powi(4)) as u64, 12.0 * random.unit().powi(3) - 1.0);
        let (cardinality, skewness) = (is_category.then_some(cardinality), (!is_category).then_some(skewness));
        let (missing, infinite, distinct, mean, percentiles, kurtosis, variability) = Default::default();
        let name = format!("x{index}");
        ColumnProfile {
            name,
            kind,
            missing,
            infinite,
            distinct,
            mean,
            percentiles,
            skewness,
            kurtosis,
            cardinality,
            variability,
        }
    };
    let columns = (0..features).map(column).collect();
    let (features, skew, spread) = (features as f64, (kind % 2) as f64 * 3.0 + random.unit(), random.unit());
    let values = [
        rows as f64,
        features,
        skew,
        categorical * 0.6,
        (categorical * features).ceil(),
        categorical * (4.0 + spread),
        categorical,
        1.0 - categorical,
        0.0,
        0.0,
    ];
    Profile {
        rows,
        characteristics: CHARACTERISTICS.map(str::to_owned).into_iter().zip(values).collect(),
        columns,
        added: Vec::new(),
    }
}

/// A loss between 0 and 1 that is least at some values, which differ a little between datasets.
pub fn bowl(index: usize, dataset: &Dataset, params: &Params) -> Option<f64> {
    let offsets = dataset.space.iter().zip(1..).map(|(axis, order)| {
        let value = Learner::Lightgbm.in_effect(params, &axis.name, dataset.task);
        let position =
            axis.values.iter().position(|listed| Some(listed) >= value.as_ref()).unwrap_or(axis.values.len() - 1);
        (position as f64 / axis.values.len() as f64 - 0.4 - 0.04 * (index % 7) as f64) / f64::from(order)
    });
    let (sum, squares) = offsets.fold((0.0, 0.0), |(sum, squares), offset| (sum + offset, squares + offset * offset));
    Some(0.1 + 0.01 * (index % 9) as f64 + (0.02 + 0.01 * (index % 5) as f64) * (squares + sum * sum))
}

/// The study's results, with `noise` around `loss`. A configuration without a loss has no result.
pub fn results(study: Study, noise: f64, loss: impl Fn(usize, &Dataset, &Params) -> Option<f64>) -> Folder {
    let mut random = Random::new(1, "noise");
    Folder::of_study(study, |index, dataset, params| {
        let loss = loss(index, dataset, params)?;
        let mut scores = Scores::new();
        for (&metric, rows) in dataset.task.metrics().iter().flat_map(|metric| Rows::ALL.map(|rows| (metric, rows))) {
            let loss = if rows == Rows::Train { 0.8 * loss } else { loss } + noise * random.unit();
            scores.insert(metric.column(rows), Ok(if metric.higher_is_better() { 1.0 - loss } else { loss }));
        }
        Some(scores)
    })
}

/// The usual results of a study.
pub fn input(study: Study) -> Folder {
    results(study, 0.002, bowl)
}
