//! How recommendations did on held-out datasets, against `defaults` and against random search.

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
            random_regret: mean(random.iter().map(|search| search[fits - 1].mean))?,
            against_defaults: Tally::of_gains(offers.iter().map(|offer| offer.member.regrets[0] - regret(offer))),
            overall_against_defaults: Some(Tally::of_gains(
                offers.iter().map(|offer| offer.member.regrets[0] - offer.member.regret(&offer.overall, fits)),
            )),
            worst_gain: offers.iter().filter_map(|offer| pool.gain(offer.member, &offer.chosen, fits)).reduce(f64::min),
            against_defaults_on_halves: (!halves.is_empty()).then(|| Tally::of_gains(halves)),
            against_random: Tally::of_gains(
                offers.iter().zip(&random).map(|(offer, search)| search[fits - 1].median - regret(offer)),
            ),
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
