//! The answer that a reader came for. The report's first screen, the terminal and the findings all show this one.

mod dataset;
mod suggestion;
mod terminal;
mod warnings;

use coppice_study::Params;

pub use self::dataset::DatasetAnswer;
use crate::text::{count, list, share};
use crate::tuning::range::{self, Winner};
use crate::tuning::{mean_gain, over_datasets};
use crate::{Edge, Estimate, Measure, Part, Verdict};

/// The headline names parameters until they explain this much of what all the single parameters do.
const MOST_OF_IT: f64 = 0.7;
const MOST_IN_HEADLINE: usize = 3;
/// A parameter with a smaller share hardly matters.
const NEGLIGIBLE: f64 = 0.02;

/// The answer for one task and one metric.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub metric: usize,
    /// Which parameters matter, in a sentence or two.
    pub headline: String,
    /// The most important first.
    pub ranking: Vec<Ranked>,
    /// What tuning all the parameters gains, in sentences. For one dataset, its [`DatasetAnswer`] says so.
    pub gain: Option<String>,
    /// What to try first on a new dataset. A study of one dataset has its [`DatasetAnswer`] instead.
    pub suggestion: Option<Shown>,
}

/// One parameter's row of the answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranked {
    pub parameter: usize,
    /// Its main effect's share of the variance, averaged over the datasets.
    pub importance: Option<Estimate>,
    /// The comparable gain from tuning it alone, on rows that did not choose the value, where there are such rows.
    pub gain: Option<Estimate>,
    /// Its values in the best configurations of the middle half of the datasets: "0.03 to 0.1".
    pub values: Option<String>,
    /// Set if over half of the best configurations have it at one end of the values that were tried.
    pub edge: Option<Edge>,
    /// `None` for one dataset.
    pub agreement: Option<Verdict>,
}

/// A configuration as it is shown: complete, and with the score that it gets.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub params: Params,
    /// The dataset that `score` is on.
    pub dataset: usize,
    pub score: f64,
    /// What it is and how it did, in sentences.
    pub text: String,
    /// A sentence on what else to know before using it.
    pub remark: Option<String>,
}

impl Ranked {
    /// "0.03 to 0.1, or try lower".
    pub fn values_in_words(&self) -> Option<String> {
        let edge = match self.edge {
            Some(Edge::Lowest) => ", or try lower",
            Some(Edge::Highest) => ", or try higher",
            None => "",
        };
        self.values.as_ref().map(|values| format!("{values}{edge}"))
    }

    /// The answer to "do datasets agree?".
    pub fn agreement_in_words(&self) -> Option<&'static str> {
        Some(match self.agreement? {
            Verdict::Consistent => "yes",
            Verdict::NotConsistent => "no",
            Verdict::Flat => "flat",
            Verdict::TooFewDatasets | Verdict::Untested => "unsure",
        })
    }
}

impl Measure {
    /// A comparable gain, with its sign. Positive is better.
    pub fn gain(&self, gain: f64) -> String {
        format!("{}{}", if gain > 0.0 { "+" } else { "" }, self.rough_amount(gain))
    }

    /// "-0.001 to +0.004".
    pub fn gain_interval(&self, gain: &Estimate) -> Option<String> {
        let interval = gain.interval.filter(|interval| interval.low < interval.high)?;
        Some(format!("{} to {}", self.gain(interval.low), self.gain(interval.high)))
    }

    /// [`Self::amount`] to two digits, which is as many as a gain is known to.
    pub fn rough_amount(&self, amount: f64) -> String {
        if self.relative { format!("{}%", crate::text::rough(100.0 * amount)) } else { crate::text::rough(amount) }
    }
}

impl Estimate {
    /// Of a share: "31% to 52%".
    pub fn share_interval(&self) -> Option<String> {
        let (low, high) = self.interval.map(|interval| (share(interval.low), share(interval.high)))?;
        (low != high).then(|| format!("{low} to {high}"))
    }
}

impl Part {
    pub fn answer(&self, metric: usize) -> Answer {
        let ranking = self.ranking(metric, &Vec::from_iter(self.with_results(0)));
        let is_single = self.only_dataset().is_some();
        Answer {
            metric,
            headline: self.headline(metric, &ranking),
            gain: if is_single { None } else { self.gain_in_words(metric) },
            suggestion: if is_single { None } else { self.suggestion(metric) },
            ranking,
        }
    }

    /// Whether gains in this metric are scored on other rows than those that chose them.
    pub fn holds_out(&self, metric: usize) -> bool {
        self.tunability.iter().any(|tunability| tunability.metric == metric && tunability.gain.held_out.is_some())
    }

    /// Over some datasets, which are in ascending order: one, or all that have results.
    fn ranking(&self, metric: usize, datasets: &[usize]) -> Vec<Ranked> {
        let is_member = |dataset: usize| datasets.binary_search(&dataset).is_ok();
        let row = |parameter: usize| {
            let best = self.best.iter().filter(|best| best.metric == metric && is_member(best.dataset));
            let winners: Vec<_> = best.filter_map(|best| Winner::new(self, best, parameter)).collect();
            let is_usual =
                |&edge: &Edge| 2 * winners.iter().filter(|winner| winner.edge == Some(edge)).count() > winners.len();
            let shares = self.main_effects(metric, parameter).filter(|importance| is_member(importance.dataset));
            let gains = self.gains(metric, &[parameter]).filter(|gain| is_member(gain.dataset));
            let scenario = self.node_of(&[parameter]).and_then(|node| self.scenario(0, node, metric));
            Ranked {
                parameter,
                importance: over_datasets(shares.filter_map(|importance| importance.estimate()), self.seed),
                gain: over_datasets(gains.map(|gain| gain.estimate()), self.seed),
                values: range::usual(winners.iter().collect()),
                edge: [Edge::Lowest, Edge::Highest].into_iter().find(is_usual),
                agreement: (datasets.len() > 1)
                    .then(|| scenario.map_or(Verdict::Untested, |scenario| scenario.agreement)),
            }
        };
        let mut ranking: Vec<_> = (0..self.parameters.len()).map(row).collect();
        let size = |estimate: Option<Estimate>| estimate.map_or(f64::NEG_INFINITY, |estimate| estimate.value);
        ranking.sort_by(|a, b| {
            size(b.importance).total_cmp(&size(a.importance)).then(size(b.gain).total_cmp(&size(a.gain)))
        });
        ranking
    }

    fn headline(&self, metric: usize, ranking: &[Ranked]) -> String {
        let title = &self.metrics[metric].title;
        let shares: Vec<_> = ranking
            .iter()
            .filter_map(|row| Some((self.parameter_name(row.parameter), row.importance?.value)))
            .collect();
        match shares[..] {
            _ if ranking.is_empty() => return "The results vary no parameter, so there is nothing to rank.".to_owned(),
            [] if self.importance.iter().any(|importance| importance.metric == metric) => {
                return format!("No parameter moves {title}: every configuration has the same score.");
            }
            [] => return format!("Too many results are missing to say which parameters matter for {title}."),
            [(only, _)] => return format!("Only {only} was varied, so it explains all the variation in {title}."),
            _ => {}
        }
        let alone: f64 = shares.iter().map(|&(_, share)| share).sum();
        let explained = |leaders: usize| shares[..leaders].iter().map(|&(_, share)| share).sum::<f64>();
        let most = MOST_IN_HEADLINE.min(shares.len() - 1);
        let leaders = (1..most).find(|&leaders| explained(leaders) >= MOST_OF_IT * alone).unwrap_or(most);
        let (names, explained) = (list(shares[..leaders].iter().map(|&(name, _)| name)), share(explained(leaders)));
        let mut text = match leaders {
            1 => format!("{names} matters most for {title}: it explains {explained} of the variation."),
            _ => format!("{names} matter most for {title}: they explain {explained} of the variation."),
        };
        let idle: Vec<_> =
            shares[leaders..].iter().filter(|&&(_, share)| share < NEGLIGIBLE).map(|&(name, _)| name).collect();
        match idle[..] {
            [] => {}
            [only] => text += &format!(" {only} explains under {}.", share(NEGLIGIBLE)),
            _ if idle.len() > MOST_IN_HEADLINE => {
                text += &format!(" The last {} explain under {} each.", idle.len(), share(NEGLIGIBLE))
            }
            _ => text += &format!(" {} explain under {} each.", list(idle), share(NEGLIGIBLE)),
        }
        text
    }

    /// The comparable gain from tuning every parameter, over the datasets that have results.
    pub fn whole_gain(&self, metric: usize) -> Option<Estimate> {
        let gains = self.gains(metric, &Vec::from_iter(0..self.parameters.len()));
        over_datasets(gains.filter(|gain| !self.datasets[gain.dataset].excluded).map(|gain| gain.estimate()), self.seed)
    }

    fn gain_in_words(&self, metric: usize) -> Option<String> {
        let (measure, gain) = (&self.metrics[metric], self.whole_gain(metric)?);
        let each: Vec<_> = self
            .gains(metric, &Vec::from_iter(0..self.parameters.len()))
            .filter(|gain| !self.datasets[gain.dataset].excluded)
            .collect();
        mean_gain(each.iter().map(|gain| gain.gain)).filter(|seen| seen.value > 0.0)?;
        let interval =
            measure.gain_interval(&gain).map(|interval| format!(" (95% interval {interval})")).unwrap_or_default();
        let median = gain
            .median
            .map(|median| format!(", and {} on the median dataset", measure.gain(median)))
            .unwrap_or_default();
        let what = if self.parameters.len() > 1 { "them all" } else { "it" };
        let size = format!(
            "Tuning {what} gains {} in {} over the defaults on average{interval}{median}.",
            measure.gain(gain.value),
            measure.title
        );
        let helped = each.iter().filter(|gain| gain.estimate().value > 0.0).count();
        Some(match self.holds_out(metric) {
            true => format!("{size} The gain lasts on {helped} of {}.", count(each.len(), "dataset")),
            false => format!("{size} That is on the rows that chose the configuration, which flatters it."),
        })
    }
}
