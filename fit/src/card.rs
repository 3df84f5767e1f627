//! What a model's folder says of it.

use coppice_prepare::LoadedDataset;
use coppice_study::card::Card;
use coppice_study::decision::{Cut, Goal};
use coppice_study::{Frame, Notice, Task};

use crate::fitted::Fitted;

const GOALS: [Goal; 6] = [
    Goal::F1,
    Goal::BalancedAccuracy,
    Goal::Precision(0.5),
    Goal::Precision(0.9),
    Goal::Recall(0.5),
    Goal::Recall(0.9),
];
/// The steps in recall between the cuts that are kept.
const CURVE_STEPS: f64 = 100.0;

impl Fitted {
    pub fn card(&self, dataset: &LoadedDataset) -> Card {
        let (leading, labels) = (&self.leading, dataset.labels());
        let cuts = leading.held_out.cuts();
        let likeliest = leading.held_out.above_a_half(&cuts).map(|cut| ("none".to_owned(), cut));
        let by_goal = GOALS.iter().filter_map(|goal| Some((goal.to_string(), goal.choose(&cuts)?)));
        let step = |cut: &Cut| (cut.recall * CURVE_STEPS).floor();

        let total: f64 = leading.effects.iter().sum();
        let shares = leading.effects.iter().map(|effect| if total > 0.0 { effect / total } else { 0.0 });
        let mut importance =
            Vec::from_iter(dataset.profile.columns.iter().map(|column| column.name.clone()).zip(shares));
        importance.sort_by(|a, b| b.1.total_cmp(&a.1));
        let notices = dataset.notices.iter().chain(&self.notices);
        Card {
            task: dataset.task,
            target: dataset.target.clone(),
            positive: labels.get(1).filter(|_| dataset.task == Task::Binary).cloned(),
            metric: self.metric,
            score: leading.choice.estimate,
            rows_scored: dataset.separation().new_rows(),
            constant_score: leading.choice.constant,
            held_out_rows: leading.held_out.rows(),
            on_folds: leading.held_out.on_folds().to_vec(),
            calibration: leading.held_out.calibration(dataset.target_offset),
            decision: leading.decision,
            thresholds: likeliest.into_iter().chain(by_goal).collect(),
            precision_and_recall: cuts
                .chunk_by(|a, b| step(a) == step(b))
                .map(|alike| alike[0])
                .filter(|cut| cut.recall > 0.0)
                .collect(),
            classes: leading.held_out.classes(labels),
            importance,
            warnings: notices.filter(|notice| notice.is_warning()).map(|Notice { text, .. }| text.clone()).collect(),
        }
    }

    pub fn out_of_fold(&self, dataset: &LoadedDataset) -> Frame {
        self.leading.held_out.table(dataset.labels(), dataset.target_offset, self.leading.threshold())
    }
}
