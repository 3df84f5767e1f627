//! The datasets and configurations that portfolios are built from, and the greedy choice among them.

use std::collections::HashMap;

use coppice_study::Rows;

use crate::scenario::levels::step;
use crate::stats::{bounds, least, median, ranks};
use crate::{Cost, DatasetResults, Layout, PORTFOLIO_SIZE, Part, Pick, cluster};

/// A dataset joins if it has this share of the results of the most complete one. What any member lacks is no candidate.
const COMPLETE_ENOUGH: f64 = 0.9;
/// Up to this many families are held out one by one. More are dealt into [`MANY_FAMILY_FOLDS`], to keep the cost linear.
const MOST_SINGLE_FOLDS: usize = 100;
const MANY_FAMILY_FOLDS: usize = 20;

pub struct Pool<'a> {
    part: &'a Part,
    pub metric: usize,
    /// Whether picks are judged by their worst cases too. A sample is full of bold runs that win narrowly on most
    /// datasets and fail on a few.
    pub is_cautious: bool,
    /// Node and positions. The first is `defaults`.
    pub candidates: Vec<(usize, &'a [usize])>,
    pub members: Vec<Member<'a>>,
}

pub struct Member<'a> {
    pub dataset: usize,
    pub results: &'a DatasetResults,
    /// What it is clustered on.
    pub row: Option<Vec<f64>>,
    /// By candidate: (loss - best loss) / (worst loss - best loss). Empty if the loss is flat.
    pub regrets: Vec<f64>,
    /// By candidate. Single precision doubles the speed of the greedy choice, and holds any rank exactly.
    ranks: Vec<f32>,
}

impl<'a> Pool<'a> {
    pub fn new(part: &'a Part, metric: usize, datasets: &[usize]) -> Option<Self> {
        let size =
            |results: &DatasetResults| results.grids.iter().flat_map(|grid| grid.scored(metric, Rows::Test)).count();
        let datasets = datasets.iter().map(|&dataset| (dataset, &part.datasets[dataset]));
        let with_defaults = datasets.filter(|(_, results)| results.grids[0].at(&[], metric, Rows::Test).is_some());
        let mut datasets: Vec<_> = with_defaults.map(|(dataset, results)| (dataset, results, size(results))).collect();
        let &(_, fullest, most) = datasets.iter().max_by_key(|&&(_, _, size)| size)?;
        datasets.retain(|&(_, _, size)| size as f64 >= COMPLETE_ENOUGH * most as f64);

        let (mut candidates, mut losses) = (Vec::new(), vec![Vec::new(); datasets.len()]);
        for (node, grid) in fullest.grids.iter().enumerate() {
            for positions in (0..grid.cells()).map(|cell| grid.positions(cell)) {
                let scores =
                    datasets.iter().map(|(_, results, _)| results.grids[node].at(positions, metric, Rows::Test));
                let Some(scores) = scores.collect::<Option<Vec<_>>>() else { continue };
                losses
                    .iter_mut()
                    .zip(scores)
                    .for_each(|(of_dataset, score)| of_dataset.push(part.metrics[metric].loss(score)));
                candidates.push((node, positions));
            }
        }
        let member = |((dataset, results, _), losses): ((usize, &'a DatasetResults, usize), Vec<f64>)| Member {
            dataset,
            results,
            row: part.clustering.as_ref().and_then(|clustering| cluster::row(results, &clustering.characteristics)),
            regrets: match bounds(losses.iter().copied()) {
                Some((best, worst)) if worst > best => {
                    losses.iter().map(|loss| (loss - best) / (worst - best)).collect()
                }
                _ => Vec::new(),
            },
            ranks: ranks(&losses).into_iter().map(|rank| rank as f32).collect(),
        };
        let members = datasets.into_iter().zip(losses).map(member).collect();
        let is_cautious = matches!(part.layout, Layout::Sampled { .. });
        (candidates.len() > 1).then_some(Self { part, metric, is_cautious, candidates, members })
    }

    /// The held-out and the training members of each fold. `count` gives the number of folds from that of families.
    pub fn folds(&self, members: &[usize], count: impl Fn(usize) -> usize) -> Vec<(Vec<usize>, Vec<usize>)> {
        let mut numbers = HashMap::new();
        let mut number = |&member: &usize| {
            let results = self.members[member].results;
            // A family may be named after the dataset that the others derive from.
            let next = numbers.len();
            (member, *numbers.entry(results.family.as_ref().unwrap_or(&results.name)).or_insert(next))
        };
        let families: HashMap<_, _> = members.iter().map(&mut number).collect();
        let folds = count(numbers.len());
        let fold = |fold: usize| members.iter().partition(|member| families[member] % folds == fold);
        if folds < 2 { Vec::new() } else { (0..folds).map(fold).collect() }
    }

    /// The folds that judge advice: each holds out one family of the members.
    pub fn outer_folds(&self) -> Vec<(Vec<usize>, Vec<usize>)> {
        let count = |families| if families <= MOST_SINGLE_FOLDS { families } else { MANY_FAMILY_FOLDS };
        self.folds(&Vec::from_iter(0..self.members.len()), count)
    }

    pub fn portfolio(&self, members: &[usize]) -> Vec<usize> {
        self.greedy(members, PORTFOLIO_SIZE)
    }

    /// The first of the portfolio; `defaults` without members.
    pub fn first_pick(&self, members: &[usize]) -> usize {
        self.greedy(members, 1).first().copied().unwrap_or(0)
    }

    /// Keeps adding the candidate that most lowers the sum, over `members`, of the best rank so far. A tie goes to the
    /// lower mean rank. A candidate that ranks exactly as an earlier pick is the same model again, and is passed over.
    fn greedy(&self, members: &[usize], size: usize) -> Vec<usize> {
        let ranks: Vec<_> = members.iter().map(|&member| &self.members[member].ranks).collect();
        let sums = |best: &[f32]| {
            let mut sums = vec![0.0f32; self.candidates.len()];
            let lower = |rank: f32, best: f32| if rank < best { rank } else { best };
            // Four members a pass saves three in four loads and stores of the sums.
            let ((fours, rest), (best_fours, best_rest)) = (ranks.as_chunks::<4>(), best.as_chunks::<4>());
            for (&[a, b, c, d], best) in fours.iter().zip(best_fours) {
                for ((((sum, &a), &b), &c), &d) in sums.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    *sum += (lower(a, best[0]) + lower(b, best[1])) + (lower(c, best[2]) + lower(d, best[3]));
                }
            }
            for (member_ranks, &best) in rest.iter().zip(best_rest) {
                sums.iter_mut().zip(*member_ranks).for_each(|(sum, &rank)| *sum += lower(rank, best));
            }
            sums
        };
        let (mut picks, mut best) = (Vec::<usize>::new(), vec![f32::INFINITY; ranks.len()]);
        let alone = sums(&best);
        while picks.len() < size && !ranks.is_empty() {
            let together = if picks.is_empty() && self.is_cautious { self.risks(members) } else { sums(&best) };
            let is_new = |next: usize| {
                picks.iter().all(|&pick| ranks.iter().any(|member_ranks| member_ranks[pick] != member_ranks[next]))
            };
            let (mut found, mut lowest) = (None, (f32::INFINITY, 0.0));
            for (next, key) in together.into_iter().zip(alone.iter().copied()).enumerate() {
                if key < lowest && is_new(next) {
                    (found, lowest) = (Some(next), key);
                }
            }
            let Some(next) = found else { break };
            best.iter_mut().zip(&ranks).for_each(|(best, member_ranks)| *best = best.min(member_ranks[next]));
            picks.push(next);
        }
        picks
    }

    /// By candidate, over `members`. Squaring its rank makes one failure count for more than several middling results,
    /// and not beating the defaults adds as much as a middling result does.
    fn risks(&self, members: &[usize]) -> Vec<f32> {
        let middling = (self.candidates.len() as f32 / 2.0).powi(2);
        let mut sums = vec![0.0; self.candidates.len()];
        for ranks in members.iter().map(|&member| &self.members[member].ranks) {
            let risk = |rank: f32| rank * rank + if rank < ranks[0] { 0.0 } else { middling };
            sums.iter_mut().zip(ranks).for_each(|(sum, &rank)| *sum += risk(rank));
        }
        sums
    }

    fn score(&self, member: &Member, candidate: usize, rows: Rows) -> Option<f64> {
        let (node, positions) = self.candidates[candidate];
        member.results.grids[node].at(positions, self.metric, rows)
    }

    /// The comparable gain over `defaults` of the best of the first `fits` picks.
    pub fn gain(&self, member: &Member, picks: &[usize], fits: usize) -> Option<f64> {
        let (measure, defaults) = (&self.part.metrics[self.metric], self.score(member, 0, Rows::Test)?);
        let best = least(picks.iter().take(fits), |&&pick| member.regrets[pick])?;
        Some((measure.loss(defaults) - measure.loss(self.score(member, *best, Rows::Test)?)) / measure.unit(defaults))
    }

    /// Every candidate's comparable gain over `defaults`; `None` if one has no score on these rows.
    pub fn gains(&self, member: &Member, rows: Rows) -> Option<Vec<f64>> {
        let measure = &self.part.metrics[self.metric];
        let (defaults, unit) =
            (measure.loss(self.score(member, 0, rows)?), measure.unit(self.score(member, 0, Rows::Test)?));
        let gain = |candidate| Some((defaults - measure.loss(self.score(member, candidate, rows)?)) / unit);
        (0..self.candidates.len()).map(gain).collect()
    }

    pub fn cost(&self, member: &Member, candidate: usize, cost: Cost) -> Option<f64> {
        let (node, positions) = self.candidates[candidate];
        let grid = &member.results.grids[node];
        grid.cost(grid.find(positions)?, cost)
    }

    /// The trees that early stopping kept on each member. Empty if the study does not stop early.
    pub fn trees_kept(&self, candidate: usize) -> Vec<f64> {
        self.members.iter().filter_map(|member| self.cost(member, candidate, Cost::Trees)).collect()
    }

    /// The median of [`Self::trees_kept`].
    pub fn trees(&self, candidate: usize) -> Option<u32> {
        median(self.trees_kept(candidate)).map(|trees| (trees.round() as u32).max(1))
    }

    /// The loss of `defaults` less that of the best pick, chosen on one half of the test rows and scored on the other.
    pub fn gain_on_halves(&self, member: &Member, picks: &[usize]) -> Option<f64> {
        let loss = |candidate: usize, rows: Rows| {
            Some(self.part.metrics[self.metric].loss(self.score(member, candidate, rows)?))
        };
        let gain = |choose: Rows, score: Rows| {
            let both = picks.iter().filter_map(|&pick| loss(pick, choose).zip(loss(pick, score)));
            Some(loss(0, score)? - least(both, |&(choosing_loss, _)| choosing_loss)?.1)
        };
        Some((gain(Rows::HalfA, Rows::HalfB)? + gain(Rows::HalfB, Rows::HalfA)?) / 2.0)
    }

    pub fn picks(&self, candidates: &[usize]) -> Vec<Pick> {
        candidates.iter().map(|&candidate| self.pick(candidate)).collect()
    }

    pub fn pick(&self, candidate: usize) -> Pick {
        let (node, positions) = self.candidates[candidate];
        let node = &self.part.nodes[node];
        let positions: Vec<_> = node.parameters.iter().copied().zip(positions.iter().copied()).collect();
        let setting = |&(parameter, position): &(usize, usize)| {
            let uses: Vec<_> = self.members.iter().map(|member| (&member.results.axes[parameter], position)).collect();
            format!("{} {}", self.part.parameters[parameter], step(&uses).short)
        };
        let settings: Vec<_> = positions.iter().map(setting).collect();
        Pick {
            label: if settings.is_empty() { node.name.clone() } else { settings.join(", ") },
            positions,
            trees: self.trees(candidate),
        }
    }
}

impl Member<'_> {
    /// After trying the first `fits` picks.
    pub fn regret(&self, picks: &[usize], fits: usize) -> f64 {
        picks.iter().take(fits).map(|&pick| self.regrets[pick]).fold(1.0, f64::min)
    }
}
