//! Which metrics a study's objective calls for.

use crate::{Dataset, Loss, Metric, Study};

impl Study {
    /// The losses that every configuration of the space trains for, its own first. Any other would score each
    /// configuration by a rule of its own, and so could not rank them.
    pub fn losses(&self, dataset: &Dataset) -> Vec<Loss> {
        let mut shared = self.learner.losses(&self.fixed, dataset.task);
        for axis in &dataset.space {
            for value in &axis.values {
                let mut params = self.fixed.clone();
                params.set(&axis.name, value.clone());
                shared.retain(|loss| self.learner.losses(&params, dataset.task).contains(loss));
            }
        }
        shared
    }

    /// The metrics that are analysed unless the study names others. The first gives the answer.
    pub fn leading_metrics(&self, dataset: &Dataset) -> Vec<Metric> {
        let own = Vec::from_iter(self.losses(dataset).into_iter().map(Loss::metric));
        let usual = dataset.task.default_metrics().iter().filter(|metric| !own.contains(metric));
        own.iter().chain(usual).copied().collect()
    }

    /// A phrase for each metric that is to be analysed, and that no result will have.
    pub(crate) fn unrecorded_metrics(&self) -> impl Iterator<Item = String> {
        let is_recorded = |metric: &Metric| {
            let on = |dataset: &Dataset| {
                dataset.task.metrics().contains(metric) || self.leading_metrics(dataset).contains(metric)
            };
            self.datasets.iter().any(on)
        };
        let absent = self
            .analysis
            .metrics
            .iter()
            .filter_map(|name| Metric::from_name(name))
            .filter(move |metric| !is_recorded(metric));
        absent.map(|metric| {
            format!("no result will have the metric `{metric}`, which needs another task or a fixed `objective`")
        })
    }
}
