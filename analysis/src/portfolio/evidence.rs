//! How recommendations did on held-out datasets, against `defaults` and against random search.

use std::cmp::Ordering;

use super::pool::{Member, Pool};
use crate::stats::mean;
use crate::{Evidence, PORTFOLIO_SIZE, Tally, Trial};

/// What one held-out dataset was offered. Its loss is not flat.
pub struct Offer<'a> {
    pub member: &'a Member<'a>,
    pub overall: Vec<usize>,
    pub of_cluster: Vec<usize>,
    pub chosen: Vec<usize>,
}

#[derive(Clone, Copy)]
struct RandomSearch {
    mean: f64,
    median: f64,
}

pub fn sum_up(pool: &Pool, offers: &[Offer]) -> (Vec<Evidence>, Vec<Trial>) {
    let random: Vec<_> = offers.iter().map(|offer| random_search(&offer.member.regrets)).collect();
    let after = |fits: usize| {
        let regret = |offer: &Offer| offer.member.regret(&offer.chosen, fits);
        let on_halves =
            |offer: &Offer| pool.gain_on_halves(offer.member, &offer.chosen[..fits.min(offer.chosen.len())]);
        let halves: Vec<_> = offers.iter().filter_map(on_halves).collect();
        Some(Evidence {
            fits,
            datasets: offers.len(),
            regret: mean(offers.iter().map(regret))?,
            overall_regret: mean(offers.iter().map(|offer| offer.member.regret(&offer.overall, fits)))?,
            cluster_regret: mean(offers.iter().map(|offer| offer.member.regret(&offer.of_cluster, fits)))?,
            defaults_regret: mean(offers.iter().map(|offer| offer.member.regrets[0]))?,
            random_regret: mean(random.iter().map(|own| own[fits - 1].mean))?,
            against_defaults: tally(offers.iter().map(|offer| offer.member.regrets[0] - regret(offer))),
            against_defaults_on_halves: (!halves.is_empty()).then(|| tally(halves.into_iter())),
            against_random: tally(offers.iter().zip(&random).map(|(offer, own)| own[fits - 1].median - regret(offer))),
        })
    };
    let trial = |(offer, random): (&Offer, &[RandomSearch; PORTFOLIO_SIZE])| Trial {
        dataset: offer.member.dataset,
        picks: pool.picks(&offer.chosen),
        regret: offer.member.regret(&offer.chosen, PORTFOLIO_SIZE),
        defaults_regret: offer.member.regrets[0],
        random_regret: random[PORTFOLIO_SIZE - 1].mean,
    };
    ((1..=PORTFOLIO_SIZE).filter_map(after).collect(), offers.iter().zip(&random).map(trial).collect())
}

/// The exact distribution of the best of 1, 2 and so on candidates, drawn without replacement.
fn random_search(regrets: &[f64]) -> [RandomSearch; PORTFOLIO_SIZE] {
    let mut sorted = regrets.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    std::array::from_fn(|index| {
        let (mut search, mut none_yet) = (RandomSearch { mean: 0.0, median: 0.0 }, 1.0);
        for (better, &regret) in sorted.iter().enumerate() {
            let chance = none_yet * ((index + 1) as f64 / (sorted.len() - better) as f64).min(1.0);
            search.mean += chance * regret;
            if none_yet > 0.5 {
                search.median = regret;
            }
            none_yet -= chance;
        }
        search
    })
}

fn tally(gains: impl Iterator<Item = f64>) -> Tally {
    let mut tally = Tally::default();
    for gain in gains {
        match gain.partial_cmp(&0.0) {
            Some(Ordering::Greater) => tally.wins += 1,
            Some(Ordering::Less) => tally.losses += 1,
            _ => tally.ties += 1,
        }
    }
    tally
}
