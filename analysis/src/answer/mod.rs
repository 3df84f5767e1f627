//! Making the [`Answer`], and putting it into words. The report's first screen and the terminal show the same one.

mod cells;
mod ranking;
mod script;
mod shown;
mod statements;
mod terminal;
mod warnings;

pub use self::shown::Shown;
pub use self::statements::{Question, Statement};
use crate::tuning::over_datasets;
use crate::{Answer, Estimate, Part, Ranked, Verdict, guidance, worth_tuning};

impl Part {
    /// The answer over some datasets, which are in ascending order. [`Part::answers`] has those over all of them.
    pub fn answer_over(&self, metric: usize, datasets: &[usize]) -> Answer {
        let parameters = Vec::from_iter(0..self.parameters.len());
        let gains: Vec<_> =
            parameters.iter().map(|&parameter| self.gain_over(metric, datasets, &[parameter])).collect();
        let whole_gain = self.gain_over(metric, datasets, &parameters);
        let (guidance, values) = guidance::of(self, metric, datasets, &worth_tuning(&gains), whole_gain).unzip();
        let shares = ranking::Shares::new(self, metric, datasets);
        let row = |(parameter, rank): (usize, Option<usize>)| {
            let scenario = self.node_of(&[parameter]).and_then(|node| self.scenario(0, node, metric));
            Ranked {
                parameter,
                rank,
                importance: shares.importance(parameter),
                gain: gains[parameter],
                agreement: (datasets.len() > 1).then(|| scenario.map_or(Verdict::Untested, |found| found.agreement)),
                values: values.as_ref().map(|values| values[parameter].clone()),
            }
        };
        Answer {
            metric,
            datasets: datasets.to_vec(),
            guidance,
            ranking: shares.ranks().into_iter().map(row).collect(),
            interaction: shares.leading_interaction(),
            whole_gain,
        }
    }

    /// Whether gains in this metric are scored on other rows than those that chose them.
    pub fn holds_out(&self, metric: usize) -> bool {
        self.tunability.iter().any(|tunability| tunability.metric == metric && tunability.gain.held_out.is_some())
    }

    fn gain_over(&self, metric: usize, datasets: &[usize], parameters: &[usize]) -> Option<Estimate> {
        let gains = self.gains(metric, parameters).filter(|gain| datasets.binary_search(&gain.dataset).is_ok());
        over_datasets(gains.map(|gain| gain.estimate()), self.seed)
    }
}
