//! What to use: one configuration, the box of values around it, and a cheaper one.
//!
//! The configuration and the box are both tried on data that had no part in choosing them. A configuration that fails
//! there gives way to `defaults`, and a box that fails gives way to a narrower one.

mod cheaper;
mod region;
mod space;
mod values;

use std::collections::BTreeSet;

use coppice_study::Rows;

use self::region::{Region, Standard};
use self::space::{Gains, Space};
use self::values::Surroundings;
use crate::portfolio::pool::Pool;
use crate::stats::{bounds, least, mean, median};
use crate::tuning::over_datasets;
use crate::{Choice, Estimate, Guidance, HeldOut, Part, Standing, Tally, Values};

/// The widest first. The last resort is [`Standard::Equal`].
const STANDARDS: [Standard; 2] = [Standard::Keeps(0.5), Standard::Keeps(0.75)];
/// Among the pool's candidates.
const DEFAULTS: usize = 0;

/// Gains to choose by, and gains that have no part in them.
struct Fold<'a> {
    choosing: Gains,
    /// The candidate that ranks highest there.
    top: usize,
    scoring: Vec<&'a Gains>,
}

/// Also gives each parameter's values. `is_worth_tuning` is by parameter, and `whole_gain` is from tuning them all.
pub fn of(
    part: &Part,
    metric: usize,
    datasets: &[usize],
    is_worth_tuning: &[bool],
    whole_gain: Option<Estimate>,
) -> Option<(Guidance, Vec<Values>)> {
    let pool = Pool::new(part, metric, datasets)?;
    let everyone = Vec::from_iter(0..pool.members.len());
    let top = pool.first_pick(&everyone);
    let members = Vec::from_iter(pool.members.iter().map(|member| member.dataset));
    let dataset = part.typical_dataset(&members, metric, &pool.pick(top))?;
    let space = Space::new(part, &pool, &part.datasets[dataset]);
    let on =
        |rows| pool.members.iter().map(|member| space.gains(part, &pool, member, rows)).collect::<Option<Vec<_>>>();
    let each = on(Rows::Test)?;
    let overall = Gains::mean(&Vec::from_iter(&each));

    let halves = if each.len() == 1 { on(Rows::HalfA).zip(on(Rows::HalfB)) } else { None };
    let folds = match &halves {
        Some((a, b)) => vec![Fold::of_halves(&a[0], &b[0]), Fold::of_halves(&b[0], &a[0])],
        None => {
            pool.outer_folds().iter().map(|(held_out, rest)| Fold::of_datasets(&pool, &each, held_out, rest)).collect()
        }
    };
    let held_out = held_out(&folds, whole_gain.filter(|_| halves.is_some()), part.seed);
    let is_better = overall.by_candidate[top] > 0.0
        && held_out.is_none_or(|held_out| held_out.gain.value > 0.0)
        && (each.len() == 1 || standing(part, metric) != Some(Standing::NoBetter));
    let first = if is_better { top } else { DEFAULTS };
    let standard = STANDARDS.into_iter().find(|&standard| holds(&space, &folds, standard, first == DEFAULTS));
    let region = Region::grow(&space, &overall, first, standard.unwrap_or(Standard::Equal));

    let around = Surroundings { part, space: &space, each: &each, region: &region };
    let values: Vec<_> =
        is_worth_tuning.iter().enumerate().map(|(parameter, &tune)| around.values(parameter, tune)).collect();
    let choice = |candidate: usize| Choice { pick: pool.pick(candidate), gain: overall.by_candidate[candidate] };
    let kept = pool.trees_kept(first);
    let guidance = Guidance {
        dataset,
        first: choice(first),
        passed_over: (first != top).then(|| choice(top)),
        held_out,
        trained: BTreeSet::from_iter(region.trained(&space).map(|candidate| space.point(candidate))).len(),
        least_gain: region.trained(&space).map(|candidate| overall.by_candidate[candidate]).reduce(f64::min)?,
        gain_from_leaving: around.gain_from_leaving(&values),
        cheaper: cheaper::than(first, part, &pool, &overall.by_candidate),
        trees: bounds(kept.iter().copied()).zip(median(kept)).map(|((least, most), median)| [least, median, most]),
    };
    Some((guidance, values))
}

impl<'a> Fold<'a> {
    fn of_halves(choosing: &Gains, scoring: &'a Gains) -> Self {
        let top = least(0..choosing.by_candidate.len(), |&candidate| -choosing.by_candidate[candidate]);
        Self { choosing: Gains::mean(&[choosing]), top: top.unwrap_or(DEFAULTS), scoring: vec![scoring] }
    }

    fn of_datasets(pool: &Pool, each: &'a [Gains], held_out: &[usize], rest: &[usize]) -> Self {
        let gains = |members: &[usize]| Vec::from_iter(members.iter().map(|&member| &each[member]));
        Self { choosing: Gains::mean(&gains(rest)), top: pool.first_pick(rest), scoring: gains(held_out) }
    }
}

/// On one dataset this is the gain from tuning, `of_tuning`, which has an interval if there are replicates.
fn held_out(folds: &[Fold], of_tuning: Option<Estimate>, seed: u64) -> Option<HeldOut> {
    let gains = || folds.iter().flat_map(|fold| fold.scoring.iter().map(|gains| gains.by_candidate[fold.top]));
    let gain = of_tuning.or_else(|| over_datasets(gains().map(|gain| Estimate::alone(gain, None)), seed))?;
    Some(HeldOut { gain, tally: Tally::of_gains(gains()) })
}

/// The portfolio's own verdict on its first pick, which `recommend` gives too.
fn standing(part: &Part, metric: usize) -> Option<Standing> {
    let portfolios = part.portfolios.iter().find(|portfolios| portfolios.metric == metric)?;
    Some(portfolios.evidence.first()?.overall_with_defaults())
}

/// Whether the weakest configuration of each fold's own box is, on average, no worse than `defaults` on held-out data.
fn holds(space: &Space, folds: &[Fold], standard: Standard, around_defaults: bool) -> bool {
    let mut weakest = Vec::new();
    for Fold { choosing, top, scoring } in folds {
        let centre = if around_defaults || choosing.by_candidate[*top] <= 0.0 { DEFAULTS } else { *top };
        let region = Region::grow(space, choosing, centre, standard);
        weakest.extend(scoring.iter().map(|scoring| region.weakest_gains(space, choosing, scoring)));
    }
    (0..2).all(|kind| mean(weakest.iter().filter_map(|gains| gains[kind])).is_none_or(|gain| gain >= 0.0))
}
