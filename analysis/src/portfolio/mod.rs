//! Portfolios, and the cross-validation that judges them.
//!
//! From some datasets, an [`Adviser`] learns clusters, an overall portfolio and one for each cluster, and by an inner
//! cross-validation where a cluster's own is the better. The evidence comes from an outer cross-validation that redoes
//! all of this without one family at a time, so nothing about a dataset or its family shapes what it is offered.

mod evidence;
pub mod pool;

use std::collections::HashMap;
use std::rc::Rc;

use coppice_study::file::AnalysisSettings;

use self::evidence::Offer;
use self::pool::{Member, Pool};
use crate::cluster::{Placement, Rule};
use crate::stats::{mean, mean_square};
use crate::{ClusterPortfolio, PORTFOLIO_SIZE, Part, Portfolios};

const INNER_FOLDS: usize = 5;
const RESTARTS_IN_FOLD: usize = 10;
/// A cluster's own portfolio is not trusted on fewer held-out datasets.
const LEAST_EVIDENCE: usize = 3;

pub fn all(part: &Part, settings: &AnalysisSettings, seed: u64) -> Vec<Portfolios> {
    let mut placements = HashMap::new();
    let of = |metric: usize| {
        let pool = Pool::new(part, metric, &part.groups[0].datasets)?;
        let mut adviser = Adviser { pool: &pool, rule: Rule::new(part, settings), seed, placements: &mut placements };
        let everyone = Vec::from_iter(0..pool.members.len());
        let of_cluster = |number: usize| {
            everyone
                .iter()
                .copied()
                .filter(|&member| pool.members[member].results.cluster == Some(number))
                .collect::<Vec<_>>()
        };
        let regrets = adviser.inner_regrets(&everyone);
        let cluster = |number: usize| {
            let members = of_cluster(number);
            let (regrets, used) = compare(&pool, &members, &regrets);
            ClusterPortfolio { picks: pool.picks(&pool.portfolio(&members)), regrets, used }
        };
        let clusters = (1..part.groups.len()).map(cluster).collect();
        let (evidence, trials) = evidence::sum_up(&pool, &adviser.offers());
        let (datasets, candidates) = (everyone.len(), pool.candidates.len());
        let overall = pool.picks(&pool.portfolio(&everyone));
        Some(Portfolios {
            metric,
            datasets,
            candidates,
            overall,
            defaults_trees: pool.trees(0),
            clusters,
            evidence,
            trials,
        })
    };
    (0..part.metrics.len()).filter_map(of).collect()
}

/// By member: its held-out regret under its cluster's portfolio and under the overall one. For a cautious
/// pool, the first pick counts as much as the whole list.
type Regrets = HashMap<usize, (f64, f64)>;

/// The mean of both regrets over a cluster's members, and whether the cluster's own portfolio wins. In a cautious pool
/// it must win by a standard error.
fn compare(pool: &Pool, members: &[usize], regrets: &Regrets) -> (Option<(f64, f64)>, bool) {
    let known: Vec<_> = members.iter().filter_map(|member| regrets.get(member).copied()).collect();
    let means = mean(known.iter().map(|&(cluster, _)| cluster)).zip(mean(known.iter().map(|&(_, overall)| overall)));
    let wins = |(cluster_mean, overall_mean): (f64, f64)| {
        let lead = overall_mean - cluster_mean;
        let deviations: Vec<_> = known.iter().map(|(cluster, overall)| overall - cluster - lead).collect();
        lead > if pool.is_cautious { (mean_square(&deviations) / (known.len() - 1) as f64).sqrt() } else { 0.0 }
    };
    (means, known.len() >= LEAST_EVIDENCE && means.is_some_and(wins))
}

/// A placement, and each of the clustered datasets' cluster.
type Clusters = Rc<(Placement, Vec<usize>)>;

struct Adviser<'a, 'b> {
    pool: &'a Pool<'a>,
    rule: Rule<'a>,
    seed: u64,
    /// By the datasets that were clustered. Every metric asks for the same ones.
    placements: &'b mut HashMap<Vec<usize>, Clusters>,
}

impl<'a> Adviser<'a, '_> {
    fn offers(&mut self) -> Vec<Offer<'a>> {
        let mut offers = Vec::new();
        for (held_out, training) in self.pool.outer_folds() {
            let (overall, regrets) = (self.pool.portfolio(&training), self.inner_regrets(&training));
            for (member, peers, of_cluster) in self.place(&held_out, &training) {
                let chosen = if compare(self.pool, &peers, &regrets).1 { of_cluster.clone() } else { overall.clone() };
                offers.push(Offer { member: &self.pool.members[member], overall: overall.clone(), of_cluster, chosen });
            }
        }
        offers.sort_by_key(|offer| offer.member.dataset);
        offers
    }

    fn inner_regrets(&mut self, members: &[usize]) -> Regrets {
        let mut regrets = Regrets::new();
        for (held_out, training) in self.pool.folds(members, |families| families.min(INNER_FOLDS)) {
            let overall = self.pool.portfolio(&training);
            for (member, _, of_cluster) in self.place(&held_out, &training) {
                let regret = |picks: &[usize]| {
                    let after = |fits| self.pool.members[member].regret(picks, fits);
                    if self.pool.is_cautious { (after(1) + after(PORTFOLIO_SIZE)) / 2.0 } else { after(PORTFOLIO_SIZE) }
                };
                regrets.insert(member, (regret(&of_cluster), regret(&overall)));
            }
        }
        regrets
    }

    /// Clusters `training`, and places each held-out member whose loss is not flat. Gives the member, the training
    /// members of its cluster, and their portfolio. Without characteristics, all of `training` is its cluster.
    fn place(&mut self, held_out: &[usize], training: &[usize]) -> Vec<(usize, Vec<usize>, Vec<usize>)> {
        let members = &self.pool.members;
        let described: Vec<_> = training.iter().copied().filter(|&member| members[member].row.is_some()).collect();
        let clusters = (!described.is_empty()).then(|| {
            let datasets = described.iter().map(|&member| members[member].dataset).collect();
            let rows = || described.iter().filter_map(|&member| members[member].row.clone()).collect::<Vec<_>>();
            let fit = || Rc::new(Placement::fit(&rows(), self.rule, RESTARTS_IN_FOLD, self.seed));
            Rc::clone(self.placements.entry(datasets).or_insert_with(fit))
        });
        let peers = |member: &Member| match (clusters.as_deref(), &member.row) {
            (Some((placement, labels)), Some(row)) => {
                let cluster = placement.place(row);
                described.iter().zip(labels).filter(|&(_, &label)| label == cluster).map(|(&peer, _)| peer).collect()
            }
            _ => training.to_vec(),
        };
        let mut portfolios = HashMap::new();
        let placed = |&member: &usize| {
            let peers: Vec<_> = peers(&members[member]);
            let picks = portfolios.entry(peers.clone()).or_insert_with(|| self.pool.portfolio(&peers)).clone();
            (member, peers, picks)
        };
        held_out.iter().filter(|&&member| !members[member].regrets.is_empty()).map(placed).collect()
    }
}
