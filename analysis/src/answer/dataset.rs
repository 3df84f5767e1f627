//! The answer for one dataset: its best configuration, and how much of that one's gain can be trusted.

use super::{Ranked, Shown};
use crate::text::{self, list, share};
use crate::{Best, Cheapest, Edge, Part};

/// Where this share of a gain lasts, all of it is said to.
const NEARLY_ALL: f64 = 0.9;

#[derive(Clone, Debug, PartialEq)]
pub struct DatasetAnswer {
    /// Its remark names the values that lie at an edge of the grid.
    pub best: Shown,
    /// How much of the best configuration's gain can be trusted, in sentences.
    pub trust: Option<String>,
    /// The cheapest configuration within noise of the best, if that is another one.
    pub cheapest: Option<Shown>,
    /// Which parameters matter here.
    pub headline: String,
    pub ranking: Vec<Ranked>,
}

impl Part {
    /// `None` if the dataset has no test score in this metric.
    pub fn dataset_answer(&self, dataset: usize, metric: usize) -> Option<DatasetAnswer> {
        let best = self.best_of(dataset, metric)?;
        let ranking = self.ranking(metric, &[dataset]);
        let text = match best.node {
            0 => format!(
                "The defaults are the best configuration, with a test {} of {}.",
                self.metrics[metric].title,
                text::score(best.score, None)
            ),
            _ => format!("The best configuration {}.", self.scores_in_words(dataset, metric, best.score)),
        };
        let cheapest = self.cheapest.iter().find(|cheapest| (cheapest.dataset, cheapest.metric) == (dataset, metric));
        Some(DatasetAnswer {
            best: Shown {
                params: best.params.clone(),
                dataset,
                score: best.score,
                text,
                remark: self.edges(best, &ranking),
            },
            trust: self.trust(best),
            cheapest: cheapest.filter(|found| found.cheapest.cost < found.best.cost).map(|found| self.cheaper(found)),
            headline: self.headline(metric, &ranking),
            ranking,
        })
    }

    fn edges(&self, best: &Best, ranking: &[Ranked]) -> Option<String> {
        let varied = &self.nodes[best.node].parameters;
        let at = |(edge, word): (Edge, &str)| {
            let rows = ranking.iter().filter(|row| row.edge == Some(edge) && varied.contains(&row.parameter));
            let names: Vec<_> = rows.map(|row| self.parameter_name(row.parameter)).collect();
            (!names.is_empty()).then(|| format!("the {word} {} tried", list(names)))
        };
        let edges: Vec<_> = [(Edge::Lowest, "lowest"), (Edge::Highest, "highest")].into_iter().filter_map(at).collect();
        (!edges.is_empty()).then(|| format!("It has {}, so a wider grid may do better.", edges.join(", and ")))
    }

    fn trust(&self, best: &Best) -> Option<String> {
        let measure = &self.metrics[best.metric];
        let whole = self
            .gains(best.metric, &Vec::from_iter(0..self.parameters.len()))
            .find(|gain| gain.dataset == best.dataset)?;
        let gain = Some(whole.gain.over(whole.unit)).filter(|gain| gain.value > 0.0)?;
        let seen = measure.gain(gain.value);
        let Some(lasting) = gain.held_out else {
            return Some(format!("Its gain of {seen} flatters it, since the same rows chose it and scored it."));
        };
        let estimate = whole.estimate();
        let verdict = match lasting / gain.value {
            ..=0.0 => format!("Do not trust its gain of {seen}: the defaults are as good a choice."),
            _ if estimate.interval.is_some_and(|interval| interval.low <= 0.0) => {
                format!("Its gain of {seen} may be luck.")
            }
            NEARLY_ALL.. => format!("Its gain of {seen} holds up."),
            part => format!("Expect about {} of its gain of {seen} to last.", share(part)),
        };
        let interval = measure.gain_interval(&estimate).map(|interval| format!(" (95% interval {interval})"));
        let caution = if estimate.spread.is_none() {
            " That rests on one split; `repeats` under [split] adds an interval."
        } else {
            ""
        };
        Some(format!(
            "{verdict} When half of the test rows choose and the other half score, tuning gains {}{}.{caution}",
            measure.gain(lasting),
            interval.unwrap_or_default()
        ))
    }

    fn cheaper(&self, found: &Cheapest) -> Shown {
        let Cheapest { dataset, metric, cost, best, cheapest, .. } = *found;
        let text = format!(
            "The cheapest configuration within noise of the best takes {} in place of {}, and scores a test {} of {}.",
            cost.amount(cheapest.cost),
            text::number(best.cost),
            self.metrics[metric].title,
            text::score(cheapest.score, Some(best.score)),
        );
        Shown { params: found.params.clone(), dataset, score: cheapest.score, text, remark: None }
    }
}
