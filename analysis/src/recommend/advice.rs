//! From a summary and a new dataset's profile to what to try on it.

use std::collections::BTreeMap;

use coppice_learner::Role;
use coppice_study::{Learner, Params, Profile, Task, Value};
use serde::Serialize;

use super::{Clusters, Guide, RecommendError, Summary};
use crate::cluster::squared_distance;
use crate::ingest::axis::order;
use crate::stats::{bounds, least, quantile};
use crate::{Estimate, Evidence, Gain, Measure, Pick, Worth, text, worth_tuning};

/// With fewer datasets, their distances from each other say little about what is far.
const LEAST_FOR_DISTANCES: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    pub study: Option<String>,
    pub learner: Learner,
    pub task: Task,
    pub metric: Measure,
    /// The datasets that the portfolio was built from.
    pub datasets: usize,
    /// `None` if the study has no clusters.
    pub cluster: Option<Placed>,
    /// Whether the study holds no dataset like this one. The warnings say how.
    pub unlike_any: bool,
    pub warnings: Vec<String>,
    /// In the order in which to try them.
    #[serde(skip)]
    pub configurations: Vec<Configuration>,
    /// The study's fixed settings alone, which is what the evidence calls the defaults.
    #[serde(skip)]
    pub defaults: Params,
    /// The most valuable first.
    pub tuning: Vec<Tuning>,
    /// After each number of fits.
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Placed {
    pub number: usize,
    pub description: String,
    pub datasets: Vec<String>,
    /// The study's most similar dataset.
    pub nearest: Option<String>,
    /// Whether the configurations and the tuning ranges are this cluster's, in place of the overall ones.
    pub used: bool,
    /// The mean held-out regret on this cluster's datasets of its own portfolio, and of the overall one.
    pub regret: Option<f64>,
    pub overall_regret: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    /// The pick's rule, such as "learning_rate 3 psi, max_depth 5".
    pub label: String,
    /// With the study's fixed settings, the tree count, and the leaves that follow from a depth.
    pub params: Params,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tuning {
    pub parameter: String,
    pub worth_tuning: bool,
    /// From tuning it alone.
    pub gain: Option<Gain>,
    pub median_importance: Option<f64>,
    /// This dataset's own values that span the tuning range; for a flag or a choice, the values that won somewhere.
    pub values: Vec<Value>,
    /// `values`, for people.
    pub range: String,
}

/// Each parameter's canonical name and its values on the new dataset.
type Axes<'a> = Vec<(&'a str, Vec<Value>)>;

impl Summary {
    /// Without a `metric`, the advice is for the first one that the study was analysed on.
    pub fn advise(&self, task: Task, profile: &Profile, metric: Option<&str>) -> Result<Advice, RecommendError> {
        let guide = self.tasks.iter().find(|guide| guide.task == task).ok_or_else(|| {
            let tasks = text::list(self.tasks.iter().map(|guide| guide.task));
            let others = if tasks.is_empty() {
                tasks
            } else {
                format!(", only for {tasks}; check --task, or give --from with a study of that task")
            };
            RecommendError::NoTask { task, others }
        })?;
        let is_wanted = |measure: &Measure| metric.is_none_or(|name| name == measure.name);
        let index = guide.metrics.iter().position(is_wanted).ok_or_else(|| RecommendError::NoMetric {
            name: metric.unwrap_or_default().to_owned(),
            known: guide.metrics.iter().map(|measure| &*measure.name).collect::<Vec<_>>().join(", "),
        })?;
        let portfolios =
            guide.portfolios.iter().find(|portfolios| portfolios.metric == index).ok_or(RecommendError::NoPortfolio)?;
        let axes = guide.parameters.iter().map(|(name, scale)| scale.values(&self.learner, name, profile.rows, task));
        let axes = axes.collect::<Result<Axes, _>>()?;
        self.learner.parse(&self.fixed.to_string(), task)?;

        let (mut picks, mut group, mut cluster, mut differences) = (&portfolios.overall, 0, None, Vec::new());
        let mut warnings = Vec::new();
        if let Some(clusters) = &guide.clusters {
            let row = clusters.row(&profile.characteristics).ok_or(RecommendError::Damaged)?;
            let place = clusters.placement.place(&row);
            let found = clusters.members.get(place).zip(portfolios.clusters.get(place));
            let ((description, datasets), of_cluster) = found.ok_or(RecommendError::Damaged)?;
            let nearest;
            (nearest, differences) = clusters.compare(guide, &row);
            // On a single characteristic, such as size, the cluster at that end is the best guide to what lies beyond.
            let used = of_cluster.used && (differences.is_empty() || row.len() == 1);
            if used {
                (picks, group) = (&of_cluster.picks, place + 1);
            }
            let (description, datasets, (regret, overall_regret)) =
                (description.clone(), datasets.clone(), of_cluster.regrets.unzip());
            cluster = Some(Placed { number: place + 1, description, datasets, nearest, used, regret, overall_regret });
        }
        if !differences.is_empty() {
            let how = text::list(&differences);
            warnings
                .push(format!("This dataset is unlike any in the study, so the evidence may not hold for it: {how}."));
        }
        if let Some((name, _)) = guide.datasets.iter().find(|(_, known)| **known == profile.characteristics) {
            warnings.push(format!("This looks like the study's own {name}, whose results helped to choose these."));
        }
        if let Some(share) = self.partial {
            warnings.push(format!("The study had only {} of its results.", text::percent(share.min(0.999))));
        }
        warnings.extend(shortfalls(&portfolios.evidence));
        if portfolios.defaults_trees.is_some() {
            warnings.push("The study stopped early, and its evidence is for that. Each tree count here is the median that it kept.".to_owned());
        }
        let configurations =
            picks.iter().map(|pick| self.configuration(pick, &axes, task).ok_or(RecommendError::Damaged));
        let worth: Vec<_> = guide.worth.iter().filter(|worth| worth.group == group && worth.metric == index).collect();
        Ok(Advice {
            study: self.study.clone(),
            learner: self.learner.clone(),
            task,
            metric: guide.metrics[index].clone(),
            datasets: portfolios.datasets,
            cluster,
            unlike_any: !differences.is_empty(),
            warnings,
            configurations: Some(configurations.collect::<Result<Vec<_>, _>>()?)
                .filter(|all| !all.is_empty())
                .ok_or(RecommendError::Damaged)?,
            defaults: self.complete(self.fixed.clone(), portfolios.defaults_trees, task),
            tuning: tuning(&worth, &axes).ok_or(RecommendError::Damaged)?,
            evidence: portfolios.evidence.clone(),
        })
    }

    fn configuration(&self, pick: &Pick, axes: &Axes, task: Task) -> Option<Configuration> {
        let mut params = self.fixed.clone();
        for &(parameter, position) in &pick.positions {
            let (name, values) = axes.get(parameter)?;
            params.set(name, values.get(position)?.clone());
        }
        Some(Configuration { label: pick.label.clone(), params: self.complete(params, pick.trees, task) })
    }

    /// One fit with a stated tree count. `kept` is the count that stands in for early stopping.
    fn complete(&self, params: Params, kept: Option<u32>, task: Task) -> Params {
        let learner = &self.learner;
        let trees = kept.unwrap_or(learner.run_and_trees(&params, task).1);
        let stays = |name: &str| match learner.role_of(name) {
            Some(Role::Trees) => false,
            Some(Role::Patience) => kept.is_none(),
            _ => true,
        };
        let mut params = learner.with_implied(params.filter(|name, _| stays(name)));
        learner.name_of(Role::Trees).inspect(|name| params.set(name, Value::Int(trees.into())));
        params
    }
}

/// A sentence for each rival that the advice did not beat on held-out datasets.
fn shortfalls(evidence: &[Evidence]) -> Vec<String> {
    let (Some(first), Some(all)) = (evidence.first(), evidence.last()) else { return Vec::new() };
    let regrets =
        |advice: f64, rival: f64| format!("a mean regret of {} against {}", text::number(advice), text::number(rival));
    let defaults = first.with_defaults().shortfall().map(|shortfall| {
        format!(
            "On held-out datasets the first of these was {shortfall} than the defaults: it {}, with {}.",
            first.against_defaults.words(),
            regrets(first.regret, first.defaults_regret)
        )
    });
    let random = all.with_random_search().shortfall().map(|shortfall| {
        format!(
            "On held-out datasets, trying these was {shortfall} than trying {} at random: it {}, with {}.",
            all.fits,
            all.against_random.words(),
            regrets(all.regret, all.random_regret)
        )
    });
    defaults.into_iter().chain(random).collect()
}

impl Clusters {
    fn row(&self, characteristics: &BTreeMap<String, f64>) -> Option<Vec<f64>> {
        self.characteristics.iter().map(|name| characteristics.get(name).copied()).collect()
    }

    /// The nearest of the study's datasets, and a phrase for each way in which `row` is unlike them all.
    fn compare(&self, guide: &Guide, row: &[f64]) -> (Option<String>, Vec<String>) {
        let known =
            guide.datasets.iter().filter_map(|(name, characteristics)| Some((name, self.row(characteristics)?)));
        let (names, rows): (Vec<_>, Vec<_>) = known.unzip();
        let outside = |(index, (name, deviation)): (usize, (&String, &f64))| {
            let (value, (low, high)) = (row[index], bounds(rows.iter().map(|known| known[index]))?);
            // Sizes span orders of magnitude, so a few large datasets would hide a tiny one from a z-score.
            let (least, most) = match ["num_rows", "num_features"].contains(&name.as_str()) {
                true => (low / 2.0, high * 2.0),
                false => (low - deviation.max(0.1), high + deviation.max(0.1)),
            };
            let [shown, low, high] = [value, low, high].map(text::number);
            (value < least || value > most).then(|| format!("{name} is {shown} (the study has {low} to {high})"))
        };
        let characteristics = self.characteristics.iter().zip(&self.placement.deviations);
        let mut differences: Vec<_> = characteristics.enumerate().filter_map(outside).collect();

        let points: Vec<_> = rows.iter().map(|known| self.placement.z_scores(known)).collect();
        let nearest = |point: &[f64], but: Option<usize>| {
            let others = (0..points.len()).filter(|&index| Some(index) != but);
            least(others.map(|index| (index, squared_distance(point, &points[index]).sqrt())), |&(_, distance)| {
                distance
            })
        };
        let found = nearest(&self.placement.z_scores(row), None);
        let mut usual: Vec<_> =
            (0..points.len()).filter_map(|index| Some(nearest(&points[index], Some(index))?.1)).collect();
        let is_far = |(_, distance)| usual.len() >= LEAST_FOR_DISTANCES && distance > quantile(&mut usual, 0.95);
        if differences.is_empty() && row.len() > 1 && found.is_some_and(is_far) {
            differences
                .push("it is further from its nearest dataset than 95% of the study's are from theirs".to_owned());
        }
        (found.map(|(index, _)| names[index].clone()), differences)
    }
}

fn tuning(worth: &[&Worth], axes: &Axes) -> Option<Vec<Tuning>> {
    // An older summary may list a seed, which is a replicate and nothing to tune.
    let is_seed = |worth: &Worth| axes.get(worth.parameter).is_some_and(|(name, _)| Learner::Lightgbm.is_seed(name));
    let worth: Vec<_> = worth.iter().copied().filter(|worth| !is_seed(worth)).collect();
    let lead = |gain: Option<Gain>| gain.map_or(0.0, |gain| gain.held_out.unwrap_or(gain.value));
    let lasting = |worth: &&Worth| worth.lasting.or(Some(Estimate::alone(lead(worth.alone), None)));
    let verdicts = worth_tuning(&Vec::from_iter(worth.iter().map(lasting)));
    let of = |(worth, worth_tuning): (&&Worth, bool)| {
        let (name, axis) = axes.get(worth.parameter)?;
        let (values, range) = match &worth.range {
            None => (Vec::new(), "any".to_owned()),
            Some(range) if range.values.is_some() => {
                let (first, last) = range.positions;
                let on_grid = if range.defaults_only { &[] } else { axis.get(first..=last)? };
                let mut values = [on_grid, &range.off_grid].concat();
                values.sort_by(order);
                values.dedup();
                let (low, high) = (text::value(values.first()?), text::value(values.last()?));
                let range = if values.len() == 1 { low } else { format!("{low} to {high}") };
                (values, range)
            }
            Some(range) => {
                let values: Vec<_> = range.winners.iter().map(|(value, _)| value.clone()).collect();
                let range = values.iter().map(text::value).collect::<Vec<_>>().join(", ");
                (values, range)
            }
        };
        let (gain, parameter) = (worth.alone, (*name).to_owned());
        Some(Tuning { parameter, worth_tuning, gain, median_importance: worth.importance, values, range })
    };
    let mut tuning = worth.iter().zip(verdicts).map(of).collect::<Option<Vec<_>>>()?;
    tuning.sort_by(|a, b| lead(b.gain).total_cmp(&lead(a.gain)));
    Some(tuning)
}
