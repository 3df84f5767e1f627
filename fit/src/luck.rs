//! Taking the winner's luck out of its score.
//!
//! The best of many contenders scores better on the rows that chose it than it will on new ones. The bootstrap of
//! Tsamardinos, Greasidou and Borboudakis (2018) measures that without more training: draw some of the out-of-fold
//! results, choose on those, and score the choice on the rest. What is drawn here is halves of folds, so that groups and
//! copies stay together and no predictions need be kept.

use coppice_study::Random;

const DRAWS: usize = 500;

/// How much lower the `winner`'s loss is than choosing among `contenders` can be expected to give. Each is a list of
/// losses on the same halves.
pub fn of(winner: &[f64], contenders: &[&[f64]], seed: u64) -> f64 {
    let (halves, mut random) = (winner.len(), Random::new(seed, "luck"));
    let contenders = Vec::from_iter(contenders.iter().copied().chain([winner]).filter(|losses| losses.len() == halves));
    let (mut excess, mut scored) = (0.0, 0.0);
    for _ in 0..DRAWS {
        let drawn = Vec::from_iter((0..halves).map(|_| random.below(halves)));
        let totals = contenders.iter().map(|losses| (drawn.iter().map(|&half| losses[half]).sum::<f64>(), losses));
        let Some((_, chosen)) = totals.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        for half in (0..halves).filter(|half| !drawn.contains(half)) {
            excess += chosen[half] - winner[half];
            scored += 1.0;
        }
    }
    // With one half there is nothing to score, and this is 0.
    (excess / scored).max(0.0)
}
