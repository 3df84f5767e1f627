//! Studies against each other: at an equal number of fits, in equal time, and untuned.

use std::collections::{BTreeMap, BTreeSet};

use coppice_study::file::AnalysisSettings;
use coppice_study::{Frame, Metric, Study};

use super::budget;
use super::contest::{self, Entry};
use super::model::{Budget, CompareError, Compared, Contest, CurvePoint, Question};
use super::shared::{self, SharedDataset, Side};
use super::splits::{self, SplitResults};
use crate::stats::{centre, least, mean};
use crate::tuning::over_datasets;
use crate::{Analysis, Estimate, Input, Measure, SEED, analyze};

/// The default budget, where every study has as many configurations. Few searches are longer.
const USUAL_FITS: usize = 100;

/// An output folder, under the name that the comparison gives it.
pub struct Entrant {
    pub name: String,
    pub results: Frame,
    pub input: Input,
}

impl Entrant {
    fn study(&self) -> Option<&Study> {
        self.input.record.as_ref().map(|record| &record.study)
    }

    fn has(&self, metric: &str) -> bool {
        let column = self.results.column(&format!("test_{metric}"));
        column.is_some_and(|column| column.numbers().any(|score| score.is_some()))
    }
}

/// There are at least two entrants, with different names.
pub fn of_studies(entrants: Vec<Entrant>, question: &Question) -> Result<Compared, CompareError> {
    let measure = measure(&entrants, question)?;
    let mut notes = Vec::new();
    let without_halves = entrants.iter().find(|entrant| !splits::has_halves(&entrant.results, &measure));
    notes.extend(without_halves.map(|entrant| {
        format!("{} has no scores on halves of the test rows, so all best scores are optimistic.", entrant.name)
    }));
    let mut sides = Vec::new();
    for entrant in &entrants {
        let splits = splits::by_dataset(&entrant.results, entrant.study(), &measure, without_halves.is_none());
        let splits = splits.map_err(|error| CompareError::Study(entrant.name.clone(), error))?;
        sides.push(Side { name: &entrant.name, study: entrant.study(), splits });
    }
    let shared = shared::datasets(&sides, &measure.title, &mut notes);
    let methods = Vec::from_iter(entrants.iter().map(|entrant| entrant.name.clone()));
    let fits = fits(&shared, &methods, question.fits)?.ok_or_else(|| CompareError::NoDatasets(notes.join(" ")))?;

    let at_fits = hold(Budget::Fits(fits), &measure, &shared, |_, _, split| Some(split.expected_best(fits)));
    let in_time = hold(Budget::TimeOf(fits), &measure, &shared, |dataset, method, split| {
        let seconds: Vec<_> = (0..methods.len()).map(|method| seconds(dataset, method)).collect::<Option<_>>()?;
        let fastest = seconds.iter().copied().fold(f64::INFINITY, f64::min);
        // Even the slowest gets one fit.
        let time = seconds.iter().copied().fold(fits as f64 * fastest, f64::max);
        Some(split.expected_best((time / seconds[method]).round() as usize))
    });
    let on_grower = Vec::from_iter(entrants.iter().filter_map(|entrant| Some(entrant.study()?.learner.is_lightgbm())));
    if in_time.is_some() && on_grower.contains(&true) && on_grower.contains(&false) {
        let unless = "unless its study ran with --engine lightgbm";
        notes.push(format!("LightGBM's times are those of Coppice's own grower, which is faster, {unless}."));
    }
    let untuned = hold(Budget::Defaults, &measure, &shared, |_, _, split| split.defaults);
    let contests = Vec::from_iter([at_fits, in_time, untuned].into_iter().flatten());
    let curves = (0..methods.len()).map(|method| curve(&measure, &shared, method, fits, &contests[0])).collect();
    let datasets = Vec::from_iter(shared.iter().map(|dataset| dataset.name.to_owned()));

    let (mut importances, mut warned) = (Vec::new(), BTreeSet::new());
    for Entrant { name, results, input } in entrants {
        let settings =
            AnalysisSettings { metrics: vec![measure.name.clone()], better: question.better, ..input.settings() };
        let analysis = analyze(results, &input, &settings).map_err(|error| CompareError::Study(name.clone(), error))?;
        importances.push(importance(&analysis, &datasets));
        let fresh = analysis.warnings().into_iter().filter(|warning| warned.insert(warning.clone()));
        notes.extend(fresh.map(|warning| format!("In {name}: {warning}")));
    }
    Ok(Compared { measure, methods, datasets, contests, curves, importances, notes })
}

/// The metric that was asked for, or else the first study's first that means the same in all.
fn measure(entrants: &[Entrant], question: &Question) -> Result<Measure, CompareError> {
    let is_one_loss = |name: &str| {
        let studies = entrants.iter().filter_map(Entrant::study);
        let losses = studies.flat_map(|study| study.datasets.iter().flat_map(|dataset| study.losses(dataset)));
        let named = Vec::from_iter(losses.filter(|loss| loss.metric().name() == name));
        named.iter().all(|loss| *loss == named[0])
    };
    let name = match &question.metric {
        Some(name) => match entrants.iter().find(|entrant| !entrant.has(name)) {
            Some(entrant) => return Err(CompareError::NoMetric(entrant.name.clone(), name.clone())),
            None if !is_one_loss(name) => return Err(CompareError::OtherLoss(format!("{name} scores"))),
            None => name.clone(),
        },
        None => {
            let first = &entrants[0];
            let of_study = first.study().into_iter().flat_map(|study| {
                let leading = study.datasets.iter().flat_map(|dataset| study.leading_metrics(dataset));
                study.analysis.metrics.iter().map(String::as_str).chain(leading.map(|metric| metric.name()))
            });
            let of_table = first.results.columns.iter().filter_map(|(name, _)| name.strip_prefix("test_"));
            let is_shared = |name: &&str| entrants.iter().all(|entrant| entrant.has(name)) && is_one_loss(name);
            of_study.chain(of_table).find(is_shared).ok_or(CompareError::NoSharedMetric)?.to_owned()
        }
    };
    Ok(Measure::named(&name, question.better.filter(|_| Metric::from_name(&name).is_none()))?)
}

fn most_fits(dataset: &SharedDataset, method: usize) -> usize {
    dataset.splits[method].iter().map(|split| split.configurations()).min().unwrap_or(0)
}

/// The budget, which every study must be able to spend on every dataset. `None` without datasets.
fn fits(shared: &[SharedDataset], methods: &[String], asked: Option<usize>) -> Result<Option<usize>, CompareError> {
    let all = shared.iter().flat_map(|dataset| (0..methods.len()).map(move |method| (dataset, method)));
    let Some((dataset, method)) = least(all, |&(dataset, method)| most_fits(dataset, method) as f64) else {
        return Ok(None);
    };
    match (asked, most_fits(dataset, method)) {
        (Some(fits), most) if fits > most => {
            Err(CompareError::TooManyFits { study: methods[method].clone(), dataset: dataset.name.to_owned(), most })
        }
        (_, most) => Ok(asked.or(Some(most.min(USUAL_FITS)))),
    }
}

/// Of one fit, on average.
fn seconds(dataset: &SharedDataset, method: usize) -> Option<f64> {
    dataset.splits[method].iter().map(|split| split.seconds).collect::<Option<Vec<_>>>().and_then(mean)
}

/// `None` unless `score` has one for every dataset, method and split.
fn hold(
    budget: Budget,
    measure: &Measure,
    shared: &[SharedDataset],
    score: impl Fn(&SharedDataset, usize, &SplitResults) -> Option<f64>,
) -> Option<Contest> {
    let entry = |dataset: &SharedDataset| {
        let of_method =
            |method: usize| dataset.splits[method].iter().map(|split| score(dataset, method, split)).collect();
        let scores = (0..dataset.splits.len()).map(of_method).collect::<Option<_>>()?;
        Some(Entry { scores, test_per_train: dataset.test_per_train })
    };
    Some(contest::hold(budget, measure, &shared.iter().map(entry).collect::<Option<Vec<_>>>()?))
}

fn curve(
    measure: &Measure,
    shared: &[SharedDataset],
    method: usize,
    fits: usize,
    at_fits: &Contest,
) -> Vec<CurvePoint> {
    let levels = Vec::from_iter(at_fits.scores.iter().map(|of_methods| centre(of_methods)));
    let usual_level = centre(&levels);
    let fit_seconds = shared.iter().map(|dataset| seconds(dataset, method)).collect::<Option<Vec<_>>>().and_then(mean);
    let point = |fits: usize| {
        let on_dataset = |(dataset, &level): (&SharedDataset, &f64)| {
            let best = centre(&Vec::from_iter(dataset.splits[method].iter().map(|split| split.expected_best(fits))));
            Estimate::alone(
                if measure.relative { best / measure.unit(level) } else { best - level + usual_level },
                None,
            )
        };
        let score = over_datasets(shared.iter().zip(&levels).map(on_dataset), SEED)?;
        Some(CurvePoint { fits, seconds: fit_seconds.map(|seconds| seconds * fits as f64), score })
    };
    let most = shared.iter().map(|dataset| most_fits(dataset, method)).min().unwrap_or(fits);
    budget::steps(most, fits).into_iter().filter_map(point).collect()
}

/// Each parameter's mean importance over the shared datasets, largest first.
fn importance(analysis: &Analysis, datasets: &[String]) -> Vec<(String, Estimate)> {
    let mut shares: BTreeMap<String, Vec<Estimate>> = BTreeMap::new();
    for part in &analysis.parts {
        for parameter in 0..part.parameters.len() {
            let effects = part.main_effects(0, parameter);
            let on_shared = effects.filter(|effect| datasets.contains(&part.datasets[effect.dataset].name));
            let name = part.parameter_name(parameter).to_owned();
            shares.entry(name).or_default().extend(on_shared.filter_map(|effect| effect.estimate()));
        }
    }
    let means = shares.into_iter().filter_map(|(name, shares)| Some((name, over_datasets(shares.into_iter(), SEED)?)));
    let mut means = Vec::from_iter(means);
    means.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    means
}
